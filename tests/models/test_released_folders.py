"""The two promises: programs written against a release keep working, and what it stored still opens."""

import inspect
import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from toys import DEV, TRAIN, read_jsonl
from write_fixtures import LEARNED, RELEASED, TEXTS, pinned

import semeval_c
from semeval_c.models.registry import MODELS
from semeval_c.models.storage import read_config

FOLDERS = sorted(path for path in RELEASED.glob("format-*/*") if path.is_dir())
NEED_SPACY = ("sentence-lstm", "combined-lstm")
# On a log probability.
TOLERANCE = 0.005
DETAILS = {"label", "char", "sentence", "interval", "p_all_human", "machine_found"}
MEASURES = {"system", "n", "mae", "mae_interval", "within_5", "sentence_accuracy", "adjacent_accuracy", "sentence_mae"}


@pytest.fixture
def load_pinned(monkeypatch):
    """`load`, in fp32 and where the toy folders' backbones are found."""
    monkeypatch.chdir(RELEASED)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # No bf16.
    return semeval_c.load


def stored_answers(name):
    return json.loads((RELEASED / f"{name}.json").read_text())


@pytest.mark.parametrize(
    "folder", [pytest.param(f, marks=[pytest.mark.spacy] * (f.name in NEED_SPACY), id=f.name) for f in FOLDERS]
)
def test_a_released_folder_gives_the_same_predictions(folder, load_pinned):
    for prediction, answer in zip(load_pinned(folder).predict(TEXTS), stored_answers(folder), strict=True):
        assert prediction.boundary == answer["label"]
        # They were stored to five decimals.
        assert prediction.probabilities == pytest.approx(answer["probabilities"], rel=TOLERANCE, abs=1e-5)


def check_pinned_answers(name, model):
    for now, stored in zip(pinned(model), stored_answers(name), strict=True):
        assert (now["label"], now["found"]) == (stored["label"], stored["found"])
        assert np.abs(np.subtract(now["log_p"], stored["log_p"])).max() < TOLERANCE


@pytest.mark.parametrize("name", LEARNED)
def test_a_learned_folder_gives_the_same_probabilities(name, load_pinned):
    check_pinned_answers(f"learned/{name}", load_pinned(f"learned/{name}", runtime="torch"))


def test_a_released_surprisal_weighs_its_token_scores_as_it_did(load_pinned):
    """The release at commit 1f0d1d6 trained this folder, and gave these answers."""
    stored = stored_answers("learned/surprisal-pooled")
    assert {0 < row["ood_score"] < 1 for row in stored} == {True, False}
    predictions = load_pinned("learned/surprisal-pooled", runtime="torch").predict([row["text"] for row in stored])
    for prediction, row in zip(predictions, stored, strict=True):
        assert prediction.estimate.ood_score == pytest.approx(row["ood_score"], abs=1e-3)
        assert (prediction.boundary, list(prediction.interval)) == (row["label"], row["interval"])
        assert np.log(prediction.probabilities + 1e-9) == pytest.approx(row["log_p"], abs=TOLERANCE)


@pytest.mark.parametrize(("name", "graphs"), [("surprisal", 2), ("encoder", 1), ("robust", 1)])
def test_a_learned_folder_gives_the_same_probabilities_in_onnx(name, graphs, load_pinned, cache):
    check_pinned_answers(f"learned/{name}", load_pinned(f"learned/{name}", runtime="onnx"))
    assert len(list(cache.glob("onnx/*/graphs/backbone.onnx"))) == graphs  # So it did not fall back to torch.


@pytest.mark.hub
@pytest.mark.parametrize("runtime", ["torch", "onnx"])
def test_the_first_detector_gives_the_same_probabilities(runtime, load_pinned, superseded):
    check_pinned_answers("detector-1", load_pinned(superseded("detector-1"), runtime=runtime))


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        pytest.param("detector-2", {"runtime": "torch"}, marks=pytest.mark.hub),
        pytest.param("detector-3", {"runtime": "torch"}, marks=pytest.mark.hub),
        ("detector-small-1", {}),
        ("detector-small-2", {}),
    ],
)
def test_a_superseded_detector_keeps_its_verdicts(name, settings, load_pinned, superseded):
    stored = stored_answers(name)
    predictions = load_pinned(superseded(name), **settings).predict([row["text"] for row in stored])
    assert [(p.verdict, p.machine_found) for p in predictions] == [(row["verdict"], row["found"]) for row in stored]


@pytest.mark.parametrize("name", ["light", "surprisal", "encoder", "robust", "char-lstm", "baseline"])
def test_loading_puts_every_stored_tensor_into_the_network(name, load_pinned):
    """A tensor that was dropped or left untrained could hide in a part that these texts barely use."""
    loaded = load_pinned(f"learned/{name}", runtime="torch").network.state_dict()
    by_old_name = {key.replace(".head.", "."): tensor for key, tensor in loaded.items()} | loaded
    for key, tensor in load_file(RELEASED / "learned" / name / "model.safetensors").items():
        assert torch.equal(by_old_name[key], tensor), key


def test_every_model_kind_has_a_released_folder():
    assert {folder.name for folder in FOLDERS} == set(MODELS), "run `python tests/write_fixtures.py`"


def test_arguments_keep_their_places():
    assert list(inspect.signature(semeval_c.load).parameters)[:2] == ["path", "device"]
    assert list(inspect.signature(semeval_c.Document).parameters)[:4] == ["text", "id", "label", "fields"]


def test_no_json_key_is_gone(cli, light, tmp_path):
    def stored(*parts):
        return json.loads(tmp_path.joinpath(*parts).read_text())

    cli("predict", DEV, "--model", light, "--out", tmp_path / "p", "--details")
    assert read_jsonl(tmp_path / "p")[0].keys() >= {"id", *DETAILS}
    assert cli("detect", DEV, "--model", light, "--json").json.keys() >= {*DETAILS, "false_alarm_rate", "warnings"}
    assert cli("score", "--gold", DEV, "--pred", tmp_path / "p", "--json").json[0].keys() >= MEASURES
    assert cli("stats", DEV, "--json").json[0].keys() >= {"file", "texts", "sentences", "tokens", "types", "chars"}
    cli("compare", DEV, "--model", light, "--out", tmp_path)
    assert stored("results.json")[0].keys() >= MEASURES | {"domain", "track", "trained_on", "machine_found", "coverage"}
    cli("submit", "--data", DEV.parent, "--model", "constant", "--out", tmp_path)
    assert stored("constant", "manifest.json").keys() >= {"model", "track", "seed", "versions", "inputs", "outputs"}


@pytest.mark.parametrize(("measured_on", "code"), [("last year's essays", 2), ("human texts of its training file", 0)])
def test_train_keeps_a_released_folder_in_which_a_user_recorded_a_rate(cli, tmp_path, measured_on, code):
    folder = shutil.copytree(RELEASED / "learned" / "baseline", tmp_path / "m")
    config = json.loads((folder / "config.json").read_text())
    config["calibration"]["measured_on"] = measured_on
    (folder / "config.json").write_text(json.dumps(config))
    cli("train", "ratio", "--train", TRAIN, "--out", folder, code=code)
    assert read_config(folder).model == ("baseline" if code else "ratio")
