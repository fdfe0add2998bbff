"""`char-lstm`: the TueSents BiLSTM over character embeddings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from semeval_c.decoding.boundary import Estimate, softmax
from semeval_c.decoding.outputs import IMPOSSIBLE, Array
from semeval_c.files.jsonl import read_objects
from semeval_c.files.writing import sha256
from semeval_c.models.base import TrainingData
from semeval_c.models.card import Source
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import Share, Weight, items
from semeval_c.models.tuesents.recurrent import PAPER, RecurrentNetwork, RecurrentSettings
from semeval_c.text.document import Document

_NO_CHARACTER = 0x110000


class CharSettings(RecurrentSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {**PAPER, "embedding": 8, "crop": 0, "joints": 0}}

    networks: PositiveInt = 2
    epochs: PositiveInt = 14
    learning_rate: PositiveFloat = 1e-2
    embedding: PositiveInt = 24
    unit_loss: Weight = 5.0
    # Train on random parts of at most this many words; 0 is whole texts.
    crop: Annotated[int, Field(ge=0)] = 120
    # The share of the crops that open with words of another human text.
    joints: Share = 0.2
    # More JSONL files whose `text` fields add characters, as subtasks A and B did in the paper.
    vocabulary: str = ""
    vocabulary_size: PositiveInt = 512


class CharNetwork(RecurrentNetwork):
    """`characters` holds the vocabulary's code points in order. All others share one embedding."""

    characters: Tensor

    def __init__(self, settings: CharSettings) -> None:
        super().__init__(settings.embedding, settings, evidence_weight=1 / 32)
        self.register_buffer("characters", torch.full((settings.vocabulary_size + 1,), _NO_CHARACTER))
        self.embedding = nn.Embedding(settings.vocabulary_size + 1, settings.embedding)

    def vectors(self, batch: Batch) -> Tensor:
        code_points = batch.inputs["characters"].long()
        rows = torch.searchsorted(self.characters, code_points)
        return self.embedding(torch.where(self.characters[rows] == code_points, rows, len(self.characters) - 1))


class CharLSTM(NeuralModel[CharSettings]):
    """A word's label moves to its first character, and the answer is the word holding the best character.

    Under the paper's `point` score every character is a candidate; otherwise each word's first is.
    """

    settings_type = CharSettings
    by_words = False

    def build(self) -> CharNetwork:
        return CharNetwork(self.settings)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        examples = []
        for document in documents:
            text, chars = document.joined(self.settings.variant)
            inputs = {"characters": torch.from_numpy(np.frombuffer(text.encode("utf-32-le"), np.int32).copy())}
            if self.settings.score == "point":
                examples.append(Example(inputs, torch.arange(len(text) + 1), chars[document.label or 0]))
            else:
                examples.append(Example(inputs, torch.tensor(chars), document.label or 0))
        return examples

    def _learn_vocabulary(self, documents: Sequence[Document]) -> None:
        counts: Counter[str] = Counter()
        for document in documents:
            counts.update(document.joined(self.settings.variant)[0])
        for path in map(Path, items(self.settings.vocabulary)):
            rows = 0
            for row in read_objects(path):
                counts.update(str(row.required("text")))
                rows += 1
            self.card.other_files.append(Source(name=path.name, rows=rows, sha256=sha256(path)))
            if self.card.other_files[-1] not in self.card.train_files:
                self.card.open_track(f"Its vocabulary comes from {path.name} too")
        # Characters seen once stay unknown, which is how the unknown embedding gets trained.
        common = sorted(ord(char) for char, n in counts.most_common(self.settings.vocabulary_size) if n > 1)
        unused = [_NO_CHARACTER] * (self.settings.vocabulary_size + 1 - len(common))
        self.set_buffers({"characters": torch.tensor(common + unused)})

    def prepare(self, data: TrainingData) -> Sampler:
        if not data.earlier:
            self._learn_vocabulary(data.train)
        longest = self.settings.crop * (6 if self.settings.score == "point" else 1)
        crop = (longest // 2, longest) if longest else None
        return Sampler(self.examples(data), splices=self.settings.splices, crop=crop, joints=self.settings.joints)

    def read(self, document: Document, scores: Array, evidence: Array, switches: Array | None) -> Estimate:
        words = np.arange(len(scores))
        if self.settings.score == "point":
            words = np.searchsorted(document.joined(self.settings.variant)[1], words, side="right") - 1
        probabilities = np.bincount(words, softmax(scores), document.n_words + 1).astype(np.float64)
        best = int(words[np.append(scores[:-1], IMPOSSIBLE).argmax()])
        return Estimate(probabilities, best, evidence if self.settings.score == "summed" else None)
