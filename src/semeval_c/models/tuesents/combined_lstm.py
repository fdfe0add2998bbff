"""`combined-lstm`: the combination of its two models that team TueSents' paper planned (SemEval-2024 Task 8).

The sentence that holds the boundary is chosen by a product of experts of `sentence-lstm` and `char-lstm`. Within that
sentence, `char-lstm` alone chooses the word. The two are trained apart, and stored in subfolders of their names.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt

from semeval_c.decoding.boundary import Estimate, by_sentence, over_words, product_of_experts
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.config import ModelConfig
from semeval_c.models.parts import Parts
from semeval_c.models.settings import Presets, Settings, Share, VariantSetting
from semeval_c.text.document import Document

# The two parts, and the settings that are passed on to each.
_PART_SETTINGS = {
    "sentence-lstm": {"variant", "epochs", "ngram_buckets", "pipeline"},
    "char-lstm": {"variant", "epochs", "vocabulary"},
}
# It keeps a sentence's total probability above zero, so that it can be divided by.
_MIN_PROBABILITY = 1e-200


class CombinedSettings(Settings):
    presets: ClassVar[Presets] = {"paper": {"parts": "paper"}}

    variant: VariantSetting = "raw"
    parts: Literal["default", "paper"] = Field(default="default", description="The parts' preset: default or paper")
    epochs: PositiveInt | None = Field(default=None, description="Epochs for both parts; None keeps their defaults")
    ngram_buckets: PositiveInt = Field(default=1_000_003, description="Size of the character n-gram count table")
    pipeline: str = Field(default="en_core_web_sm", description="The spaCy pipeline that tags parts of speech")
    vocabulary: str = Field(default="", description="More JSONL files whose texts add to the known characters")
    sentence_weight: Share = Field(default=0.5, description="The sentence model's share in choosing the sentence")


class CombinedLSTM(Model[CombinedSettings]):
    """Finds the sentence with both TueSents models, and the word with the character model."""

    settings_type = CombinedSettings

    def __init__(self, settings: CombinedSettings, config: ModelConfig, device: str | None = None) -> None:
        super().__init__(settings, config, device)
        self.parts = Parts(self, {name: self._part_settings(name) for name in _PART_SETTINGS})

    def _part_settings(self, name: str) -> dict[str, Any]:
        overrides = self.settings.model_dump(include=_PART_SETTINGS[name], exclude_none=True)
        if self.settings.parts == "paper":
            overrides["preset"] = "paper"
        return overrides

    def fit(self, data: TrainingData) -> None:
        self.parts.fit(data)

    def _combine(self, document: Document, from_sentences: Estimate, from_characters: Estimate) -> Estimate:
        """Multiply both models' probability of each sentence by the character model's of each word within it."""
        weight = self.settings.sentence_weight
        char_model_words = np.maximum(from_characters.probabilities, _MIN_PROBABILITY)
        char_model_sentences = by_sentence(document, char_model_words)
        experts = [by_sentence(document, from_sentences.probabilities), char_model_sentences]
        sentences = product_of_experts(experts, [weight, 1 - weight])
        within_sentence = char_model_words / over_words(document, char_model_sentences)
        return Estimate(over_words(document, sentences) * within_sentence, evidence=from_characters.evidence)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        from_sentences = self.parts["sentence-lstm"].estimate(documents)
        from_characters = self.parts["char-lstm"].estimate(documents)
        return list(map(self._combine, documents, from_sentences, from_characters))

    def save_state(self, folder: Path) -> None:
        self.parts.save(folder)

    def load_state(self, folder: Path) -> None:
        self.parts.load(folder)
