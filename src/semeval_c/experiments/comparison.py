"""Any systems on any labelled files, measured domain by domain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from semeval_c.data import official
from semeval_c.data.splits import shuffled_groups
from semeval_c.errors import UsageError
from semeval_c.evaluation.bootstrap import share_interval
from semeval_c.evaluation.metrics import Gold, measure
from semeval_c.experiments.systems import (
    MIDDLE,
    Answer,
    System,
    named_apart,
    prediction_file,
    saved_model,
    trivial_baselines,
)
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.pipeline import read_labelled

# The task's two files are one kind of text, whatever their names.
_SAME_KIND = {Path(official.DEV.name).stem: Path(official.TRAIN.name).stem}


@dataclass(frozen=True)
class Case:
    """One text and each system's answer to it. `in_human_file` texts count for false alarms, not for error."""

    document: Document
    answers: Mapping[str, Answer]
    in_human_file: bool

    @property
    def domain(self) -> str:
        return str(self.document.fields["domain"])


@dataclass(frozen=True)
class Comparison:
    """`reference` names the system that the others are paired with, and `pool` the domains also scored as one."""

    systems: Sequence[System]
    cases: Sequence[Case]
    reference: str
    pool: Sequence[str]
    notes: Sequence[str]

    def _parts(self) -> dict[str, list[Case]]:
        parts = defaultdict(list)
        for case in self.cases:
            parts[case.domain + " (all human)" * case.in_human_file].append(case)
        pooled = [case for domain in self.pool for case in parts[domain]]
        return ({" + ".join(self.pool): pooled} if len(self.pool) > 1 else {}) | parts

    def _measure(self, system: str, cases: Sequence[Case]) -> dict[str, Any]:
        answers = [case.answers[system] for case in cases]
        paired = system != self.reference and all(self.reference in case.answers for case in cases)
        reference = [case.answers[self.reference].label for case in cases] if paired else None
        result = measure([Gold.of(case.document) for case in cases], [a.label for a in answers], reference)
        if answers[0].interval is not None:
            found = sum(bool(answer.machine_found) for answer in answers)
            intervals = [answer.interval or (0, 0) for answer in answers]
            result |= {
                "machine_found": found / len(cases),
                "machine_found_interval": share_interval(found, len(cases)),
                "coverage": fmean(a <= c.document.gold <= b for c, (a, b) in zip(cases, intervals, strict=True)),
            }
        return result

    def results(self) -> list[dict[str, Any]]:
        """One row for each system and each domain that it answered in full."""
        rows = []
        for domain, cases in self._parts().items():
            by_generator = defaultdict(list)
            for case in cases:
                if case.document.fields.get("generator") and not case.in_human_file:
                    by_generator[str(case.document.fields["generator"])].append(case)
            kinds = {name for case in cases for name in (case.domain, _SAME_KIND.get(case.domain))}
            for system in self.systems:
                if all(system.name in case.answers for case in cases):
                    parts = {name: self._measure(system.name, some) for name, some in sorted(by_generator.items())}
                    rows.append({
                        "system": system.name,
                        "domain": domain,
                        "all_human": cases[0].in_human_file,
                        "track": system.card.track if system.card else None,
                        "trained_on": bool(system.card and kinds & set(system.card.domains)),
                        **self._measure(system.name, cases),
                        "texts_per_second": self.speed(system.name),
                        "by_generator": parts,
                    })  # fmt: skip
        return rows

    def speed(self, system: str) -> float | None:
        seconds = [case.answers[system].seconds or 0.0 for case in self.cases if system in case.answers]
        return len(seconds) / sum(seconds) if any(seconds) else None


def _without_training_texts(documents: list[Document], systems: Sequence[System]) -> list[Document]:
    for card in (system.card for system in systems if system.card):
        documents = card.unseen(documents)
    return documents


def _sample(documents: list[Document], limit: int | None) -> list[Document]:
    if limit is None or len(documents) <= limit:
        return documents
    # Not seed 0, whose first groups are the ones that training holds out.
    rank = {group: rank for rank, group in enumerate(shuffled_groups(documents, seed=1))}
    return sorted(documents, key=lambda document: rank[document.group])[:limit]


def compare(
    files: Sequence[Path],
    models: Sequence[Path],
    predictions: Sequence[Path],
    *,
    held_out: bool = False,
    limit: int | None = None,
    pool: Sequence[str] = (),
    device: str | None = None,
) -> Comparison:
    """`held_out` drops the texts that any model trained on, and `limit` samples each longer file.

    The official dev file is never sampled, so that its figures compare with the published ones.
    """
    files, models, predictions = (list(dict.fromkeys(paths)) for paths in (files, models, predictions))
    loaded = {path: read_labelled(path) for path in files}
    texts = {path: documents for path, (documents, _) in loaded.items()}
    human_files = {path for path in files if all(document.all_human for document in texts[path])}
    systems = [saved_model(folder, device) for folder in models] + [prediction_file(p, texts) for p in predictions]
    systems = named_apart(systems, [*models, *predictions])
    baseline = next((s.name for s in systems if (s.card.model if s.card else s.name) == "baseline"), MIDDLE)
    fitted_on = min(files, key=lambda path: (path.name != official.TRAIN.name, path in human_files))
    notes = [f"constant and ratio are fitted on {fitted_on.name}."]
    chosen = {}
    for path, (documents, _) in loaded.items():
        name, new = (
            f"{path.parent.name}/{path.name}".lstrip("/"),
            _without_training_texts(documents, systems),
        )
        chosen[path] = _sample(new if held_out else documents, None if path.name == official.DEV.name else limit)
        if len(new) < len(documents) and not held_out:
            notes.append(f"A model trained on {name}, so its figures there flatter it; --held-out drops those texts.")
        if len(chosen[path]) < len(documents):
            kind = "held-out " * (held_out and len(new) < len(documents))
            notes.append(f"{name}: {len(chosen[path]):,} {kind}texts of {len(documents):,}.")
    domains = {d.fields["domain"] for path in files if path not in human_files for d in chosen[path]}
    if unknown := [domain for domain in pool if domain not in domains]:
        raise UsageError(
            f"--pool: no mixed text has the domain {unknown[0]!r}; there are: {', '.join(sorted(domains))}"
        )
    systems += trivial_baselines(texts[fitted_on])
    cases = []
    for path, documents in chosen.items():
        log.info(f"Comparing on {len(documents):,} texts of {path}.")
        human = path in human_files
        answers = {s.name: found for s in systems if (s.card or not human) and (found := s.answer(path, documents))}
        cases += [Case(d, {name: a[n] for name, a in answers.items()}, human) for n, d in enumerate(documents)]
    if not any(case.answers for case in cases):
        raise UsageError("there is nothing to compare: no mixed texts are left, and no model to raise false alarms")
    return Comparison(systems, cases, baseline, list(dict.fromkeys(pool)), notes)
