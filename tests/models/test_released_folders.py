"""The two promises: programs written against a release keep working, and what it stored still opens."""

import inspect
import json
from dataclasses import replace

import pytest
import torch
from toys import DEV, read_jsonl
from write_fixtures import LEARNED, RELEASED, TEXTS, pinned

import semeval_c
from semeval_c.models.registry import MODELS

FOLDERS = sorted(path for path in RELEASED.glob("format-*/*") if path.is_dir())
NEED_SPACY = ("sentence-lstm", "combined-lstm")
TOLERANCE = 0.005
DETAILS = {"label", "char", "sentence", "interval", "p_all_human", "machine_found"}
MEASURES = {"system", "n", "mae", "mae_interval", "within_5", "sentence_accuracy", "adjacent_accuracy", "sentence_mae"}


@pytest.mark.parametrize(
    "folder", [pytest.param(f, marks=[pytest.mark.spacy] * (f.name in NEED_SPACY), id=f.name) for f in FOLDERS]
)
def test_a_released_folder_gives_the_same_predictions(folder, monkeypatch):
    monkeypatch.chdir(RELEASED)
    answers = json.loads(folder.with_suffix(".json").read_text())
    for prediction, answer in zip(semeval_c.load(folder).predict(TEXTS), answers, strict=True):
        assert prediction.label == answer["label"]
        assert prediction.probabilities == pytest.approx(answer["probabilities"], abs=0.02)  # CPUs differ in bf16.


def drift(folder, model):
    """The largest change in a log probability since the folder was stored."""
    stored, now = json.loads(folder.with_suffix(".json").read_text()), pinned(model)
    return max(
        abs(a - b) for x, y in zip(stored, now, strict=True) for a, b in zip(x["log_p"], y["log_p"], strict=True)
    )


@pytest.fixture
def load_pinned(monkeypatch):
    monkeypatch.chdir(RELEASED)
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # No bf16.
    return semeval_c.load


@pytest.mark.parametrize(
    "folder", [*(f"learned/{name}" for name in LEARNED), pytest.param("detector-1", marks=pytest.mark.hub)]
)
def test_a_learned_folder_gives_the_same_probabilities(folder, load_pinned):
    model, stored = load_pinned(folder, runtime="torch"), json.loads((RELEASED / f"{folder}.json").read_text())
    assert drift(RELEASED / folder, model) < TOLERANCE
    assert [(row["label"], row["found"]) for row in pinned(model)] == [(row["label"], row["found"]) for row in stored]


@pytest.mark.parametrize(
    ("name", "part"),
    [
        *((name, "adaptive") for name in ("light", "surprisal", "encoder", "robust")),
        *((name, "tallies.counts") for name in ("light", "surprisal", "encoder", "robust")),
        *((name, "repeats.weight") for name in ("surprisal", "encoder", "robust")),
        ("light", "convolutions.1.weight"),
        ("surprisal", "token_scores.weight"),
        ("surprisal", "level.weight"),
        ("robust", ".up"),
        ("robust", "gate.bias"),
        ("char-lstm", "backwards.0.weight_hh_l0"),
    ],
)
def test_the_learned_folders_notice_a_part_switched_off(name, part, load_pinned):
    model = load_pinned(f"learned/{name}")
    for member in model.network.members if part == "adaptive" else ():
        member.head.reading = replace(member.head.reading, adaptive=False)
    for key, tensor in model.network.state_dict().items():
        if key.endswith(part):
            tensor.zero_()
    assert drift(RELEASED / "learned" / name, model) > 5 * TOLERANCE


@pytest.mark.parametrize(
    ("folder", "settings"),
    [pytest.param("detector-2", {"runtime": "torch"}, marks=pytest.mark.hub), ("detector-small-1", {})],
)
def test_a_released_detector_keeps_its_verdicts(folder, settings, load_pinned):
    stored = json.loads((RELEASED / f"{folder}.json").read_text())
    predictions = load_pinned(folder, **settings).predict([row["text"] for row in stored])
    assert [(p.verdict, p.machine_found) for p in predictions] == [(row["verdict"], row["found"]) for row in stored]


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
