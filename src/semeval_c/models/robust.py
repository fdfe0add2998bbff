"""`robust`: `surprisal` trained for other kinds of text, with its own answer to *whether* a machine wrote any."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.boundary import Calibration
from semeval_c.errors import UsageError
from semeval_c.models.batching import Batch, Example, with_glued
from semeval_c.models.calibration import calibrate, calibrate_whether
from semeval_c.models.layers import IMPOSSIBLE, distance_loss, unit_loss
from semeval_c.models.neural import Epochs
from semeval_c.models.settings import Rate, Share, Weight, items
from semeval_c.models.surprisal import Surprisal, SurprisalNetwork, SurprisalSettings
from semeval_c.text.document import Document

_SHORTEST_CROP = 40
_GATE_FEATURES = 5


class RobustSettings(SurprisalSettings):
    epochs: PositiveInt = 8
    batch_size: PositiveInt = 32
    mean_dropout: Share = 1.0
    splices: Weight = 0.0
    # Domains or topics kept out of training. Their human texts set the threshold.
    left_out: str = ""
    # The share of those texts that the threshold may flag.
    false_alarms: Rate = 0.02
    # Domains made by joining two texts. The marks at their joints would not carry over, and are not learned.
    glued: str = "students,open-models"
    # A domain is drawn in proportion to its size to this power: 0 is equal shares, and 1 is no balancing.
    balance: Share = 0.5
    # Texts drawn in an epoch, for each training text.
    draws: PositiveFloat = 0.7
    # The share of the mixed texts that are cut down to their machine part.
    all_machine: Share = 0.1


class GatedNetwork(SurprisalNetwork):
    """Scores the words as `surprisal` does. The all-human candidate's score comes from a gate.

    Centred states show a change of author, but not who wrote a text with no change. So the gate also
    reads uncentred evidence: its mean before and after the likely boundary.
    """

    def __init__(self, settings: SurprisalSettings, hidden: int, scores: int) -> None:
        super().__init__(settings, hidden, scores)
        width = settings.width
        self.author = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Linear(width, 1))
        self.gate = nn.Linear(_GATE_FEATURES, 1)

    def _opinions(self, batch: Batch) -> tuple[Tensor, Tensor, list[Tensor]]:
        """The log probabilities of where, the log odds of no machine text, and the units' logits."""
        vectors = self.vectors(batch)
        scores, centred = self.read(self.in_context(vectors, batch), batch)
        uncentred = self.author(vectors)[..., 0]
        where = scores.masked_fill(self._is_last(batch), IMPOSSIBLE).log_softmax(1)
        with torch.no_grad():
            weights, length = where.exp(), batch.lengths[:, None]
            sums = functional.pad((uncentred * batch.mask).cumsum(1), (1, 0))
            changes = functional.pad((centred * batch.mask).cumsum(1), (1, 0))
            # Means over few units are shrunk towards no evidence.
            after = [
                (s[:, -1:] - s.gather(1, batch.cuts)) / (length - batch.cuts + 20) for s in (sums, changes)
            ]
            before = [s.gather(1, batch.cuts) / (batch.cuts + 20) for s in (sums, changes)]
            evidence = [(weights * values).sum(1) for values in (*after, *before)]
            evidence.append(sums[:, -1] / (batch.lengths + 20))
        self.last_evidence = torch.stack(evidence, 1)
        return where, -4 * self.gate(torch.stack(evidence, 1))[:, 0], [centred, uncentred]

    @staticmethod
    def _is_last(batch: Batch) -> Tensor:
        return (
            torch.arange(batch.cuts.shape[1], device=batch.cuts.device)
            == batch.cut_mask.sum(1, keepdim=True) - 1
        )

    def scores(self, batch: Batch) -> Tensor:
        where, human_odds, _ = self._opinions(batch)
        return torch.where(self._is_last(batch), human_odds[:, None], where)

    def forward(self, batch: Batch) -> Tensor:
        where, human_odds, (centred, uncentred) = self._opinions(batch)
        human = self._is_last(batch).gather(1, batch.labels[:, None])[:, 0]
        placing = -where.gather(1, batch.labels[:, None])[:, 0] + self.distance_weight * distance_loss(
            where, batch
        )
        return (
            placing.masked_fill(human, 0)
            + self.unit_weight * (unit_loss(centred, batch) + 2 * unit_loss(uncentred, batch))
            + functional.binary_cross_entropy_with_logits(human_odds, human.float(), reduction="none")
        )


def _names(document: Document) -> set[str]:
    return {str(document.fields.get(name)) for name in ("domain", "topic")}


class Robust(Surprisal[RobustSettings]):
    settings_type = RobustSettings
    network_type = GatedNetwork

    def _is_left_out(self, document: Document) -> bool:
        return bool(_names(document) & set(items(self.settings.left_out)))

    def split(self, documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        known = set().union(*map(_names, documents))
        if unknown := [name for name in items(self.settings.left_out) if name not in known]:
            raise UsageError(f"left_out names {unknown[0]!r}, which is no training text's domain or topic")
        left_out = {document.group for document in documents if self._is_left_out(document)}
        train, held_out = super().split([d for d in documents if d.group not in left_out])
        if not train:
            raise UsageError("left_out leaves nothing to train on")
        return train, held_out + [d for d in documents if d.group in left_out]

    def calibrate(self, held_out: Sequence[Document]) -> Calibration:
        cases = list(zip(held_out, self.estimate(held_out), strict=True))
        calibration = calibrate(held_out, [estimate for _, estimate in cases])
        strangers = [case for case in cases if self._is_left_out(case[0])]
        kind = "of kinds left out of training" if strangers else "of the kinds trained on"
        return calibrate_whether(
            calibration,
            strangers or cases,
            self.settings.false_alarms,
            f"human texts {kind}, which set the threshold",
        )

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        settings = self.settings
        domains = [str(document.fields.get("domain")) for document in documents]
        examples = [
            replace(example, real_joint=domain not in items(settings.glued))
            for example, domain in zip(self.learn_statistics(documents), domains, strict=True)
        ]
        sizes = Counter(domains)
        weights = [sizes[domain] ** (settings.balance - 1) for domain in domains]

        def crop(example: Example, rng: Random) -> Example:
            if rng.random() < settings.all_machine:
                example = example.crop(example.label, len(example.cuts) - 1)
            return example.crop_round_label(rng, min(_SHORTEST_CROP, settings.crop), settings.crop)

        def draw(rng: Random) -> list[Example]:
            drawn = rng.choices(examples, weights, k=math.ceil(settings.draws * len(examples)))
            return [crop(example, rng) for example in with_glued(drawn, settings.splices, rng)]

        return draw
