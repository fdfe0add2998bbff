"""`combined-lstm`: what the TueSents paper planned. One model finds the sentence, the other the word."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveInt

from semeval_c.decoding.boundary import Estimate, by_sentence, over_words, pool
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.card import Card
from semeval_c.models.registry import create
from semeval_c.models.settings import Settings, Share
from semeval_c.text.document import Document, Variant


class CombinedSettings(Settings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {"parts": "paper"}}

    variant: Variant = "raw"
    # Which settings the two parts take: their defaults, or their `paper` preset.
    parts: Literal["default", "paper"] = "default"
    epochs: PositiveInt | None = None
    ngram_buckets: PositiveInt = 1_000_003
    pipeline: str = "en_core_web_sm"
    vocabulary: str = ""
    # The sentence model's say in which sentence holds the boundary. The character model has the rest.
    sentence_weight: Share = 0.5


class CombinedLSTM(Model[CombinedSettings]):
    settings_type = CombinedSettings

    def __init__(self, settings: CombinedSettings, card: Card, device: str | None = None) -> None:
        super().__init__(settings, card, device)
        shared = settings.model_dump(include={"variant", "epochs"}, exclude_none=True)
        if settings.parts == "paper":
            shared["preset"] = "paper"
        own = {"sentence-lstm": {"ngram_buckets", "pipeline"}, "char-lstm": {"vocabulary"}}
        # The parts' settings are stored whole, so that a later change of defaults cannot alter a saved model.
        stored = card.training.get("parts", {})
        self.parts = {
            name: create(
                name,
                stored[name]["settings"] if stored else shared | settings.model_dump(include=keys),
                seed=card.seed,
                device=device,
            )
            for name, keys in own.items()
        }

    def fit(self, data: TrainingData) -> None:
        self.card.training["parts"] = {}
        for name, part in self.parts.items():
            part.card.track, part.card.train_files = self.card.track, self.card.train_files
            part.fit(data.for_part(name))
            self.card.training["parts"][name] = {"settings": part.card.settings, **part.card.training}
            self.card.other_files += part.card.other_files
            self.card.track = part.card.track

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        weight, estimates = self.settings.sentence_weight, []
        for document, coarse, fine in zip(
            documents, *(p.estimate(documents) for p in self.parts.values()), strict=True
        ):
            words = np.maximum(fine.probabilities, 1e-200)
            theirs = by_sentence(document, words)
            sentences = pool([by_sentence(document, coarse.probabilities), theirs], [weight, 1 - weight])
            inside = words / over_words(document, theirs)
            estimates.append(Estimate(over_words(document, sentences) * inside, evidence=fine.evidence))
        return estimates

    def save_state(self, folder: Path) -> None:
        for name, part in self.parts.items():
            (folder / name).mkdir()
            part.save_state(folder / name)

    def load_state(self, folder: Path) -> None:
        for name, part in self.parts.items():
            part.load_state(folder / name)
