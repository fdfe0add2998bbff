"""`compare`: any systems on any labelled files, measured domain by domain and as a macro average over domains.

`compare` chooses the texts, leaving out those that a model trained on, and collects each system's predictions. The
`Comparison` that it returns hands them to `evaluate`. `tables.py` and `report.py` present the results. Each
perturbation of the texts makes a further `Comparison`, so that it touches no result of the clean texts.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Literal

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.comparing.perturbations import PERTURBATIONS, perturb
from semeval_c.evaluation.comparing.selection import corpus_split, sample_groups, unseen_texts
from semeval_c.evaluation.comparing.systems import (
    BASELINE,
    MIDDLE,
    System,
    Texts,
    named_systems,
    official_training_file,
    trivial_baselines,
)
from semeval_c.evaluation.results import MEASURES, Record, Results, Trial, evaluate
from semeval_c.evaluation.subsets import NONE, check_field, indexes_by_value, split_by
from semeval_c.evaluation.tally import Tally, tally
from semeval_c.files import official
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.labelled import read_labelled

# Who wrote a domain's texts: a human start and a machine's end, machine spans anywhere, or one author throughout.
# Results store it under the key `kind`.
Authorship = Literal["boundary", "passages", "machine", "human"]
WITH_MACHINE: tuple[Authorship, ...] = ("boundary", "passages", "machine")
# The measures that have a macro average, and the domains that each covers.
_AVERAGED: dict[str, tuple[Authorship, ...]] = {
    "mae": ("boundary",),
    **dict.fromkeys(("word_f1", "detection_rate"), WITH_MACHINE),
    "false_alarm_rate": ("human",),
    **dict.fromkeys(("auroc", "detection_rate_at_1"), WITH_MACHINE),
}
_TESTS_AGAINST_FIRST = ("mae_difference", "auroc_difference", "detection_rate_at_1_difference")
_TESTS_AGAINST_CLEAN = ("perturbed_mae_difference", "perturbed_word_f1_difference")
_SPEED = "texts_per_second"
ALL_HUMAN_SUFFIX = " (all human)"
# The task's two files hold one type of text, although each is a domain of its own name.
_TRAIN_DOMAIN, _DEV_DOMAIN = (Path(file.name).stem for file in (official.TRAIN, official.DEV))


def authorship_of(documents: Sequence[Document]) -> Authorship:
    if all(document.all_human for document in documents):
        return "human"
    if not all(document.has_one_boundary for document in documents):
        return "passages"
    return "boundary" if any(0 < document.gold < document.n_words for document in documents) else "machine"


@dataclass(frozen=True)
class Case:
    """One text, and each system's prediction for it by the system's name. `domain` is what the tables file it under."""

    document: Document
    answers: Mapping[str, Answer]
    domain: str


def _trained_on(system: System, documents: Sequence[Document]) -> bool | None:
    """Say whether a system trained on these texts' domain, or on one that they are made from: their `topic`."""
    domains = {str(document.fields.get(key)) for document in documents for key in ("domain", "topic")}
    if _DEV_DOMAIN in domains:
        domains.add(_TRAIN_DOMAIN)
    return None if system.domains is None else not domains.isdisjoint(system.domains)


@dataclass(frozen=True)
class Comparison:
    """The systems' predictions, and their results.

    `files` says how many texts of each file were scored, and `notes` are for the report's reader. `pool` names the
    domains that are also scored as one. Each value of a field in `by` is scored within each domain.

    `perturbed_cases` has, for each perturbation, the same cases with the predictions for their perturbed copies. In the
    comparison of such cases, `clean` is the one that they are paired with.
    """

    systems: Sequence[System]
    cases: Sequence[Case]
    files: Sequence[Record]
    notes: Sequence[str]
    pool: Sequence[str] = ()
    by: Sequence[str] = ()
    perturbed_cases: Mapping[str, Sequence[Case]] = dataclass_field(default_factory=dict)
    clean: "Comparison | None" = None

    @cached_property
    def perturbed(self) -> dict[str, "Comparison"]:
        """The comparison under each perturbation. Its detection measures rank against its own all-human texts."""
        return {
            perturbation: replace(self, cases=cases, perturbed_cases={}, clean=self)
            for perturbation, cases in self.perturbed_cases.items()
        }

    @property
    def reference(self) -> str:
        """The system that every MAE is tested against: the organisers' baseline, or else the middle word."""
        for system in self.systems:
            if (system.config.model if system.config else system.name) == BASELINE:
                return system.name
        return MIDDLE

    @cached_property
    def _gold(self) -> list[Gold]:
        return [Gold.of(case.document) for case in self.cases]

    @cached_property
    def _domains(self) -> dict[str, list[int]]:
        """The indexes of each domain's cases."""
        return indexes_by_value([case.domain for case in self.cases])

    @cached_property
    def authorships(self) -> dict[str, Authorship]:
        return {name: authorship_of([self.cases[i].document for i in cases]) for name, cases in self._domains.items()}

    def averaged_domains(self, *authorships: Authorship) -> list[str]:
        """List the domains that a mean covers. Beside dev, the training file would count one type of text twice."""
        repeated = _TRAIN_DOMAIN if _DEV_DOMAIN in self._domains else None
        return [name for name, authorship in self.authorships.items() if authorship in authorships and name != repeated]

    @cached_property
    def _tallies(self) -> dict[str, Tally]:
        """Each system's tally over all cases, so that each domain is ranked against every all-human text."""
        names = [system.name for system in self.systems]
        return {name: tally(self._gold, [case.answers.get(name) for case in self.cases]) for name in names}

    def _trial(
        self, system: System, tallies: Mapping[str, Tally], clean: Tally | None, labels: Record, subsets: Record
    ) -> Trial:
        """Pair a system's MAE with the reference's and, unless it is trivial, its main measures with the first's.

        On perturbed texts, it is also paired with `clean`: its own tally on the clean ones.
        """
        others = {"difference": self.reference}
        if not system.trivial:
            others |= dict.fromkeys(_TESTS_AGAINST_FIRST, self.systems[0].name)
        references = {test: [tallies[other]] for test, other in others.items() if other != system.name}
        if clean:
            references |= {test: [clean] for test in _TESTS_AGAINST_CLEAN}
        return Trial({"system": system.name, **labels}, [tallies[system.name]], references, subsets)

    def _domain_trials(self, domain: str, indexes: Sequence[int]) -> list[Trial]:
        """Return a trial for each system that answered all the cases of one domain."""
        documents = [self.cases[index].document for index in indexes]
        authorship = authorship_of(documents)
        subsets = {}
        for field in self.by if authorship == "human" else [*self.by, "generator"]:
            parts = split_by([self._gold[index] for index in indexes], field, self._gold)
            named = {value: part for value, part in parts.items() if value not in (NONE, "")}
            subsets[field] = named if field != "domain" or len(named) > 1 else {}
        tallies = {name: whole.take(indexes) for name, whole in self._tallies.items()}
        trials = []
        for system in self.systems:
            if tallies[system.name].value("mae") is not None:
                labels: Record = {"domain": domain, "kind": authorship, "all_human": authorship == "human"}
                labels["track"] = system.config.track if system.config else None
                labels["trained_on"] = _trained_on(system, documents)
                clean = self.clean._tallies[system.name].take(indexes) if self.clean else None
                trials.append(self._trial(system, tallies, clean, labels, subsets))
        return trials

    @cached_property
    def results(self) -> Results:
        """The results, with a trial for each domain and each system that answered it in full."""
        domains = self._domains
        if len(self.pool) > 1:
            domains = {" + ".join(self.pool): [index for name in self.pool for index in domains[name]], **domains}
        trials = (trial for domain, indexes in domains.items() for trial in self._domain_trials(domain, indexes))
        return evaluate(trials, [*MEASURES, _SPEED])

    def _macro_tally(self, system: str) -> Tally:
        """Give each averaged measure a part for each of its domains. It is undefined if any part is."""
        whole = self._tallies[system]
        answered = [index for index, case in enumerate(self.cases) if system in case.answers]
        parts = {_SPEED: [ratio.take(answered) for ratio in whole.parts.get(_SPEED, ())]}
        for measure, authorships in _AVERAGED.items():
            # A rate says nothing of a system that has no threshold.
            if measure in whole.parts and ("machine_found" in whole.parts or not measure.endswith("_rate")):
                [ratio] = whole.parts[measure]
                parts[measure] = [ratio.take(self._domains[domain]) for domain in self.averaged_domains(*authorships)]
        return Tally(len(answered), parts)

    @cached_property
    def means(self) -> Results:
        """The macro averages, with a trial for each system."""
        tallies = {system.name: self._macro_tally(system.name) for system in self.systems}
        trials = []
        for system in self.systems:
            clean = self.clean._macro_tally(system.name) if self.clean else None
            trials.append(self._trial(system, tallies, clean, {}, {}))
        return evaluate(trials, [*_AVERAGED, _SPEED])


def _domain_of(path: Path, document: Document) -> str:
    """Return a text's domain. Each file of a corpus is one test, and so one domain, whatever its rows say."""
    return path.stem if corpus_split(path) else document.fields["domain"]


def _predict_file(path: Path, documents: Sequence[Document], systems: Sequence[System], all_human: bool) -> list[Case]:
    """Collect each system's predictions for the chosen documents of one file, which may be `all_human`."""
    log.info(f"Comparing on {len(documents):,} texts of {path}.")
    predictions = [(system, system.answer(path, documents)) for system in systems]
    in_corpus = corpus_split(path) is not None
    cases = []
    for index, document in enumerate(documents):
        # These texts form a domain apart, for the false positive rate. A trivial baseline has no verdict on them.
        apart = document.all_human if in_corpus else all_human
        answers = {
            system.name: file_answers[index]
            for system, file_answers in predictions
            if file_answers and not (apart and system.trivial)
        }
        cases.append(Case(document, answers, _domain_of(path, document) + (ALL_HUMAN_SUFFIX if apart else "")))
    return cases


def _predict_perturbed(path: Path, cases: Sequence[Case], systems: Sequence[System], perturbation: str) -> list[Case]:
    """Return one file's cases again, with the predictions for their perturbed copies from each system that can run."""
    log.info(f"Comparing on {len(cases):,} texts of {path}, perturbed by {perturbation}.")
    copies = [perturb(case.document, perturbation) for case in cases]
    documents = [copy.document for copy in copies]
    predictions = {system.name: system.answer(path, documents) for system in systems if not system.stored}
    perturbed = []
    for index, (case, copy) in enumerate(zip(cases, copies, strict=True)):
        answers = {
            name: copy.in_clean_words(file_answers[index])
            for name, file_answers in predictions.items()
            if file_answers and name in case.answers
        }
        perturbed.append(replace(case, answers=answers))
    return perturbed


def _check_perturbations(perturbations: Sequence[str], systems: Sequence[System]) -> None:
    for perturbation in perturbations:
        if perturbation not in PERTURBATIONS:
            raise UsageError(f"unknown perturbation {perturbation!r}; choose from: {', '.join(PERTURBATIONS)}")
    if perturbations and all(system.stored for system in systems):
        raise UsageError("--perturb makes new texts, which have no stored predictions; give a --model to run")


def _fit_trivial_baselines(texts: Texts) -> tuple[list[System], str]:
    """Fit the trivial baselines on the task's training file, or else on a scored one. Also return a note of which."""
    path = official_training_file(texts)
    if path is None:
        path = next((file for file in texts if authorship_of(texts[file]) == "boundary"), next(iter(texts)))
        note = f"With no {official.TRAIN.name}, constant and ratio are fitted on {path.name}, "
        note += "which flatters them there."
    else:
        note = f"constant and ratio are fitted on {path.name}."
    return trivial_baselines(texts[path] if path in texts else read_labelled(path)[0]), note


def _check_pool(pool: Sequence[str], mixed_texts: Texts) -> None:
    """Refuse a domain of `--pool` that no text with machine words has."""
    domains = {_domain_of(path, document) for path, documents in mixed_texts.items() for document in documents}
    for domain in pool:
        if domain not in domains:
            raise UsageError(
                f"--pool: no mixed text has the domain {domain!r}; there are: {', '.join(sorted(domains))}"
            )


def compare(
    files: Sequence[Path],
    models: Sequence[str | Path],
    predictions: Sequence[Path],
    *,
    held_out: bool = True,
    limit: int | None = None,
    whole: Collection[str] = (official.DEV.name,),
    perturbations: Sequence[str] = (),
    pool: Sequence[str] = (),
    by: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> Comparison:
    """Run the models and the trivial baselines on the labelled files, and read the prediction files.

    `held_out` drops the texts that any model trained on, and `limit` samples each longer file. The files named in
    `whole` are never sampled, so that their results compare with the published ones. The models are run again on a copy
    of the texts for each of `perturbations`.
    """
    read = {path: read_labelled(path) for path in dict.fromkeys(files)}
    texts = {path: documents for path, (documents, _) in read.items()}
    for field in by:
        check_field([Gold.of(document) for documents in texts.values() for document in documents], field)
    systems = named_systems(models, predictions, texts, settings or {}, device)
    _check_perturbations(perturbations, systems)
    baselines, baselines_note = _fit_trivial_baselines(texts)
    notes = [baselines_note]

    def warn(note: str) -> None:
        log.warning(note)
        notes.append(note)

    unseen = unseen_texts(texts, [system.config for system in systems if system.config])
    chosen = {}
    file_counts = []
    for path, (documents, source) in read.items():
        name = f"{path.parent.name}/{path.name}".lstrip("/")
        n_seen = len(documents) - len(unseen[path])
        if n_seen:
            fate = "They are left out" if held_out else "They are scored, which flatters it"
            warn(f"A model trained on {n_seen:,} of the {len(documents):,} texts of {name}. {fate}.")
        file_limit = None if path.name in whole else limit
        chosen[path] = sample_groups(unseen[path] if held_out else documents, file_limit)
        file_counts.append(source.model_dump() | {"name": name, "seen": n_seen, "n": len(chosen[path])})
    mixed = {path: documents for path, documents in chosen.items() if authorship_of(texts[path]) != "human"}
    _check_pool(pool, mixed)

    cases_by_file = {
        path: _predict_file(path, documents, [*systems, *baselines], all_human=path not in mixed)
        for path, documents in chosen.items()
        if documents
    }
    cases = [case for file_cases in cases_by_file.values() for case in file_cases]
    if not cases:
        raise UsageError(
            "there is nothing to compare: a model trained on every text (--no-held-out scores them all the same)"
        )
    if not any(case.answers for case in cases):
        raise UsageError("there is nothing to compare: no mixed texts are left, and no model to raise false alarms")
    for system in systems:
        lacked = [path.name for path in mixed if mixed[path] and system.name not in cases_by_file[path][0].answers]
        if lacked:
            warn(f"{system.name} lacks predictions for {', '.join(lacked)}, and is left out there.")
    systems = [system for system in systems if any(system.name in case.answers for case in cases)]

    if perturbations and (stored := [system.name for system in systems if system.stored]):
        warn(f"Perturbed texts have no stored predictions, so these are left out there: {', '.join(stored)}.")
    systems += baselines
    perturbed_cases: dict[str, list[Case]] = {perturbation: [] for perturbation in perturbations}
    for perturbation, (path, file_cases) in product(list(perturbed_cases), cases_by_file.items()):
        perturbed_cases[perturbation] += _predict_perturbed(path, file_cases, systems, perturbation)

    for path, documents in chosen.items():
        if corpus_split(path) and len({document.fields["domain"] for document in documents}) > 1:
            by = ["domain", *by]  # The file counts as one domain, so the domains of its rows become subsets.
    return Comparison(systems, cases, file_counts, notes, [*dict.fromkeys(pool)], [*dict.fromkeys(by)], perturbed_cases)
