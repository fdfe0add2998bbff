"""The two promises: programs written against a release keep working, and what it stored still opens."""

import ast
import inspect
import json

import pytest
from conftest import ROOT
from toys import DEV, read_jsonl
from write_fixtures import RELEASED, TEXTS, public_names

import semeval_c
from semeval_c.models.registry import MODELS

FOLDERS = sorted(path for path in RELEASED.glob("format-*/*") if path.is_dir())
NEED_SPACY = ("sentence-lstm", "combined-lstm")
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


def test_every_model_kind_has_a_released_folder():
    assert {folder.name for folder in FOLDERS} == set(MODELS), "run `python tests/write_fixtures.py`"


def test_no_public_name_is_gone():
    assert set((RELEASED / "public-names.txt").read_text().splitlines()) <= set(public_names())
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


def test_imports_point_one_way():
    layers = ["text", "data", "boundary", "evaluation", "features", "models", "experiments", "report", "cli"]
    package = ROOT / "src" / "semeval_c"
    for rank, layer in enumerate(layers):
        for path in [*package.glob(f"{layer}/**/*.py"), *package.glob(f"{layer}.py")]:
            modules = [
                node.module for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.ImportFrom)
            ]
            assert not [m for m in modules for higher in layers[rank + 1 :] if m.startswith(f"semeval_c.{higher}")], (
                path
            )
