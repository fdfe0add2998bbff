"""What a model's folder says of what it saw: its track, its files and its texts."""

import json
import shutil

import pytest
from toys import DEV, TRAIN, flags, human_rows, plain_rows, read_jsonl, write_jsonl

import semeval_c
from semeval_c import Document, version
from semeval_c.files.official import SAMPLE
from semeval_c.models import identity
from semeval_c.models.registry import create
from semeval_c.models.storage import read_config
from semeval_c.training.labelled import read_labelled
from semeval_c.training.pipeline import is_up_to_date, train_if_outdated

CORPUS_ROWS = plain_rows(4, source="outfox", made="continuation")


@pytest.fixture
def official(cli, tmp_path):
    """The message with which the claim is refused, before any work."""

    def refused(name, *arguments):
        message = cli("train", name, *arguments, "--out", tmp_path / "m", "--track", "official", code=2).err
        assert "Training" not in message
        assert not (tmp_path / "m").exists()
        return message

    return refused


def test_official_is_refused_for_several_files_and_for_the_corpus_under_any_name(official, tmp_path):
    corpus = write_jsonl(tmp_path / "subtaskC_train.jsonl", plain_rows(3, 50) + CORPUS_ROWS)
    assert "2 training files" in official("ratio", "--train", TRAIN, "--train", DEV)
    assert "texts of the corpus" in official("ratio", "--train", corpus)
    assert "texts of the corpus" in official("ratio", "--train", TRAIN, "--dev", corpus)
    with pytest.raises(semeval_c.SemevalError, match="texts of the corpus"):
        semeval_c.train("ratio", CORPUS_ROWS, track="official")


def reviews(count, first=0, **fields):
    """Rows that nothing tells from the task's, apart from the given fields."""
    return [row | {"text": f"{row['text']} paper"} for row in plain_rows(count, first, **fields)]


def test_official_is_refused_for_dev_texts_under_any_name(official, tmp_path):
    assert "60 texts of the dev set" in official("ratio", "--train", SAMPLE / DEV.name)
    resaved = [{"id": "x", "text": read_jsonl(SAMPLE / DEV.name)[0]["text"].lower(), "label": 2}]
    mixed = write_jsonl(tmp_path / "subtaskC_train.jsonl", read_jsonl(TRAIN) + resaved)
    assert "of the dev set" in official("ratio", "--train", mixed)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("subtaskC_train.jsonl", plain_rows(9), "9 of its 9 texts are not peer reviews"),
        ("a.jsonl", reviews(90) + plain_rows(10, 90), "10 of its 100 texts"),
        ("a.jsonl", reviews(9, generator="llama-2"), "continued by ChatGPT"),
        ("a.jsonl", [row | {"label": row["text"].count(" ") + 1} for row in reviews(9)], "continued by ChatGPT"),
        ("a.jsonl", reviews(3650), "3,650 training texts"),
        ("subtaskC_gold.jsonl", reviews(9), "the test set"),
    ],
    ids=["another genre", "some of another genre", "another generator", "all human", "too many", "the test set"],
)
def test_official_is_refused_for_other_data(official, tmp_path, name, rows, message):
    assert message in official("ratio", "--train", write_jsonl(tmp_path / name, rows))


def test_official_is_kept_for_what_may_be_the_tasks_rows_and_with_dev_to_calibrate(cli, tmp_path):
    rows = write_jsonl(tmp_path / "part.jsonl", reviews(50) + plain_rows(1, 50))
    cli("train", "ratio", "--train", rows, "--dev", DEV, "--track", "official", "--out", tmp_path / "m")
    assert read_config(tmp_path / "m").track == "official"


@pytest.mark.real_data
def test_the_real_training_rows_are_official_and_each_real_dev_text_is_known(official, cli, real_data, tmp_path):
    train, dev = (real_data / "semeval" / file.name for file in (TRAIN, DEV))
    assert "505 texts of the dev set" in official("ratio", "--train", dev)
    cli("train", "ratio", "--train", train, "--dev", dev, "--track", "official", "--out", tmp_path / "m")
    assert read_config(tmp_path / "m").track == "official"


@pytest.mark.parametrize(("name", "role"), [("light", "start"), ("compact", "teacher")])
def test_official_is_refused_with_an_open_model(official, light, name, role):
    assert f"Its {role}, {light}, is an open model" in official(name, "--train", TRAIN, "--set", f"{role}={light}")


def test_an_official_start_keeps_the_track(cli, tmp_path):
    options = ("--train", TRAIN, "--track", "official", *flags({"epochs": 1, "phrase_buckets": 11, "buckets": 16}))
    cli("train", "light", *options, "--out", tmp_path / "a")
    cli("train", "light", *options, "--out", tmp_path / "b", "--set", f"start={tmp_path / 'a'}")
    assert read_config(tmp_path / "b").track == "official"


def test_a_command_that_chooses_the_track_records_open(tmp_path):
    files = [write_jsonl(tmp_path / "train.jsonl", CORPUS_ROWS)]
    assert train_if_outdated(create("ratio", track="official"), files, tmp_path / "m").track == "open"
    assert is_up_to_date(create("ratio", track="official"), files, tmp_path / "m")


def test_a_file_that_only_calibrated_is_not_training_data(cli, tmp_path):
    clear = write_jsonl(tmp_path / "clear.jsonl", human_rows(3, domain="edited"))
    cli("train", "ratio", "--train", TRAIN, "--train", clear, "--set", "left_out=edited", "--out", tmp_path / "m")
    config = read_config(tmp_path / "m")
    assert [[s.name for s in files] for files in (config.train_files, config.calibration_files)] == [
        [TRAIN.name],
        [clear.name],
    ]
    assert "| `clear.jsonl` | 3 | calibration only |" in (tmp_path / "m" / "README.md").read_text()
    assert len(config.unseen(read_labelled(clear)[0])) == 3


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """A model that was given the sample's rows and no file."""
    semeval_c.train("ratio", read_jsonl(TRAIN), held_out=0).save(folder := tmp_path_factory.mktemp("saved") / "m")
    return folder


def test_a_training_text_is_known_however_it_is_saved(saved):
    config, texts = read_config(saved), [row["text"] for row in read_jsonl(TRAIN)]
    for change in (str, str.upper, lambda text: "\ufeff" + " ".join(text.split()).replace("'", "’") + "\r\n"):
        assert config.unseen([Document(change(text), id=f"new-{n}") for n, text in enumerate(texts[::3])]) == []
    strangers = list(semeval_c.read_documents(DEV))
    assert config.unseen(strangers) == strangers


def test_another_row_of_a_human_source_is_known_and_a_formula_or_a_groups_number_is_not():
    source, other = ([f"{letter}{n}" for n in range(400)] for letter in "ab")
    config = semeval_c.train("ratio", [{"text": " ".join(source), "label": 300, "group": "7"}], held_out=0).config

    def known(words, **fields):
        return not config.unseen([Document(" ".join(words), fields=fields)])

    assert known(source[:20] + other)
    assert known(other[:50] + source[100:])
    assert known(source[:5] + other, group="7")
    assert not known(source[:8] + other)
    assert not known(other + source[100:130])
    assert not known(other, group="7")


def test_a_model_knows_what_its_members_trained_on(saved):
    model = semeval_c.train("ensemble", plain_rows(4), members=f"{saved},constant", held_out=0)
    texts = [Document(row["text"]) for row in (read_jsonl(TRAIN)[0], plain_rows(4)[0], read_jsonl(DEV)[0])]
    assert model.config.unseen(texts) == texts[2:]


def test_fingerprints_are_small_hold_no_text_and_are_missed_when_gone(saved, tmp_path):
    assert 0 < (saved / "trained-on.safetensors").stat().st_size < TRAIN.stat().st_size / 10
    assert "fingerprints" not in json.loads((saved / "config.json").read_text())
    (shutil.copytree(saved, tmp_path / "m") / "trained-on.safetensors").unlink()
    with pytest.raises(semeval_c.SemevalError, match="missing or damaged"):
        read_config(tmp_path / "m").unseen([Document("A text.")])


@pytest.mark.parametrize("edited", ["models/baselines/trivial.py", "text/document.py", "training/split.py"])
def test_changed_code_outdates_a_model(edited, edit_source, tmp_path):
    train_if_outdated(create("ratio"), [TRAIN], tmp_path / "m")
    edit_source("cli/main.py")
    assert is_up_to_date(create("ratio"), [TRAIN], tmp_path / "m")
    edit_source(edited)
    assert not is_up_to_date(create("ratio"), [TRAIN], tmp_path / "m")


def test_a_part_of_the_code_that_does_not_exist_is_an_error():
    with pytest.raises(FileNotFoundError):
        version.code_version("renamed")


def test_a_class_with_no_file_is_named_anew_each_time_that_it_is_defined(own_models):
    def define():
        base = type(create("ratio"))
        semeval_c.register("mine", type("Mine", (base,), {"__module__": "a_notebook"}))
        return identity.model_code("mine")

    assert define() == identity.model_code("mine") != define()
