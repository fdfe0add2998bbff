import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT
from toys import write_jsonl

from semeval_c.evaluation.bootstrap import mean_interval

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
    assert mean_interval(values, ["a"] * 50 + ["b"] * 50) == (0, 10)
    assert mean_interval(values, [str(n) for n in range(100)]) == pytest.approx((4, 6), abs=0.3)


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


def test_help_score_and_check_import_no_torch(tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", GOLD)
    for arguments in (["--help"], ["score", "--gold", gold, "--pred", gold], ["check", gold]):
        command = [sys.executable, "-X", "importtime", "-m", "semeval_c", *arguments]
        imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
        assert "typer" in imported
        assert "torch" not in imported


def test_stats(tmp_path, cli):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": TEXT, "label": 1}, {"id": 2, "text": "a  b"}])
    [result] = cli("stats", path, "--json").json
    assert [result[key] for key in ("texts", "sentences", "tokens", "types", "chars")] == [2, 4, 18, 16, 36]
    assert (result["mean_offset_from_middle"], result["share_in_first_sentence"]) == (-1, 1)
    assert "mean sentences" in cli("stats", path).out
