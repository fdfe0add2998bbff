"""No command writes over what it reads."""

import shutil

import pytest
from toys import DEV, TRAIN

from semeval_c import Document, SemevalError


@pytest.mark.parametrize("spelling", ["absent/../in.jsonl", "link", "hard", "./in.jsonl"])
@pytest.mark.parametrize(
    "command",
    [
        "predict in.jsonl --model {light} --out",
        "detect in.jsonl --model {light} --html",
        "splice --human in.jsonl --machine in.jsonl --out",
        "generate in.jsonl --out",
        "train constant --train in.jsonl --out",
    ],
)
def test_an_input_is_never_the_output_however_it_is_spelt(cli, light, tmp_path, monkeypatch, command, spelling):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEV, "in.jsonl")
    (tmp_path / "link").symlink_to("in.jsonl")
    (tmp_path / "hard").hardlink_to("in.jsonl")
    assert "choose another output" in cli(*command.format(light=light).split(), spelling, "--force", code=2).err
    assert (tmp_path / "in.jsonl").read_bytes() == DEV.read_bytes()


def test_a_file_on_standard_input_is_an_input_too(cli, light, tmp_path, monkeypatch):
    text = tmp_path / "t.txt"
    text.write_text("my only copy")
    with text.open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert "also an input" in cli("detect", "-", "--model", light, "--html", text, code=2).err
    assert text.read_text() == "my only copy"


def test_a_model_never_replaces_a_folder_reached_through_an_absent_one(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "thesis.txt" in cli("train", "constant", "--train", TRAIN, "--out", tmp_path / "absent/..", code=2).err


def test_an_output_that_was_made_private_stays_so(cli, tmp_path):
    model, answers = tmp_path / "model", tmp_path / "answers.jsonl"
    for _ in range(2):
        cli("train", "constant", "--train", TRAIN, "--out", model)
        cli("predict", DEV, "--model", model, "--out", answers)
        modes = [path.stat().st_mode & 0o777 for path in (model, answers)]
        model.chmod(0o700)
        answers.chmod(0o600)
    assert modes == [0o700, 0o600]


def test_an_output_that_cannot_be_written_is_found_before_training(cli, tmp_path):
    (tmp_path / "file").touch()
    for out in (tmp_path / "file" / "model", "/proc/model"):  # Even root can write to neither.
        message = cli("train", "light", "--train", TRAIN, "--out", out, code=1).err
        assert str(out) in message
        assert "Training" not in message


@pytest.mark.parametrize(
    ("label", "spans", "cause"),
    [
        (1, "1-2", "a list of"),
        (1, [[1, 2.5]], "a list of"),
        (1, [[1, 3], [2, 4]], "not overlapping"),
        (1, [[1, 9]], "within 0 to 4"),
        (0, [[1, 2]], "disagrees"),
        (2, [], "disagrees"),
    ],
)
def test_bad_spans_are_refused(label, spans, cause):
    with pytest.raises(SemevalError, match=cause):
        Document("a b c d", label=label, fields={"spans": spans})


def test_a_label_alone_is_one_passage_to_the_end():
    assert [Document("a b c", label=label).spans for label in (0, 2, 3)] == [[(0, 3)], [(2, 3)], []]
    assert not Document("a b c", label=0, fields={"spans": [[0, 1]]}).has_one_boundary
