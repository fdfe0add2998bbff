"""How far the competition's models are from the true boundary: on dev, on the proxy test sets and on other domains.

Each model trains on the subtask C training file. MAE is in words, on a prediction's `boundary`.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas
from shared import FOUR_DOMAINS, RESULTS, Options, TestSets, answers, fixed_system, score, side_by_side, training_cost

from semeval_c import Document, Prediction, load, read_documents, train
from semeval_c.entry.trust import summarize_uncertainty, uncertainty_row
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.comparing.systems import MIDDLE, System, middle_word_baseline, shipped_baseline
from semeval_c.evaluation.reading import read_answers
from semeval_c.evaluation.report.columns import (
    COUNT,
    MAE,
    SENTENCE_ACCURACY,
    SENTENCE_MAE,
    Column,
    difference,
    tabulate,
)
from semeval_c.evaluation.report.figures import panel
from semeval_c.evaluation.report.pages import Panel
from semeval_c.evaluation.report.tables import Table
from semeval_c.evaluation.results import flatten
from semeval_c.files import official
from semeval_c.files.splits import group_ranks
from semeval_c.models.tuesents.stylometry import FAMILIES
from semeval_c.text import augment
from semeval_c.training.adaptation import adapt

_PROXIES = ("rehearsal", "beam-proxy")
# The best of the public runs of the organisers' recipe, against which each system is tested.
_REFERENCE = "longformer-run1"
# Several times the 1,024 tokens that the organisers' baseline reads.
_LONG_TEXT_WORDS = 3000
_LONG_TEXTS = 5
# Each is twice the last, up to the training rows that the published models had.
_CURVE_ROWS = (90, 180, 365, 730)


def _proxy_sets(options: Options, name: str) -> TestSets:
    """Return the reviews and the essays of a proxy test set."""
    domains = {"reviews": "peer reviews", "essays": "student essays"}
    return {f"{name} {short}": options.test_set(name, domain=domain) for short, domain in domains.items()}


def _all_proxy_sets(options: Options) -> TestSets:
    return {name: texts for proxy in _PROXIES for name, texts in _proxy_sets(options, proxy).items()}


def _long_texts(dev: Sequence[Document]) -> list[Document]:
    """Make long texts of other reviews' human parts, then one review whole. Each starts 300 words further on."""
    one_of_each_group = {document.group: document for document in dev}.values()
    filler = [word for document in one_of_each_group for word in document.words[: document.gold]]
    late_boundaries = [document for document in reversed(dev) if document.gold > 20]
    step = max(len(late_boundaries) // _LONG_TEXTS, 1)
    texts = []
    for number, review in enumerate(late_boundaries[::step][:_LONG_TEXTS]):
        opening = filler[300 * number :][: _LONG_TEXT_WORDS - review.n_words]
        texts.append(augment.join([*opening, *review.words[: review.gold]], review.words[review.gold :], review))
    return texts


def _word_errors(system: System, texts: Sequence[Document]) -> str:
    """List the absolute error on each text, in words, as a table's cell."""
    errors = [abs(answer.label - text.gold) for answer, text in zip(answers(system, texts), texts, strict=True)]
    return ", ".join(map(str, sorted(errors)))


def ours(options: Options) -> list[Table]:
    """Score our models beside the stored baseline and the public predictions, then check them on altered texts."""
    dev = options.dev()
    proxies = _all_proxy_sets(options)
    names = options.models or ("light", "surprisal", "encoder", "compact", "ensemble")
    folders = {f"`{name}`": options.model(name) for name in names}
    models = [options.system(label, folder) for label, folder in folders.items()]
    others = [replace(shipped_baseline(), name="`baseline`, stored")]
    dev_file = options.official_file(official.DEV)
    whole_dev = list(read_documents(dev_file, "required"))
    for path in sorted(dev_file.parent.glob("predictions/*.jsonl")):
        public = read_answers(path, [Gold.of(document) for document in whole_dev], dev_file.name)
        others.append(fixed_system(path.stem, whole_dev, public))

    errors = score([*models, *others], {"dev": dev, **proxies}, "mae", reference=_REFERENCE)
    error_columns = [
        Column("dev", "dev/mae", ".2f").with_interval,
        difference(f"difference from {_REFERENCE}", "dev/difference", ".2f"),
        *(Column(name, f"{name}/mae", ".1f") for name in proxies),
    ]

    altered = {"dev": dev, "flattened": [augment.flatten(document) for document in dev]}
    checks = side_by_side(score(models, altered, "mae", "coverage"), "system", "texts")
    checks["long"] = [_word_errors(model, _long_texts(dev)) for model in models]
    checks["training"] = [training_cost(folder) for folder in folders.values()]
    check_columns = [
        Column("dev in the 90% interval", "dev/coverage", ".0%"),
        Column("flattened", "flattened/mae", ".2f"),
        Column("errors on long texts", "long", "s"),
        Column("training", "training", "s"),
    ]
    return [
        tabulate("MAE", side_by_side(errors, "system", "texts"), ["system"], error_columns),
        tabulate("Checks", checks, {"system": "model"}, check_columns),
    ]


def tuesents(options: Options) -> list[Table]:
    """Score the TueSents models on dev, with our defaults and the paper's settings, beside a sentence-level oracle."""
    names = options.models or ("sentence-lstm", "sentence-lstm:paper", "char-lstm", "char-lstm:paper", "combined-lstm")
    systems = [options.system(name, options.model(name)) for name in names]
    dev = options.dev()
    oracle = [Answer(document.middle_word(document.word_to_sentence(document.gold))) for document in dev]
    systems.append(fixed_system("middle word of the true sentence", dev, oracle))
    columns = [MAE.with_interval, SENTENCE_ACCURACY, SENTENCE_MAE]
    results = score(systems, {"dev": dev}, *(column.key for column in columns))
    return [tabulate("TueSents", results, ["system"], columns)]


def ablation(options: Options) -> list[Table]:
    """Score one network of `sentence-lstm` on dev without each family of its features."""
    variants = {"all": list(FAMILIES)}
    for left_out in FAMILIES:
        variants[f"without {left_out}"] = [family for family in FAMILIES if family != left_out]
    systems = [
        options.system(label, options.model("sentence-lstm", families=",".join(families), networks=1))
        for label, families in variants.items()
    ]
    results = score(systems, {"dev": options.dev()}, "mae", "sentence_accuracy", reference="all")
    columns = [MAE, SENTENCE_ACCURACY, difference("change in MAE", "difference", ".1f")]
    return [tabulate("Ablation", results, {"system": "features"}, columns)]


def experts(options: Options) -> list[Table]:
    """Score `surprisal` on dev and the proxies, and again without each of three parts."""
    variants: dict[str, dict] = {
        "the default": {},
        "without the character model": {"character_epochs": 0},
        "without the repetition score": {"repetition": False},
        "without the cascade": {"cascade": False},
    }
    systems = [options.system(label, options.model("surprisal", **variant)) for label, variant in variants.items()]
    test_sets = {"dev": options.dev(), **_all_proxy_sets(options)}
    results = side_by_side(score(systems, test_sets, "mae", reference="the default"), "system", "texts")
    columns = [
        Column("dev", "dev/mae", ".2f"),
        difference("change", "dev/difference", ".2f"),
        *(Column(name, f"{name}/mae", ".1f") for name in test_sets if name != "dev"),
    ]
    return [tabulate("Ablation", results, {"system": "`surprisal`"}, columns)]


def _system_of(label: str, predictions: Sequence[Prediction]) -> System:
    """Wrap a model's predictions for `score`, with each one's `boundary` as its label."""
    documents = [prediction.document for prediction in predictions]
    return fixed_system(label, documents, [Answer.of(prediction.assuming_machine()) for prediction in predictions])


def _transfer_results(test_sets: TestSets, predictions: Sequence[Prediction]) -> pandas.DataFrame:
    """Score one file's test sets, with and without adapting to the whole file, and add what `submit` would expect."""
    systems = [middle_word_baseline(), _system_of("plain", predictions), _system_of("adapted", adapt(predictions))]
    results = side_by_side(score(systems, test_sets, "mae", "coverage"), "texts", "system")
    uncertainty_by_text = {prediction.document.text: uncertainty_row(prediction) for prediction in predictions}
    expectations = []
    for name in results["texts"]:
        summary = summarize_uncertainty([uncertainty_by_text[document.text] for document in test_sets[name]])
        expectations.append(flatten({**summary, "expected_mae_interval": summary["expected_mae_range"]}))
    return results.join(pandas.DataFrame(expectations).drop(columns="texts"))


def transfer(options: Options) -> list[Table]:
    """Score an entry on domains that it never saw: its error, its prediction intervals, and the effect of `--adapt`."""
    model = load(options.model(options.models[0] if options.models else "surprisal"), device=options.device)
    model.cache_features = True
    files: list[TestSets] = [{"dev": options.dev()}, *(_proxy_sets(options, proxy) for proxy in _PROXIES)]
    for name in (*FOUR_DOMAINS, "students", "abstracts", "base-models"):
        files.append({f"`{name}`": options.test_set(name, 200)})
    files += [{path.stem: options.sample(read_documents(path, "required"))} for path in options.files]
    results = [_transfer_results(sets, model.predict(chain(*sets.values()))) for sets in files if any(sets.values())]
    columns = [
        replace(COUNT, heading="rows", key="plain/n"),
        Column(MIDDLE, f"{MIDDLE}/mae", ".1f"),
        Column("MAE", "plain/mae", ".1f").with_interval,
        Column("adapted", "adapted/mae", ".1f"),
        Column("expected", "expected_mae", ".1f").with_interval,
        Column("unfamiliar", "unfamiliar", ".0%"),
        Column("inside", "plain/coverage", ".0%"),
        Column("width", "median_width", ".0f"),
    ]
    return [tabulate("Transfer", pandas.concat(results), ["texts"], columns)]


def _draw_curve(results: pandas.DataFrame, extrapolated: float) -> bytes:
    """Return the learning curve as a PNG."""
    panels: list[Panel] = []
    ticks = [*_CURVE_ROWS, official.TRAIN.rows]
    errors = results["mae"].tolist()
    margins = np.abs(results[["mae_interval_low", "mae_interval_high"]].to_numpy().T - errors)
    with panel(panels, "Learning curve", "training rows", "dev MAE, in words") as axes:
        axes.errorbar(_CURVE_ROWS, errors, margins, marker="o", capsize=3, label="measured")
        axes.plot(ticks[-2:], [errors[-1], extrapolated], "--o", fillstyle="none", label="extrapolated")
        axes.set(xscale="log", ylim=(0, None))
        axes.set_xticks(ticks, [f"{rows:,}" for rows in ticks])
        axes.minorticks_off()
    return panels[0].png


def curve(options: Options) -> list[Table]:
    """Score one network on dev after training on nested subsets, and extrapolate a power law to the full file."""
    name = options.models[0] if options.models else "surprisal"
    settings: dict = {"networks": 1, "pooling": False} if name == "surprisal" else {}
    settings |= options.settings
    rows = list(read_documents(options.official_file(official.TRAIN), "required"))
    by_group = np.argsort(group_ranks(rows, seed=1), kind="stable")
    dev = options.dev()
    systems = []
    for size in _CURVE_ROWS:
        model = train(name, [rows[index] for index in sorted(by_group[:size])], device=options.device, **settings)
        model.cache_features = True
        systems.append(_system_of(str(size), model.predict(dev)))
    results = score(systems, {"dev MAE": dev}, "mae")
    exponent, log_scale = np.polyfit(np.log(_CURVE_ROWS), np.log(results["mae"]), 1)
    extrapolated = np.exp(log_scale) * official.TRAIN.rows**exponent
    if options.writes_docs:
        RESULTS.with_name("learning-curve.png").write_bytes(_draw_curve(results, extrapolated))
    guess = {"system": f"{official.TRAIN.rows:,}, extrapolated", "texts": "dev MAE", "mae": extrapolated}
    results = pandas.concat([results, pandas.DataFrame([guess])])
    column = Column("MAE", "mae", ".1f").with_interval
    return [tabulate("Learning curve", results, {"texts": "rows"}, [column], across="system")]
