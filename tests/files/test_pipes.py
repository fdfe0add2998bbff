"""Any input may be a pipe, which can be read only once."""

import io
import json
import os
import sys
import threading
import zipfile

import pandas as pd
import pytest
from toys import human_rows, plain_rows, roft_rows, write_csv, write_jsonl

from semeval_c.files.roft import read_roft

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no /dev/fd")

ROWS = plain_rows(10, domain="news")


@pytest.fixture
def pipe():
    """What a shell makes of `<(cat FILE)`."""
    opened = []

    def make(path):
        reading, writing = os.pipe()
        opened.append(reading)

        def feed():
            with os.fdopen(writing, "wb") as stream:
                stream.write(path.read_bytes())

        threading.Thread(target=feed, daemon=True).start()
        return type(path)(f"/dev/fd/{reading}")

    yield make
    for descriptor in opened:
        os.close(descriptor)


@pytest.fixture
def gold(tmp_path):
    return write_jsonl(tmp_path / "gold.jsonl", ROWS)


@pytest.fixture
def predictions(tmp_path):
    rows = [{"id": row["id"], "label": row["label"] + 2} for row in ROWS]
    path = write_jsonl(tmp_path / "p.jsonl", rows)
    pd.DataFrame(rows).to_csv(tmp_path / "p.csv")
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.write(path, "subtask_c.jsonl")
    return path


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".zip"])
def test_score(cli, pipe, gold, predictions, suffix):
    [result] = cli("score", "--gold", pipe(gold), "--pred", pipe(predictions.with_suffix(suffix)), "--json").json
    assert (result["n"], result["mae"]) == (10, 2)


def test_check_stats_and_standard_input(cli, pipe, gold, predictions, monkeypatch):
    assert "valid, 10" in cli("check", pipe(predictions.with_suffix(".zip")), "--against", pipe(gold)).out
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gold.read_bytes())))
    assert [result["texts"] for result in cli("stats", pipe(gold), "-", "--json").json] == [10, 10]


def test_compare_knows_a_piped_file_that_the_model_trained_on(cli, pipe, gold, predictions, tmp_path):
    cli("train", "ratio", "--train", gold, "--out", tmp_path / "m")
    options = ("--model", tmp_path / "m", "--out", tmp_path / "o")
    assert "trained on 10 of the 10" in cli("compare", pipe(gold), *options, code=2).err
    cli("compare", pipe(gold), "--pred", pipe(predictions), *options, "--no-held-out")
    assert json.loads((tmp_path / "o" / "results.json").read_text())[1]["mae"] == 2


def test_train_predict_and_false_alarms(cli, pipe, gold, tmp_path, monkeypatch):
    dev = write_jsonl(tmp_path / "other.jsonl", plain_rows(10, 900))
    for name, given in {"piped": pipe, "plain": lambda path: path}.items():
        cli("train", "ratio", "--train", given(gold), "--dev", given(dev), "--out", tmp_path / name)
    piped, plain = (json.loads((tmp_path / name / "config.json").read_text()) for name in ("piped", "plain"))
    assert piped["train_files"][0]["sha256"] == plain["train_files"][0]["sha256"]
    assert piped["training"]["recipe"] == plain["training"]["recipe"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gold.read_bytes())))
    model = ("--model", tmp_path / "piped")
    shown = [cli("predict", path, *model, "--out", "-").out for path in (gold, pipe(gold), "-")]
    assert (len(set(shown)), shown[0].count("\n")) == (1, 10)
    humans = write_jsonl(tmp_path / "humans.jsonl", human_rows(5, 45))
    tables = [cli("false-alarms", path, *model).out.splitlines()[1:] for path in (humans, pipe(humans))]
    assert tables[0] == tables[1]


def test_cross_validate(cli, pipe, gold):
    first, second = (cli("cross-validate", "ratio", "--train", path, "--json").json for path in (pipe(gold), gold))
    assert first == second


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_convert(cli, pipe, tmp_path, save):
    getattr(pd.DataFrame(ROWS).drop(columns="id"), save)(tmp_path / "table", index=False)
    ran = cli("convert", pipe(tmp_path / "table"), "--text", "text", "--label", "label", "--out", "-")
    assert [json.loads(line) for line in ran.out.splitlines()] == [row | {"id": row["id"] + 1} for row in ROWS]


def test_roft(pipe, tmp_path):
    path = write_csv(tmp_path / "a.csv", roft_rows(3))
    assert read_roft(pipe(path)) == read_roft(path)
