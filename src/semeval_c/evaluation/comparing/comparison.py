"""Any systems on any labelled files, measured domain by domain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import Ratio, macro_average, share_interval
from semeval_c.evaluation.comparing.systems import (
    MIDDLE,
    System,
    named_apart,
    prediction_file,
    saved_model,
    trivial_baselines,
)
from semeval_c.evaluation.metrics import measure, word_errors
from semeval_c.evaluation.passages import human_chances, word_f1
from semeval_c.evaluation.subsets import DERIVED, NONE, by_field, subsets
from semeval_c.files import official
from semeval_c.files.splits import group_ranks
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.labelled import read_labelled

# What a domain's texts are: a human start and a machine's end, machine passages anywhere, or all by one author.
Kind = Literal["boundary", "passages", "machine", "human"]

_TRAIN, _DEV = (Path(file.name).stem for file in (official.TRAIN, official.DEV))
# The task's two files are one kind of text, whatever their names.
_SAME_KIND = {_DEV: _TRAIN}


def kind_of(documents: Sequence[Document]) -> Kind:
    if all(document.all_human for document in documents):
        return "human"
    if not all(document.one_boundary for document in documents):
        return "passages"
    return "boundary" if any(0 < document.gold < document.n_words for document in documents) else "machine"


@dataclass(frozen=True)
class Case:
    """One text and each system's answer to it. `in_human_file` texts count for false alarms, not for error."""

    document: Document
    answers: Mapping[str, Answer]
    in_human_file: bool

    @property
    def domain(self) -> str:
        return str(self.document.fields["domain"])


def _gold(cases: Sequence[Case]) -> list[Gold]:
    return [Gold.of(case.document) for case in cases]


def _answers(cases: Sequence[Case], system: str) -> list[Answer]:
    return [case.answers[system] for case in cases]


def _groups(cases: Sequence[Case]) -> list[str]:
    return [case.document.group for case in cases]


def _spelt(spans: Sequence[Sequence[int]]) -> str:
    return str([list(span) for span in spans])


def _trained_on(system: System, cases: Sequence[Case]) -> bool | None:
    """A corpus file such as `passages` is made from texts of several domains, which its rows name as `topic`."""
    names = {n for c in cases for n in (c.domain, _SAME_KIND.get(c.domain), str(c.document.fields.get("topic")))}
    return None if system.domains is None else not names.isdisjoint(system.domains)


@dataclass(frozen=True)
class Comparison:
    """`reference` names the system that the others are paired with, and `pool` the domains also scored as one.

    Each value of a field in `by` is also scored, within each domain that has the field.
    """

    systems: Sequence[System]
    cases: Sequence[Case]
    reference: str
    pool: Sequence[str]
    notes: Sequence[str]
    by: Sequence[str] = ()

    @cached_property
    def domains(self) -> dict[str, list[Case]]:
        parts = defaultdict(list)
        for case in self.cases:
            parts[case.domain + " (all human)" * case.in_human_file].append(case)
        return dict(parts)

    def of_kind(self, *kinds: Kind) -> dict[str, list[Case]]:
        return {n: cases for n, cases in self.domains.items() if kind_of([c.document for c in cases]) in kinds}

    def averaged(self, *kinds: Kind) -> dict[str, list[Case]]:
        """The domains that a mean covers. Beside dev, the training file would count their kind of text twice."""
        return {n: cases for n, cases in self.of_kind(*kinds).items() if n != _TRAIN or _DEV not in self.domains}

    @cached_property
    def _human_chances(self) -> dict[str, list[float | None]]:
        """A system has one threshold for each false-alarm rate, from all of the human texts that it answered."""
        answered = {s.name: [case for case in self.cases if s.name in case.answers] for s in self.systems}
        return {name: human_chances(_gold(cases), _answers(cases, name)) for name, cases in answered.items()}

    def _paired(self, system: str, cases: Sequence[Case]) -> bool:
        return system != self.reference and all(self.reference in case.answers for case in cases)

    def _measure(self, system: str, cases: Sequence[Case]) -> dict[str, Any]:
        answers = _answers(cases, system)
        reference = _answers(cases, self.reference) if self._paired(system, cases) else None
        result = measure(_gold(cases), answers, reference, self._human_chances[system])
        if all(answer.machine_found is not None for answer in answers):
            found = sum(bool(answer.machine_found) for answer in answers)
            result |= {"machine_found": found / len(cases), "machine_found_interval": share_interval(found, len(cases))}
        if answers[0].interval is not None:
            intervals = [answer.interval or (0, 0) for answer in answers]
            result["coverage"] = fmean(a <= c.document.gold <= b for c, (a, b) in zip(cases, intervals, strict=True))
        return result

    def _subsets(self, cases: Sequence[Case], field: str) -> dict[str, list[int]]:
        derived = field in DERIVED and not any(field in case.document.fields for case in self.cases)
        return (subsets if derived else by_field)(_gold(cases), field)

    def _row(self, system: System, domain: str, cases: Sequence[Case]) -> dict[str, Any]:
        kind = kind_of([case.document for case in cases])

        def measured(parts: Mapping[str, Sequence[int]]) -> dict[str, Any]:
            named = {value: numbers for value, numbers in parts.items() if value not in (NONE, "")}
            return {value: self._measure(system.name, [cases[n] for n in numbers]) for value, numbers in named.items()}

        return {
            "system": system.name,
            "domain": domain,
            "kind": kind,
            "all_human": kind == "human",
            "track": system.card.track if system.card else None,
            "trained_on": _trained_on(system, cases),
            **self._measure(system.name, cases),
            "texts_per_second": self.speed(system.name),
            "by_generator": {} if kind == "human" else measured(by_field(_gold(cases), "generator")),
            "by_field": {name: measured(self._subsets(cases, name)) for name in self.by},
        }

    def results(self) -> list[dict[str, Any]]:
        """One row for each system and each domain that it answered in full."""
        pooled = [case for domain in self.pool for case in self.domains[domain]]
        parts = ({" + ".join(self.pool): pooled} if len(self.pool) > 1 else {}) | self.domains
        return [
            self._row(system, domain, cases)
            for domain, cases in parts.items()
            for system in self.systems
            if all(system.name in case.answers for case in cases)
        ]

    def _means(self, system: str) -> dict[str, Any]:
        def parts(*kinds: Kind) -> list[list[Case]]:
            """Empty unless the system answered them all, since a mean over fewer would not compare."""
            found = [cases for _, cases in sorted(self.averaged(*kinds).items())]
            return found if all(system in case.answers for cases in found for case in cases) else []

        def errors(cases: Sequence[Case], name: str) -> Any:
            return word_errors(_gold(cases), _answers(cases, name))

        def found(domains: Sequence[Sequence[Case]]) -> list[Ratio]:
            said = [[answer.machine_found for answer in _answers(cases, system)] for cases in domains]
            if any(None in some for some in said):
                return []
            return [Ratio([*map(bool, some)], _groups(cases)) for some, cases in zip(said, domains, strict=True)]

        boundary, mixed = parts("boundary"), parts("boundary", "passages", "machine")
        measures = {
            "mae": [Ratio(errors(cases, system), _groups(cases)) for cases in boundary],
            "word_f1": [word_f1([case.document for case in cases], _answers(cases, system)) for cases in mixed],
            "detection_rate": found([[case for case in cases if not case.document.all_human] for cases in mixed]),
            "false_alarm_rate": found(parts("human")),
        }
        means: dict[str, Any] = {"system": system}
        for name, ratios in measures.items():
            average = macro_average(ratios) if ratios else None
            means |= {name: average and average.mean, f"{name}_interval": average and average.interval}
            if average and name.endswith("_rate") and average.mean in (0, 1):  # The bootstrap would call it certain.
                texts = sum(len(ratio.groups) for ratio in ratios)
                means[f"{name}_interval"] = share_interval(round(average.mean * texts), texts)
        if boundary and all(self._paired(system, cases) for cases in boundary):
            differences = [Ratio(errors(c, system) - errors(c, self.reference), _groups(c)) for c in boundary]
            means["difference"] = asdict(macro_average(differences))
        return means

    def means(self) -> list[dict[str, Any]]:
        """One row a system, in which each domain counts the same. MAE covers the domains with one boundary."""
        return [self._means(system.name) for system in self.systems]

    def answers(self) -> list[dict[str, Any]]:
        """One row a text: its gold label, and each system's answer."""
        rows = []
        for case in self.cases:
            document = case.document
            row = {"domain": case.domain, "id": document.id, "generator": document.fields.get("generator")}
            row |= {"words": document.n_words, "gold": document.gold, "gold spans": _spelt(document.spans)}
            for name, answer in case.answers.items():
                spans = None if answer.spans is None else _spelt(answer.spans)
                said = {"machine_found": answer.machine_found, "p_all_human": answer.p_all_human, "spans": spans}
                row |= {f"{name}: {key}": v for key, v in ({"label": answer.label} | said).items() if v is not None}
            rows.append(row)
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
    ranks = group_ranks(documents, seed=1)
    return [documents[number] for number in sorted(range(len(documents)), key=ranks.__getitem__)[:limit]]


def compare(
    files: Sequence[Path],
    models: Sequence[str | Path],
    predictions: Sequence[Path],
    *,
    held_out: bool = False,
    limit: int | None = None,
    pool: Sequence[str] = (),
    by: Sequence[str] = (),
    device: str | None = None,
) -> Comparison:
    """`held_out` drops the texts that any model trained on, and `limit` samples each longer file.

    The official dev file is never sampled, so that its figures compare with the published ones.
    """
    files, models, predictions = [*dict.fromkeys(files)], [*dict.fromkeys(models)], [*dict.fromkeys(predictions)]
    texts = {path: read_labelled(path)[0] for path in files}
    for field in by:
        subsets([Gold.of(document) for documents in texts.values() for document in documents], field)
    human_files = {path for path in files if all(document.all_human for document in texts[path])}
    systems = [saved_model(folder, device) for folder in models] + [prediction_file(p, texts) for p in predictions]
    systems = named_apart(systems, [*models, *predictions])
    baseline = next((s.name for s in systems if (s.card.model if s.card else s.name) == "baseline"), MIDDLE)
    fitted_on = min(files, key=lambda path: (path.name != official.TRAIN.name, kind_of(texts[path]) != "boundary"))
    notes = [f"constant and ratio are fitted on {fitted_on.name}."]
    chosen, sampled = {}, []
    for path, documents in texts.items():
        name, new = f"{path.parent.name}/{path.name}".lstrip("/"), _without_training_texts(documents, systems)
        chosen[path] = _sample(new if held_out else documents, None if path.name == official.DEV.name else limit)
        if len(new) < len(documents) and not held_out:
            notes.append(f"A model trained on {name}, so its figures there flatter it; --held-out drops those texts.")
        if len(new) < len(documents) and held_out:
            notes.append(f"{name}: {len(chosen[path]):,} held-out texts of {len(documents):,}.")
        elif len(chosen[path]) < len(documents):
            sampled.append(f"{path.stem} ({len(documents):,})")
    if sampled:
        notes.append(f"{limit:,} texts are sampled from each of {', '.join(sampled)}.")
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
        answers = {s.name: found for s in systems if not (s.trivial and human) and (found := s.answer(path, documents))}
        cases += [Case(d, {name: a[n] for name, a in answers.items()}, human) for n, d in enumerate(documents)]
    if not any(case.answers for case in cases):
        raise UsageError("there is nothing to compare: no mixed texts are left, and no model to raise false alarms")
    return Comparison(
        systems, cases, baseline, [*dict.fromkeys(pool)], notes, [f for f in dict.fromkeys(by) if f != "domain"]
    )
