"""`cross-validate --test` and `--grid`, from the command line and from Python."""

import csv
import hashlib
import io
from dataclasses import replace
from statistics import fmean

import pandas as pd
import pytest
from toys import flags, human_rows, plain_rows, read_jsonl, toy_settings, write_jsonl

import semeval_c
from semeval_c.evaluation.ablation import cross_validation
from semeval_c.evaluation.ablation.contenders import list_contenders
from semeval_c.files import official

TRAIN = plain_rows(24)
DEV = plain_rows(8, 100, generator="a") + plain_rows(6, 150, generator="b")
TEST = plain_rows(10, 200)
SMALL = toy_settings("light", {"causal": "", "encoder": "", "longformer": ""})


@pytest.fixture
def files(tmp_path):
    named = {"train": TRAIN, "dev": DEV, "test": TEST}
    return {name: write_jsonl(tmp_path / f"{name}.jsonl", rows) for name, rows in named.items()}


@pytest.fixture
def run(cli, cache, files):
    return lambda *arguments, code=0: cli("cross-validate", *arguments, "--train", files["train"], code=code)


@pytest.fixture
def trainings(monkeypatch):
    """The seed and the number of texts of each training."""
    seen, real = [], cross_validation.train_on

    def train_on(model, documents, **options):
        seen.append((model.config.seed, len(documents)))
        return real(model, documents, **options)

    monkeypatch.setattr(cross_validation, "train_on", train_on)
    return seen


def test_a_run_is_what_train_and_predict_give_on_each_test_file(run, cli, files, tmp_path):
    results = run("light", *flags(SMALL), "--seeds", 2, "--test", files["dev"], "--test", files["test"], "--json").json
    cli("train", "light", "--train", files["train"], "--out", tmp_path / "m", "--seed", 1, *flags(SMALL))
    for result, (name, rows) in zip(results, {"dev": DEV, "test": TEST}.items(), strict=True):
        cli("predict", files[name], "--model", tmp_path / "m", "--out", tmp_path / name)
        errors = [abs(p["label"] - row["label"]) for p, row in zip(read_jsonl(tmp_path / name), rows, strict=True)]
        assert result["mae_by_run"][1] == pytest.approx(fmean(errors))
        assert (result["test"], result["n"], result["folds"], result["overlapping"]) == (name, len(rows), None, 0)


def test_each_seed_trains_once_for_all_test_files_and_is_cached(run, files, trainings):
    both = ("--test", files["dev"], "--test", files["test"])
    first = run("random", "--seeds", 2, *both, "--json").json
    assert run("random", "--seeds", 2, *both, "--json").json == first
    assert trainings == [(0, 24), (1, 24)]
    write_jsonl(files["test"], plain_rows(5, 300))
    assert [result["n"] for result in run("random", "--seeds", 2, *both, "--json").json] == [14, 5]


def test_the_grid_crosses_its_values_and_versus_changes_the_first():
    grid = {"a": "1,2,1", "b": '"x,y", z'}
    systems = list_contenders("m", {"a": 9, "c": 0}, grid, [{"c": 5}, {"model": "other"}])
    assert [system.name for system in systems] == [
        *("m a=1 c=0 b=x,y", "m a=1 c=0 b=z", "m a=2 c=0 b=x,y", "m a=2 c=0 b=z"),
        *("m c=5", "other"),
    ]
    assert [system.overrides for system in systems[-2:]] == [{"a": "1", "b": "x,y", "c": 5}, {}]


def test_the_grid_may_cross_models(run):
    results = run("ratio", "--set", "held_out=0.5", "--grid", "model=ratio,constant", "--seeds", 1, "--json").json
    assert [(r["system"], r["folds"], r["n"]) for r in results] == [("ratio held_out=0.5", 5, 24), ("constant", 5, 24)]
    assert results[1]["settings"]["held_out"] != 0.5


def test_the_table_has_a_row_for_each_system_and_columns_for_each_test_file(run, files):
    options = ["ratio", "--test", files["dev"], "--test", files["test"], "--grid", "held_out=0,0.5", "--seeds", 2]
    options += ["--versus", "model=random", "--set", "false_alarms=0.1"]
    results = run(*options, "--json").json
    assert [(r["test"], r["held_out_setting"]) for r in results] == [
        (t, h) for t in ("dev", "test") for h in (0, 0.5, 0)
    ]
    for first, other in ((results[0], results[2]), (results[3], results[5])):
        assert "difference" not in first
        assert other["difference"]["mean"] == pytest.approx(other["mae"] - first["mae"])

    markdown = run(*options, "--format", "markdown").out
    header, _, *rows = [line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("|")]
    assert header == ["system", "held_out", *(f"{t} {h}" for t in ("dev", "test") for h in ("MAE", "difference", "p"))]
    assert [row[:2] for row in rows] == [["ratio", "0.0"], ["ratio", "0.5"], ["random", "0.0"]]
    for column, test_results in ((2, results[:3]), (5, results[3:])):
        best = min(result["mae"] for result in test_results)
        for row, result in zip(rows, test_results, strict=True):
            stars = "**" if result["mae"] == best else ""
            assert row[column] == f"{stars}{result['mae']:.2f}{stars} ± {result['mae_sd']:.2f}"
    assert "ratio has false_alarms=0.1" in markdown
    assert run(*options, "--format", "latex").out.count("\\toprule") == 1
    assert "test MAE" in run(*options).out
    sheet = list(csv.DictReader(io.StringIO(run(*options, "--format", "csv").out)))
    assert [(row["test"], float(row["mae"])) for row in sheet] == [(r["test"], r["mae"]) for r in results]


def test_a_field_need_only_be_in_one_test_file(run, files):
    options = ("ratio", "--test", files["dev"], "--test", files["test"], "--by", "generator", "--seeds", 1)
    sizes = [{value: part["n"] for value, part in r["by"].items()} for r in run(*options, "--json").json]
    assert sizes == [{"a": 8, "b": 6}, {"(none)": 10}]
    [line] = [line for line in run(*options, "--format", "markdown").out.splitlines() if line.startswith("| b ")]
    assert line.startswith("| b | ratio | 6 |")
    assert line.endswith("| - | - |")


def test_detection_is_shown_only_where_a_text_is_all_human(run, files, tmp_path):
    mixed = write_jsonl(tmp_path / "mixed.jsonl", TEST + human_rows(5, 400))
    assert "false alarms" in run("ratio", "--test", mixed).out
    assert "false alarms" not in run("ratio", "--test", files["test"]).out


def test_test_files_of_one_name_stay_apart(run, files, tmp_path):
    other = write_jsonl(tmp_path / "other" / "dev.jsonl", TEST)
    results = run("ratio", "--test", files["dev"], "--test", other, "--test", other, "--json").json
    assert [(r["test"], r["n"]) for r in results] == [(str(files["dev"]), 14), (str(other), 10)]


def test_texts_that_overlap_the_training_file_are_left_out(run, files, tmp_path):
    source = next(row for row in TRAIN if row["label"] >= 16)
    opening = source["text"].split(" ")[: source["label"]]
    leaked = [
        TRAIN[0] | {"id": "copy", "group": "renamed"},
        TRAIN[1] | {"id": "shouted", "text": TRAIN[1]["text"].upper(), "group": "other"},
        {"id": "same source", "text": " ".join([*opening, "and", "another", "end"]), "label": len(opening)},
    ]
    path = write_jsonl(tmp_path / "leaky.jsonl", TEST + leaked)
    ran = run("ratio", "--test", path, "--test", files["test"], "--json")
    leaky, clean = ran.json
    assert (leaky["n"], leaky["overlapping"], leaky["mae"]) == (10, 3, clean["mae"])
    assert "3 of the 13 texts of leaky overlap" in ran.err
    assert "without 3 that overlap" in run("ratio", "--test", path, "--format", "latex").out


def test_texts_that_a_saved_member_trained_on_are_left_out(run, cli, files, tmp_path):
    cli("train", "ratio", "--train", files["test"], "--set", "held_out=0", "--out", tmp_path / "saved")
    both = write_jsonl(tmp_path / "both.jsonl", DEV + TEST)
    [result] = run("ensemble", "--set", f"members={tmp_path / 'saved'},constant", "--test", both, "--json").json
    assert (result["n"], result["overlapping"]) == (14, 10)


def test_the_tasks_own_split_is_scored_whole(run, files, monkeypatch):
    write_jsonl(files["dev"], DEV + TRAIN[:2])
    for constant, path in {"TRAIN": files["train"], "DEV": files["dev"]}.items():
        checksum = hashlib.sha256(path.read_bytes()).hexdigest()
        monkeypatch.setattr(official, constant, replace(getattr(official, constant), sha256=checksum))
    assert run("ratio", "--test", files["dev"], "--json").json[0]["n"] == 16


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (("--test", "train"), 1, "every text of train overlaps"),
        (("--test", "dev", "--folds", 3), 2, "one of --folds and --test"),
        (("--test", "dev", "--by", "typo"), 2, "no gold row has that field"),
        (("--test", "dev", "--grid", "held_out=0.1,many"), 2, "bad setting"),
        (("--grid", "held_out=0.1,many"), 2, "bad setting"),
        (("--grid", "typo=1,2"), 2, "unknown setting 'typo'"),
        (("--grid", "model=constant,random", "--set", "held_out=0.5"), 2, "not among the grid's models"),
        (("--grid", "held_out"), 2, "KEY=A,B"),
        (("--grid", "held_out="), 2, "no values"),
        (("--grid", 'left_out="a,b'), 2, "cannot read"),
    ],
)
def test_a_bad_call_is_refused_before_any_training(run, files, trainings, options, code, message):
    assert message in run("ratio", *(files.get(option, option) for option in options), code=code).err
    assert not trainings


def test_python_gives_what_the_command_does(run, files):
    expected = run("ratio", "--test", files["dev"], "--test", files["test"], "--grid", "held_out=0,0.5", "--json").json
    tests = {
        ("dev", "test"): [files["dev"], str(files["test"])],
        ("x", "y"): {"x": pd.DataFrame(DEV), "y": files["test"]},
        ("test 1", "test 2"): [DEV, pd.DataFrame(TEST)],
        ("test",): DEV,
        ("dev",): str(files["dev"]),
    }
    for names, test in tests.items():
        scores = semeval_c.cross_validate("ratio", TRAIN, test=test, grid={"held_out": [0, 0.5]})
        assert [result["test"] for result in scores.results[::2]] == list(names)
        assert scores.to_pandas()["mae"].tolist() == [result["mae"] for result in expected[: 2 * len(names)]]
        assert ">held_out</th>" in scores._repr_html_()


@pytest.mark.parametrize(("test", "message"), [([], "no texts in the test set"), (TRAIN[:5], "overlaps")])
def test_python_refuses_a_test_set_that_tests_nothing(test, message):
    with pytest.raises(semeval_c.SemevalError, match=message):
        semeval_c.cross_validate("ratio", TRAIN, test=test)
