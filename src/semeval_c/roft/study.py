"""The RoFT boundary study of Cutler, Dugan, Havaldar and Stein: every method on every target, protocol and subset.

A method names a passage's last human sentence. The target is the true boundary, or the mean of the players' guesses.
The protocol is grouped cross-validation (`folds`), or the paper's 80/10/10 `split`. Each such cell is one trial for
`evaluate`, and `report.py` presents the results.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, product
from typing import Any

import numpy as np

from semeval_c.backbones.cache import Array
from semeval_c.errors import DataError
from semeval_c.evaluation.bootstrap import Ratio
from semeval_c.evaluation.cross_validation import quietly
from semeval_c.evaluation.metrics import Results, Trial, evaluate
from semeval_c.evaluation.tally import Tally
from semeval_c.files.roft import SENTENCES, UNKNOWN, RoftFile
from semeval_c.files.splits import fold_numbers, group_ranks
from semeval_c.progress import log, track
from semeval_c.roft import tuning
from semeval_c.roft.generated import generate_passages
from semeval_c.roft.methods import PAPER_CLASSIFIERS, SEED, Labelled, Method, StudySettings, methods

TARGETS = ("true", "human")
PROTOCOLS = ("folds", "split")
PLAYERS = "humans"
LEAST_TRAINING = 20
_LEAST_GROUPS = 10
_SMALL_FILE = 2000
_NO_INDEX = -1
_MEASURES = ("accuracy", "within_one", "sentence_mae")

# Masks over the passages: what to train on, and what to test.
Round = tuple[Array, Array]


@dataclass(frozen=True)
class Outcome:
    """Answers to passages, by number. A passage is there once for each repeat, or for each guess."""

    numbers: Array
    answers: Array
    training_accuracy: float | None = None

    def within(self, mask: Array) -> "Outcome":
        return replace(self, numbers=self.numbers[mask[self.numbers]], answers=self.answers[mask[self.numbers]])


class Study:
    def __init__(self, file: RoftFile, settings: StudySettings, device: str | None) -> None:
        self.file, self.settings, self.passages = file, settings, file.passages
        self.documents = [passage.document for passage in self.passages]
        self.groups = np.array([document.group for document in self.documents])
        if (count := len(set(self.groups))) < (least := max(_LEAST_GROUPS, settings.folds)):
            raise DataError(f"the study needs passages from {least} prompts; there are {count}")
        self.repeats = settings.repeats or (2 if len(self.passages) < _SMALL_FILE else 1)
        self.indexes = {
            "true": np.array([passage.true_index for passage in self.passages]),
            "human": np.array([_NO_INDEX if p.human_index is None else p.human_index for p in self.passages]),
        }
        for indexes in self.indexes.values() if settings.shuffle else ():
            indexes[indexes >= 0] = np.random.default_rng(SEED).permutation(indexes[indexes >= 0])
        count = 0 if settings.shuffle else settings.generated
        log.info(f"Studying {len(self.passages):,} passages.")
        with quietly():
            self.generated = generate_passages(self.passages, count, settings.language_model, device)
        self.methods = methods(settings, self.documents + [passage.document for passage in self.generated], device)
        self.named = {method.name: method for method in self.methods}
        self.outcome = cache(self._outcome)

    @cached_property
    def split(self) -> tuple[Array, Array, Array]:
        """Training, validation and test masks, over 80, 10 and 10% of the prompts."""
        ranks = np.array(group_ranks(self.documents, SEED))
        tenth = ranks * 10 // (ranks.max() + 1)
        return tenth < 8, tenth == 8, tenth == 9

    @cached_property
    def rounds(self) -> dict[str, list[Round]]:
        folds = [np.array(fold_numbers(self.documents, self.settings.folds, SEED + n)) for n in range(self.repeats)]
        return {
            "folds": [(fold != test, fold == test) for fold in folds for test in range(self.settings.folds)],
            "split": [(self.split[0], self.split[2])],
        }

    @cached_property
    def subsets(self) -> dict[str, Array]:
        masks: dict[str, Array] = {}
        for name in ("domain", "generator", "top_p"):
            values = np.array([document.fields[name] for document in self.documents])
            masks |= {f"{name}={value}": values == value for value in sorted(set(values) - {UNKNOWN})}
        return masks

    def _labelled(self, target: str, mask: Array) -> Labelled:
        numbers = np.flatnonzero(mask & (self.indexes[target] >= 0))
        return Labelled(numbers, self.indexes[target][numbers])

    def _tuning_data(self, target: str) -> tuple[Labelled, Labelled] | None:
        train, validation = (self._labelled(target, mask) for mask in self.split[:2])
        return (train, validation) if len(train.numbers) >= LEAST_TRAINING and len(validation.numbers) else None

    @cached_property
    def searches(self) -> dict[tuple[str, str], list[dict[str, Any]]]:
        """For each target and classifier, the candidates on validation data, the best first."""
        sides = {target: data for target in TARGETS if (data := self._tuning_data(target))}
        return {(t, name): tuning.search(self.named[name], *sides[t]) for t in sides for name in PAPER_CLASSIFIERS}

    @cached_property
    def classifier_comparison(self) -> dict[str, dict[str, float]]:
        data = self._tuning_data("true")
        return {name: tuning.compare_classifiers(self.named[name], *data) for name in PAPER_CLASSIFIERS} if data else {}

    def _changes(self, method: Method, target: str, protocol: str) -> Mapping[str, Any]:
        """The folds test the validation passages too, so they keep the paper's settings and not the search's."""
        found = self.searches.get((target, method.model_name)) if protocol == "split" else None
        return {name: found[0][name] for name in ("c", "penalty")} if found else {}

    def _with_generated(self, train: Labelled) -> Labelled:
        groups = set(self.groups[train.numbers])
        usable = np.flatnonzero([passage.document.group in groups for passage in self.generated])
        indexes = np.array([self.generated[number].true_index for number in usable], int)
        return Labelled(np.append(train.numbers, len(self.passages) + usable), np.append(train.indexes, indexes))

    def _run(self, method: Method, target: str, protocol: str, rounds: Sequence[Round]) -> Outcome | None:
        """None if there is too little to train or test on. The first round gives the training accuracy."""
        pairs = [(self._labelled(target, train), self._labelled(target, test).numbers) for train, test in rounds]
        pairs = [(train, test) for train, test in pairs if len(test)]
        if not pairs or (method.trained and min(len(train.numbers) for train, _ in pairs) < LEAST_TRAINING):
            return None
        changes, fitted = self._changes(method, target, protocol), None
        answers: list[Array] = []
        for train, test in pairs:
            seen = train.numbers[: 0 if answers or not method.trained else None]
            data = self._with_generated(train) if method.augmented else train
            given = method.answer(data, np.append(test, seen), **changes)
            answers.append(given[: len(test)])
            if len(seen):
                fitted = float((given[len(test) :] == train.indexes).mean())
        return Outcome(np.concatenate([test for _, test in pairs]), np.concatenate(answers), fitted)

    def _outcome(self, name: str, target: str, protocol: str) -> Outcome | None:
        """A method's answers when it trains on everything, or the players' guesses."""
        if name != PLAYERS:
            return self._run(self.named[name], target, protocol, self.rounds[protocol])
        guesses = [(number, guess) for number, passage in enumerate(self.passages) for guess in passage.guesses]
        tested = np.logical_or.reduce([test for _, test in self.rounds[protocol]])
        return Outcome(*np.array(guesses, int).reshape(-1, 2).T).within(tested)

    def _tally(self, outcome: Outcome | None, target: str) -> Tally:
        """Score predicted sentence indexes. `n` counts each passage once, however often it was predicted."""
        if outcome is None:
            return Tally(0, {})
        errors = np.abs(outcome.answers - self.indexes[target][outcome.numbers])
        values = {"accuracy": errors == 0, "within_one": errors <= 1, "sentence_mae": errors}
        parts = {measure: [Ratio(values[measure], self.groups[outcome.numbers].tolist())] for measure in values}
        if outcome.training_accuracy is not None:
            parts["training_accuracy"] = [Ratio([outcome.training_accuracy], ["training"])]
        return Tally(len(set(outcome.numbers)), parts)

    def _cells(self, name: str, target: str, protocol: str) -> Iterator[tuple[str, str, Outcome | None]]:
        """Each subset, what was trained on, and the outcome there."""
        whole, method = self.outcome(name, target, protocol), self.named.get(name)
        yield "all", "all", whole
        once = self.rounds[protocol][: self.settings.folds]
        for subset, mask in self.subsets.items():
            yield subset, "all", whole and whole.within(mask)
            if method is None or not method.trained or method.family == "future work":
                continue
            if method.family == "paper":
                yield subset, "subset", self._run(method, target, protocol, [(a & mask, b & mask) for a, b in once])
            if subset.startswith("domain="):
                others = ~np.isin(self.groups, self.groups[mask])
                train, test = (others, mask) if protocol == "folds" else (others & once[0][0], mask & once[0][1])
                yield subset, "other domains", self._run(method, target, protocol, [(train, test)])

    def _trials(self, name: str) -> Iterator[Trial]:
        """Yield every cell of one method, or of the players."""
        method = self.named.get(name)
        # A guess is not scored against the mean of the guesses, and nobody has guessed at a generated passage.
        targets = TARGETS[:1] if method is None or method.augmented else TARGETS
        for target, protocol in product(targets, PROTOCOLS):
            for subset, trained_on, outcome in self._cells(name, target, protocol):
                labels = {"method": name, "target": target, "subset": subset, "protocol": protocol}
                yield Trial(labels | {"trained_on": trained_on}, [self._tally(outcome, target)])

    @cached_property
    def results(self) -> Results:
        """The results table. All of the study's slow work is done here, under one progress bar."""
        trials: dict[str, list[Trial]] = {name: [] for name in (PLAYERS, *self.named)}
        # `surprisal` goes first, because its pass of the language model also gives the perplexities.
        for name in track(sorted(trials, key=lambda name: name != "surprisal"), "The RoFT study"):
            with quietly():
                trials[name] += self._trials(name)
        with quietly():
            self.classifier_comparison, self.log_perplexities()
        return evaluate(chain.from_iterable(trials.values()), ["training_accuracy", *_MEASURES], _MEASURES)

    def paired(self, name: str, other: str) -> Trial:
        """Set one method's exact accuracy against another's, on the true boundary over the folds.

        Each prediction of the other, or each guess of the players, is paired with the method's share of right
        predictions for that passage.
        """
        ours, theirs = (self.outcome(method, "true", "folds") for method in (name, other))
        reference = self._tally(theirs, "true")
        if ours is None or theirs is None or not reference.n:
            return Trial({"method": other}, [Tally(0, {})])
        share = np.bincount(ours.numbers, ours.answers == self.indexes["true"][ours.numbers]) / np.bincount(
            ours.numbers
        )
        accuracy = replace(reference.parts["accuracy"][0], values=share[theirs.numbers])
        return Trial(
            {"method": other}, [Tally(reference.n, {"accuracy": [accuracy]})], {"accuracy_difference": [reference]}
        )

    def log_perplexities(self) -> Array:
        """Each passage's ten, under the language model."""
        method = self.named["perplexity-lr"]
        return method.cached("log perplexities", lambda: method.features[: len(self.passages), :SENTENCES])
