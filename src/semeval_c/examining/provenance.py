"""What made an answer, and when, so that a report can be filed and checked later."""

import datetime
import hashlib
from dataclasses import dataclass
from typing import Any

from semeval_c.models.base import Model
from semeval_c.version import __version__


@dataclass(frozen=True)
class Provenance:
    """The fields are keys of the JSON and columns of the CSV. A model that was never saved has no hash."""

    model: str
    model_sha256: str | None
    threshold: float
    version: str
    date: str

    @classmethod
    def of(cls, model: Model[Any]) -> "Provenance":
        card, today = model.card, datetime.date.today().isoformat()
        return cls(model.name or card.model, _checksum(card.files), card.calibration.threshold, __version__, today)

    def record(self) -> dict[str, str]:
        return {
            "Examined": f"{self.date}, with semeval-c {self.version}",
            "Model": f"{self.model}, at a threshold of {self.threshold:.3g}",
        } | ({"Model's SHA-256": self.model_sha256} if self.model_sha256 else {})


def _checksum(files: dict[str, str]) -> str | None:
    """That of the one file, or else of the lines that `sha256sum` prints for them all."""
    if len(files) < 2:
        return next(iter(files.values()), None)
    return hashlib.sha256("".join(f"{files[name]}  {name}\n" for name in sorted(files)).encode()).hexdigest()
