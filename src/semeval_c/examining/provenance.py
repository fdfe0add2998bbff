"""Records which model made a finding, and when, so that a report can be filed and checked later."""

import datetime
import hashlib
from dataclasses import dataclass
from typing import Any

from semeval_c.models.base import Model
from semeval_c.version import __version__


@dataclass(frozen=True)
class Provenance:
    """Says what made a finding. The fields are also keys of `detect --json` and columns of `summary.csv`."""

    model: str
    # None for a model that was never saved.
    model_sha256: str | None
    threshold: float
    version: str
    date: str

    @classmethod
    def of(cls, model: Model[Any]) -> "Provenance":
        """Describe this model, as of today."""
        return cls(
            model=model.name or model.config.model,
            model_sha256=_combined_sha256(model.config.files),
            threshold=model.config.calibration.threshold,
            version=__version__,
            date=datetime.date.today().isoformat(),
        )

    def footer(self) -> dict[str, str]:
        """Return the labelled lines at the foot of a page."""
        lines = {
            "Examined": f"{self.date}, with semeval-c {self.version}",
            "Model": f"{self.model}, at a threshold of {self.threshold:.3g}",
        }
        if self.model_sha256:
            lines["Model's SHA-256"] = self.model_sha256
        return lines


def _combined_sha256(sha256_by_file: dict[str, str]) -> str | None:
    """Return the hash of a model's only file, or else the hash of the lines that `sha256sum` prints for them all."""
    if len(sha256_by_file) < 2:
        return next(iter(sha256_by_file.values()), None)
    listing = "".join(f"{sha256_by_file[name]}  {name}\n" for name in sorted(sha256_by_file))
    return hashlib.sha256(listing.encode()).hexdigest()
