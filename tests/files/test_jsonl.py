"""Reading JSONL files as people save them, and refusing bad ones with their line and cause."""

import json

import pytest
from toys import read_jsonl, write_jsonl

from semeval_c import SemevalError, read_dataset, read_documents
from semeval_c.files import jsonl

ROWS = [{"id": 1, "text": "café au lait", "label": 1}, {"id": "b", "text": "x\u2028y \u0085z", "label": 2}]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "saved",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\n \n"), CLEAN.rstrip("\n")],
    ids=["clean", "bom", "crlf", "blank lines", "no last newline"],
)
def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path, saved):
    (tmp_path / "a.jsonl").write_bytes(saved.encode())
    assert [jsonl.to_row(document) for document in read_documents(tmp_path / "a.jsonl")] == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode()[:-9], "line 2: the JSON object is cut off"),
        (json.dumps(ROWS).encode(), "line 1: this is a JSON array"),
        (CLEAN.encode("utf-16"), "line 1: not UTF-8 (UTF-16"),
        ('{"id": 1, "text": "café"}'.encode("cp1252"), "line 1: not UTF-8"),
        (b"<!DOCTYPE html><html>Quota exceeded", "line 1: this is an HTML page"),
        (b'{"id": 1, "text": "a"},', "line 1: not a JSON object: Extra data at column 23"),
        ('{"id": 1, "文本": "a"}'.encode(), 'the row has ["id", "文本"]'),
        (b'{"id": 1}', 'line 1: no "text" field'),
        (b'{"id": 1, "text": null}', "line 1: a text must be a string"),
        (b'{"id": [1], "text": "a"}', "line 1: id [1] is neither"),
        (b'{"id": 1, "text": "a", "x": ' + b"[" * 200 + b"]" * 200 + b"}", "line 1: nested more than 100"),
        (b"[" * 1_000_000, "line 1: nested more than 100"),
        (b"\n", "has no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_name_line_and_cause_and_no_output(tmp_path, cli, light, content, message):
    (tmp_path / "bad.jsonl").write_bytes(content)
    ran = cli("predict", tmp_path / "bad.jsonl", "--model", light, "--out", tmp_path / "out.jsonl", code=1)
    assert "bad.jsonl" in ran.err
    assert message in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["bad.jsonl"]


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_CHARS", 100)
    with pytest.raises(SemevalError, match="line 1: longer than the limit of 100"):
        list(read_documents(write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": "a" * 200}])))


def test_ids_are_written_back_exactly_from_a_file_without_labels(tmp_path, cli, light):
    ids = ["007", "2024-01-02", 9007199254740993, 12, "\ud800"]
    texts = write_jsonl(tmp_path / "a.jsonl", [{"id": i, "text": "a\r\nb \U0001f600 \ud83d"} for i in ids])
    cli("predict", texts, "--model", light, "--out", tmp_path / "out.jsonl")
    assert [row["id"] for row in read_jsonl(tmp_path / "out.jsonl")] == ids
    assert "has no labels" in cli("score", "--gold", texts, "--pred", tmp_path / "out.jsonl", code=1).err


@pytest.mark.parametrize("label", [-1, 3])
def test_a_training_label_outside_its_text_is_refused_with_its_line(tmp_path, cli, label):
    path = write_jsonl(tmp_path / "a.jsonl", [ROWS[0], {"id": 2, "text": "a b", "label": label}])
    assert "line 2: label" in cli("train", "constant", "--train", path, "--out", tmp_path / "m", code=1).err
    assert not (tmp_path / "m").exists()


def test_an_output_that_is_an_input_is_refused(tmp_path, cli, light):
    path = write_jsonl(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "link.jsonl").symlink_to(path)
    for out in (path, tmp_path / "link.jsonl", light / "config.json"):
        assert "also an input" in cli("predict", path, "--model", light, "--out", out, code=2).err
    assert read_jsonl(path) == ROWS


def test_a_dataset_keeps_ids_that_look_like_numbers(tmp_path):
    dataset = read_dataset(write_jsonl(tmp_path / "a.jsonl", [{**ROWS[0], "id": "01"}, {**ROWS[1], "id": 1}]))
    assert dataset.to_dict() == {"id": ["01", "1"], "text": [row["text"] for row in ROWS], "label": [1, 2]}
