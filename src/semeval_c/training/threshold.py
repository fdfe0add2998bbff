"""Whether a text has any machine words: its probability, and the threshold, both set on held-out texts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Calibration, Chain, Estimate, human_log_odds
from semeval_c.decoding.chain import Path, chain_human_odds, strongest_stretch
from semeval_c.progress import log
from semeval_c.text.document import Document

Case = tuple[Document, Estimate]
MIN_TEXTS = 20
# A kind of human text stands alone if this many of its sources may be flagged. With fewer, one odd source would
# set the threshold, so such kinds are taken as one.
_LEAST_ALARMS = 3
_TAIL = 0.05
_OFFSETS = (0.0, 0.25, 0.5, 1.0)


def fit_chain(cases: Sequence[Case]) -> Chain:
    """The chain with the least log loss on each word's author, and the allowance for length.

    If the human texts' log odds have an exponential tail, each e-fold of length makes a false alarm e times as
    likely, and raising the threshold by the tail's mean excess undoes that.
    """
    kinds = [[case for case in cases if case[0].all_human == human] for human in (True, False)]

    def loss(chain: Chain, some: Sequence[Case]) -> float:
        total = 0.0
        for document, estimate in some:
            p = Path.of(estimate, chain).p_machine()
            total -= float(np.log(np.where(document.machine_words, p, 1 - p) + 1e-3).mean())
        return total / max(len(some), 1)

    # Human and mixed texts count the same, however many of each there are.
    chain = min(map(Chain, _OFFSETS), key=lambda chain: sum(loss(chain, some) for some in kinds))
    odds = np.sort([strongest_stretch(e, chain) for d, e in cases if d.all_human])[::-1]
    if (tail := int(_TAIL * len(odds))) < MIN_TEXTS // 2:
        return chain
    return replace(chain, length_penalty=round(max(float(odds[:tail].mean() - odds[tail]), 1.0), 4))


def _kinds(documents: Sequence[Document], chances: NDArray[np.float64], rate: float) -> list[NDArray[np.float64]]:
    groups, kinds = defaultdict(set), defaultdict(list)
    for document in documents:
        groups[str(document.fields.get("domain"))].add(document.group)
    for document, chance in zip(documents, chances, strict=True):
        domain = str(document.fields.get("domain"))
        kinds[domain if rate * len(groups[domain]) >= _LEAST_ALARMS else None].append(chance)
    return [np.sort(some) for some in kinds.values()]


def calibrate_whether(
    calibration: Calibration, cases: Sequence[Case], false_alarms: float, measured_on: str
) -> Calibration:
    """Correct the chance of an all-human text for even prior odds, and set the threshold on the worst kind."""
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    human = np.array([document.all_human for document, _ in cases])
    if min(human.sum(), (~human).sum()) < MIN_TEXTS:
        log.warning(
            f"The threshold is not calibrated: that takes {MIN_TEXTS} held-out texts of each kind, human and mixed."
        )
        return calibration
    chain = calibration.chain
    odds = np.array([chain_human_odds(e, chain) if chain else human_log_odds(e.probabilities) for _, e in cases])
    fitted = LogisticRegression(class_weight="balanced").fit(odds[:, None], human)
    slope, offset = max(float(fitted.coef_[0, 0]), 1e-3), float(fitted.intercept_[0])
    chances = expit(slope * odds + offset)
    kinds = _kinds([document for document, _ in cases if document.all_human], chances[human], false_alarms)
    # Never above a half: a text that is more likely human than not is not reported.
    threshold = min(*(float(kind[math.floor(false_alarms * len(kind))]) for kind in kinds), 0.5) * (1 - 1e-6)
    return replace(
        calibration,
        threshold=threshold,
        human_odds=(slope, offset),
        false_alarm_rate=float((chances[human] < threshold).mean()),
        human_texts=int(human.sum()),
        measured_on=measured_on,
        miss_rate=float((chances[~human] >= threshold).mean()),
        mixed_texts=int((~human).sum()),
        missed_on="held-out texts with machine words",
    )
