import json

import pytest
from toys import read_jsonl

import semeval_c
from semeval_c.files.roft import read_roft

pytestmark = pytest.mark.real_data

PUBLIC = {
    "longformer-run1": 3.48515,
    "longformer-run2": 4.28119,
    "longformer-run3": 5.28119,
    "deberta-run2": 2.49307,
    "deeppavlov": 2.38020,
}


@pytest.fixture
def dev(real_data):
    return real_data / "semeval" / "subtaskC_dev.jsonl"


@pytest.mark.parametrize("name", PUBLIC)
def test_public_predictions_score_their_published_mae(cli, dev, name):
    [result] = cli("score", "--gold", dev, "--pred", dev.parent / "predictions" / f"{name}.jsonl", "--json").json
    assert round(result["mae"], 5) == PUBLIC[name]


def test_the_shipped_baseline_is_worth_comparing_with(cli, dev, tmp_path):
    cli("compare", dev, "--model", "baseline", "--out", tmp_path)
    [result] = (row for row in json.loads((tmp_path / "results.json").read_text()) if row["system"] == "baseline")
    assert (result["n"], result["track"]) == (505, "official")
    assert result["mae"] <= 6


def test_the_folder_of_public_predictions_is_five_systems(cli, dev, tmp_path):
    cli("compare", dev, "--pred", dev.parent / "predictions", "--out", tmp_path)
    errors = {row["system"]: round(row["mae"], 5) for row in json.loads((tmp_path / "results.json").read_text())}
    assert errors.items() >= PUBLIC.items()


def test_dev_statistics(cli, dev):
    [result] = cli("stats", dev, "--json").json
    assert (result["texts"], result["tokens"], result["types"]) == (505, 116_221, 8_641)
    assert result["sentences"] == pytest.approx(5628, rel=0.05)


def test_the_roft_pilot(real_data):
    file = read_roft(real_data / "roft" / "roft_pilot.csv")
    right = [guess == passage.true_index for passage in file.passages for guess in passage.guesses]
    assert (file.rows, len(file.passages), len(right), sum(right)) == (583, 411, 320, 74)


def test_light_reaches_its_target(cli, dev, tmp_path):
    options = ("--data", dev.parent, "--model", "light", "--out", tmp_path)
    cli("submit", *options)
    assert cli("score", "--gold", dev, "--pred", tmp_path / "light" / dev.name, "--json").json[0]["mae"] <= 5.5
    assert "Published dev figures" in cli("score-submission", *options).out


@pytest.mark.hub
def test_the_detector_finds_a_late_boundary_in_a_long_text(dev):
    rows = read_jsonl(dev)
    human = [word for row in rows[::5] for word in row["text"].split(" ")[: row["label"]]][:2850]
    machine = next(words for row in rows if len(words := row["text"].split(" ")[row["label"] :]) > 150)
    [prediction] = semeval_c.load().predict(" ".join(human + machine))
    assert prediction.machine_found
    assert abs(prediction.label - 2850) <= 30
