"""The kit from a Python program or a notebook."""

import re
import subprocess
import sys

import nbformat
import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from nbclient import NotebookClient
from toys import ROOT, plain_row, plain_rows, write_jsonl

import semeval_c

NOTEBOOK = ROOT / "examples" / "from-data-to-table.ipynb"
ROWS = plain_rows(6, domain="news")
LABELS = [row["label"] for row in ROWS]
CONTAINERS = {
    "list": lambda: ROWS,
    "frame": lambda: pd.DataFrame(ROWS),
    "frame indexed by id": lambda: pd.DataFrame(ROWS).set_index("id"),
    "dataset": lambda: Dataset.from_list(ROWS),
    "slice": lambda: Dataset.from_list(ROWS)[:6],
    "numpy slice": lambda: Dataset.from_list(ROWS).with_format("numpy")[:6],
}


@pytest.fixture(scope="module")
def model():
    return semeval_c.train("ratio", ROWS)


@pytest.mark.parametrize("make", CONTAINERS.values(), ids=CONTAINERS)
def test_every_container_keeps_its_labels_and_fields(model, make):
    predictions = semeval_c.train("ratio", make()).predict(make())
    assert predictions == model.predict(ROWS)
    kept = [(p.document.id, p.document.label, p.document.fields) for p in predictions]
    assert kept == [(row["id"], row["label"], {"group": row["group"], "domain": "news"}) for row in ROWS]
    errors = [abs(p.label - label) for p, label in zip(predictions, LABELS, strict=True)]
    assert semeval_c.score(make(), predictions[::-1]).mae == pytest.approx(np.mean(errors))


def test_a_map_batch_a_column_and_one_row(model):
    expected, frame = [p.label for p in model.predict(ROWS)], pd.DataFrame(ROWS)
    mapped = Dataset.from_list(ROWS).map(
        lambda batch: {"guess": [p.label for p in model.predict(batch)]}, batched=True, new_fingerprint="guess"
    )
    assert list(mapped["guess"]) == [p.label for p in model.predict(frame["text"])] == expected
    assert [p.label for p in model.predict(frame.iloc[2])] == expected[2:3]


@pytest.mark.parametrize("label", ["human", -1, float("nan")])
def test_a_label_that_is_no_word_index_stops_training_but_not_predicting(model, label):
    frame = pd.DataFrame([ROWS[0], ROWS[1] | {"label": label}])
    assert [p.document.label for p in model.predict(frame)] == [LABELS[0], None]
    with pytest.raises(semeval_c.SemevalError, match=r"row 1: .*label"):
        semeval_c.train("ratio", frame)


@pytest.mark.parametrize(
    ("data", "message"),
    [(pd.DataFrame({"body": ["a"]}), 'needs a "text" column'), (pd.DataFrame({"text": ["a", None]}), "row 1: a text")],
)
def test_a_frame_without_texts_is_refused(model, data, message):
    with pytest.raises(semeval_c.SemevalError, match=message):
        model.predict(data)


def test_dev_takes_the_place_of_held_out_texts_as_in_the_command(cli, tmp_path):
    dev_rows = plain_rows(9, 100)
    train, dev = write_jsonl(tmp_path / "train.jsonl", ROWS), write_jsonl(tmp_path / "dev.jsonl", dev_rows)
    cli("train", "ratio", "--train", train, "--dev", dev, "--out", tmp_path / "m")
    expected = semeval_c.load(tmp_path / "m").config
    for given, dev_file in ((dev, expected.dev_file), (pd.DataFrame(dev_rows), None)):
        config = semeval_c.train("ratio", train, dev=given).config
        assert (config.training["rows"], config.training["held_out_rows"]) == (6, 9)
        assert (config.calibration, config.dev_file) == (expected.calibration, dev_file)


@pytest.mark.parametrize(("dev", "message"), [([], "no texts in dev"), (ROWS[:2], "are training texts too")])
def test_a_dev_set_that_validates_nothing_is_refused(dev, message):
    with pytest.raises(semeval_c.SemevalError, match=message):
        semeval_c.train("ratio", ROWS, dev=dev)


def test_score_gives_what_the_command_does(model, cli, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", ROWS)
    model.save(tmp_path / "m")
    cli("predict", gold, "--model", tmp_path / "m", "--out", pred := tmp_path / "p.jsonl", "--details")
    [expected] = cli("score", "--gold", gold, "--pred", pred, "--json").json
    for scores in (semeval_c.score(str(gold), pred), semeval_c.score(ROWS, model.predict(gold))):
        assert all(scores[key] == expected[key] for key in ("mae", "word_f1", "sentence_accuracy", "detection_rate"))


def test_several_systems_and_runs():
    off = [np.array(LABELS) + error for error in (1, 2, 3)]
    scores = semeval_c.score(LABELS, {"right": pd.Series(LABELS), "<b>off</b>": off})
    assert (scores.mae, scores[1]["mae"], scores[1]["mae_sd"], scores[1]["difference"]["mean"]) == (0, 2, 1, 2)
    assert scores.to_pandas()["mae"].tolist() == [0, 2]
    assert "2.00 ± 1.00" in repr(scores)
    assert "&lt;b&gt;off" in scores._repr_html_()


def test_predictions_that_do_not_fit_the_gold_are_refused(model):
    texts = [row["text"] for row in ROWS]
    for predictions, message in [
        (LABELS[1:], "has 5 rows, and the gold data 6"),
        (model.predict(ROWS[1:]), "missing 1 of the 6 ids"),
        (model.predict(texts[::-1]), "another text"),
    ]:
        with pytest.raises(semeval_c.SemevalError, match=message):
            semeval_c.score(ROWS, predictions)


def test_a_prediction_shows_its_passage_as_text(light):
    row = plain_row(1, 30, 30)
    [prediction] = semeval_c.load(light).predict(f"<script>\x1b {row['text']}")
    [span], html = prediction.spans, prediction._repr_html_()
    assert re.findall("<mark[^>]*>(.*?)</mark>", html) == [prediction.document.text[span.start_char : span.end_char]]
    assert "&lt;script&gt;\ufffd" in html


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"train_frame": pd.DataFrame(plain_rows(12, 100)), "test_frame": pd.DataFrame(ROWS)}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(code, names)
    assert [result["system"] for result in names["scores"]] == ["always 20", "light"]
    assert semeval_c.load("runs/mine").predict(ROWS) == names["predictions"]


def test_the_example_notebook_is_saved_with_clean_outputs():
    cells = [cell for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert "\\bottomrule" in outputs[-1]["text"]
    assert not [output for output in outputs if output.output_type == "error" or output.get("name") == "stderr"]
    assert not re.search(r"/(home|Users|tmp|site-packages)/", str(outputs))


def test_the_example_notebook_runs(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("mathjax_ignore" in output.get("data", {}).get("text/html", "") for output in outputs) == 3
    assert "light & False &" in outputs[-1]["text"]
    assert (tmp_path / "errors.html").read_text().count('"hasLogits": true') == 2
    assert "\\bottomrule" in outputs[-1]["text"]


def test_importing_the_package_is_light():
    code = "import sys, semeval_c; print(sorted({'torch', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
