"""A command replaces a file only if it is empty, or that command wrote those very bytes."""

import json
import shutil

import pytest
import typer
from telltale import ESSAY
from toys import DEV, TRAIN, flags, read_jsonl, write_jsonl
from write_fixtures import RELEASED

import semeval_c
from semeval_c import SemevalError
from semeval_c.cli.main import app
from semeval_c.files import writing
from semeval_c.files.outputs import OutputFile, OutputFolder, WholeFolder
from semeval_c.files.records import RECORD_NAME
from semeval_c.files.writing import checksums, sha256, write_text
from semeval_c.models.config import CALIBRATED_ON

REFUSED = "would be replaced.*--force"


def single(folder, command="a", **options):
    return OutputFile(folder / "out.txt", command, **options)


def in_folder(folder, command="a", **options):
    return OutputFolder(folder, command, ["out.txt"], **options).file("out.txt")


both_records = pytest.mark.parametrize("output", [single, in_folder])


@both_records
def test_only_an_empty_file_or_the_commands_own_bytes_are_replaced(output, tmp_path):
    (path := tmp_path / "out.txt").touch()
    for text in ("first", "second"):
        write_text(output(tmp_path), f"{text} {tmp_path}")
    with pytest.raises(SemevalError, match=REFUSED):
        output(tmp_path, "another command")
    path.write_text("edited")
    with pytest.raises(SemevalError, match=REFUSED):
        output(tmp_path)
    with pytest.raises(SemevalError, match="also an input"):
        output(tmp_path, inputs=[path], force=True)
    write_text(output(tmp_path, force=True), "forced")
    assert path.read_text() == "forced"


@both_records
def test_a_file_edited_during_the_work_is_kept(output, tmp_path):
    cleared = output(tmp_path)
    (tmp_path / "out.txt").write_text("typed meanwhile")
    with pytest.raises(SemevalError, match=REFUSED):
        write_text(cleared, "late")
    assert (tmp_path / "out.txt").read_text() == "typed meanwhile"


@both_records
@pytest.mark.parametrize("renamed", [False, True])
def test_a_kill_on_either_side_of_the_rename_leaves_nothing_refused(output, tmp_path, monkeypatch, renamed):
    def killed(draft, target):
        if renamed:
            draft.replace(target)
        raise KeyboardInterrupt

    write_text(output(tmp_path), "first")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing, "put_in_place", killed)
        write_text(output(tmp_path), f"second {tmp_path}")
    write_text(output(tmp_path), "third")
    assert (tmp_path / "out.txt").read_text() == "third"


@both_records
def test_a_moved_folder_and_two_commands_at_once_are_not_refused(output, tmp_path):
    first, second = output(tmp_path / "here"), output(tmp_path / "here")
    write_text(first, "first")
    write_text(second, "second")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    write_text(output(moved), "third")
    assert (moved / "out.txt").read_text() == "third"


def test_a_copy_under_another_name_is_the_users(tmp_path):
    write_text(single(tmp_path), "the best run")
    with pytest.raises(SemevalError, match=REFUSED):
        OutputFile(shutil.copy(tmp_path / "out.txt", tmp_path / "best.txt"), "a")


def test_a_state_directory_that_cannot_be_written_costs_only_a_force(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SEMEVAL_C_STATE", str(tmp_path / "file" / "state"))
    write_text(single(tmp_path), "written")
    assert "--force" in caplog.text
    assert (tmp_path / "out.txt").read_text() == "written"
    with pytest.raises(SemevalError, match=REFUSED):
        single(tmp_path)


def test_a_record_from_elsewhere_deletes_nothing_outside_its_folder(tmp_path):
    (thesis := tmp_path / "thesis").write_text("mine")
    (folder := tmp_path / "out").mkdir()
    (folder / "link").symlink_to(tmp_path)
    names = ("../thesis", str(thesis), "link/thesis")
    lines = [json.dumps({"name": name, "command": "a", "sha256": sha256(thesis)}) for name in names]
    (folder / RECORD_NAME).write_text("\n".join([*lines, "[1]", '{"name": "cut sh']))
    OutputFolder(folder, "a", []).finish()
    assert thesis.read_text() == "mine"


@pytest.mark.parametrize("name", ["pages/a[1].html", "pages/*.html"])
def test_a_folder_is_checked_by_name_or_pattern_and_through_links(tmp_path, name):
    (tmp_path / "out" / "pages").mkdir(parents=True)
    (tmp_path / "out" / "notes.html").write_text("mine, and not in the way")
    OutputFolder(tmp_path / "out", "a", [name])
    (tmp_path / "thesis").write_text("mine")
    (tmp_path / "out" / "pages" / "a[1].html").symlink_to(tmp_path / "thesis")
    with pytest.raises(SemevalError, match=r"a\[1\].html would be replaced"):
        OutputFolder(tmp_path / "out", "a", [name])


def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(SemevalError, match="leads back to itself"):
        OutputFile(tmp_path / "loop", "a")


def test_force_replaces_a_whole_folders_files_and_leaves_the_users(tmp_path):
    def fill(names, **options):
        with WholeFolder(tmp_path / "out", "a", **options).replacing() as draft:
            for name in names:
                write_text(draft / name, "ours")

    fill(["again", "stale", "edited"])
    for name in ("again", "edited", "notes/mine"):
        write_text(tmp_path / "out" / name, "mine")
    with pytest.raises(SemevalError, match=r"holds again.*--force"):
        fill(["again"])
    fill(["again", "new/file"], force=True)
    held = {name: (tmp_path / "out" / name).read_text() for name in checksums(tmp_path / "out") if name != RECORD_NAME}
    assert held == {"again": "ours", "new/file": "ours", "edited": "mine", "notes/mine": "mine"}


def test_every_command_with_an_output_takes_force():
    for name, command in typer.main.get_command(app).commands.items():
        options = {option for parameter in command.params for option in parameter.opts}
        if options & {"--out", "--html", "--record"} and name != "score-submission":
            assert "--force" in options, name


def test_detect_removes_the_page_of_an_essay_that_is_gone_unless_it_holds_notes(examine, tmp_path):
    for name in "abc":
        write_text(tmp_path / "class" / f"{name}.txt", f"{name} {ESSAY}")
    examine(tmp_path / "class", "--out", out := tmp_path / "out")
    [noted] = out.glob("b*.html")
    noted.write_bytes(noted.read_bytes() + b"my note")
    assert noted.name in examine(tmp_path / "class", "--out", out, code=2).err
    for name in "ab":
        (tmp_path / "class" / f"{name}.txt").unlink()
    assert noted.name in examine(tmp_path / "class", "--out", out, "--force").err
    assert sorted(page.name[0] for page in out.glob("*.html")) == ["b", "c", "i"]


def test_convert_keeps_a_users_labelled_rows(cli, tmp_path):
    (table := tmp_path / "one.csv").write_text("text\nOne row.\n")
    rows = [{"id": row["id"], "text": row["text"], "label": row["label"]} for row in read_jsonl(TRAIN)]
    labelled = write_jsonl(tmp_path / "labelled.jsonl", rows)
    cli("convert", table, "--text", "text", "--out", labelled, code=2)
    assert read_jsonl(labelled) == rows
    cli("convert", table, "--text", "text", "--out", labelled, "--force")
    assert len(read_jsonl(labelled)) == 1


@pytest.fixture
def train(cli, tmp_path):
    return lambda *more, code=0: cli("train", "ratio", "--train", TRAIN, "--out", tmp_path / "m", *more, code=code)


def test_predict_replaces_its_own_output_and_no_gold_file(cli, train, tmp_path):
    train()
    predict, gold = ("predict", DEV, "--model", tmp_path / "m", "--out"), shutil.copy(TRAIN, tmp_path / "gold.jsonl")
    for more in ([], ["--details"], []):
        cli(*predict, tmp_path / "p.jsonl", *more)
    (tmp_path / "link").symlink_to(gold)
    kept = write_jsonl(tmp_path / "subtaskC_gold.jsonl", [{"id": 1, "label": 2}])
    before = checksums(tmp_path)
    for out in (gold, tmp_path / "link", kept, tmp_path / "m" / "README.md"):
        assert str(out) in cli(*predict, out, code=2).err
    assert checksums(tmp_path) == before


def test_training_again_renews_the_page_unless_it_was_edited(train, tmp_path):
    page, attributes = tmp_path / "m" / "README.md", tmp_path / "m" / ".gitattributes"
    train()
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))  # As Git checks it out on Windows.
    assert "edited" not in train("--seed", 1).err
    assert "Its seed is 1" in page.read_text()
    page.write_bytes(edited := page.read_bytes() + b"Caf\xe9")
    attributes.write_text("*.bin filter=lfs")
    for seed in (2, 3):
        assert f"{page} may have been edited, so it is kept" in train("--seed", seed).err
    assert (page.read_bytes(), attributes.read_text()) == (edited, "*.bin filter=lfs")


@pytest.mark.parametrize("name", ["README.md", "config.json", "model.safetensors"])
def test_a_users_file_with_a_models_name_is_not_a_model(train, tmp_path, name):
    (tmp_path / "m").mkdir()
    (tmp_path / "m" / name).write_text("{}")
    assert f"holds {name}" in train(code=2).err


def released_copy(name, folder, **calibration):
    shutil.copytree(RELEASED / "format-1" / name, folder)
    config = json.loads((folder / "config.json").read_text())
    config["calibration"] |= calibration
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_a_released_model_counts_as_trains_if_its_hashes_verify(train, tmp_path):
    weights = released_copy("ensemble", tmp_path / "m") / "members" / "0" / "model.safetensors"
    stored = weights.read_bytes()
    weights.write_bytes(b"tuned by hand")
    assert "--force" in train(code=2).err
    weights.write_bytes(stored)
    train()
    assert semeval_c.load(tmp_path / "m").config.model == "ratio"
    assert not weights.exists()


@pytest.mark.parametrize("has_record", [False, True])
def test_train_and_save_keep_a_calibrated_model(train, tmp_path, has_record):
    folder = released_copy("light", tmp_path / "m", measured_on=CALIBRATED_ON)
    if has_record:
        semeval_c.load(folder).save(folder)
    before = checksums(folder)
    assert "--force" in train(code=2).err
    with pytest.raises(SemevalError, match="--force"):
        semeval_c.train("ratio", TRAIN).save(folder)
    assert checksums(folder) == before
    train("--force")
    assert semeval_c.load(folder).config.model == "ratio"


def test_a_recorded_false_alarm_rate_is_kept_from_train_and_an_edited_config_from_the_record(cli, train, tmp_path):
    write_text(tmp_path / "essay.txt", ESSAY)
    record = ("false-alarms", tmp_path / "essay.txt", "--model", tmp_path / "m", "--record")
    train()
    for description in ("last year's essays", "this year's essays"):
        cli(*record, description)
    assert "holds config.json" in train(code=2).err
    config = tmp_path / "m" / "config.json"
    config.write_text(config.read_text().replace("{", '{"my note": 1,', 1))
    assert "--force" in cli(*record, "more", code=2).err
    assert "my note" in config.read_text()


def test_an_edited_config_is_kept_and_force_spares_other_files(train, tmp_path):
    train()
    config = tmp_path / "m" / "config.json"
    config.write_text(config.read_text().replace('"seed": 0', '"seed": 9'))
    assert "holds config.json" in train(code=2).err
    (tmp_path / "m" / "notes.txt").write_text("mine")
    train("--force")
    assert semeval_c.load(tmp_path / "m").config.seed == 0
    assert (tmp_path / "m" / "notes.txt").read_text() == "mine"


def test_a_link_in_a_models_folder_is_not_lost(train, tmp_path):
    train()
    (tmp_path / "m" / "data").symlink_to(tmp_path)
    assert "holds data" in train(code=2).err


def test_the_model_to_start_from_is_an_input(cli, light, tmp_path):
    folder = shutil.copytree(light, tmp_path / "m")
    assert (
        "also an input"
        in cli("train", "light", "--train", TRAIN, "--out", folder, *flags({"start": folder}), code=2).err
    )


@pytest.mark.parametrize("name", ["subtask_c.zip", "rows.CSV", "rows.parquet", "rows.jsonl.gz"])
@pytest.mark.parametrize(
    "command",
    [
        ("predict", DEV),
        ("convert", DEV, "--text", "text"),
        ("splice", "--human", DEV, "--machine", DEV),
        ("generate", DEV),
    ],
    ids=lambda command: command[0],
)
def test_jsonl_is_not_written_under_another_formats_name(cli, tmp_path, command, name):
    assert "writes JSONL, not" in cli(*command, "--out", tmp_path / name, code=2).err
    assert not (tmp_path / name).exists()


@pytest.mark.parametrize("command", [("train", "ratio", "--train", TRAIN), ("compare", DEV, "--pred", DEV)])
def test_a_dash_is_not_taken_as_a_folders_name(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert "cannot go to standard output" in cli(*command, "--out", "-", code=2).err
    assert not list(tmp_path.iterdir())
