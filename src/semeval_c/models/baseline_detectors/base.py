"""The base class of the baseline detectors, which turns a whole-text detector into a boundary model.

Each published method gives a text one score. A subclass also gives each token its part in that score. The score then
says whether there is machine text, and a change point in the tokens' values says where it starts.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.change_point import Scores, change_point_estimate
from semeval_c.models.base import TrainingData
from semeval_c.models.baseline_detectors.revisions import open_checkpoint, pin_checkpoints
from semeval_c.models.baselines.arrays import ArrayModel
from semeval_c.models.config import ModelConfig
from semeval_c.models.settings import PrecisionSetting, Settings
from semeval_c.text.document import Document
from semeval_c.text.subwords import Tokens, tokenize


class BaselineDetectorSettings(Settings):
    """Holds the settings that all baseline detectors have."""

    # bf16 rounds GPT-2's logits to the nearest half, which blurs the ranks.
    precision: PrecisionSetting = "fp32"

    @property
    @abstractmethod
    def models(self) -> list[str]:
        """The pretrained models that the detector runs. The first one's tokenizer reads the text."""


S = TypeVar("S", bound=BaselineDetectorSettings)


def estimate_of(tokens: Tokens, text_score: float, token_values: Scores) -> Estimate:
    """Return the estimate for a text, from its score and its tokens' values, (tokens,).

    The values are centred on the text's mean and summed over each word's tokens, so a blank word's value is 0.
    """
    mean = token_values.sum() / max(len(token_values), 1)
    running_total = np.append(0, (token_values - mean).cumsum())
    # asinh keeps the scores' order, and keeps the most extreme from all becoming a probability of exactly 0 or 1.
    return change_point_estimate(np.diff(running_total[tokens.word_offsets]), float(np.arcsinh(text_score)))


class BaselineDetector(ArrayModel[S]):
    """Runs a baseline detector. It learns nothing, so it saves only a config, and training only calibrates it."""

    def __init__(self, settings: S, config: ModelConfig, device: str | None = None) -> None:
        super().__init__(settings, config, device)
        self._pinned = pin_checkpoints(config, settings.models)

    @cached_property
    def backbones(self) -> list[Pretrained]:
        return [open_checkpoint(backbone) for backbone in self._pinned]

    @abstractmethod
    def check(self) -> None:
        """Refuse pretrained models that do not suit, before any text is read."""

    @abstractmethod
    def score_texts(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        """Yield each text's score, which is 0 at the threshold, and its tokens' values, (tokens,).

        Both are higher for machine text.
        """

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        texts = tokenize(self.backbones[0].plain_tokenizer, documents, "normalized")
        results = iter(self.score_texts([tokens for tokens in texts if len(tokens.ids)]))
        estimates = []
        for tokens in texts:
            text_score, token_values = next(results) if len(tokens.ids) else (0.0, np.zeros(0))
            estimates.append(estimate_of(tokens, text_score, token_values))
        return estimates

    def fit(self, data: TrainingData) -> None:
        self.check()

    def load_state(self, folder: Path) -> None:
        self.check()
