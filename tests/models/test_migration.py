"""Folders that earlier releases stored."""

import json
import shutil

import pytest
from toys import DEV, TRAIN, plain_rows, read_jsonl, write_jsonl
from write_fixtures import RELEASED

import semeval_c
from semeval_c.files.writing import checksums
from semeval_c.models.loading import BUNDLED
from semeval_c.models.migration import RENAMED_SETTINGS, migrate, migrate_tensors
from semeval_c.models.registry import create, model_type
from semeval_c.models.saving import write_config
from semeval_c.models.settings import RunSettings
from semeval_c.models.storage import read_config
from semeval_c.training.labelled import read_labelled

CONFIGS = sorted(path for path in RELEASED.rglob("config.json") if "format_version" in path.read_text())


def stored(folder):
    return json.loads((RELEASED / folder / "config.json").read_text())


def check_migration(folder):
    before = stored(folder)
    now = migrate(before)
    assert before == stored(folder)
    assert migrate(now) == now
    settings = model_type(now["model"]).settings_type.parse(now["settings"]).model_dump()
    left_to_defaults = settings.keys() - now["settings"].keys() - RunSettings.model_fields.keys()
    assert not left_to_defaults, f"give ABSENT_SETTINGS what an older `{now['model']}` was trained with"
    new_names = {old: new for _, names in RENAMED_SETTINGS for old, new in names.items()}
    kept = now["settings"] | now["training"].get("retired_settings", {})
    for key, value in before["settings"].items():
        assert kept[key if key in kept else new_names[key]] == value


def test_migrating_fills_every_gap_loses_no_value_and_is_done_once():
    assert len(CONFIGS) > 30
    for folder in (*(path.parent for path in CONFIGS), *BUNDLED.values()):
        check_migration(folder)


@pytest.mark.parametrize("name", ["detector-1", "detector-2", "detector-3", "detector-small-1", "detector-small-2"])
def test_a_superseded_detector_migrates(name, superseded):
    check_migration(superseded(name))


def test_old_names_are_read_in_a_models_parts_and_left_alone_in_a_plugin():
    before = stored("format-1/combined-lstm")
    old, new = (config["training"]["parts"]["char-lstm"]["settings"] for config in (before, migrate(before)))
    assert (new["max_grad_norm"], new["tagging_loss_weight"]) == (old["clip"], old["unit_loss"])
    assert "clip" not in new
    plugin = migrate({"model": "word-odds", "settings": {"clip": 3, "rank": 2, "calibration_human_texts": 0}})
    assert plugin["settings"].items() >= {"clip": 3, "rank": 2}.items()
    assert "calibration_human_texts" not in plugin["settings"]


def test_an_absent_setting_is_what_it_was_and_not_todays_default():
    for name, key in (("encoder", "joints"), ("surprisal", "phrase_dropout")):
        assert getattr(create(name).settings, key) > 0
        assert migrate(stored(f"format-1/{name}"))["settings"][key] == 0
    parts = migrate(stored("format-1/combined-lstm"))["training"]["parts"]
    assert parts["char-lstm"]["settings"]["texts_at_once"] == 0


def test_tensors_take_todays_names_and_only_a_known_gap_is_filled():
    untrained = {"m.0.head.output": "new", "m.0.familiar": "new", "m.0.level": "new"}
    assert migrate_tensors({"m.0.output": "old"}, untrained) == {"m.0.head.output": "old", "m.0.familiar": "new"}
    current = dict.fromkeys(untrained, "learned")
    assert migrate_tensors(current, untrained) == current


def test_the_released_detector_did_not_train_on_its_calibration_files(superseded):
    config = read_config(superseded("detector-2"))
    assert [source.name for source in config.calibration_files] == ["edited.jsonl", "human.jsonl", "mixed.jsonl"]
    assert len(config.train_files) == 9


def test_a_released_page_whose_hash_is_on_no_record_is_kept(tmp_path):
    name = "format-1/compact"
    for file in ("config.json", "README.md"):
        shutil.copy(RELEASED / name / file, tmp_path)
    write_config(tmp_path, read_config(tmp_path).model_copy(update={"seed": 77}))
    assert read_config(tmp_path).seed == 77
    assert (tmp_path / "README.md").read_bytes() == (RELEASED / name / "README.md").read_bytes()


def test_a_released_folder_whose_config_was_rewritten_can_still_be_trained_again(cli, tmp_path):
    folder = shutil.copytree(RELEASED / "format-1" / "ratio", tmp_path / "m")
    write_config(folder, read_config(folder))
    cli("train", "constant", "--train", TRAIN, "--out", folder)
    assert read_config(folder).model == "constant"


def test_a_folder_without_fingerprints_knows_a_resaved_part_of_its_training_file(cli, plain_file, tmp_path):
    cli("train", "ratio", "--train", plain_file, "--out", tmp_path / "m", "--set", "held_out=0.2")
    config = read_config(tmp_path / "m")
    part = read_labelled(write_jsonl(tmp_path / "part.jsonl", read_jsonl(plain_file)[::2]))[0]
    other = read_labelled(write_jsonl(tmp_path / "other.jsonl", plain_rows(50, 900)))[0]
    expected = config.unseen(part + other)
    assert len(other) < len(expected) < len(other) + len(part) / 2
    assert config.model_copy(update={"fingerprints": b"", "files": {}}).unseen(part + other) == expected


def test_a_released_folder_is_left_as_it_is_and_saves_as_todays(tmp_path):
    before, model = checksums(folder := RELEASED / "learned" / "light"), semeval_c.load(RELEASED / "learned" / "light")
    model.save(tmp_path / "m")
    assert semeval_c.load(tmp_path / "m").predict(DEV) == model.predict(DEV)
    assert checksums(folder) == before


@pytest.mark.parametrize(
    "change", [{"settings": []}, {"train_files": [{}]}, {"model": None}, {"files": {"../x": "0"}}, {"training": 3}]
)
def test_a_config_of_the_wrong_shape_is_called_damaged(cli, tmp_path, change):
    (tmp_path / "config.json").write_text(json.dumps(stored("format-1/ratio") | change))
    assert "config.json is damaged" in cli("predict", TRAIN, "--model", tmp_path, "--out", "-", code=1).err
