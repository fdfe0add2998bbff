"""`log-rank`, `fast-detectgpt` and `binoculars`: each is a formula over a language model's token scores."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from semeval_c.backbones.devices import resolve_device
from semeval_c.decoding.change_point import Scores
from semeval_c.models.rivals.base import Rival, RivalSettings
from semeval_c.models.rivals.token_scores import Reader, TokenScores
from semeval_c.text.subwords import Tokens

_GPT2 = "openai-community/gpt2"
_DISTILGPT2 = "distilbert/distilgpt2"
_TINY = 1e-12


class ZeroShotSettings(RivalSettings):
    # The language model whose probabilities score the text.
    scorer: Annotated[str, Field(min_length=1)] = _GPT2
    # How many tokens it sees at once.
    window: Annotated[int, Field(ge=8)] = 512
    # The method's score at which, until it is calibrated, a text is as likely a machine's as not.
    threshold: float = 0.0

    @property
    def models(self) -> list[str]:
        return [self.scorer]


class PairSettings(ZeroShotSettings):
    # The model that says which tokens to expect; empty for the scorer itself.
    reference: str = ""

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys([self.scorer, self.reference or self.scorer]))


S = TypeVar("S", bound=ZeroShotSettings)


class ZeroShot(Rival[S]):
    # The change in the method's score that counts as one unit towards a machine's text.
    unit: ClassVar[float]

    @staticmethod
    @abstractmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        """The text's score as the paper defines it, and each token's part in making it a machine's."""

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.backbones, self.settings.window, resolve_device(self.device), self.settings.precision)

    def check(self) -> None:
        _ = self.reader

    def judge(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        for score, evidence in map(self.formula, self.reader.read(texts)):
            yield (score - self.settings.threshold) / self.unit, evidence


class LogRankSettings(ZeroShotSettings):
    threshold: float = 1.5


class LogRank(ZeroShot[LogRankSettings]):
    """The mean log rank. A machine's is lower."""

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
    """Conditional probability curvature (Bao et al., 2024). A machine's is higher."""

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
    """Log perplexity over log cross-perplexity (Hans et al., 2024). A machine's is lower."""

    settings_type = BinocularsSettings
    unit = -0.05

    @staticmethod
    def formula(tokens: TokenScores) -> tuple[float, Scores]:
        ratio = float(tokens.log_p.sum() / (tokens.mean.sum() - _TINY))
        return ratio, tokens.log_p - ratio * tokens.mean
