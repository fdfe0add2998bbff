"""The RoFT boundary study of Cutler, Dugan, Havaldar and Stein: every method on every target, protocol and subset.

A method names a passage's last human sentence. The target is the true boundary, or the mean of the players' guesses.
The protocol is grouped cross-validation (`folds`), or the paper's 80/10/10 `split`. Each such cell is one trial for
`evaluate`, and `report.py` presents the results.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from semeval_c.backbones.cache import Array
from semeval_c.errors import DataError
from semeval_c.evaluation.ablation.cross_validation import quietly
from semeval_c.evaluation.bootstrap import Ratio
from semeval_c.evaluation.results import Results, Trial, evaluate
from semeval_c.evaluation.tally import Tally
from semeval_c.files.roft import PASSAGE_SENTENCES, UNKNOWN, RoftFile
from semeval_c.files.splits import fold_numbers, group_ranks
from semeval_c.progress import log, track
from semeval_c.roft import tuning
from semeval_c.roft.generated import generate_passages
from semeval_c.roft.methods import PAPER_CLASSIFIERS, SEED, Labelled, Method, StudySettings, methods

TARGETS = ("true", "human")
PROTOCOLS = ("folds", "split")
# What the tables call RoFT's players, whose guesses are scored like a method's predictions.
PLAYERS = "humans"
# A method is not trained on fewer passages than this: two for each of the ten classes.
LEAST_TRAINING = 20
# The 80/10/10 split needs a prompt for each tenth.
_LEAST_GROUPS = 10
# Under this many passages, one draw of the folds is noisy and a second is cheap.
_SMALL_FILE = 2000
# The `human` target of a passage that nobody guessed at.
_NO_INDEX = -1
_MEASURES = ("accuracy", "within_one", "sentence_mae")

# One train/test split: the masks of the training passages and of the test passages, each of shape (passages,).
Round = tuple[Array, Array]


@dataclass(frozen=True)
class Outcome:
    """Predicted sentence `indexes`, with the passages' `numbers`. A passage is there once for each repeat or guess."""

    numbers: Array
    indexes: Array
    training_accuracy: float | None = None

    def within(self, mask: Array) -> "Outcome":
        """Keep the predictions for the passages of a mask."""
        kept = mask[self.numbers]
        return replace(self, numbers=self.numbers[kept], indexes=self.indexes[kept])


_NO_OUTCOME = Outcome(np.zeros(0, int), np.zeros(0, int))


class Study:
    """The study on one file. A passage is known by its number.

    `indexes` maps each target to the index of every passage's last human sentence, of shape (passages,).
    """

    def __init__(self, file: RoftFile, settings: StudySettings, device: str | None) -> None:
        self.file = file
        self.settings = settings
        self.passages = file.passages
        self.documents = [passage.document for passage in self.passages]
        self.groups = np.array([document.group for document in self.documents])
        least_groups = max(_LEAST_GROUPS, settings.folds)
        if len(set(self.groups)) < least_groups:
            raise DataError(f"the study needs passages from {least_groups} prompts; there are {len(set(self.groups))}")
        self.repeats = settings.repeats or (2 if len(self.passages) < _SMALL_FILE else 1)
        self.indexes = {
            "true": np.array([passage.true_index for passage in self.passages]),
            "human": np.array([_NO_INDEX if p.human_index is None else p.human_index for p in self.passages]),
        }
        if settings.shuffle:
            for indexes in self.indexes.values():
                known = indexes != _NO_INDEX
                indexes[known] = np.random.default_rng(SEED).permutation(indexes[known])
        log.info(f"Studying {len(self.passages):,} passages.")
        n_generated = 0 if settings.shuffle else settings.generated
        with quietly():
            self.generated = generate_passages(self.passages, n_generated, settings.language_model, device)
        # The generated passages are numbered after the real ones.
        self.methods = methods(settings, self.documents + [passage.document for passage in self.generated], device)
        self.named = {method.name: method for method in self.methods}
        self._outcome = cache(self._compute_outcome)

    @cached_property
    def split(self) -> tuple[Array, Array, Array]:
        """The training, validation and test masks, over 80, 10 and 10% of the prompts."""
        ranks = np.array(group_ranks(self.documents, SEED))
        tenth = ranks * 10 // (ranks.max() + 1)
        return tenth < 8, tenth == 8, tenth == 9

    @cached_property
    def rounds(self) -> dict[str, list[Round]]:
        """Each protocol's rounds. Those of `folds` come one repeat after another."""
        fold_rounds = []
        for repeat in range(self.repeats):
            fold_of_passage = np.array(fold_numbers(self.documents, self.settings.folds, SEED + repeat))
            fold_rounds += [(fold_of_passage != fold, fold_of_passage == fold) for fold in range(self.settings.folds)]
        train, _, test = self.split
        return {"folds": fold_rounds, "split": [(train, test)]}

    @cached_property
    def subsets(self) -> dict[str, Array]:
        """The mask of each domain, generator and top-p, by a name such as `domain=Recipes`."""
        masks: dict[str, Array] = {}
        for field in ("domain", "generator", "top_p"):
            values = np.array([document.fields[field] for document in self.documents])
            masks |= {f"{field}={value}": values == value for value in sorted(set(values) - {UNKNOWN})}
        return masks

    def _labelled(self, target: str, mask: Array) -> Labelled:
        """Return the passages of a mask that have this target."""
        numbers = np.flatnonzero(mask & (self.indexes[target] != _NO_INDEX))
        return Labelled(numbers, self.indexes[target][numbers])

    def _tuning_data(self, target: str) -> tuple[Labelled, Labelled] | None:
        """Return the split's training and validation passages, or None if they are too few."""
        train, validation = (self._labelled(target, mask) for mask in self.split[:2])
        return (train, validation) if len(train.numbers) >= LEAST_TRAINING and len(validation.numbers) else None

    @cached_property
    def searches(self) -> dict[tuple[str, str], list[dict[str, Any]]]:
        """The grid search's candidates for each target and classifier, the best first."""
        searches = {}
        for target, name in product(TARGETS, PAPER_CLASSIFIERS):
            if data := self._tuning_data(target):
                searches[target, name] = tuning.search(self.named[name], *data)
        return searches

    def compare_classifiers(self) -> dict[str, dict[str, float]]:
        """Return the validation accuracy of each other classifier, on the features of each of the paper's."""
        data = self._tuning_data("true")
        return {name: tuning.compare_classifiers(self.named[name], *data) for name in PAPER_CLASSIFIERS} if data else {}

    def log_perplexities(self) -> Array:
        """Return each sentence's log perplexity under the language model, of shape (passages, 10)."""
        method = self.named["perplexity-lr"]
        return method.cached("log perplexities", lambda: method.features[: len(self.passages), :PASSAGE_SENTENCES])

    def _tuned_settings(self, method: Method, target: str, protocol: str) -> Mapping[str, Any]:
        """Return the search's best settings. The folds test the validation passages too, so they keep the paper's."""
        candidates = self.searches.get((target, method.model_name)) if protocol == "split" else None
        return {name: candidates[0][name] for name in ("c", "penalty")} if candidates else {}

    def _with_generated(self, train: Labelled) -> Labelled:
        """Add the generated passages whose source's prompt is in the training data."""
        groups = set(self.groups[train.numbers])
        usable = np.flatnonzero([passage.document.group in groups for passage in self.generated])
        indexes = np.array([self.generated[number].true_index for number in usable], int)
        return Labelled(np.append(train.numbers, len(self.passages) + usable), np.append(train.indexes, indexes))

    def _train_and_test(self, method: Method, target: str, protocol: str, rounds: Sequence[Round]) -> Outcome:
        """Run a method on each round. The outcome is empty if there is too little to train or to test on."""
        splits = [(self._labelled(target, train), self._labelled(target, test).numbers) for train, test in rounds]
        splits = [(train, test) for train, test in splits if len(test)]
        if not splits or (method.trained and min(len(train.numbers) for train, _ in splits) < LEAST_TRAINING):
            return _NO_OUTCOME
        settings = self._tuned_settings(method, target, protocol)
        training_accuracy = None
        predicted = []
        for train, test in splits:
            # The first round also predicts its training passages, for the training accuracy.
            with_training = method.trained and training_accuracy is None
            asked = np.append(test, train.numbers) if with_training else test
            indexes = method.predict(self._with_generated(train) if method.augmented else train, asked, **settings)
            predicted.append(indexes[: len(test)])
            if with_training:
                training_accuracy = float((indexes[len(test) :] == train.indexes).mean())
        return Outcome(np.concatenate([test for _, test in splits]), np.concatenate(predicted), training_accuracy)

    def _compute_outcome(self, name: str, target: str, protocol: str) -> Outcome:
        """Return a method's predictions when it trains on every subset, or the players' guesses."""
        if name != PLAYERS:
            return self._train_and_test(self.named[name], target, protocol, self.rounds[protocol])
        numbers = [number for number, passage in enumerate(self.passages) for _ in passage.guesses]
        guesses = [guess for passage in self.passages for guess in passage.guesses]
        tested = np.logical_or.reduce([test for _, test in self.rounds[protocol]])
        return Outcome(np.array(numbers, int), np.array(guesses, int)).within(tested)

    def _outcomes_by_subset(self, name: str, target: str, protocol: str) -> Iterator[tuple[str, str, Outcome]]:
        """Yield each subset that is tested, what was trained on (`all`, `subset`, `other domains`), and the outcome."""
        method = self.named.get(name)
        overall = self._outcome(name, target, protocol)
        yield "all", "all", overall
        first_repeat = self.rounds[protocol][: self.settings.folds]
        for subset, mask in self.subsets.items():
            yield subset, "all", overall.within(mask)
            if method is None or not method.trained or method.family == "future work":
                continue
            if method.family == "paper":
                rounds = [(train & mask, test & mask) for train, test in first_repeat]
                yield subset, "subset", self._train_and_test(method, target, protocol, rounds)
            if subset.startswith("domain="):
                train = ~np.isin(self.groups, self.groups[mask])
                rounds = [(train, mask) if protocol == "folds" else (train & self.split[0], mask & self.split[2])]
                yield subset, "other domains", self._train_and_test(method, target, protocol, rounds)

    def _tally(self, outcome: Outcome, target: str) -> Tally:
        """Score predicted sentence indexes. `n` counts each passage once, however often it was predicted."""
        errors = np.abs(outcome.indexes - self.indexes[target][outcome.numbers])
        groups = self.groups[outcome.numbers].tolist()
        values = {"accuracy": errors == 0, "within_one": errors <= 1, "sentence_mae": errors}
        parts = {measure: [Ratio(values[measure], groups)] for measure in _MEASURES}
        if outcome.training_accuracy is not None:
            parts["training_accuracy"] = [Ratio([outcome.training_accuracy], ["training"])]
        return Tally(len(set(outcome.numbers)), parts)

    def _trials(self, name: str) -> Iterator[Trial]:
        """Yield every trial of one method, or of the players."""
        # A guess is not scored against the mean of the guesses, and nobody has guessed at a generated passage.
        targets = ["true"] if name == PLAYERS or self.named[name].augmented else TARGETS
        for target, protocol in product(targets, PROTOCOLS):
            for subset, trained_on, outcome in self._outcomes_by_subset(name, target, protocol):
                labels = {"method": name, "target": target, "subset": subset, "protocol": protocol}
                yield Trial(labels | {"trained_on": trained_on}, [self._tally(outcome, target)])

    @cached_property
    def results(self) -> Results:
        """Every method's results. All of the study's slow work is done here, under one progress bar."""
        by_method = {}
        names = [PLAYERS, *self.named]
        # `surprisal` goes first, because its pass of the language model also gives the perplexities.
        for name in track(sorted(names, key=lambda name: name != "surprisal"), "The RoFT study"):
            with quietly():
                by_method[name] = evaluate(self._trials(name), ["training_accuracy", *_MEASURES], _MEASURES)
                if name == "perplexity-lr":  # These fill the cache that the report reads.
                    self.log_perplexities()
                    self.compare_classifiers()
        return Results([trial for name in names for trial in by_method[name].trials])

    def paired(self, name: str, other: str) -> Trial:
        """Set one method's exact accuracy against another's, on the true boundary over the folds.

        Each prediction of the other, or each guess of the players, is paired with the method's share of right
        predictions for that passage.
        """
        ours = self._outcome(name, "true", "folds")
        theirs = self._outcome(other, "true", "folds")
        parts = {}
        if len(ours.numbers):
            is_right = ours.indexes == self.indexes["true"][ours.numbers]
            share_right = np.bincount(ours.numbers, is_right) / np.bincount(ours.numbers)
            parts["accuracy"] = [Ratio(share_right[theirs.numbers], self.groups[theirs.numbers].tolist())]
        reference = self._tally(theirs, "true")
        return Trial({"method": other}, [Tally(reference.n, parts)], {"accuracy_difference": [reference]})
