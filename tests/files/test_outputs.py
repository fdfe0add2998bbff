"""A command replaces a file only if it is empty, or has the form that the command writes and is not an input."""

import shutil

import pytest
from toys import DEV, TRAIN, flags, write_jsonl

from semeval_c import SemevalError
from semeval_c.files import outputs
from semeval_c.files.writing import checksums

PAGE = outputs.opening("our page", rb"<ours>")


@pytest.mark.parametrize(
    ("form", "ours"),
    [
        (PAGE, b"<ours>\xff"),
        (outputs.json_lines("our rows", lambda row: "id" in row), b'{"id": 1}\r\n\n{"id": 2}'),
        (outputs.json_object("our object", "id"), b'{"id": 1, "more": 2}'),
    ],
)
def test_only_an_empty_file_or_one_of_our_form_may_be_replaced(tmp_path, form, ours):
    outputs.check_file(path := tmp_path / "out", form)
    for content in (b"", ours):
        path.write_bytes(content)
        outputs.check_file(path, form)
        with pytest.raises(SemevalError, match="also an input"):
            outputs.check_file(path, form, [path])
    for content in (b"mine <ours>", b"\xff\xfe\0", b'["id"]', b'{"id": 1}\n{"text": 1}', b"[" * 100_000):
        path.write_bytes(content)
        with pytest.raises(SemevalError, match=f"out would be replaced, but it is not {form.name}"):
            outputs.check_file(path, form)


@pytest.mark.parametrize("name", ["pages/a[1].html", "pages/*.html"])
def test_a_folder_is_checked_by_name_or_pattern_and_through_links(tmp_path, name):
    (tmp_path / "out" / "pages").mkdir(parents=True)
    (tmp_path / "out" / "notes.html").write_text("mine, and not in the way")
    outputs.check_folder(tmp_path / "out", {name: PAGE})
    (tmp_path / "thesis").write_text("mine")
    (tmp_path / "out" / "pages" / "a[1].html").symlink_to(tmp_path / "thesis")
    with pytest.raises(SemevalError, match=r"a\[1\].html would be replaced"):
        outputs.check_folder(tmp_path / "out", {name: PAGE})


def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(SemevalError, match="leads back to itself"):
        outputs.check_file(tmp_path / "loop", PAGE)


@pytest.fixture
def train(cli, tmp_path):
    return lambda *more, code=0: cli("train", "ratio", "--train", TRAIN, "--out", tmp_path / "m", *more, code=code)


def test_predict_replaces_its_own_output_and_no_gold_file(cli, train, tmp_path):
    train()
    predict, gold = ("predict", DEV, "--model", tmp_path / "m", "--out"), shutil.copy(TRAIN, tmp_path / "gold.jsonl")
    for more in ([], ["--details"], []):
        cli(*predict, tmp_path / "p.jsonl", *more)
    (tmp_path / "link").symlink_to(gold)
    kept = write_jsonl(tmp_path / "notes.jsonl", [{"id": 1, "label": 2, "note": "mine"}])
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
        assert f"{page} has been edited, so it is kept" in train("--seed", seed).err
    assert (page.read_bytes(), attributes.read_text()) == (edited, "*.bin filter=lfs")


@pytest.mark.parametrize("name", ["README.md", "config.json", "model.safetensors"])
def test_a_users_file_with_a_models_name_is_not_a_model(train, tmp_path, name):
    (tmp_path / "m").mkdir()
    (tmp_path / "m" / name).write_text("{}")
    assert f"holds {name}" in train(code=2).err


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
