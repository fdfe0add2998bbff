"""What training and loading do alike for every model."""

import json
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file
from toys import DEV, TRAIN, flags, human_rows, plain_rows, read_jsonl, toy_settings, write_jsonl

import semeval_c
from semeval_c.files.dataset import as_documents
from semeval_c.models import loading as folders
from semeval_c.models.nn.model import NeuralModel
from semeval_c.training.calibration import calibrate_model
from semeval_c.training.split import split

SMALL = {"epochs": 3, "character_epochs": 0, "phrase_buckets": 1009, "buckets": 256}


@pytest.fixture
def bf16(monkeypatch):
    """A CPU that says it has bf16. torch emulates it on one that has not."""
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})


def config(folder):
    return json.loads((folder / "config.json").read_text())


def test_left_out_holds_beside_a_dev_file(cli, backbones, tmp_path):
    data = write_jsonl(tmp_path / "d.jsonl", plain_rows(12) + plain_rows(5, 50, topic="far"))
    options = ("--train", data, "--dev", DEV, "--out", tmp_path / "m", *flags(toy_settings("robust", backbones)))
    assert "left_out names 'fra'" in cli("train", "robust", *options, "--set", "left_out=fra", code=2).err
    cli("train", "robust", *options, "--set", "left_out=far")
    assert config(tmp_path / "m")["training"]["rows"] == 12


@pytest.mark.parametrize("name", ["light", "ratio"])
def test_an_all_human_corpus_that_is_left_out_sets_the_threshold(name):
    rows, settings = (
        plain_rows(150) + human_rows(30, 500, domain="far"),
        SMALL if name == "light" else {"held_out": 0.15},
    )
    calibration = semeval_c.train(name, rows, left_out="far", **settings).config.calibration
    assert (calibration.human_texts, calibration.false_alarm_rate) == (30, 0)
    assert calibration.threshold < 0.5


def test_start_adds_to_the_counts_of_ngrams(tmp_path):
    def counts(name, rows, **more):
        semeval_c.train("light", rows, held_out=0, **SMALL, **more).save(tmp_path / name)
        return load_file(tmp_path / name / "model.safetensors")["members.0.tallies.counts"]

    first, second = plain_rows(20), plain_rows(3, 100)
    earlier = counts("first", first)
    assert earlier.sum() > 0
    assert torch.equal(counts("next", second, start=str(tmp_path / "first")), counts("both", first + second))


def test_a_vocabulary_from_other_files_opens_the_track(tmp_path):
    other = write_jsonl(tmp_path / "other.jsonl", [{"text": "ßß"}])
    for more, track in (({}, "official"), ({"vocabulary": str(other)}, "open")):
        assert semeval_c.train("char-lstm", TRAIN, track="official", epochs=1, **more).config.track == track


def test_weights_are_saved_as_trained_and_buffers_are_never_cast(backbones, bf16, tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = dict.fromkeys(("pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"), 1)
    shutil.copytree(backbones["encoder"], modern := tmp_path / "modern")
    transformers.ModernBertModel(transformers.ModernBertConfig(vocab_size=400, **sizes, **ids)).save_pretrained(modern)
    model = semeval_c.train("encoder", plain_rows(4), backbone=str(modern), epochs=1, phrase_buckets=11)
    model.save(tmp_path / "m")
    assert torch.bfloat16 not in {tensor.dtype for tensor in load_file(tmp_path / "m" / "model.safetensors").values()}
    for each in (model, semeval_c.load(tmp_path / "m")):
        encoder = each.network.members[0].model
        assert {parameter.dtype for parameter in encoder.parameters()} == {torch.bfloat16}
        assert {buffer.dtype for buffer in encoder.buffers()} == {torch.float32}


@pytest.mark.parametrize("command", ["predict", "detect"])
def test_precision_can_be_chosen_when_a_model_is_run(cli, backbones, bf16, tmp_path, monkeypatch, command):
    settings = toy_settings("robust", backbones) | {"precision": "auto"}
    semeval_c.train("robust", plain_rows(4), **settings).save(tmp_path / "m")
    seen, forward = set(), torch.nn.functional.gelu
    monkeypatch.setattr(torch.nn.functional, "gelu", lambda states: seen.add(states.dtype) or forward(states))
    (text := tmp_path / "t.txt").write_text("A few words.")
    arguments = (command, *((DEV, "--out", "-") if command == "predict" else (text,)), "--model", tmp_path / "m")
    cli(*arguments, "--set", "precision=fp32")
    assert seen == {torch.float32}
    cli(*arguments)
    assert torch.bfloat16 in seen
    assert "unknown setting 'epochs'" in cli(*arguments, "--set", "epochs=1", code=2).err


def test_one_name_finds_a_model_everywhere(cli, light, tmp_path, monkeypatch):
    monkeypatch.setitem(folders.BUNDLED, "detector", light)
    monkeypatch.setenv("HOME", str(light.parent))
    (text := tmp_path / "t.txt").write_text(plain_rows(1)[0]["text"])
    [prediction] = semeval_c.load("~/model").predict(text.read_text())
    assert semeval_c.load("detector").predict(text.read_text()) == [prediction]
    for name in ("detector", "~/model"):
        assert cli("detect", text, "--model", name, "--json").json["boundary"] == prediction.boundary


@pytest.mark.parametrize("name", ["robust", "surprisal"])
def test_a_changed_local_backbone_is_refused(cli, backbones, tmp_path, name):
    shutil.copytree(backbones["encoder"], backbone := tmp_path / "backbone")
    settings = {"backbone": backbone, "epochs": 1, "phrase_buckets": 11}
    if name == "surprisal":
        settings |= {"scorer": backbones["causal"], "character_epochs": 0}
    cli("train", name, "--train", TRAIN, "--out", tmp_path / "m", *flags(settings))
    (backbone / "config.json").write_text((backbone / "config.json").read_text() + " ")
    assert "has changed since" in cli("predict", DEV, "--model", tmp_path / "m", "--out", "-", code=1).err


def test_predictions_can_go_to_standard_output(cli, light, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = cli("predict", DEV, "--model", light, "--out", "-").out
    assert not list(tmp_path.iterdir())
    cli("predict", DEV, "--model", light, "--out", "p")
    assert shown == (tmp_path / "p").read_text()


def test_a_row_says_whether_its_joint_is_real(backbones):
    def answer(rows):
        model = semeval_c.train("robust", rows, **toy_settings("robust", backbones))
        return model.predict(plain_rows(1, 99))[0].probabilities.tolist()

    rows = plain_rows(8, domain="students")
    assert answer([row | {"real_joint": False} for row in rows]) != answer(rows)
    assert answer([row | {"real_joint": True} for row in rows]) == answer(rows)


def test_a_dev_file_that_overlaps_the_training_texts_is_refused(cli, tmp_path):
    def refusal(dev):
        ran = cli("train", "ratio", "--train", TRAIN, "--dev", dev, "--out", tmp_path / "m", code=2)
        assert not (tmp_path / "m").exists()
        return ran.err

    rows = read_jsonl(TRAIN)
    assert "24 of the 24 texts of --dev are training texts too" in refusal(TRAIN)
    resaved = {"id": "copy", "text": rows[0]["text"].upper(), "label": 3}
    assert "such as id 'copy'" in refusal(write_jsonl(tmp_path / "one.jsonl", [*plain_rows(50), resaved]))
    other_endings = [row | {"text": " ".join(row["text"].split(" ")[: row["label"]]) + " Well done."} for row in rows]
    assert "share their opening" in refusal(write_jsonl(tmp_path / "endings.jsonl", other_endings))


def test_a_model_trained_on_a_gpu_is_calibrated_on_the_int8_that_it_is_served_in(backbones, monkeypatch, tmp_path):
    def fit_on_a_stand_in_gpu(model, data, fit=NeuralModel.fit):
        fit(model, data)
        model.torch_device = torch.device("cuda")

    rows = plain_rows(60) + human_rows(60, 500)
    settings = toy_settings("robust", backbones) | {"precision": "auto", "runtime": "onnx", "int8": True}
    with monkeypatch.context() as patch:
        patch.setattr(NeuralModel, "fit", fit_on_a_stand_in_gpu)
        semeval_c.train("robust", rows, held_out=0.6, **settings).save(tmp_path / "m")
    served = semeval_c.load(tmp_path / "m")
    _, held_out = split(list(as_documents(rows)), served.settings)
    stored = served.config.calibration
    assert stored.human_odds is not None
    assert calibrate_model(served, held_out) == stored
    in_fp32 = semeval_c.load(tmp_path / "m", runtime="torch", precision="fp32")
    assert calibrate_model(in_fp32, held_out).human_odds != stored.human_odds
