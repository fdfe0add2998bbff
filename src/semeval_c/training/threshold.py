"""The threshold, set on texts that people wrote so that it holds for each kind of writer."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semeval_c.decoding.calibration import Calibration, Point, Writers, check_rate
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError
from semeval_c.text import verdict
from semeval_c.text.document import Document

# Texts this long are held to the rate as a kind of their own too.
LONG_WORDS = 1000
_RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3)
# A rate is to hold on other writers too, so a threshold must keep to it with this confidence.
_CONFIDENCE = 0.8
# Among many kinds of writer, some kind always has a few odd texts, which must not set the threshold for all. So this
# many may be flagged in each. Kinds too small for that to be within the rate are taken as one.
_LEAST_ALARMS = 3
_QUANTILES = 51


class Human(NamedTuple):
    """An all-human text's chance of being so, its kind of writer, the piece of writing that it is from, its length."""

    chance: float
    kind: str
    piece: Hashable
    words: int

    @classmethod
    def of(cls, document: Document, chance: float) -> "Human":
        return cls(chance, str(document.fields.get("domain") or "other"), document.group, document.n_words)


def _by_kind(humans: Iterable[Human]) -> dict[str, list[Human]]:
    kinds = defaultdict(list)
    for human in humans:
        kinds[human.kind].append(human)
    return dict(sorted(kinds.items()))


def _pieces(humans: Iterable[Human]) -> int:
    return len({human.piece for human in humans})


def _holding(humans: Sequence[Human], rate: float, odd: float = 0) -> float:
    """The highest threshold whose Clopper-Pearson bound is within `rate`, or else the highest that flags `odd` texts.

    Texts of one piece are flagged together, so the counts are divided by the alarms in a flagged text's piece.
    """
    from scipy.special import betaincinv

    alarms, squares = Counter[Hashable](), 0
    for count, human in enumerate(sorted(humans, key=lambda human: human.chance), 1):
        squares += 2 * alarms[human.piece] + 1
        alarms[human.piece] += 1
        together = squares / count
        bound = betaincinv(count / together + 1, (len(humans) - count) / together, _CONFIDENCE)
        if count > odd and not bound <= rate:
            break
    # Never above a half: a text that is more likely human than not is not reported.
    return min(human.chance, 0.5) * (1 - 1e-6)


def threshold_for(humans: Sequence[Human], rate: float, pooled_rate: float = 1.0) -> float:
    """It flags at most `rate` of each kind of writer, and at most `pooled_rate` of them all."""
    kinds = _by_kind(humans).values()
    long = [human for human in humans if human.words >= LONG_WORDS]
    alone = [kind for kind in (*kinds, long) if rate * len(kind) >= _LEAST_ALARMS and rate * _pieces(kind) >= 1]
    rest = [human for kind in kinds if kind not in alone for human in kind]
    held = [*alone, rest] if rate * _pieces(rest) >= 1 else alone
    each = (_holding(some, rate, min(rate * len(some), _LEAST_ALARMS)) for some in held)
    return min([_holding(humans, min(rate, pooled_rate)), *each])


def measured(
    calibration: Calibration, humans: Sequence[Human], measured_on: str, threshold: float | None = None
) -> Calibration:
    """With these texts' false-alarm rates and curve. The threshold stays as it is, unless one is given."""
    kinds = _by_kind(humans)

    def point(rate: float, threshold: float) -> Point:
        return Point(rate, threshold, tuple(sum(human.chance < threshold for human in own) for own in kinds.values()))

    rates = [rate for rate in _RATES if rate * _pieces(humans) >= 1]
    thresholds = np.minimum.accumulate([threshold_for(humans, rate) for rate in reversed(rates)])[::-1].tolist()
    writers = tuple(Writers(name, len(own), _pieces(own), 0) for name, own in kinds.items())
    curve = tuple(map(point, rates, thresholds))
    calibration = replace(calibration, writers=writers, curve=curve, measured_on=measured_on)
    return calibration.at(point(0, threshold or calibration.threshold))


def with_misses(calibration: Calibration, chances: Sequence[float], missed_on: str) -> Calibration:
    """With the share that its threshold, or any other, misses of texts with machine words and these `p_all_human`."""
    return replace(
        calibration,
        miss_rate=float(np.mean(np.array(chances) >= calibration.threshold)),
        mixed_texts=len(chances),
        missed_on=missed_on,
        mixed_chances=tuple(float(f"{chance:.4g}") for chance in np.quantile(chances, np.linspace(0, 1, _QUANTILES))),
    )


def judged(predictions: Iterable[Prediction]) -> list[Human]:
    """Those of a user's own all-human texts that can be judged. Essays on one prompt may open alike."""
    return [
        Human.of(p.document, p.p_all_human)._replace(piece=str(p.document.fields.get("group") or hash(p.document.text)))
        for p in predictions
        if not verdict.cannot_judge(p.prose)
    ]


def check_enough(texts: int, rate: float) -> None:
    """To flag one in `n` with any confidence takes `n` texts."""
    check_rate(rate)
    if texts < (needed := math.ceil(1 / rate - 1e-9)):
        cure = f", or a --rate of {math.ceil(1000 / texts) / 1000:g} or more" if texts > 1 else ""
        raise DataError(
            f"too few texts for a false-alarm rate of {100 * rate:g}%: that takes {needed:,} different ones that can "
            f"be judged, and {'there is 1' if texts == 1 else f'there are {texts:,}'}; give more{cure}"
        )


def on_own_texts(calibration: Calibration, humans: Sequence[Human], measured_on: str, rate: float) -> Calibration:
    """With the threshold set on a user's own writers. A model that never saw an all-human text now has."""
    check_enough(_pieces(humans), rate)
    checked = replace(calibration, human_odds=calibration.human_odds or (1.0, 0.0))
    return measured(checked, humans, measured_on, threshold_for(humans, rate))
