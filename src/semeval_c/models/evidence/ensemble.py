"""`ensemble`: the weighted product of other models' distributions."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize

from semeval_c.backbones.running import Precision, Runtime
from semeval_c.decoding.boundary import Estimate, Probabilities, log_loss, pool
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.files.splits import group_key
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.folder import load_model, save_model
from semeval_c.models.parts import part
from semeval_c.models.settings import Settings, items
from semeval_c.progress import log
from semeval_c.text.document import Document

_STATE = "model.safetensors"
# No member can rule a boundary out: this share of each one's probability is spread over all of them.
_DOUBT = 1e-3
# The pull towards equal weights, which a hundred held-out texts cannot fit freely.
_EVENNESS = 10.0


class EnsembleSettings(Settings):
    # Saved model folders, and names of models to train with their defaults.
    members: Annotated[str, Field(pattern=r"[^,\s]")] = "surprisal,encoder,light,char-lstm"
    # How to run the saved members; `auto` leaves that to each.
    precision: Precision = "auto"
    runtime: Runtime = "auto"


class Ensemble(Model[EnsembleSettings]):
    settings_type = EnsembleSettings
    members: list[Model[Any]]
    weights: Probabilities

    @property
    def _running(self) -> dict[str, Any]:
        return self.settings.model_dump(include={"precision", "runtime"}, exclude_defaults=True)

    def unseen(self, held_out: Sequence[Document]) -> list[Document]:
        for member in self.members:
            held_out = member.card.unseen(held_out)
        return list(held_out)

    def fit(self, data: TrainingData) -> None:
        names = enumerate(items(self.settings.members))
        self.members = [part(self, name, data, str(n), n, **self._running) for n, name in names]
        cards = [member.card for member in self.members]
        self.card.inherit(cards)
        self.card.backbones = [backbone for card in cards for backbone in card.backbones]

        self.weights = even = np.full(len(self.members), 1 / len(self.members))
        held_out = self.unseen(data.held_out)
        self.card.held_out_groups = [] if self.card.dev_file else sorted(set(map(group_key, held_out)))
        if len(held_out) < MIN_TEXTS:
            log.warning(f"Only {len(held_out)} held-out texts are new to every member, so the weights stay equal.")
            return
        cases = list(zip(map(self._opinions, self._estimates(held_out)), held_out, strict=True))

        def loss(weights: Probabilities) -> float:
            fitted = sum(log_loss(pool(opinions, weights.tolist()), d.gold) for opinions, d in cases)
            return fitted + _EVENNESS * float(np.square(weights - weights.mean()).sum())

        self.weights = minimize(loss, even, bounds=[(0, 4)] * len(even)).x.round(4)
        self.card.training["weights"] = self.weights.tolist()

    def _estimates(self, documents: Sequence[Document]) -> list[Sequence[Estimate]]:
        return list(zip(*(member.estimate(documents) for member in self.members), strict=True))

    def _opinions(self, estimates: Sequence[Estimate]) -> list[Probabilities]:
        tempered = (m.card.calibration.temper(e.probabilities) for m, e in zip(self.members, estimates, strict=True))
        return [p + _DOUBT / len(p) for p in tempered]

    def _pooled(self, estimates: Sequence[Estimate]) -> Estimate:
        weights = self.weights.tolist()
        known = [(e.evidence, w) for e, w in zip(estimates, weights, strict=True) if e.evidence is not None and w]
        evidence = np.average([values for values, _ in known], 0, [w for _, w in known]) if known else None
        together = pool(self._opinions(estimates), weights)
        for member, estimate in zip(self.members, estimates, strict=True):
            if estimate.token_scores is not None:
                # The others cannot tell an unfamiliar text, so on one the answer becomes this member's own.
                own = self.card.calibration.temperature / member.card.calibration.temperature
                shares = [(1 - estimate.unfamiliarity) / estimate.weight, estimate.unfamiliarity * own]
                probabilities = pool([together, estimate.probabilities], shares)
                return replace(estimate, probabilities=probabilities, evidence=evidence)
        return Estimate(together, evidence=evidence)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return list(map(self._pooled, self._estimates(documents)))

    def save_state(self, folder: Path) -> None:
        save_file({"weights": self.weights}, folder / _STATE)
        for number, member in enumerate(self.members):
            save_model(member, folder / "members" / str(number))

    def load_state(self, folder: Path) -> None:
        self.weights = load_file(folder / _STATE)["weights"]
        folders = [folder / "members" / str(n) for n in range(len(self.weights))]
        self.members = [load_model(own, self.device, **self._running) for own in folders]
