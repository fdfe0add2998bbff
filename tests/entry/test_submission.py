"""`submit` and `score-submission`, and the labels that `predict` writes."""

import json
import os
import shutil
import subprocess
import zipfile

import pytest
from telltale import HONEST
from toys import DEV, ROOT, TRAIN, flags, read_jsonl, write_jsonl

from semeval_c.files.writing import checksums, sha256

TINY = {"epochs": 1, "phrase_buckets": 1009, "buckets": 256, "width": 8, "layers": 1}


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "my data"
    write_jsonl(folder / "subtaskC.jsonl", [{"id": r["id"], "text": r["text"]} for r in read_jsonl(DEV)])
    shutil.copy(TRAIN, folder)
    shutil.copy(DEV, folder)
    return folder


@pytest.fixture
def submit(cli, data):
    return lambda *more, code=0: cli("submit", "--data", data, "--model", "light", *flags(TINY), *more, code=code)


def test_a_submission_has_its_zip_and_manifest(submit, cli, data, tmp_path):
    assert "differs from the official" in submit().err
    folder = tmp_path / "submissions" / "light"
    assert zipfile.ZipFile(folder / "subtask_c.zip").namelist() == ["subtask_c.jsonl"]
    cli("check", folder / "subtask_c.zip", "--against", data / "subtaskC.jsonl")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert (manifest["model"], manifest["track"], manifest["seed"]) == ("light", "official", 0)
    assert manifest["inputs"] == checksums(data)
    assert manifest["outputs"]["subtask_c.zip"] == sha256(folder / "subtask_c.zip")
    submit("--out", "again")
    assert checksums(tmp_path / "again" / "light") == checksums(folder)


def test_a_second_run_redoes_only_what_is_outdated(submit, data, tmp_path):
    def stamps():
        folder = tmp_path / "submissions" / "light"
        return [(folder / name).stat().st_ino for name in ("model", DEV.name, "subtask_c.jsonl")]

    submit()
    before = stamps()
    submit()
    assert stamps() == before
    write_jsonl(data / "subtaskC.jsonl", [{"id": "new", "text": "a b"}])
    submit()
    assert [a == b for a, b in zip(stamps(), before, strict=True)] == [True, True, False]
    assert "Training light" in submit("--seed", 1).err


def test_score_shows_the_baselines_and_the_test_set_when_it_has_gold(submit, cli, data):
    assert "make submit" in cli("score-submission", "--data", data, "--model", "light", code=2).err
    submit()
    shutil.copy(DEV, data / "subtaskC_gold.jsonl")
    shown = cli("score-submission", "--data", data, "--model", "light").out
    assert all(part in shown for part in ("light (official)", "constant", "ratio", "random", "subtaskC_gold.jsonl"))
    assert "Published" not in shown


def test_an_interrupted_run_is_not_scored_as_the_upload(submit, cli, data, tmp_path):
    submit()
    write_jsonl(tmp_path / "submissions" / "light" / DEV.name, [{"id": r["id"], "label": 0} for r in read_jsonl(DEV)])
    assert "last finished run" in cli("score-submission", "--data", data, "--model", "light", code=1).err


def test_without_data_the_sample_runs_and_cannot_pass_for_a_submission(cli, data, tmp_path):
    ran = cli("submit", *flags(TINY))
    assert "SAMPLE" in ran.err
    assert "make data" in ran.err
    folder = tmp_path / "submissions" / "light"
    assert json.loads((folder / "manifest.json").read_text())["sample"]
    assert (folder / "SAMPLE-NOT-A-SUBMISSION.txt").exists()
    assert not list(folder.glob("subtask_c.*"))
    assert "SAMPLE" in cli("score-submission").out


def test_the_sample_never_replaces_a_real_submission(submit, cli):
    submit()
    assert "holds a real submission" in cli("submit", code=2).err


def test_a_data_folder_that_was_given_must_exist(cli, data):
    assert "does not exist" in cli("submit", "--data", "data", code=2).err


def test_make_passes_its_variables_on():
    command = ["make", "--dry-run", "submit", "DATA=my data", "MODEL=light", "SET=epochs=1 width=8", "FORCE=1"]
    shown = subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True).stdout
    assert 'submit --data "my data" --model "light" --set "epochs=1" --set "width=8" --force' in " ".join(shown.split())


def test_a_test_file_with_labels_is_scored(submit, cli, data):
    submit()
    assert "subtaskC.jsonl" not in cli("score-submission", "--data", data, "--model", "light").out
    shutil.copy(DEV, data / "subtaskC.jsonl")
    submit()
    assert "subtaskC.jsonl" in cli("score-submission", "--data", data, "--model", "light").out


def test_an_upload_without_its_test_file_is_set_aside(submit, data, tmp_path):
    submit()
    folder = tmp_path / "submissions" / "light"
    upload = (folder / "subtask_c.zip").read_bytes()
    (data / "subtaskC.jsonl").unlink()
    assert "subtask_c.zip.outdated" in submit().err
    assert sorted(path.name for path in folder.glob("subtask_c.*")) == [
        "subtask_c.jsonl.outdated",
        "subtask_c.zip.outdated",
    ]
    assert (folder / "subtask_c.zip.outdated").read_bytes() == upload


def test_the_corpus_alone_in_the_data_folder_leaves_the_sample_in_use(cli, data, tmp_path):
    (tmp_path / "data" / "corpus").mkdir(parents=True)
    assert "SAMPLE" in cli("submit", "--model", "constant").err


@pytest.mark.parametrize("output", [DEV.name, "subtask_c.jsonl", "subtask_c.zip", "manifest.json"])
@pytest.mark.parametrize("gold_has_texts", [True, False])
def test_an_output_that_links_to_a_gold_file_is_refused_before_training(submit, data, tmp_path, output, gold_has_texts):
    folder, rows = tmp_path / "submissions" / "light", read_jsonl(DEV)
    if gold_has_texts:
        gold = write_jsonl(tmp_path / "elsewhere.jsonl", rows)
    else:
        gold = write_jsonl(data / "subtaskC_gold.jsonl", [{"id": r["id"], "label": r["label"]} for r in rows])
    before = gold.read_bytes()
    folder.mkdir(parents=True)
    (folder / output).symlink_to(gold)
    assert output in submit(code=2).err
    assert gold.read_bytes() == before
    assert [path.name for path in folder.iterdir()] == [output]


def test_a_trained_model_is_the_entry_as_it_is_and_needs_only_the_test_file(cli, light, data, tmp_path):
    shutil.copytree(light, tmp_path / "runs" / "mine")
    (data / TRAIN.name).unlink()
    options, folder = ("--data", data, "--model", "runs/mine/"), tmp_path / "submissions" / "mine"
    assert "Training" not in cli("submit", *options).err
    assert json.loads((folder / "manifest.json").read_text())["track"] == "open"
    predicted = cli("predict", data / "subtaskC.jsonl", "--model", light, "--out", "-").out
    assert (folder / "subtask_c.jsonl").read_text() == predicted
    assert "mine (open)" in cli("score-submission", *options).out
    assert "unknown setting" in cli("submit", *options, "--set", "epochs=1", code=2).err
    assert "also an input" in cli("submit", *options, "--out", "runs", code=2).err
    assert checksums(tmp_path / "runs" / "mine") == checksums(light)
    (data / DEV.name).unlink()
    assert "subtask_c.zip" in cli("submit", *options).out


@pytest.mark.parametrize("edited", [False, True])
def test_a_released_entry_counts_as_submits_if_its_hashes_verify(cli, data, tmp_path, edited):
    command, folder = ("submit", "--data", data, "--model", "ratio"), tmp_path / "submissions" / "ratio"
    cli(*command)
    for record in list(folder.rglob(".semeval-c.sha256")):
        record.unlink()
    if edited:
        write_jsonl(folder / "subtask_c.jsonl", [{"id": r["id"], "label": 0} for r in read_jsonl(DEV)])
        assert "--force" in cli(*command, code=2).err
    assert "Training" in cli(*command, "--seed", 1, *["--force"] * edited).err
    assert "Training" in cli(*command, "--seed", 2).err


def test_an_entry_is_not_scored_as_another_models_of_the_same_name(cli, data):
    for name, folder in (("constant", "a/model"), ("ratio", "b/model")):
        cli("train", name, "--train", TRAIN, "--out", folder)
        submitted = cli("submit", "--data", data, "--model", folder)
    assert "another model's entry" in submitted.err
    refused = cli("score-submission", "--data", data, "--model", "a/model", code=1)
    assert "another model than a/model" in refused.err and not refused.out
    assert "model (open)" in cli("score-submission", "--data", data, "--model", "b/model").out


@pytest.mark.parametrize("trained_by_name_first", [False, True])
def test_a_folders_entry_is_not_scored_as_that_of_the_model_name(cli, data, trained_by_name_first):
    if trained_by_name_first:
        cli("submit", "--data", data, "--model", "ratio")
    cli("train", "ratio", "--train", DEV, "--out", "runs/ratio")
    cli("submit", "--data", data, "--model", "runs/ratio")
    assert "another model" in cli("score-submission", "--data", data, "--model", "ratio", code=1).err


def test_an_entry_is_not_scored_on_other_test_texts_with_the_same_ids(cli, data):
    options, rows = ("--data", data, "--model", "ratio"), read_jsonl(DEV)
    cli("submit", *options)
    write_jsonl(data / "subtaskC.jsonl", rows[::-1])  # Only labels were added.
    assert "subtaskC.jsonl" in cli("score-submission", *options).out
    write_jsonl(data / "subtaskC.jsonl", [row | {"text": row["text"] + " more"} for row in rows])
    assert "another subtaskC.jsonl" in cli("score-submission", *options, code=1).err


@pytest.mark.parametrize("state", ["as submitted", "no test file", "released manifest"])
def test_an_entry_is_not_scored_on_a_gold_file_whose_ids_stand_for_other_texts(cli, data, tmp_path, state):
    options, rows = ("--data", data, "--model", "ratio"), read_jsonl(DEV)
    cli("submit", *options)
    if state == "no test file":
        (data / "subtaskC.jsonl").unlink()
    if state == "released manifest":
        drop_test_texts(tmp_path / "submissions" / "ratio" / "manifest.json")
    write_jsonl(data / "subtaskC_gold.jsonl", rows[::-1])
    assert "subtaskC_gold.jsonl" in cli("score-submission", *options).out
    renumbered = [row | {"id": other["id"]} for row, other in zip(rows, rows[::-1], strict=True)]
    write_jsonl(data / "subtaskC_gold.jsonl", renumbered)
    refused = cli("score-submission", *options, code=1)
    assert "has other texts under its ids" in refused.err and not refused.out


def drop_test_texts(path):
    """Make a manifest as the first release wrote it."""
    manifest = json.loads(path.read_text())
    del manifest["test_texts"]
    path.write_text(json.dumps(manifest))


def test_a_released_entry_is_not_scored_on_a_changed_test_file(cli, data, tmp_path):
    options, rows = ("--data", data, "--model", "ratio"), read_jsonl(DEV)
    cli("submit", *options)
    drop_test_texts(tmp_path / "submissions" / "ratio" / "manifest.json")
    write_jsonl(data / "subtaskC.jsonl", [{"id": row["id"], "text": row["text"] + " more"} for row in rows])
    assert "another subtaskC.jsonl" in cli("score-submission", *options, code=1).err
    write_jsonl(data / "subtaskC.jsonl", rows)  # Only labels were added.
    assert "subtaskC.jsonl" in cli("score-submission", *options).out


def test_the_trivial_baselines_have_one_figure_in_score_and_in_compare(cli, data, tmp_path):
    options = ("--data", data, "--model", "ratio")
    cli("submit", *options)
    lines = [line.split() for line in cli("score-submission", *options).out.splitlines()]
    cli("compare", data / DEV.name, "--pred", tmp_path / "submissions" / "ratio" / DEV.name, "--out", "report")
    compared = {row["system"]: row["mae"] for row in json.loads((tmp_path / "report" / "results.json").read_text())}
    for name in ("constant", "ratio"):
        cells = next(cells for cells in lines if cells[:1] == [name])
        assert f"{compared[name]:.2f}" in cells


def test_a_detector_clears_a_human_text_unless_machine_words_are_assumed(cli, data, telltale_options, tmp_path):
    texts = write_jsonl(data / "subtaskC.jsonl", [{"id": 1, "text": HONEST}])

    def predict(*more):
        return json.loads(cli("predict", texts, *telltale_options, "--out", "-", *more).out)

    details = predict("--details")
    assert predict()["label"] == details["label"] == HONEST.count(" ") + 1
    assert predict("--assume-machine")["label"] == details["boundary"] < details["label"]
    cli("submit", "--data", data, *telltale_options)
    assert read_jsonl(tmp_path / "submissions" / "model" / "subtask_c.jsonl") == [predict("--assume-machine")]


def test_a_slip_in_a_models_name_gets_the_list(cli, data):
    assert "choose from" in cli("submit", "--data", data, "--model", "suprisal", code=2).err


def test_the_manifest_does_not_say_adapted_when_nothing_was(cli, data, tmp_path):
    options = ("--data", data, "--model", "constant")
    cli("submit", *options, "--adapt")
    assert not json.loads((tmp_path / "submissions" / "constant" / "manifest.json").read_text())["adapted"]
    assert "constant (official)" in cli("score-submission", *options).out
