"""Any systems on any labelled files, measured domain by domain."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.comparing.systems import BASELINE, MIDDLE, System, Texts, named_systems, trivial_baselines
from semeval_c.evaluation.metrics import PAIRED, Against, Result, by_subset, summary
from semeval_c.evaluation.ranking import Humans
from semeval_c.evaluation.subsets import NONE, by_field, subsets
from semeval_c.evaluation.tally import Tally, tally
from semeval_c.files import official
from semeval_c.files.splits import group_ranks
from semeval_c.models.card import Card
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.labelled import read_labelled

# What a domain's texts are: a human start and a machine's end, machine passages anywhere, or all by one author.
Kind = Literal["boundary", "passages", "machine", "human"]
WITH_MACHINE: tuple[Kind, ...] = ("boundary", "passages", "machine")
# The measures that have a mean over domains, and the domains that each covers.
_AVERAGED: dict[str, tuple[Kind, ...]] = {
    "mae": ("boundary",),
    **dict.fromkeys(("word_f1", "detection_rate"), WITH_MACHINE),
    "false_alarm_rate": ("human",),
    **dict.fromkeys(("auroc", "detection_rate_at_1"), WITH_MACHINE),
}
_ALL_HUMAN = " (all human)"
# The task's two files are one kind of text, whatever their names.
_TRAIN, _DEV = (Path(file.name).stem for file in (official.TRAIN, official.DEV))


def kind_of(documents: Sequence[Document]) -> Kind:
    if all(document.all_human for document in documents):
        return "human"
    if not all(document.one_boundary for document in documents):
        return "passages"
    return "boundary" if any(0 < document.gold < document.n_words for document in documents) else "machine"


@dataclass(frozen=True)
class Case:
    """One text and each system's answer to it. `domain` is what the tables call its part of the data."""

    document: Document
    answers: Mapping[str, Answer]
    domain: str


def _gold(cases: Sequence[Case]) -> list[Gold]:
    return [Gold.of(case.document) for case in cases]


def _trained_on(system: System, cases: Sequence[Case]) -> bool | None:
    """A corpus file such as `passages` is made from texts of several domains, which its rows name as `topic`."""
    names = {str(case.document.fields.get(key)) for case in cases for key in ("domain", "topic")}
    names |= {_TRAIN} if _DEV in names else set()
    return None if system.domains is None else not names.isdisjoint(system.domains)


def _speed(system: str, cases: Sequence[Case]) -> float | None:
    seconds = [case.answers[system].seconds or 0.0 for case in cases if system in case.answers]
    return len(seconds) / sum(seconds) if any(seconds) else None


@dataclass(frozen=True)
class Comparison:
    """`pool` names the domains also scored as one. Each value of a field in `by` is scored within each domain.

    `files` says of each file how many of its texts were scored.
    """

    systems: Sequence[System]
    cases: Sequence[Case]
    files: Sequence[Result]
    notes: Sequence[str]
    pool: Sequence[str] = ()
    by: Sequence[str] = ()

    @property
    def reference(self) -> str:
        return next((s.name for s in self.systems if (s.card.model if s.card else s.name) == BASELINE), MIDDLE)

    @cached_property
    def domains(self) -> dict[str, list[Case]]:
        parts = defaultdict(list)
        for case in self.cases:
            parts[case.domain].append(case)
        return dict(parts)

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {name: kind_of([case.document for case in cases]) for name, cases in self.domains.items()}

    def averaged(self, *kinds: Kind) -> list[str]:
        """The domains that a mean covers. Beside dev, the training file would count their kind of text twice."""
        return [n for n, kind in self.kinds.items() if kind in kinds and (n != _TRAIN or _DEV not in self.kinds)]

    @cached_property
    def _scored(self) -> dict[str, list[Case]]:
        pooled = [case for domain in self.pool for case in self.domains[domain]]
        return ({" + ".join(self.pool): pooled} if len(self.pool) > 1 else {}) | self.domains

    @cached_property
    def _humans(self) -> dict[str, Humans]:
        """Each domain is set against all of the human texts that a system answered."""
        answered = {s.name: [case for case in self.cases if s.name in case.answers] for s in self.systems}
        return {name: Humans(_gold(cases), [case.answers[name] for case in cases]) for name, cases in answered.items()}

    @cached_property
    def _tallies(self) -> dict[str, dict[str, Tally]]:
        """For each domain, those of the systems that answered it in full."""
        return {
            domain: {
                name: tally(_gold(cases), [case.answers[name] for case in cases], humans)
                for name, humans in self._humans.items()
                if all(name in case.answers for case in cases)
            }
            for domain, cases in self._scored.items()
        }

    def _against(self, system: System, tallies: Mapping[str, Tally]) -> Against:
        """`difference` is from the reference, and the other tests are against the first system."""
        others = dict.fromkeys([] if system.trivial else PAIRED, self.systems[0].name) | {"difference": self.reference}
        return {key: [tallies[other]] for key, other in others.items() if other != system.name and other in tallies}

    def _row(self, system: System, domain: str) -> Result:
        cases, tallies = self._scored[domain], self._tallies[domain]
        runs, against = [tallies[system.name]], self._against(system, tallies)
        kind = kind_of([case.document for case in cases])

        def by(field: str) -> dict[str, Result]:
            given = field == "generator" or any(field in case.document.fields for case in self.cases)
            parts = (by_field if given else subsets)(_gold(cases), field)
            named = {value: part for value, part in parts.items() if value not in (NONE, "")}
            return by_subset(runs, against, named) if field != "domain" or len(named) > 1 else {}

        return {
            "system": system.name,
            "domain": domain,
            "kind": kind,
            "all_human": kind == "human",
            "track": system.card.track if system.card else None,
            "trained_on": _trained_on(system, cases),
            **summary(runs, against),
            "texts_per_second": _speed(system.name, cases),
            "by_generator": {} if kind == "human" else by("generator"),
            "by_field": {field: by(field) for field in self.by},
        }

    @cached_property
    def results(self) -> list[Result]:
        """One row for each system and each domain that it answered in full."""
        return [
            self._row(s, domain) for domain, found in self._tallies.items() for s in self.systems if s.name in found
        ]

    def _mean_tally(self, system: str) -> Tally:
        """A measure is there only if the system has it on all of its domains, since fewer would not compare."""
        parts = {}
        for name, kinds in _AVERAGED.items():
            own = [self._tallies[domain].get(system) for domain in self.averaged(*kinds)]
            needed = {name, "machine_found"} if name.endswith("_rate") else {name}
            if own and all(one and needed <= one.parts.keys() for one in own):
                parts[name] = [one.parts[name][0] for one in own if one]
        return Tally(len(self.cases), parts, self._humans[system])

    @cached_property
    def means(self) -> list[Result]:
        """One row a system, in which each domain counts the same."""
        tallies = {system.name: self._mean_tally(system.name) for system in self.systems}
        return [
            {"system": s.name}
            | summary([tallies[s.name]], self._against(s, tallies), [*_AVERAGED])
            | {"texts_per_second": _speed(s.name, self.cases)}
            for s in self.systems
        ]

    def answers(self) -> list[Result]:
        """One row a text: its gold label, and each system's answer."""

        def spelt(spans: Sequence[Sequence[int]] | None) -> str | None:
            return None if spans is None else str([list(span) for span in spans])

        rows = []
        for case in self.cases:
            document, domain = case.document, case.domain.removesuffix(_ALL_HUMAN)
            row = {
                "domain": domain,
                "id": document.id,
                "generator": document.fields.get("generator"),
            }
            row |= {"words": document.n_words, "gold": document.gold, "gold spans": spelt(document.spans)}
            for name, a in case.answers.items():
                said = {"label": a.label, "machine_found": a.machine_found, "p_all_human": a.p_all_human}
                row |= {f"{name}: {key}": v for key, v in (said | {"spans": spelt(a.spans)}).items() if v is not None}
            rows.append(row)
        return rows


def _unseen(texts: Texts, cards: Sequence[Card]) -> set[int]:
    """The `id` of each text that no model trained on. A corpus marks those that open as its training texts do."""
    documents = [document for some in texts.values() for document in some]
    kept = {*map(id, documents)}.intersection(*(map(id, card.unseen(documents)) for card in cards))
    trained = {source.name for card in cards for source in (*card.train_files, *card.other_files)}
    for path, some in texts.items():
        if corpus_side(path) and any((path.absolute().parents[1] / "train" / name).exists() for name in trained):
            kept -= {id(document) for document in some if document.fields.get("opening_trained")}
    return kept


def _sample(documents: list[Document], limit: int | None) -> list[Document]:
    if limit is None or len(documents) <= limit:
        return documents
    # Not seed 0, whose first groups are the ones that training holds out.
    ranks = group_ranks(documents, seed=1)
    return [documents[number] for number in sorted(range(len(documents)), key=ranks.__getitem__)[:limit]]


def corpus_side(path: Path) -> str | None:
    """`train`, `calibration` or `test` for a file of a corpus, wherever it is and whatever its name."""
    side = path.absolute().parent
    inside = side.parent.name == "corpus" or (side.parent / "corpus.json").is_file()
    return side.name if inside and side.name in ("train", "calibration", "test") else None


def _cases(path: Path, documents: Sequence[Document], systems: Sequence[System], *, human: bool) -> list[Case]:
    """Each file of a corpus is one test, whatever its domains. Its all-human texts count apart, for false alarms, as
    do those of an all-human file."""
    log.info(f"Comparing on {len(documents):,} texts of {path}.")
    found = {system.name: system.answer(path, documents) for system in systems if not (system.trivial and human)}
    trivial, cases = {system.name for system in systems if system.trivial}, []
    for number, document in enumerate(documents):
        domain, apart = (path.stem, document.all_human) if corpus_side(path) else (document.fields["domain"], human)
        answers = {name: some[number] for name, some in found.items() if some and not (apart and name in trivial)}
        cases.append(Case(document, answers, domain + _ALL_HUMAN * apart))
    return cases


def compare(
    files: Sequence[Path],
    models: Sequence[str | Path],
    predictions: Sequence[Path],
    *,
    held_out: bool = True,
    limit: int | None = None,
    pool: Sequence[str] = (),
    by: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Comparison:
    """`held_out` drops the texts that any model trained on, and `limit` samples each longer file.

    The official dev file is never sampled, so that its figures compare with the published ones.
    """
    read = {path: read_labelled(path) for path in dict.fromkeys(files)}
    texts = {path: documents for path, (documents, _) in read.items()}
    for field in by:
        subsets([Gold.of(document) for documents in texts.values() for document in documents], field)
    systems = named_systems(models, predictions, texts, settings or {}, device)
    fitted_on = min(texts, key=lambda path: (path.name != official.TRAIN.name, kind_of(texts[path]) != "boundary"))
    notes, described, chosen = [f"constant and ratio are fitted on {fitted_on.name}."], [], {}
    unseen = _unseen(texts, [system.card for system in systems if system.card])
    for path, (documents, source) in read.items():
        name, new = f"{path.parent.name}/{path.name}".lstrip("/"), [d for d in documents if id(d) in unseen]
        if seen := len(documents) - len(new):
            fate = "They are left out" if held_out else "They are scored, which flatters it"
            log.warning(note := f"A model trained on {seen:,} of the {len(documents):,} texts of {name}. {fate}.")
            notes.append(note)
        chosen[path] = _sample(new if held_out else documents, None if path.name == official.DEV.name else limit)
        described.append(source.model_dump() | {"name": name, "seen": seen, "n": len(chosen[path])})
    human = {path: kind_of(documents) == "human" for path, documents in texts.items()}
    domains = {p.stem if corpus_side(p) else d.fields["domain"] for p in texts if not human[p] for d in chosen[p]}
    if unknown := [domain for domain in pool if domain not in domains]:
        raise UsageError(
            f"--pool: no mixed text has the domain {unknown[0]!r}; there are: {', '.join(sorted(domains))}"
        )
    systems += trivial_baselines(texts[fitted_on])
    answered = {path: _cases(path, some, systems, human=human[path]) for path, some in chosen.items() if some}
    cases = [case for some in answered.values() for case in some]
    if not any(case.answers for case in cases):
        raise UsageError(
            "there is nothing to compare: a model trained on every text (--no-held-out scores them all the same)"
            if not cases
            else "there is nothing to compare: no mixed texts are left, and no model to raise false alarms"
        )
    for name in (system.name for system in systems if not system.trivial):
        if lacked := [path.name for path, some in answered.items() if not human[path] and name not in some[0].answers]:
            log.warning(note := f"{name} lacks answers for {', '.join(lacked)}, and is left out there.")
            notes.append(note)
    systems = [system for system in systems if system.trivial or any(system.name in case.answers for case in cases)]
    several = any(corpus_side(path) and len({d.fields["domain"] for d in some}) > 1 for path, some in chosen.items())
    fields = dict.fromkeys([*["domain"] * several, *by])
    return Comparison(systems, cases, described, notes, [*dict.fromkeys(pool)], [*fields])
