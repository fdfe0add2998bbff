"""Fit the constants of `surprisal`'s token scores, and write them to `decoding/fitted_constants.py`.

They are fitted on the development beam proxy, and on sampled continuations from the corpus's training split, so that no
single way of decoding decides them. The loss is the ranked probability score, which is the MAE of a distribution, plus
the log loss, which keeps the intervals honest. The two human means are not searched for, but measured on human tokens.

    python tools/fit_token_scores.py CORPUS MODEL

MODEL is a trained `surprisal`, whose weights stay as they are. Models that are trained afterwards get the constants.
"""

import argparse
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from semeval_c import Document, Estimate, load, read_documents
from semeval_c.decoding import fitted_constants
from semeval_c.decoding.boundary import Probabilities, given_machine, log_loss, median, ranked_probability_score
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.change_point import Scores
from semeval_c.decoding.token_scores import Constants, ScoredText, standardized_scores, with_change_point
from semeval_c.files.writing import digest, write_text
from semeval_c.models.taggers.surprisal import Surprisal

LLAMA_2_CHAT = re.compile("llama-2-7b-chat|llama-2-finance|vicuna|sharegpt")
COMMERCIAL_CHAT = re.compile("^(chatgpt|gpt-4|claude|gemini)")
RECENT_CHAT = re.compile("4o|claude-3-5|gemini-1.5")
# Each set's file in the corpus, which of its rows belong, the most texts to take, and its weight in the loss.
# The beam proxy has half of the weight, because beam search wrote most of the official test set.
SETS: dict[str, tuple[str, Callable[[Mapping], bool], int, float]] = {
    "beam proxy, reviews": ("development/beam-proxy", lambda row: row["domain"] == "peer reviews", 100, 6),
    "beam proxy, essays": ("development/beam-proxy", lambda row: row["domain"] == "student essays", 100, 9),
    "LLaMA-2 chat": ("train/evobench", lambda row: bool(LLAMA_2_CHAT.search(row["generator"])), 150, 3),
    "commercial chat": ("train/evobench", lambda row: bool(COMMERCIAL_CHAT.search(row["generator"])), 200, 3),
    "recent chat": ("train/evobench", lambda row: bool(RECENT_CHAT.search(row["generator"])), 150, 2),
    "base models": ("train/fast-detect-gpt", lambda row: bool(row.get("base_model")), 100, 1),
    "student essays": ("train/outfox", lambda row: True, 100, 1),
    "abstracts": ("train/biscope", lambda row: True, 100, 1),
}
# The constants that are searched for, each with its least and greatest value. The search starts midway.
BOUNDS = {
    "entropy_weight": (0.5, 2.0),
    "opening_nats": (0.0, 2.0),
    "decorrelation": (0.0, 0.15),
    "human_std": (0.05, 0.25),
    "position_alpha": (1.0, 4.0),
    "position_beta": (1.0, 5.0),
    "sentence_start_nats": (0.0, 3.0),
    "logit_weight": (0.0, 0.03),
    "new_domain_weight": (0.01, 0.2),
}
# It brings the log loss, in nats, to about the size of the other loss, in words.
LOG_LOSS_WEIGHT = 3
ITERATIONS = 20


@dataclass(frozen=True)
class Case:
    """A labelled text, with all that the model made of it before the constants come in."""

    gold: int
    estimate: Estimate
    ood_scores: Scores
    text: ScoredText

    def distribution(self, constants: Constants, calibration: Calibration) -> Probabilities:
        pooled = with_change_point(self.estimate, self.text, self.ood_scores, constants)
        return given_machine(calibration.distribution(pooled))

    def human_means(self, constants: Constants) -> Scores:
        return standardized_scores(self.text.token_scores, constants)[:, : self.text.word_offsets[self.gold]].mean(1)


def read_set(corpus: Path, name: str) -> list[Document]:
    file, belongs, most, _ = SETS[name]
    documents = read_documents(corpus / f"{file}.jsonl", "required")
    continued = [text for text in documents if text.fields["made"] == "continuation" and 0 < text.gold < text.n_words]
    return sorted((text for text in continued if belongs(text.fields)), key=lambda text: digest(text.text))[:most]


def run_model(model: Surprisal, documents: Sequence[Document]) -> list[Case]:
    estimates, ood_scores, _ = model.run_cascade(documents)
    golds = [document.gold for document in documents]
    return list(map(Case, golds, estimates, ood_scores, model.score_tokens(documents)))


def fit(sets: dict[str, list[Case]], start: Constants, calibration: Calibration) -> Constants:
    """Return the constants with the least loss. The search runs over each one's place between its bounds, 0 to 1."""
    least, greatest = np.array(list(BOUNDS.values())).T
    weights = [SETS[name][-1] for name in sets]

    def constants_at(places: Scores) -> Constants:
        constants = replace(start, **dict(zip(BOUNDS, (least + places * (greatest - least)).tolist(), strict=True)))
        by_set = [np.mean([case.human_means(constants) for case in cases], 0) for cases in sets.values()]
        predictability, novelty = np.average(by_set, 0, weights).tolist()
        return replace(constants, human_predictability=predictability, human_novelty=novelty)

    def text_loss(case: Case, constants: Constants) -> float:
        p = case.distribution(constants, calibration)
        return ranked_probability_score(p, case.gold) + LOG_LOSS_WEIGHT * log_loss(p, case.gold)

    def loss(places: Scores) -> float:
        constants = constants_at(places)
        return fmean([fmean(text_loss(case, constants) for case in cases) for cases in sets.values()], weights)

    midway = np.full(len(BOUNDS), 0.5)
    return constants_at(minimize(loss, midway, bounds=[(0, 1)] * len(BOUNDS), options={"maxiter": ITERATIONS}).x)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the folder that `semeval-c corpus` wrote")
    parser.add_argument("model", type=Path, help="the folder of a trained `surprisal`")
    arguments = parser.parse_args()
    model = load(arguments.model)
    if not isinstance(model, Surprisal) or model.scorer is None:
        parser.error(f"{arguments.model} holds no `surprisal` with token scores")
    model.cache_features = True
    calibration = model.config.calibration
    sets = {name: run_model(model, read_set(arguments.corpus, name)) for name in SETS}
    fitted = fit(sets, model.constants, calibration)

    print("MAE with the model's constants, and with the fitted ones:")
    for name, cases in sets.items():
        before, after = (
            fmean(abs(median(case.distribution(constants, calibration)) - case.gold) for case in cases)
            for constants in (model.constants, fitted)
        )
        print(f"{name}, {len(cases)} texts: {before:.1f}, {after:.1f}")
    lines = [f"    {json.dumps(name)}: {getattr(fitted, name):.3g},\n" for name in fitted_constants.FITTED]
    source = f'"""{fitted_constants.__doc__}"""\n\nFITTED = {{\n{"".join(lines)}}}\n'
    write_text(Path(fitted_constants.__file__), source)


if __name__ == "__main__":
    main()
