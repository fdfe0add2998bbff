"""The base class of `light` and `surprisal`: a tagger that knows how familiar a text is, and holds a character model.

The character model is a `char-lstm`, which reads the raw text. It places a boundary sharply by spelling and layout, and
errs in other places than a word tagger does, so the two are multiplied as a product of experts. Those clues belong to
the training data's sources, so the character model counts for less as a text's out-of-distribution (OOD) score rises,
and is not run at all at 1.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt

from semeval_c.decoding import ood
from semeval_c.decoding.boundary import Estimate, product_of_experts
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.change_point import Scores
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.base import TrainingData, buffers
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.parts import Parts
from semeval_c.models.settings import NetworkSettings, Share
from semeval_c.text.document import Document

_CHARACTERS = "char-lstm"
# These three were chosen on grouped folds of the training rows. The character model's distribution is tempered, and
# this much probability is spread over it, so that it can rule no boundary out. Its exponent is beside the tagger's 1.
_CHARACTER_TEMPERATURE = 2
_CHARACTER_SMOOTHING = 0.03
_CHARACTER_WEIGHT = 1.2
# The in-distribution ranges are quantiles, for which so many held-out texts are plenty.
_MAX_HELD_OUT_TEXTS = 1000
# The training texts that are read before and after a refit, to see how much their logits grow.
_PROBE_TEXTS = 60


class FamiliaritySettings(NetworkSettings):
    character_epochs: NonNegativeInt = Field(
        default=14, description="Epochs of the character model, up to twice `epochs`; 0 is none"
    )
    refit: Share = Field(default=0.0, description="Share of the epochs to add at the end, with the held-out texts too")

    @property
    def refit_share(self) -> float:
        return self.refit


T = TypeVar("T", bound=FamiliaritySettings)


class FamiliarityTagger(NeuralModel[T]):
    """Gives each text OOD scores, by which it weighs the character model. Its network has a `familiar_ranges`."""

    # After `examples`: each training text's share of known n-grams, (texts,).
    training_known_shares: torch.Tensor

    @abstractmethod
    def known_shares(self, documents: Sequence[Document]) -> list[float]:
        """Return the share of each text's n-grams that were seen in training."""

    def tag(self, documents: Sequence[Document], new_domain: Scores) -> list[Estimate]:
        """Return each text's estimate from its words alone. `new_domain` has each one's OOD score for its domain."""
        return super().estimate(documents)

    def part_settings(self) -> dict[str, dict[str, Any]]:
        """Return the settings of each model that this one holds, by its name."""
        epochs = min(self.settings.character_epochs, 2 * self.settings.epochs)  # So that `epochs=1` is quick.
        return {_CHARACTERS: {"epochs": epochs, "networks": self.settings.networks, "judged": 0}} if epochs else {}

    @cached_property
    def parts(self) -> Parts:
        return Parts(self, self.part_settings())

    @property
    def familiar_ranges(self) -> Scores:
        return self.network.members[0].familiar_ranges.cpu().numpy()

    def _tag_and_measure(self, documents: Sequence[Document]) -> tuple[list[Estimate], Scores]:
        known_shares = self.known_shares(documents)
        estimates = self.tag(documents, ood.ood_scores(np.array(known_shares), self.familiar_ranges[:, ood.DOMAIN]))
        return estimates, np.column_stack([known_shares, [ood.logit_rise(each) for each in estimates]])

    def estimates_and_signals(self, documents: Sequence[Document]) -> tuple[list[Estimate], Scores]:
        """Return each text's estimate by the tagger, and its OOD signals, (texts, 2)."""
        if self.familiar_ranges.any():
            return self._tag_and_measure(documents)
        # Every text counts as familiar, so the signals are not worth their cost.
        return self.tag(documents, np.zeros(len(documents))), np.zeros((len(documents), 2))

    def with_characters(
        self, documents: Sequence[Document], estimates: Sequence[Estimate], ood_scores: Scores
    ) -> list[Estimate]:
        """Return the estimates times the character model's, whose weight falls as the OOD scores, (texts, 2), rise."""
        estimates = list(estimates)
        if _CHARACTERS not in self.parts:
            return estimates
        weights = _CHARACTER_WEIGHT * (1 - ood_scores.max(1))
        indexes = np.flatnonzero(weights)
        from_characters = self.parts[_CHARACTERS].estimate([documents[index] for index in indexes])
        for index, estimate in zip(indexes, from_characters, strict=True):
            tempered = product_of_experts([estimate.probabilities], [1 / _CHARACTER_TEMPERATURE])
            experts = [estimates[index].probabilities, tempered + _CHARACTER_SMOOTHING / len(tempered)]
            estimates[index] = replace(estimates[index], probabilities=product_of_experts(experts, [1, weights[index]]))
        return estimates

    def examples(self, data: TrainingData) -> list[Example]:
        examples = super().examples(data)
        counts = self.network.members[0].tallies
        # An example's counts leave its own subject out, so these are the shares that a new text would have.
        self.training_known_shares = torch.stack([counts.known(each.inputs).mean() for each in examples]).nan_to_num()
        return examples

    def fit(self, data: TrainingData) -> None:
        """Train the network, and then the models that this one holds."""
        super().fit(data)
        self.parts.fit(data)
        self._set_familiar_ranges(np.zeros((2, 2)))  # Those of a warm start no longer hold.

    def refit(self, data: TrainingData) -> None:
        """Train on, and move the ranges of the OOD signals, which both rise with it. No text is held out any more.

        More rows make more n-grams known, so that range is measured anew on the training texts. More epochs make the
        logits larger, so the other range grows as they do on texts that were trained on already.
        """
        ranges = self.familiar_ranges
        known = [text for text in data.train if text.group in data.known_groups and not text.all_human]
        if not (ranges.any() and known):
            self.fit(data)
            return
        probes = evenly_spaced(known, _PROBE_TEXTS)
        rise_before = self._mean_logit_rise(probes)
        self.fit(data)
        known_range = ood.familiar_ranges(self.training_known_shares.numpy()[:, None])[:, ood.DOMAIN]
        growth = self._mean_logit_rise(probes) / rise_before if rise_before > 0 else 1.0
        self._set_familiar_ranges(np.column_stack([known_range, growth * ranges[:, ood.GENERATOR]]))

    def _mean_logit_rise(self, documents: Sequence[Document]) -> float:
        return float(np.mean([ood.logit_rise(each) for each in self.tag(documents, np.zeros(len(documents)))]))

    def fit_ood_score(self, held_out: Sequence[Document]) -> None:
        """Record the ranges of the OOD signals on held-out texts. With too few, every text counts as familiar."""
        mixed = [document for document in held_out if not document.all_human][:_MAX_HELD_OUT_TEXTS]
        if len(mixed) >= MIN_TEXTS:
            signals = np.concatenate([self._tag_and_measure(buffer)[1] for buffer in buffers(mixed)])
            self._set_familiar_ranges(ood.familiar_ranges(signals))

    def _set_familiar_ranges(self, ranges: Scores) -> None:
        self.set_buffers({"familiar_ranges": torch.from_numpy(ranges.astype(np.float32))})
        self._finish(self._tensors_to_store())

    def save_state(self, folder: Path) -> None:
        super().save_state(folder)
        self.parts.save(folder)

    def load_state(self, folder: Path) -> None:
        super().load_state(folder)
        self.parts.load(folder)
