"""`combine`, which ensembles prediction files."""

import json
import zipfile

import pytest
from toys import read_jsonl, write_csv, write_jsonl

IDS = ["007", "2024-01-02", 9007199254740993, 12, "\ud83d"]


@pytest.fixture
def files(tmp_path):
    """Writes a prediction file for each list of labels."""

    def write(*labels_by_file, ids=IDS):
        paths = []
        for number, labels in enumerate(labels_by_file):
            rows = [{"id": text_id, "label": label} for text_id, label in zip(ids, labels, strict=False)]
            paths.append(write_jsonl(tmp_path / f"{number}.jsonl", rows))
        return paths

    return write


def labels(ran):
    return [json.loads(line)["label"] for line in ran.out.splitlines()]


def test_the_median_is_the_default_and_the_mean_is_rounded(cli, files):
    paths = files([1, 10, 0], [2, 11, 0], [90, 11, 1])
    assert labels(cli("combine", *paths, "--out", "-")) == [2, 11, 0]
    assert labels(cli("combine", *paths, "--out", "-", "--method", "mean")) == [31, 11, 0]


@pytest.mark.parametrize("method", ["median", "mean"])
def test_a_half_is_rounded_to_the_even_word(cli, files, method):
    assert labels(cli("combine", *files([2, 3], [3, 4]), "--out", "-", "--method", method)) == [2, 4]


def test_rows_are_matched_by_id_and_the_ids_are_written_back_exactly(cli, files, tmp_path):
    [first] = files([0, 10, 20, 30, 40])
    others = [{"id": str(row["id"]), "label": row["label"] + 2} for row in reversed(read_jsonl(first))]
    cli("combine", first, write_jsonl(tmp_path / "b.jsonl", others), "--out", tmp_path / "out.jsonl")
    assert read_jsonl(tmp_path / "out.jsonl") == [{"id": i, "label": 10 * n + 1} for n, i in enumerate(IDS)]


def test_a_csv_does_not_turn_the_ids_into_strings(cli, files, tmp_path):
    write_csv(tmp_path / "a.csv", [("id", "label"), (12, 4)])
    assert cli("combine", tmp_path / "a.csv", *files([8], ids=[12]), "--out", "-").json == {"id": 12, "label": 6}


@pytest.mark.parametrize("name", ["subtask_c.zip", "UPLOAD.ZIP"])
def test_a_zip_is_the_upload_and_can_be_combined_again(cli, files, tmp_path, name):
    paths, upload = files([1] * 5, [3] * 5), tmp_path / name
    cli("combine", *paths, "--out", upload)
    cli("check", upload, "--against", paths[0])
    with zipfile.ZipFile(upload) as archive:
        assert archive.namelist() == ["subtask_c.jsonl"]
        assert archive.read("subtask_c.jsonl").decode() == cli("combine", *paths, "--out", "-").out
    assert labels(cli("combine", upload, "--out", "-")) == [2] * 5


@pytest.mark.parametrize(
    ("ids", "label", "cause"),
    [
        ([1], 5, "is missing 1 of the 2 ids in"),
        ([1, 2, 3], 5, "has 1 unknown id(s), not in"),
        ([8, 9], 5, "another split's predictions"),
        ([1, 2, "2"], 5, "both line 2 and line 3"),
        ([1, 2], -1, "line 1: label -1 is below 0"),
        ([1, 2], 1.5, "line 1: label 1.5 is not a word index"),
    ],
)
def test_a_file_that_does_not_fit_is_named_and_nothing_is_written(cli, files, tmp_path, ids, label, cause):
    odd = write_jsonl(tmp_path / "odd.jsonl", [{"id": text_id, "label": label} for text_id in ids])
    message = cli("combine", *files([4, 4], ids=[1, 2]), odd, "--out", tmp_path / "out.zip", code=1).err
    assert cause in message and "odd.jsonl" in message
    assert not (tmp_path / "out.zip").exists()


@pytest.mark.parametrize("name", ["out.jsonl", "out.zip"])
def test_it_replaces_only_its_own_output_unless_forced_and_never_an_input(cli, files, tmp_path, name):
    paths, out = files([1], [3]), tmp_path / name
    out.write_text("mine")
    assert "--force" in cli("combine", *paths, "--out", out, code=2).err
    assert out.read_text() == "mine"
    cli("combine", *paths, "--out", out, "--force")
    cli("combine", *paths, "--out", out, "--method", "mean")
    assert "also an input" in cli("combine", *paths, out, "--out", out, "--force", code=2).err


def test_jsonl_is_not_written_under_the_name_of_a_csv(cli, files, tmp_path):
    assert "not CSV" in cli("combine", *files([1]), "--out", tmp_path / "out.csv", code=2).err


@pytest.mark.real_data
def test_the_median_of_three_public_systems_beats_each_on_dev(cli, real_data, tmp_path):
    folder, out = real_data / "semeval", tmp_path / "subtask_c.zip"
    names = ("deberta-run2", "deeppavlov", "longformer-run1")
    cli("combine", *(folder / "predictions" / f"{name}.jsonl" for name in names), "--out", out)
    [result] = cli("score", "--gold", folder / "subtaskC_dev.jsonl", "--pred", out, "--json").json
    assert round(result["mae"], 2) == 2.21
