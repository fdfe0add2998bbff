"""What the rivals share: a score for the text and evidence for each token become an estimate."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.change_point import Scores, from_evidence
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.card import Card
from semeval_c.models.nn.backbones import pinned
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.text.subwords import Tokens, tokenize


class RivalSettings(Settings):
    # bf16 rounds GPT-2's logits to the nearest half, which blurs the ranks.
    precision: Precision = "fp32"

    @property
    @abstractmethod
    def models(self) -> list[str]:
        """The pretrained models that it runs. The first one's tokenizer reads the text."""


S = TypeVar("S", bound=RivalSettings)


def estimate_of(tokens: Tokens, score: float, evidence: Scores) -> Estimate:
    """A word's evidence is how far its tokens' lies above the text's mean, so a blank word has none."""
    running = np.append(0, (evidence - evidence.sum() / max(len(evidence), 1)).cumsum())
    # asinh keeps the scores' order, and keeps the most extreme from all becoming a chance of exactly 0 or 1.
    return from_evidence(np.diff(running[tokens.cuts]), float(np.arcsinh(score)))


class Rival(Model[S]):
    """It learns nothing, so its card is all of it. Training one only calibrates it."""

    def __init__(self, settings: S, card: Card, device: str | None = None) -> None:
        super().__init__(settings, card, device)
        self._pinned = pinned(card, settings.models)

    @cached_property
    def backbones(self) -> list[Pretrained]:
        return [Pretrained(backbone.id, backbone.revision) for backbone in self._pinned]

    @abstractmethod
    def check(self) -> None:
        """Refuse pretrained models that do not suit, before any text is read."""

    @abstractmethod
    def judge(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        """Each text's score, with 0 at the threshold, and each token's evidence. Both are higher for a machine's."""

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        texts = tokenize(self.backbones[0].plain, documents, "normalized")
        judged = iter(self.judge([tokens for tokens in texts if len(tokens.ids)]))
        return [estimate_of(tokens, *(next(judged) if len(tokens.ids) else (0.0, np.zeros(0)))) for tokens in texts]

    def fit(self, data: TrainingData) -> None:
        self.check()

    def save_state(self, folder: Path) -> None:
        pass

    def load_state(self, folder: Path) -> None:
        self.check()
