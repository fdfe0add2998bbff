"""`ensemble`: a weighted product of experts (Hinton, 2002) over other models' boundary distributions.

The members are trained, or loaded, first. Their weights, the exponents in the product, are then fitted by log loss
on held-out texts that no member trained on. The folder holds each member whole, in `members/`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save_file
from scipy.optimize import minimize

from semeval_c.decoding.boundary import Estimate, Probabilities, log_loss, product_of_experts
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.files.splits import group_key
from semeval_c.models.base import WEIGHTS_FILE, Model, TrainingData
from semeval_c.models.loading import load_model
from semeval_c.models.parts import load_or_train_part
from semeval_c.models.settings import PrecisionSetting, RuntimeSetting, Settings, split_commas
from semeval_c.progress import log
from semeval_c.text.document import Document

# No member may rule a boundary out, so this much probability is spread over each member's distribution.
_SMOOTHING = 1e-3
# The L2 penalty on the weights' spread, which a hundred held-out texts cannot fit freely.
_SPREAD_PENALTY = 10.0
# A weight above 1 sharpens a member that is too unsure. The bound keeps one that made no error from growing for ever.
_MAX_WEIGHT = 4


class EnsembleSettings(Settings):
    members: str = Field(
        default="surprisal,encoder,light",
        pattern=r"[^,\s]",
        description="Saved models, and models to train, as NAME or NAME:PRESET",
    )
    # They apply to the saved members, and `auto` leaves each one as it was saved.
    precision: PrecisionSetting = "auto"
    runtime: RuntimeSetting = "auto"


class Ensemble(Model[EnsembleSettings]):
    """Combines its members' distributions. `weights` has one exponent for each member."""

    settings_type = EnsembleSettings
    members: list[Model[Any]]
    weights: Probabilities

    @property
    def _run_settings(self) -> dict[str, Any]:
        return self.settings.model_dump(include={"precision", "runtime"}, exclude_defaults=True)

    def unseen(self, held_out: Sequence[Document]) -> list[Document]:
        """Return the held-out texts that no member trained on."""
        for member in self.members:
            held_out = member.config.unseen(held_out)
        return list(held_out)

    def fit(self, data: TrainingData) -> None:
        self.members = [
            load_or_train_part(self, name, data, role=str(index), seed_offset=index, **self._run_settings)
            for index, name in enumerate(split_commas(self.settings.members))
        ]
        configs = [member.config for member in self.members]
        self.config.inherit(configs)
        self.config.backbones = [backbone for config in configs for backbone in config.backbones]
        self.config.run_logs = []
        for index, config in enumerate(configs):
            self.config.run_logs += [
                run.model_copy(update={"model": f"{index}-{run.model}"}) for run in config.run_logs
            ]

        held_out = self.unseen(data.held_out)
        self.config.held_out_groups = [] if self.config.dev_file else sorted(set(map(group_key, held_out)))
        self.weights = np.full(len(self.members), 1 / len(self.members))
        if len(held_out) < MIN_TEXTS:
            log.warning(
                f"Only {len(held_out)} held-out texts are new to every member, so the weights stay equal. "
                "Give --dev, or train a saved `surprisal` with refit=0."
            )
            return
        self.weights = self._fit_weights(held_out)
        self.config.training["weights"] = self.weights.tolist()

    def _fit_weights(self, held_out: Sequence[Document]) -> Probabilities:
        """Return the weights with the least penalised log loss on these texts, starting from `self.weights`."""
        text_experts = [self._expert_distributions(estimates) for estimates in self._member_estimates(held_out)]

        def loss(weights: Probabilities) -> float:
            total = 0.0
            for experts, document in zip(text_experts, held_out, strict=True):
                total += log_loss(product_of_experts(experts, weights.tolist()), document.gold)
            return total + _SPREAD_PENALTY * float(np.square(weights - weights.mean()).sum())

        return minimize(loss, self.weights, bounds=[(0, _MAX_WEIGHT)] * len(self.members)).x.round(4)

    def _member_estimates(self, documents: Sequence[Document]) -> list[Sequence[Estimate]]:
        """Return, for each text, every member's estimate."""
        by_member = [member.estimate(documents) for member in self.members]
        return list(zip(*by_member, strict=True))

    def _expert_distributions(self, estimates: Sequence[Estimate]) -> list[Probabilities]:
        """Return each member's distribution for one text, at its calibrated temperature and smoothed."""
        distributions = []
        for member, estimate in zip(self.members, estimates, strict=True):
            tempered = member.config.calibration.temper(estimate.probabilities)
            distributions.append(tempered + _SMOOTHING / len(tempered))
        return distributions

    def _mean_word_logits(self, estimates: Sequence[Estimate]) -> Probabilities | None:
        """Return the weighted mean of the word logits, (words,), over the members that give any."""
        logits, weights = [], []
        for estimate, weight in zip(estimates, self.weights.tolist(), strict=True):
            if estimate.evidence is not None and weight:
                logits.append(estimate.evidence)
                weights.append(weight)
        return np.average(logits, 0, weights) if logits else None

    def _combine(self, estimates: Sequence[Estimate]) -> Estimate:
        """Return the ensemble's estimate of one text, from its members'."""
        word_logits = self._mean_word_logits(estimates)
        product = product_of_experts(self._expert_distributions(estimates), self.weights.tolist())
        for member, estimate in zip(self.members, estimates, strict=True):
            if estimate.token_scores is not None:
                # Only `surprisal` has token scores. As its OOD score rises, the product gives way to it.
                # The exponents undo the weight and the temperature that decoding will apply.
                ood_score = estimate.ood_score
                temperature_ratio = self.config.calibration.temperature / member.config.calibration.temperature
                exponents = [(1 - ood_score) / estimate.weight, ood_score * temperature_ratio]
                probabilities = product_of_experts([product, estimate.probabilities], exponents)
                return replace(estimate, probabilities=probabilities, evidence=word_logits)
        return Estimate(product, evidence=word_logits)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return [self._combine(estimates) for estimates in self._member_estimates(documents)]

    def save_state(self, folder: Path) -> None:
        save_file({"weights": self.weights}, folder / WEIGHTS_FILE)
        for index, member in enumerate(self.members):
            member.save(folder / "members" / str(index))

    def load_state(self, folder: Path) -> None:
        self.weights = load_file(folder / WEIGHTS_FILE)["weights"]
        self.members = [
            load_model(folder / "members" / str(index), self.device, **self._run_settings)
            for index in range(len(self.weights))
        ]
