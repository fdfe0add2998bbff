import csv
import io
import re
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score
from toys import ROOT, write_csv, write_jsonl

import semeval_c
from semeval_c.evaluation.bootstrap import Ratio, macro_average, wilson_interval
from semeval_c.evaluation.runs import t_test_over_runs

TEXT = "a b c d e. f g h i j. k l m n o."
GOLD = [{"id": n, "text": TEXT, "label": 10, "group": n, "kind": "[red]" if n == 1 else "b"} for n in (1, 2, 3)]
RIGHT = [{"id": n, "label": 10} for n in (1, 2, 3)]


@pytest.fixture
def score(tmp_path, cli):
    def run(*predictions, gold=GOLD, options=("--json",), code=0):
        paths = [write_jsonl(tmp_path / f"p{n}.jsonl", rows) for n, rows in enumerate(predictions)]
        arguments = [part for path in paths for part in ("--pred", path)]
        return cli("score", "--gold", write_jsonl(tmp_path / "gold.jsonl", gold), *arguments, *options, code=code)

    return run


def test_the_measures(score):
    [result] = score([{"id": 3, "label": 11}, {"id": 1, "label": 7, "extra": 1}, {"id": 2, "label": 2}]).json
    assert (result["n"], result["mae"], result["sentence_mae"]) == (3, 4.0, 1.0)
    assert result["sentence_accuracy"] == result["adjacent_accuracy"] == pytest.approx(1 / 3)
    assert result["mae_interval"] == [1.0, 8.0]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (RIGHT[:1], "missing 2 of the 3 ids"),
        ([*RIGHT, RIGHT[0]], "on both line 1 and line 4"),
        ([*RIGHT, {"id": 9, "label": 1}], "1 unknown id"),
        ([{"id": 9, "label": 1}], "another split's predictions?"),
        ([{"id": "01", "label": 10}, *RIGHT[1:]], "unknown id(s), not in"),
        *(([*RIGHT[:2], {"id": 3, "label": label}], "line 3: label") for label in (10.5, None, True, "ten")),
        ([*RIGHT[:2], {"id": 3, "label": float("nan")}], "line 3: label"),
    ],
)
def test_what_the_organisers_scorer_lets_through_is_refused(score, rows, message):
    assert message in score(rows, code=1).err


def test_a_gold_row_without_text_is_named(score):
    ran = score(RIGHT, gold=[*GOLD[:2], RIGHT[2]])
    assert 'line 3: no "text" field' in ran.err
    assert (ran.json[0]["mae"], ran.json[0]["sentence_accuracy"]) == (0, None)


def test_other_spellings_of_ids_and_labels_match(score):
    [result] = score([{"id": "1", "label": 10.0}, {"id": 2, "label": "10"}, {"id": 3, "label": 10}]).json
    assert result["mae"] == 0


@pytest.mark.parametrize(("label", "error"), [(-2, 12), (16, 6)])
def test_a_label_outside_the_text_is_scored_with_a_warning_but_fails_check(score, cli, tmp_path, label, error):
    ran = score([*RIGHT[:2], {"id": 3, "label": label}])
    assert ran.json[0]["mae"] == error / 3
    assert "warning" in ran.err
    assert "line 3" in cli("check", tmp_path / "p0.jsonl", "--against", tmp_path / "gold.jsonl", code=1).err


def test_the_paired_test(score):
    _, same, worse = score(RIGHT, RIGHT, [{**row, "label": 8} for row in RIGHT]).json
    assert same["difference"] == {"mean": 0, "interval": [0, 0], "p_value": 1}
    assert worse["difference"]["mean"] == 2
    assert worse["difference"]["p_value"] < 0.01


def test_by_field(score):
    rows = [{"id": 1, "label": 4}, *RIGHT[1:]]
    [result] = score(rows, options=("--by", "kind", "--json")).json
    assert {kind: part["mae"] for kind, part in result["by"].items()} == {"[red]": 6, "b": 0}
    assert "[red]" in score(rows, options=("--by", "kind")).out
    assert "no gold row has that field" in score(rows, options=("--by", "typo"), code=2).err


def test_a_gold_file_without_texts_has_no_sentence_measures(score):
    [result] = score(RIGHT, gold=RIGHT).json
    assert (result["mae"], result["sentence_accuracy"]) == (0, None)


def test_the_bootstrap_keeps_groups_together():
    values = [0] * 50 + [10] * 50
    assert macro_average([Ratio(values, ["a"] * 50 + ["b"] * 50)]).interval == (0, 10)
    assert macro_average([Ratio(values, [str(n) for n in range(100)])]).interval == pytest.approx((4, 6), abs=0.3)


def _script(name, *arguments):
    return subprocess.run([sys.executable, ROOT / "scorer" / name, *arguments], capture_output=True, text=True)


def test_the_organisers_scripts(tmp_path):
    gold, good = write_jsonl(tmp_path / "gold.jsonl", GOLD), write_jsonl(tmp_path / "good.jsonl", RIGHT)
    good.write_bytes(b"\xef\xbb\xbf" + good.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert _script("scorer.py", "-g", gold, "--pred_file_path", good).stderr.splitlines()[:3] == [
        "INFO : Prediction file format is correct",
        "INFO : Number of samples: 3",
        "INFO : Mean Absolute Error=0.00000",
    ]
    for name, entry in {"good.zip": "subtask_c.jsonl", "nested.zip": "folder/subtask_c.jsonl"}.items():
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.write(good, entry)
    assert _script("format_checker.py", "-p", good, tmp_path / "good.zip").returncode == 0
    refused = _script("format_checker.py", "-p", tmp_path / "nested.zip", good)
    assert refused.returncode == 1
    assert "at its root" in refused.stderr


def test_help_score_and_check_import_nothing_heavy(tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", GOLD)
    for arguments in (["--help"], ["score", "--gold", gold, "--pred", gold], ["check", gold]):
        command = [sys.executable, "-X", "importtime", "-m", "semeval_c", *arguments]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
        assert "typer" in imported
        assert not {"torch", "scipy.stats"} & set(imported)
        assert "pandas" not in imported or arguments[0] == "score"


def test_stats(tmp_path, cli):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": TEXT, "label": 1}, {"id": 2, "text": "a  b"}])
    [result] = cli("stats", path, "--json").json
    assert [result[key] for key in ("texts", "sentences", "tokens", "types", "chars")] == [2, 4, 18, 16, 36]
    assert (result["mean_offset_from_middle"], result["share_in_first_sentence"]) == (-1, 1)
    assert "mean sentences" in cli("stats", path).out


def test_a_repeated_by_gives_both_and_numbers_sort_as_numbers(score):
    gold = [row | {"size": size} for row, size in zip(GOLD, (100, 9, 20.5), strict=True)]
    options = ("--by", "size", "--by", "kind")
    [result] = score(RIGHT, gold=gold, options=(*options, "--json")).json
    assert list(result["by_field"]["size"]) == ["9", "20.5", "100"]
    assert result["by"] == result["by_field"]["kind"]
    assert all(part in score(RIGHT, gold=gold, options=options).out for part in ("by size", "20.5", "by kind", "[red]"))
    assert "by_field" not in score(RIGHT, gold=gold, options=("--by", "size", "--json")).json[0]


def test_length_and_position_need_no_field(score):
    gold = [{"id": n, "text": " ".join("w" * n), "label": label} for n, label in ((1000, 999), (99, 99), (100, 20))]
    [result] = score(gold, gold=gold, options=("--by", "length", "--by", "position", "--json")).json
    assert list(result["by_field"]["length"]) == ["0 to 99 words", "100 to 199 words", "800 to 1599 words"]
    assert list(result["by_field"]["position"]) == ["20% to 40%", "80% to 100%", "all human"]
    assert "needs the texts" in score(RIGHT, gold=RIGHT, options=("--by", "length"), code=2).err


def test_the_passage_measures(score):
    gold = [
        {"id": 1, "text": TEXT, "label": 5, "spans": [[5, 10]]},
        {"id": 2, "text": TEXT, "label": 10},
        {"id": 3, "text": TEXT, "label": 15},
        {"id": 4, "text": TEXT, "label": 0},
    ]
    rows = [
        {"id": 1, "label": 6, "spans": [{"start": 6, "end": 12, "p": 0.9}]},  # 4 of its 6 words are right.
        {"id": 2, "label": 10},  # With no spans, from the label to the end.
        {"id": 3, "label": 0, "spans": [[0, 3]]},
        {"id": 4, "label": 0, "spans": [], "machine_found": False},
    ]
    [result] = score(rows, gold=gold).json
    assert (result["word_precision"], result["word_recall"], result["word_f1"]) == (9 / 14, 9 / 25, 18 / 39)
    assert result["sentence_author_accuracy"] == 8 / 12
    assert (result["detection_rate"], result["false_alarm_rate"], result["detection_rate_at_5"]) == (2 / 3, 1, None)
    assert "word F1" in score(rows, gold=gold, options=()).out
    assert "word F1" not in score(RIGHT, options=()).out


def test_the_share_found_at_fixed_false_alarm_rates(score):
    humans = [(15, n / 100) for n in range(1, 101)]
    machines = [(5, chance) for chance in (0.015, 0.02, 0.025, 0.055, 0.9)]
    rows = [
        {"id": n, "text": TEXT, "label": label, "p_all_human": chance, "kind": label}
        for n, (label, chance) in enumerate(humans + machines)
    ]
    [result] = score(rows, gold=rows, options=("--by", "kind", "--json")).json
    for part in (result, result["by"]["5"]):  # A tie with the first human text over the limit is not found.
        assert [part[f"detection_rate_at_{percent}"] for percent in (1, 2, 5)] == [0.2, 0.6, 0.8]


def ranked(rng, separation, texts=100):
    """Rows that are gold and predictions at once, with ties among their chances."""
    scores = rng.normal(np.repeat([separation, 0], texts)).round(1)
    labels = [15] * texts + [5] * texts
    return [
        {"id": n, "text": TEXT, "label": label, "group": n, "p_all_human": float(1 / (1 + np.exp(-value)))}
        for n, (label, value) in enumerate(zip(labels, scores, strict=True))
    ]


def test_auroc_with_its_paired_test(score):
    rng = np.random.default_rng(0)
    good, poor = ranked(rng, 2), ranked(rng, 0.5)
    first, same, worse = score(good, good, poor, gold=good).json
    for result, rows in ((first, good), (worse, poor)):
        expected = roc_auc_score([row["label"] == 15 for row in rows], [row["p_all_human"] for row in rows])
        assert result["auroc_interval"][0] < result["auroc"] == pytest.approx(expected)
    assert same["auroc_difference"] == {"mean": 0, "interval": [0, 0], "p_value": 1}
    assert max(worse[f"{name}_difference"]["interval"][1] for name in ("auroc", "detection_rate_at_1")) < 0
    assert f"**{first['auroc']:.3f}**" in score(good, poor, gold=good, options=("--format", "markdown")).out
    assert score(good[100:], gold=good[100:]).json[0]["auroc"] is score(RIGHT).json[0]["auroc"] is None


def test_the_intervals_of_auroc_cover_the_luck_of_the_human_texts_too():
    """With few human texts nearly all of the spread is theirs."""
    rng = np.random.default_rng(0)
    rows = ranked(rng, 1, 400)[370:]
    [one], [two] = (semeval_c.score(rows, runs).results for runs in (rows, [rows, rows]))
    spread = np.std([roc_auc_score([1] * 30 + [0] * 400, rng.normal([1] * 30 + [0] * 400)) for _ in range(100)])
    assert two["auroc"] == one["auroc"]
    for result in (one, two):
        assert np.ptp(result["auroc_interval"]) == pytest.approx(2 * 1.96 * spread, rel=0.3)


@pytest.mark.parametrize(
    ("key", "measure"), [("p_all_human", "auroc"), ("machine_found", "machine_found"), ("interval", "coverage")]
)
@pytest.mark.parametrize("line", [1, 20])  # An all-human text, and one with machine text.
def test_one_null_detail_gets_a_warning(score, key, measure, line):
    gold = [row | {"machine_found": True, "interval": [1, 9]} for row in ranked(np.random.default_rng(0), 1, 10)]
    whole = score(gold, gold=gold)
    assert (whole.err, whole.json[0][measure] > 0) == ("", True)
    ran = score([row | {key: None} if number == line else row for number, row in enumerate(gold, 1)], gold=gold)
    assert f"line {line}: {key} is null or absent (in 1 of the 20 rows)" in ran.err
    assert ran.json[0].get(measure) is None


def test_a_run_without_p_all_human_gets_a_warning(cli, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", rows := ranked(np.random.default_rng(0), 1, 10))
    plain = write_jsonl(tmp_path / "plain.jsonl", [{"id": row["id"], "label": row["label"]} for row in rows])
    assert "no p_all_human in 1 of its 2" in cli("score", "--gold", gold, f"--run=a={gold}", f"--run=a={plain}").err


def test_mae_has_two_decimals_and_found_needs_an_all_human_text(score):
    rows = [row | {"label": 9 + (row["id"] > 1), "machine_found": True, "p_all_human": 0.1} for row in RIGHT]
    shown = score(rows, options=("--format", "csv")).out, score(rows, options=()).out
    assert "0.3333333" in shown[0]
    assert re.search(r" 0\.33 ", shown[1])
    assert re.search(r"word F1 +right author\n", shown[1])
    gold = [*GOLD[:2], GOLD[2] | {"label": 15}]
    assert re.search(r"right author +found +false alarms\n", score(rows, gold=gold, options=()).out)


def test_two_systems_of_one_name_keep_a_line_each(cli, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", GOLD)
    shown = cli("score", "--gold", gold, "--pred", gold, "--pred", gold, "--format", "markdown").out
    assert shown.count("**0.00**") == 2


def test_predictions_of_0_and_1_get_a_warning(score):
    gold = [GOLD[0] | {"id": n} for n in range(10)]
    assert "is 0 or 1" in score([{"id": n, "label": n % 2} for n in range(10)], gold=gold).err


@pytest.mark.parametrize("detail", [{"spans": [[4, 2]]}, {"spans": 3}, {"p_all_human": 40}, {"machine_found": "no"}])
def test_a_key_with_another_meaning_is_named_and_the_labels_are_scored(score, detail):
    ran = score([RIGHT[0] | {"spans": []}, RIGHT[1], RIGHT[2] | detail])
    assert f"line 3: {next(iter(detail))}" in ran.err
    assert (ran.json[0]["mae"], ran.json[0]["word_f1"]) == (0, 1)


def test_predictions_as_csv(score, cli, tmp_path):
    details = {"machine_found": True, "p_all_human": 0.25, "spans": [[3, 9]]}
    [expected] = score([row | {"label": 8} | details for row in RIGHT]).json
    rows = [["ID", "Label", *details], *([row["id"], "8,0", "TRUE", "0,25", "[[3, 9]]"] for row in RIGHT)]
    path = write_csv(tmp_path / "p.csv", rows, "utf-8-sig", delimiter=";")
    command = ("score", "--gold", tmp_path / "gold.jsonl", "--pred", path, "--json")
    assert cli(*command).json == [expected | {"system": str(path)}]
    assert "not a JSON object" in cli("check", path, code=1).err
    write_csv(path, [["id", "label"], [1, "1.000"]])
    assert 'line 2: label "1.000"' in cli(*command, code=1).err


def test_scores_as_csv_are_numbers(score):
    ran = score(RIGHT, [{**row, "label": 12} for row in RIGHT], options=("--by", "kind", "--format", "csv"))
    first, second, *parts = csv.DictReader(io.StringIO(ran.out))
    assert [float(second[key]) for key in ("mae", "mae_interval_low", "difference_interval_high")] == [2, 2, 2]
    assert (first["difference_p_value"], float(second["difference_p_value"])) == ("", 1 / 1001)
    assert [part["value"] for part in parts] == ["[red]", "[red]", "b", "b"]


def test_files_as_runs_of_one_system(cli, tmp_path):
    def runs(name, *errors):
        files = [[{**row, "label": 10 - error} for row in RIGHT] for error in errors]
        return [f"--run={name}={write_jsonl(tmp_path / f'{name}{n}', rows)}" for n, rows in enumerate(files)]

    command = ("score", "--gold", write_jsonl(tmp_path / "gold.jsonl", GOLD), *runs("a", 1, 2, 3), *runs("b", 2, 3, 4))
    a, b = cli(*command, "--json").json
    assert (a["system"], a["runs"], a["mae"], a["mae_sd"], a["mae_by_run"]) == ("a", 3, 2, 1, [1, 2, 3])
    # Every text has the same error, so this is Student's t test of (1, 2, 3) against (2, 3, 4).
    assert (b["difference"]["mean"], b["difference"]["p_value"]) == (1, pytest.approx(0.2879, abs=1e-4))
    assert "2.00 ± 1.00" in cli(*command).out
    assert "twice" in cli(*command, command[-1], code=2).err


@pytest.mark.parametrize(("run_spread", "group_spread"), [(0, 0), (0.3, 0), (0, 0.5), (0.15, 0.5), (0.5, 0.5)])
def test_with_no_true_difference_the_test_over_seeds_rejects_about_5_percent(run_spread, group_spread):
    rng, groups = np.random.default_rng(0), [str(n // 3) for n in range(150)]

    def system():
        luck = rng.normal(0, run_spread, (3, 1)) + np.repeat(rng.normal(0, group_spread, 50), 3)
        return luck + rng.exponential(1, (3, 150))

    assert 0.025 < np.mean([t_test_over_runs(system(), groups, system()).p_value < 0.05 for _ in range(1000)]) < 0.075
    if run_spread >= 0.3:  # Where a test of single runs misleads.
        tests = [macro_average([Ratio(system()[0], groups)], [Ratio(system()[0], groups)]) for _ in range(100)]
        assert np.mean([test.p_value < 0.05 for test in tests]) > 0.3


def test_the_test_over_seeds_finds_a_true_difference_and_none_between_copies():
    rng, groups = np.random.default_rng(0), [str(n) for n in range(200)]
    first, second = rng.exponential(1, (2, 3, 200))
    assert t_test_over_runs(second + 0.6, groups, first).p_value < 0.01
    assert t_test_over_runs(first, groups, first).p_value == 1


def test_a_macro_average_counts_each_part_the_same():
    average = macro_average([Ratio([1] * 90, [str(n) for n in range(90)]), Ratio([2, 4], ["a", "b"])])
    assert (average.mean, average.interval) == (2, (1.5, 2.5))


def test_parts_that_share_their_groups_are_resampled_together():
    part = Ratio(range(50), [str(n) for n in range(50)])
    assert macro_average([part, part]).interval == macro_average([part]).interval


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 500), (3, 7), (499, 500), (500, 500)])
def test_wilsons_interval_is_scipys(count, total):
    assert wilson_interval(count, total) == pytest.approx(binomtest(count, total).proportion_ci(method="wilson"))
