"""A refit trains a calibrated model on with its held-out texts."""

import pytest
import torch
from toys import ROOT, plain_rows, read_jsonl

import semeval_c
from semeval_c.decoding import ood
from semeval_c.files.dataset import as_documents

SMALL = {"epochs": 3, "character_epochs": 1, "phrase_buckets": 1009, "buckets": 256}
ROWS = plain_rows(150)


@pytest.fixture(scope="module")
def plain():
    return semeval_c.train("light", ROWS, **SMALL)


@pytest.fixture(scope="module")
def refitted():
    return semeval_c.train("light", ROWS, refit=0.33, **SMALL)


def counts(model):
    return model.stored_tensors["members.0.tallies.counts"]


def test_every_row_is_counted_once(plain, refitted):
    on_all_rows = semeval_c.train("light", ROWS, held_out=0, **SMALL)
    assert torch.equal(counts(refitted), counts(on_all_rows))
    assert not torch.equal(counts(refitted), counts(plain))


def test_the_character_model_goes_on_training_too(plain, refitted):
    before, after = (model.parts["char-lstm"].stored_tensors for model in (plain, refitted))
    assert torch.equal(before["members.0.characters"], after["members.0.characters"])
    assert not torch.equal(before["members.0.embedding.weight"], after["members.0.embedding.weight"])


def test_what_was_measured_on_the_held_out_texts_is_kept(plain, refitted, tmp_path):
    refitted.save(tmp_path / "model")
    loaded = semeval_c.load(tmp_path / "model")
    assert loaded.config.calibration == plain.config.calibration
    assert loaded.config.calibration.has_intervals
    assert loaded.familiar_ranges.all()
    assert loaded.config.run_logs == plain.config.run_logs
    assert loaded.config.training["refit_rows"] == len(ROWS)


def test_the_ranges_of_the_ood_signals_rise_with_the_signals():
    """Every text has more known n-grams and larger logits afterwards. The earlier ranges would let new domains in."""
    rows = read_jsonl(ROOT / "src" / "semeval_c" / "data" / "sample" / "subtaskC_train.jsonl")
    settings = {"epochs": 2, "character_epochs": 0, "held_out": 0.5}
    before, after = (semeval_c.train("light", rows, refit=refit, **settings).familiar_ranges for refit in (0, 1))
    assert (after[:, ood.DOMAIN] > before[:, ood.DOMAIN] + 0.02).all()
    assert (after[:, ood.GENERATOR] / before[:, ood.GENERATOR] > 1.2).all()


def test_no_row_passes_for_unseen_afterwards(plain, refitted):
    documents = list(as_documents(ROWS))
    assert len(plain.config.unseen(documents)) == plain.config.training["held_out_rows"] > 0
    assert refitted.config.unseen(documents) == []


@pytest.mark.parametrize("how", ["dev", "left_out"])
def test_dev_and_left_out_texts_are_never_trained_on(how):
    others = plain_rows(25, 500, domain="far")
    if how == "dev":
        model = semeval_c.train("light", ROWS, dev=others, refit=0.33, **SMALL)
    else:
        model = semeval_c.train("light", ROWS + others, left_out="far", refit=0.33, **SMALL)
    assert len(model.config.unseen(list(as_documents(others)))) == len(others)
    assert torch.equal(counts(model), counts(semeval_c.train("light", ROWS, held_out=0, **SMALL)))
