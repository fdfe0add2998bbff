"""`char-lstm`: team TueSents' BiLSTM over character embeddings (SemEval-2024 Task 8).

By default it reads the raw text, so it alone among the models sees the layout, such as line breaks and double spaces.
A word's label moves to its first character, and the prediction is the word that holds the highest-scoring character.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from semeval_c.decoding.boundary import Estimate, softmax
from semeval_c.decoding.outputs import IMPOSSIBLE, Array
from semeval_c.files.jsonl import read_objects
from semeval_c.files.writing import sha256
from semeval_c.models.base import TrainingData
from semeval_c.models.config import Source
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import JointsSetting, Presets, Weight, split_commas
from semeval_c.models.tuesents.recurrent import PAPER, RecurrentNetwork, RecurrentSettings
from semeval_c.text.document import Document

# One past the last Unicode code point. It pads the vocabulary, and sorts after every character.
_NO_CHARACTER = 0x110000
# Neighbouring characters' logits say much the same, so about five words' characters count as one observation.
_LOGIT_WEIGHT = 1 / 32
# An English word with its space, for turning a crop's length into characters.
_CHARS_PER_WORD = 6
_MIN_BATCH_CHARS = 16_384


class CharSettings(RecurrentSettings):
    presets: ClassVar[Presets] = {"paper": {**PAPER, "embedding": 8, "crop": 0, "joints": 0}}

    networks: PositiveInt = 2
    epochs: PositiveInt = 14
    learning_rate: PositiveFloat = 1e-2
    tagging_loss_weight: Weight = 5.0
    embedding: PositiveInt = Field(default=24, description="Size of a character's embedding")
    crop: NonNegativeInt = Field(default=120, description="Train on crops of at most so many words; 0 is whole texts")
    joints: JointsSetting = 0.2
    # The paper took characters from the files of subtasks A and B.
    vocabulary: str = Field(default="", description="More JSONL files whose texts add to the known characters")
    vocabulary_size: PositiveInt = Field(default=512, description="The most characters that get their own embedding")


class CharNetwork(RecurrentNetwork):
    """Embeds each character for the BiLSTM. All characters outside the vocabulary share the last embedding."""

    # (vocabulary size + 1,): the vocabulary's code points in rising order, padded with `_NO_CHARACTER`.
    characters: Tensor

    def __init__(self, settings: CharSettings) -> None:
        super().__init__(settings.embedding, settings, _LOGIT_WEIGHT)
        self.register_buffer("characters", torch.full((settings.vocabulary_size + 1,), _NO_CHARACTER))
        self.embedding = nn.Embedding(settings.vocabulary_size + 1, settings.embedding)

    def vectors(self, batch: Batch) -> Tensor:
        code_points = batch.inputs["characters"].long()
        indexes = torch.searchsorted(self.characters, code_points)
        is_known = self.characters[indexes] == code_points
        return self.embedding(torch.where(is_known, indexes, len(self.characters) - 1))


class CharLSTM(NeuralModel[CharSettings]):
    """Scores every character as the boundary under the paper's `score=point`, and otherwise each word's first."""

    settings_type = CharSettings
    by_words = False

    @property
    def batch_units(self) -> int:
        """Several texts' characters, since an LSTM's every step has a fixed cost."""
        return max(super().batch_units, _MIN_BATCH_CHARS)

    def build(self) -> CharNetwork:
        return CharNetwork(self.settings)

    def _text_and_offsets(self, document: Document) -> tuple[str, list[int]]:
        """Return the string that the network reads, and the character offset in it of each word boundary.

        Homoglyphs and zero-width characters are folded away even in the `raw` variant.
        """
        return document.undisguised.joined(self.settings.variant)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        examples = []
        for document in documents:
            text, word_offsets = self._text_and_offsets(document)
            code_points = np.frombuffer(text.encode("utf-32-le"), np.int32).copy()
            inputs = {"characters": torch.from_numpy(code_points)}
            label = document.label or 0
            if self.settings.score == "point":
                examples.append(Example(inputs, torch.arange(len(text) + 1), word_offsets[label]))
            else:
                examples.append(Example(inputs, torch.tensor(word_offsets), label))
        return examples

    def _learn_vocabulary(self, documents: Sequence[Document]) -> None:
        """Keep the commonest characters of these texts and of the `vocabulary` files, and record those files."""
        counts: Counter[str] = Counter()
        for document in documents:
            text, _ = self._text_and_offsets(document)
            counts.update(text)
        for path in map(Path, split_commas(self.settings.vocabulary)):
            rows = 0
            for row in read_objects(path):
                counts.update(str(row.required("text")))
                rows += 1
            source = Source(name=path.name, rows=rows, sha256=sha256(path))
            self.config.other_files.append(source)
            if source not in self.config.train_files:
                self.config.open_track(f"Its vocabulary comes from {path.name} too")
        # Characters seen once stay unknown, which is how the unknown embedding gets trained.
        known = sorted(ord(char) for char, count in counts.most_common(self.settings.vocabulary_size) if count > 1)
        padding = [_NO_CHARACTER] * (self.settings.vocabulary_size + 1 - len(known))
        self.set_buffers({"characters": torch.tensor(known + padding)})

    def prepare(self, data: TrainingData) -> Sampler:
        settings = self.settings
        if not data.earlier:
            self._learn_vocabulary(data.train)
        longest = settings.crop * _CHARS_PER_WORD if settings.score == "point" else settings.crop
        crop = (longest // 2, longest) if longest else None
        return Sampler(self.examples(data), splices=settings.splices, crop=crop, joints=settings.joints)

    def to_estimate(self, document: Document, scores: Array, logits: Array, transitions: Array | None) -> Estimate:
        candidate_words = np.arange(len(scores))
        if self.settings.score == "point":  # The candidates are characters, each of which counts for its word.
            _, word_offsets = self._text_and_offsets(document)
            candidate_words = np.searchsorted(word_offsets, candidate_words, side="right") - 1
        probabilities = np.bincount(candidate_words, softmax(scores), document.n_words + 1).astype(np.float64)
        # As in the paper, the prediction is never "all human", unless an empty text leaves no other.
        label = int(candidate_words[np.append(scores[:-1], IMPOSSIBLE).argmax()])
        return Estimate(probabilities, label, logits if self.settings.score == "summed" else None)
