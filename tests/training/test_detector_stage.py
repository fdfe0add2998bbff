"""A stage of training that goes on from a detector: its threshold, its choice of epoch, and its averaged weights."""

import math
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
import toys
from safetensors.torch import load_file

import semeval_c
from semeval_c import Document, Estimate, Settings
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.examining.error_rates import quoted_rate, worst_subgroup
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.nn import loop
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.nn.validation import false_negative_rate, validation_set
from semeval_c.models.taggers.sampling_weights import domain_weights
from semeval_c.training.calibration import calibrate

STAGE = FineTuningSettings.parse_for("robust", {"preset": "detector-stage-2"})
POLISHED = {"domain": "polished prose", "polished": True}


def scored(scores, *, human=True, per_group=1, **fields):
    """Texts of one word, with estimates in which a higher score is more like a machine's."""
    return [
        (
            Document("word", label=int(human), fields={"group": f"{fields}{n // per_group}", **fields}),
            Estimate(np.array([0.5, 0.5]), score=float(score)),
        )
        for n, score in enumerate(scores)
    ]


@pytest.mark.parametrize(("per_group", "others_top"), [(1, 0), (2, 0), (1, 9)])
def test_at_most_one_polished_text_is_flagged_and_a_report_quotes_two_percent(per_group, others_top):
    cases = scored(np.linspace(6, 0, 149), per_group=per_group, **POLISHED)
    cases += scored(np.linspace(others_top, -9, 2000), domain="blogs") + scored(np.linspace(0, -9, 60), domain="news")
    cases += scored(np.linspace(2, 20, 300), human=False)
    calibration = calibrate(*zip(*cases, strict=True), Settings(false_alarms=0.02, pooled_false_alarms=0.01))
    worst = worst_subgroup(calibration)
    assert (worst.name, worst.texts, worst.flagged) == ("polished prose", 149, 0 if others_top else 1)
    assert [subgroup.name for subgroup in calibration.writers if subgroup.set_threshold] == [worst.name]
    assert quoted_rate(calibration, worst) == 0.02
    assert calibration.at_rate(0.02) == calibration
    thresholds = [point.threshold for point in calibration.curve]
    assert thresholds == sorted(thresholds)


def test_the_epoch_is_chosen_at_the_worst_subgroups_threshold():
    cases = scored([5] * 20, **POLISHED) + scored([0] * 9000, domain="blogs") + scored([3, 3, 3, 7], human=False)
    assert false_negative_rate(*zip(*cases, strict=True)) == 0.75


def test_validation_takes_every_polished_text():
    cases = scored(range(149), **POLISHED)
    for domain in "abcdef":
        cases += scored(range(200), domain=domain) + scored(range(200), human=False, domain=domain)
    documents, _ = validation_set([document for document, _ in cases], STAGE.judged, detects=True)
    assert sum("polished" in document.fields for document in documents) == 149
    assert len(documents) <= STAGE.judged


def test_a_warm_start_is_validated_with_its_length_penalty():
    def case(n_words, logit, label):
        even = np.ones(n_words + 1) / (n_words + 1)
        return Document(" ".join("w" * n_words), label=label), Estimate(even, evidence=np.full(n_words, logit))

    documents, estimates = zip(case(900, 0.0, 900), case(100, 0.0, 0), strict=True)
    errors = []
    for penalty in (-1000, 1000):
        calibration = Calibration(chain=SpanDecoder(length_penalty=penalty, stretch=100))
        errors.append(validation_set(documents, 10, detects=True, calibration=calibration)[1](documents, estimates))
    assert errors == [1, 0]


def test_the_starting_weights_stay_in_the_average():
    def share_kept(settings):
        return math.prod(loop._ema_decay(settings, step, 100) for step in range(100 * settings.epochs))

    assert share_kept(STAGE) == pytest.approx(math.exp(-STAGE.epochs / STAGE.ema_epochs), abs=0.01)
    assert share_kept(STAGE.model_copy(update={"start": ""})) == 0
    assert share_kept(STAGE.model_copy(update={"lr_decay": True})) == 0


def test_every_stage_draws_the_same_mix_of_domains():
    domains = ["old"] * 9 + ["new"]
    first, later = (domain_weights(domains, 0.7, known, STAGE.new_share) for known in (["old"], ["old", "new"]))
    assert first == later


def test_stages_go_on_from_one_another_on_new_crops(cli, backbones, tmp_path, monkeypatch):
    rows = {"train": toys.plain_rows(30) + toys.human_rows(30, 100), "mixed": toys.plain_rows(24, 200)}
    rows |= {"human": toys.human_rows(20, 300), "polished": toys.human_rows(24, 400, **POLISHED)}
    paths = [toys.write_jsonl(tmp_path / f"{name}.jsonl", rows[name]) for name in rows]
    settings = {"preset": "detector-stage-2", "backbone": backbones["encoder"], "precision": "fp32", "runtime": "torch"}
    settings |= {"backbone_layers": 0, "frozen_layers": 0, "lora_rank": 2, "window": 64, "texts_at_once": 0}
    settings |= {"epochs": 1, "draws": 0.5, "mined": 8}
    epochs = []
    draw = Sampler.draw
    monkeypatch.setattr(Sampler, "draw", lambda *arguments: epochs.append(draw(*arguments)) or epochs[-1])

    def train(name, code=0, **more):
        files = [part for path in paths for part in ("--train", path)]
        return cli("train", "robust", *files, "--out", tmp_path / name, *toys.flags(settings | more), code=code)

    assert "run `make corpus` again" in train("0", start="", code=2).err
    settings["left_out"] = "mixed.jsonl,human.jsonl,polished.jsonl"
    train("0", start="")
    train("1", start=tmp_path / "0")
    train("2", start=tmp_path / "1")

    cold, first, second = ([crop.words for crop in crops] for crops in epochs)
    assert len(first) > len(cold), "a warm start mines hard negatives before its first epoch"
    assert first[:30] != second[:30]
    config = semeval_c.load(tmp_path / "2").config
    assert [source.name for source in config.train_files] == ["train.jsonl"]
    assert [(group.texts, group.set_threshold) for group in config.calibration.writers] == [(20, False), (24, True)]
    before, after = (load_file(tmp_path / name / "model.safetensors") for name in "12")
    assert not all(torch.equal(before[name], after[name]) for name in before)


@pytest.mark.program("make")
@pytest.mark.parametrize("target", ["detector", "detector-stage", "detector-small"])
def test_make_says_to_build_an_older_corpus_again(target, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "corpus.json").write_text("{}")
    command = ["make", "--old-file=install", target, f"DATA={tmp_path}", "BIN=/nowhere"]
    ran = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert ran.returncode == 2
    assert "run make corpus again" in ran.stderr


@pytest.mark.parametrize(
    ("model", "preset"), [("robust", "detector"), ("robust", "detector-stage-2"), ("compact", "detector")]
)
def test_no_detector_trains_on_the_texts_that_set_its_threshold(model, preset):
    assert "polished.jsonl" in FineTuningSettings.parse_for(model, {"preset": preset}).left_out.split(",")
