import json
import re

import numpy as np
import pytest
from rich.console import Console
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from toys import flags, roft_rows, write_csv

from semeval_c import Document, SemevalError, progress
from semeval_c.evaluation.results import evaluate
from semeval_c.files.roft import clean_sentence, read_roft
from semeval_c.models.registry import create
from semeval_c.models.roft import perplexity
from semeval_c.models.roft.classifier import ClassifierSettings, fit_linear
from semeval_c.roft import generated as passages
from semeval_c.roft import methods
from semeval_c.roft.report import FILES
from semeval_c.roft.study import Study

HEADER = ["prompt_body", "gen_body", "true_boundary_index", "predicted_boundary_index", "dec_strat_value"]
HUMAN, MACHINE = "One,\ntwo._SEP_Café; so.", "_SEP_".join(f"Machine {n}." for n in range(9))
ROWS = [HEADER, [HUMAN, MACHINE, 1, 2, 0.4], [HUMAN, MACHINE, 1, 3, 0.4], [HUMAN, "Short.", 1, 1, 0.4]]


def test_guesses_are_merged_and_short_passages_counted(tmp_path):
    file = read_roft(write_csv(tmp_path / "a.csv", ROWS))
    [passage] = file.passages
    assert (file.rows, file.short_rows, passage.true_index, passage.human_index) == (3, 1, 1, 3)
    assert (passage.document.n_sentences, passage.document.label) == (10, 4)


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {"encoding": "utf-8-sig"}),
        (ROWS, {"lineterminator": "\n"}),
        ([HEADER, *([*row[:4], "0,4"] for row in ROWS[1:])], {"delimiter": ";"}),
        ([HEADER, *([*row[:2], *map(float, row[2:])] for row in ROWS[1:])], {}),
        ([[name.upper() for name in HEADER], *ROWS[1:]], {}),
        ([[], ROWS[0], [""] * 5, *ROWS[1:], []], {}),
        (ROWS, {"encoding": "cp1252"}),
    ],
    ids=["bom", "lf", "semicolons", "3.0", "header case", "empty rows", "cp1252"],
)
def test_a_csv_as_a_spreadsheet_saves_it_reads_the_same(tmp_path, rows, options):
    assert read_roft(write_csv(tmp_path / "a.csv", rows, **options)) == read_roft(write_csv(tmp_path / "b.csv", ROWS))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([row[1:] for row in ROWS], {}, "no column prompt_body"),
        ([HEADER, [HUMAN, MACHINE, 1.5, 1, 0]], {}, 'line 2: true_boundary_index is "1.5"'),
        ([HEADER, [HUMAN, MACHINE]], {}, "cut off"),
        (ROWS[:1], {}, "no passage of 10 sentences"),
    ],
)
def test_a_bad_csv_gets_its_cause(tmp_path, rows, options, message):
    with pytest.raises(SemevalError, match=message):
        read_roft(write_csv(tmp_path / "a.csv", rows, **options))


@pytest.mark.parametrize("cell", ["", "nan", "NaN"])
def test_a_missing_top_p_is_unknown(tmp_path, cell):
    [passage] = read_roft(write_csv(tmp_path / "a.csv", [HEADER, [HUMAN, MACHINE, 1, 2, cell]])).passages
    assert passage.document.fields["top_p"] == "unknown"


def test_leaks_are_normalized_away():
    assert clean_sentence("I do n't say “no”\n\nnow") == 'I don\'t say "no" now'


def test_perplexity_answers_with_the_largest_drop(backbones, monkeypatch):
    monkeypatch.setattr(perplexity, "log_perplexities", lambda *_: [np.log([50, 60, 55, 10, 30])])
    model = create("perplexity", {"backbone": backbones["causal"]})
    assert model.predict(Document.from_sentences(["a b"] * 5))[0].sentence == 3


def test_solving_in_the_span_of_the_rows_gives_the_plain_solution():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(3, 2, (30, 200)), rng.integers(0, 3, 30)
    scaled = StandardScaler().fit_transform(features)
    expected = LogisticRegression(C=0.01).fit(scaled, labels).decision_function(scaled)
    scores = fit_linear(features, labels, ClassifierSettings(c=0.01, iterations=2000), 0).scores(features)
    assert scores == pytest.approx(expected, abs=0.1)


@pytest.fixture(scope="module")
def toy(backbones):
    causal, encoder = backbones["causal"], backbones["encoder"]
    named = {
        "language_model": causal,
        "second_language_model": causal,
        "roberta": encoder,
        "sroberta": encoder,
    }
    return named | {"folds": 3, "repeats": 1, "ours": "", "generated": 0}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("roft") / "toy.csv", roft_rows(120))


def test_no_prompt_is_on_two_sides(toy, table):
    study = Study(read_roft(table), methods.StudySettings(**toy), None)
    assert [int(mask.sum()) for mask in study.split] == [96, 12, 12]
    for train, test in [*study.rounds["folds"], study.split[:2], study.split[1:], study.split[::2]]:
        assert not set(study.groups[train]) & set(study.groups[test])


def test_the_whole_study_and_its_second_run(cli, toy, table, tmp_path, monkeypatch, plugin):
    monkeypatch.setattr(passages.Generator, "continuations", lambda _, prompts: ["Delve on. " * 9] * len(prompts))
    short = {"surprisal": {"epochs": 1, "networks": 1}}
    monkeypatch.setattr(
        methods, "create", lambda name, given, **more: create(name, given | short.get(name, {}), **more)
    )
    all_human = plugin("d.n_words")
    command = ("roft", table, "--out", tmp_path, *all_human, *flags(toy | {"ours": "surprisal,fixed", "generated": 5}))
    bars = []
    monkeypatch.setattr(progress, "_console", Console(force_terminal=True))
    monkeypatch.setattr(progress, "rich_track", lambda items, description, **_: bars.append(description) or items)
    ran = cli(*command)
    shown = ran.out
    assert (bars, "Epoch" in ran.err) == (["The RoFT study"], False)
    rows = json.loads((tmp_path / "results.json").read_text())
    overall = {r["method"]: r for r in rows if (r["target"], r["subset"], r["protocol"]) == ("true", "all", "folds")}
    assert overall["roberta-lr"]["accuracy"] > overall["majority"]["accuracy"] + 0.05
    assert overall["surprisal"]["n"] == 120
    errors = [9 - passage.true_index for passage in read_roft(table).passages]
    assert overall["fixed"]["sentence_mae"] == pytest.approx(np.mean(errors))
    assert overall["sroberta-lr, more passages"]["n"] == 120
    assert {row["trained_on"] for row in rows} == {"all", "subset", "other domains"}
    assert all(part in shown for part in ("toy.csv", "not comparable", "too small", "Table 5", "automated search"))
    assert (tmp_path / "report.html").read_text().count("<img") == len(list(tmp_path.glob("figures/*.pdf"))) >= 3
    assert "\\textbf" in (tmp_path / "latex" / "the-true-boundary-on-the-folds.tex").read_text()
    monkeypatch.setattr(methods.Method, "_fit_and_predict", None)
    monkeypatch.setattr("semeval_c.roft.report._figures", lambda _: [])
    assert cli(*command).out == shown
    guarded = {path for pattern in FILES for path in tmp_path.glob(pattern)}
    assert {path.name for path in set(tmp_path.rglob("*.*")) - guarded} == {"fixed_word.py", ".semeval-c.sha256"}
    (tmp_path / "results.csv").write_text("mine")
    assert "results.csv would be replaced" in cli(*command, code=2).err


def test_a_file_with_no_guesses_domains_or_generators_gets_its_report(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setattr("semeval_c.roft.report._figures", lambda _: [])
    header, *rows = roft_rows(24)
    kept = [header.index(name) for name in HEADER[:3]]
    table = write_csv(tmp_path / "bare.csv", [[row[index] for index in kept] for row in (header, *rows)])
    shown = cli("roft", table, "--out", tmp_path / "out", *flags(toy | {"ours": "ratio"})).out
    assert re.search(r"humans +paper +0 +too small", shown)
    assert re.search(r"random +paper +24 +\d", shown)
    assert "one domain left out" not in shown


def gain_over_the_majority(study, name):
    [result] = evaluate([study.paired(name, "majority")], measures=[]).as_json()
    return result["accuracy_difference"]["mean"]


def test_our_model_beats_the_majority_on_the_folds(toy, table):
    study = Study(read_roft(table), methods.StudySettings(**toy | {"ours": "surprisal"}), None)
    assert gain_over_the_majority(study, "surprisal") > 0


def test_with_shuffled_labels_no_method_beats_the_majority(toy, table):
    study = Study(read_roft(table), methods.StudySettings(**toy, shuffle=True), None)
    assert all(gain_over_the_majority(study, name) < 0.06 for name in study.named)
