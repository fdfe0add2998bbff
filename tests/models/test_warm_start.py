"""`robust` going on from a saved model."""

from collections import Counter

import pytest
import toys

import semeval_c
from semeval_c.models.taggers.sampling_weights import domain_weights


@pytest.fixture
def go_on(cli, robust, backbones, tmp_path):
    def run(*files, code=0, **more):
        settings = toys.toy_settings("robust", backbones) | {"start": robust, "epochs": 1, "learning_rate": 1e-9}
        options = [part for file in files for part in ("--train", file)]
        return cli("train", "robust", *options, "--out", tmp_path / "m", *toys.flags(settings | more), code=code)

    return run


def test_it_keeps_what_was_learned_and_records_what_was_seen(go_on, robust, tmp_path):
    go_on(toys.write_jsonl(tmp_path / "mine.jsonl", toys.plain_rows(40, 900)))
    model = semeval_c.load(tmp_path / "m")
    assert abs(model.predict(toys.plain_row(1, 70, 30)["text"])[0].label - 70) <= 1
    assert model.config.domains == ["both", "mine"]
    assert model.config.other_files == semeval_c.load(robust).config.train_files


def test_it_holds_out_nothing_that_the_start_trained_on(go_on, robust, tmp_path):
    go_on(robust.with_name("both.jsonl"), held_out=0.5)
    earlier, later = (set(semeval_c.load(folder).config.held_out_groups) for folder in (robust, tmp_path / "m"))
    assert later
    assert later <= earlier


def test_a_start_that_does_not_fit_is_refused(go_on, light):
    assert "must hold a `robust` model" in go_on(toys.TRAIN, start=light, code=2).err
    assert "other sizes" in go_on(toys.TRAIN, lora_rank=3, code=2).err


def test_new_domains_get_their_share_of_the_draws():
    domains, shares = ["old"] * 90 + ["older"] * 8 + ["new"] * 2, Counter()
    weights = domain_weights(domains, 0, ["old", "older"], 0.4)
    for domain, weight in zip(domains, weights, strict=True):
        shares[domain] += weight
    assert shares == pytest.approx({"old": 0.3, "older": 0.3, "new": 0.4})
