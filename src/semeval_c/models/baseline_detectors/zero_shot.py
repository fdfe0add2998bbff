"""The zero-shot baseline detectors `log-rank`, `fast-detectgpt` and `binoculars`, which need no training.

Each is a published formula over a language model's token scores. The formula's value for the whole text does detection.
The papers do no localization, so each class also gives every token's contribution to that value, and the base class
finds the change point in those.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from semeval_c.backbones.devices import resolve_device
from semeval_c.decoding.change_point import Scores
from semeval_c.models.baseline_detectors.base import BaselineDetector, BaselineDetectorSettings
from semeval_c.models.baseline_detectors.token_scores import TokenScorer, TokenScores
from semeval_c.text.subwords import Tokens

_GPT2 = "openai-community/gpt2"
_DISTILGPT2 = "distilbert/distilgpt2"
# It keeps a denominator from being 0.
_TINY = 1e-12


class ZeroShotSettings(BaselineDetectorSettings):
    """Holds the settings of a detector that runs one language model."""

    scorer: str = Field(default=_GPT2, min_length=1, description="Language model that scores the tokens")
    window: int = Field(default=512, ge=8, description="Tokens that the language model sees at once")
    # Until the detector is calibrated, a text with this score is as likely a machine's as not.
    threshold: float = Field(default=0.0, description="Score that divides the authors, if uncalibrated")

    @property
    def models(self) -> list[str]:
        return [self.scorer]


class PairSettings(ZeroShotSettings):
    """Holds the settings of a detector that may compare two language models."""

    reference: str = Field(default="", description="Model of the expected tokens; empty: the scorer")

    @property
    def models(self) -> list[str]:
        if self.reference in ("", self.scorer):
            return [self.scorer]
        return [self.scorer, self.reference]


S = TypeVar("S", bound=ZeroShotSettings)


class ZeroShot(BaselineDetector[S]):
    """A detector that is one formula over token scores. A subclass gives `formula` and `unit`."""

    # The change in the formula's value that counts as one unit of log odds towards machine text. It is negative where
    # machine text scores lower. Its size matters only until the detector is calibrated.
    unit: ClassVar[float]

    @staticmethod
    @abstractmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        """Return the text's score as the paper defines it, and each token's contribution, (tokens,).

        A contribution is always higher for machine text, whichever way the score points.
        """

    @cached_property
    def token_scorer(self) -> TokenScorer:
        """The runner of the language models. Creating it refuses a model that cannot score tokens."""
        return TokenScorer(self.backbones, self.settings.window, resolve_device(self.device), self.settings.precision)

    def check(self) -> None:
        _ = self.token_scorer

    def score_texts(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        for tokens in self.token_scorer.score(texts):
            score, contributions = self.formula(tokens)
            yield (score - self.settings.threshold) / self.unit, contributions


class LogRankSettings(ZeroShotSettings):
    threshold: float = 1.5


class LogRank(ZeroShot[LogRankSettings]):
    """Scores a text by its tokens' mean log rank, as in DetectGPT's baselines (Mitchell et al., 2023).

    Machine text scores lower.
    """

    settings_type = LogRankSettings
    unit = -0.25

    @staticmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        return float(tokens.log_rank.mean()), -tokens.log_rank


class FastDetectGPTSettings(PairSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"scorer": "EleutherAI/gpt-neo-2.7B", "reference": "EleutherAI/gpt-j-6b", "precision": "auto"}
    }

    threshold: float = 1.0


class FastDetectGPT(ZeroShot[FastDetectGPTSettings]):
    """Scores a text by Fast-DetectGPT's conditional probability curvature (Bao et al., 2024), in its analytic form.

    That is the z-score of the text's log probability among the texts that the reference would sample, token by token.
    Machine text scores higher.
    """

    settings_type = FastDetectGPTSettings
    unit = 1.0

    @staticmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        excess = tokens.log_p - tokens.mean
        return float(excess.sum() / np.sqrt(tokens.variance.sum() + _TINY)), excess


class BinocularsSettings(PairSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "scorer": "tiiuae/falcon-7b-instruct",
            "reference": "tiiuae/falcon-7b",
            "precision": "auto",
            "threshold": 0.9015,
        }
    }

    reference: str = _DISTILGPT2
    threshold: float = 0.9


class Binoculars(ZeroShot[BinocularsSettings]):
    """Scores a text by Binoculars (Hans et al., 2024): its log perplexity over the two models' log cross-perplexity.

    Machine text scores lower.
    """

    settings_type = BinocularsSettings
    unit = -0.05

    @staticmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        ratio = float(tokens.log_p.sum() / (tokens.mean.sum() - _TINY))
        # A token contributes as far as it is likelier than the text's overall ratio would make it.
        return ratio, tokens.log_p - ratio * tokens.mean
