"""Sharing a model, on a stand-in for the Hub."""

import shutil

import pytest
import torch
from huggingface_hub import ModelCard
from toys import DEV

import semeval_c
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.models.config import Backbone, ModelConfig, Source
from semeval_c.models.readme import readme


def test_an_uploaded_folder_opens_by_its_id_and_then_from_the_cache(hub, cli, tmp_path):
    (hub.folder / "README.md").write_text("Edited by its owner.")
    assert semeval_c.load("user/name").predict(DEV) == semeval_c.load(hub.folder).predict(DEV)
    asked = len(hub.requests)
    cli("predict", DEV, "--model", "user/name", "--out", tmp_path / "p.jsonl")
    assert len(hub.requests) == asked > 0


def test_a_fetch_that_stopped_half_way_is_finished(hub):
    weights = hub.folder / "model.safetensors"
    weights.rename(aside := weights.with_name("aside"))
    with pytest.raises(semeval_c.SemevalError, match=r"has no model\.safetensors"):
        semeval_c.load("user/name")
    aside.rename(weights)
    assert semeval_c.load("user/name").config.model == "ratio"


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("user/typo", 200, "neither a folder here nor a model on the Hub"),
        ("user/name", "drop", "cannot be fetched from the Hub"),
    ],
)
def test_a_failure_is_one_line_with_no_retries(hub, cli, tmp_path, name, status, message):
    hub.status = status
    [line] = cli("predict", DEV, "--model", name, "--out", tmp_path / "p.jsonl", code=1).err.splitlines()
    assert message in line
    assert len(hub.requests) == 1


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_hub_is_waited_for(hub, method, status):
    hub.busy[method] = [status] * 3
    assert semeval_c.load("user/name").config.model == "ratio"
    assert hub.waits


@pytest.mark.parametrize("status", [429, 503])
def test_a_hub_that_stays_busy_is_given_up(hub, status):
    hub.status = status
    with pytest.raises(semeval_c.SemevalError, match="cannot be fetched from the Hub"):
        semeval_c.load("user/name")
    assert 10 < sum(hub.waits) < 120


def test_a_backbone_waits_for_a_busy_hub_and_then_comes_from_the_cache(hub, backbones):
    shutil.copytree(backbones["encoder"], hub.folder, dirs_exist_ok=True)
    hub.busy = {"HEAD": [429, 503], "GET": [503]}
    assert Pretrained("user/name").model(torch.device("cpu")).config.model_type == "roberta"
    hub.status, asked = "drop", len(hub.requests)
    Pretrained("user/name").model(torch.device("cpu"))
    assert len(hub.requests) == asked
    with pytest.raises(semeval_c.SemevalError, match=r"needs the network the first time.*detector-small"):
        Pretrained("user/other")
    assert len(hub.requests) == asked + 1


def test_another_kind_of_model_is_not_downloaded(hub):
    (hub.folder / "config.json").write_text('{"model_type": "roberta"}')
    with pytest.raises(semeval_c.SemevalError, match="not a semeval-c model"):
        semeval_c.load("user/name")
    assert all(path.endswith("config.json") for path in hub.requests)


def test_a_trained_folder_has_a_card_that_the_hub_reads(light):
    config = ModelCard.load(light / "README.md")
    assert (config.data.library_name, config.data.pipeline_tag) == ("semeval-c", None)
    assert all(part in config.text for part in ("`plain.jsonl` | 160", "`phrase_buckets` | `10007`", "`open` track"))


def test_users_words_stay_text_in_the_card():
    files = [Source(name="a|b`\n<img>.jsonl", rows=1, sha256="0")]
    backbones = [Backbone(id="/home/me/gpt"), Backbone(id="org/base")]
    config = ModelCard(readme(ModelConfig(model="light", train_files=files, backbones=backbones)))
    assert config.data.base_model == ["org/base"]
    assert "| `a\\|b'\ufffd<img>.jsonl` | 1 |" in config.text
