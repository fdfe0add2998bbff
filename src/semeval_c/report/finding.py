"""What `detect` says of one text, worded as evidence and never as a verdict."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.text import Text

from semeval_c.boundary import COVERAGE, Calibration
from semeval_c.features.lexical import english_share
from semeval_c.prediction import Prediction
from semeval_c.report.highlight import MARK, for_terminal, prediction_runs
from semeval_c.report.pages import write_page
from semeval_c.report.tables import console

SHORT_WORDS = 80
_LEAST_ENGLISH = 0.55
CAVEAT = (
    "This is statistical evidence, not proof of misconduct. It assumes a single switch from human to machine, "
    "and is unmeasured on writers whose first language is not English."
)


def _chance(probability: float) -> str:
    if probability < 0.01:
        return "under 1%"
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"


@dataclass(frozen=True)
class Finding:
    source: str
    prediction: Prediction
    calibration: Calibration

    @property
    def warnings(self) -> list[str]:
        words, warnings = self.prediction.document.text.split(), []
        if len(words) < SHORT_WORDS:
            warnings.append(f"The text is too short for a reliable answer: {len(words)} of {SHORT_WORDS} words.")
        if english_share(words) < _LEAST_ENGLISH:
            warnings.append("The text does not look like English prose, the only kind that the model knows.")
        if self.calibration.false_alarm_rate is None:
            warnings.append(
                "This model was never checked on all-human texts, and may find machine text in any of them."
            )
        return warnings

    @property
    def headline(self) -> str:
        if not self.prediction.machine_found:
            return "No machine text found"
        label = self.prediction.label
        return f"Evidence of machine text, from {f'about word {label:,}' if label else 'the start'}"

    @property
    def facts(self) -> dict[str, str]:
        prediction, calibration, facts = self.prediction, self.calibration, {}
        if prediction.machine_found:
            facts["Boundary"] = (
                f"word {prediction.label:,} of {prediction.document.n_words:,}, counted from 0; "
                f"{COVERAGE:.0%} interval {prediction.interval[0]:,} to {prediction.interval[1]:,}"
            )
        facts["Chance that it is all human"] = _chance(prediction.p_all_human)
        if calibration.false_alarm_rate is not None:
            facts["Chance that it is all human"] += (
                f", if half of all texts are; machine text is reported below {calibration.threshold:.0%}"
            )
            facts["False alarms"] = (
                f"{calibration.false_alarm_rate:.1%} of {calibration.human_texts:,} {calibration.measured_on}"
            )
        return facts

    @property
    def caveat(self) -> str:
        missed = "The model also misses machine text, so this does not show that a person wrote it. "
        return CAVEAT if self.prediction.machine_found else missed + CAVEAT

    def as_json(self) -> dict[str, Any]:
        return {
            **self.prediction.details(),
            "words": self.prediction.document.n_words,
            "false_alarm_rate": self.calibration.false_alarm_rate,
            "warnings": self.warnings,
        }

    def show(self) -> None:
        screen = console()
        screen.print(for_terminal(prediction_runs(self.prediction)), end="\n\n", soft_wrap=True)
        screen.print(Text(self.headline, "bold"))
        for name, fact in self.facts.items():
            screen.print(f"{name}: {fact}")
        if self.prediction.machine_found:
            colours = " Darker is likelier to be a machine's; the interval is underlined."
            screen.print(f"{MARK} marks the boundary." + colours * screen.is_terminal)
        screen.print(Text(self.caveat, "dim"))

    def write_html(self, path: Path) -> None:
        write_page(path, "finding.html", title=self.headline, finding=self, runs=prediction_runs(self.prediction))
