"""`surprisal` keeps its training features on disk, and computes token scores only for the texts that need them."""

import errno
import io
from random import Random

import numpy as np
import pytest
import torch
from toys import plain_row, plain_rows, toy_settings

import semeval_c
from semeval_c import Document, TrainingData
from semeval_c.backbones import language_model
from semeval_c.decoding import outputs
from semeval_c.models.nn.batching import collate
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.registry import create
from semeval_c.models.taggers import feature_file
from semeval_c.models.taggers.feature_file import FeatureFile
from semeval_c.models.taggers.surprisal import Surprisal

CPU = torch.device("cpu")
STRANGE = "Zebras quietly juggle; xylophones vex 17 jackdaws! " * 8


@pytest.fixture(scope="module")
def settings(backbones):
    return toy_settings("surprisal", backbones) | {"token_scores": False, "phrase_buckets": "auto", "networks": 1}


@pytest.fixture(scope="module")
def folder(settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("surprisal") / "model"
    semeval_c.train("surprisal", plain_rows(60), **settings | {"epochs": 8, "learning_rate": 0.02}, held_out=0.4).save(
        folder
    )
    return folder


@pytest.fixture
def scored(monkeypatch):
    """A list that gets an item whenever token scores are computed."""
    calls, original = [], language_model.token_scores
    monkeypatch.setattr(language_model, "token_scores", lambda *a, **k: calls.append(1) or original(*a, **k))
    return calls


def test_training_computes_no_scores_and_streams_the_batches_that_memory_would_hold(
    settings, cache, scored, monkeypatch
):
    def prepare(model, data):
        sampler = original(model, data)
        assert not scored
        assert all(example.inputs["hidden"].ndim == 1 for example in sampler.examples)
        in_memory = Sampler(model.encode(data.train), splices=sampler.splices, crop=sampler.crop)
        batches.extend(collate(drawn.draw(Random(0), 0), CPU) for drawn in (sampler, in_memory))
        return sampler

    batches, original = [], Surprisal.prepare
    monkeypatch.setattr(Surprisal, "prepare", prepare)
    documents = [Document(row["text"], label=row["label"]) for row in plain_rows(12)] + [Document("", label=1)]
    create("surprisal", settings | {"crop": 40, "epochs": 1}).fit(TrainingData(documents, []))
    streamed, in_memory = batches
    assert torch.equal(streamed.inputs["hidden"], in_memory.inputs["hidden"])


@pytest.mark.parametrize(("rows", "cascade", "epochs"), [(12, True, 8), (6, True, 4), (1, True, 2), (1, False, 8)])
def test_a_large_file_gets_fewer_epochs_in_every_part_of_the_cascade(settings, rows, cascade, epochs, monkeypatch):
    monkeypatch.setattr("semeval_c.models.taggers.surprisal._FULL_EPOCH_ROWS", rows)
    changes = {"epochs": 8, "character_epochs": 8, "cascade": cascade, "held_out": 0}
    training = semeval_c.train("surprisal", plain_rows(12), **settings | changes).config.training
    assert {record["epochs"] for record in (training, *training["parts"].values())} == {epochs}


def test_only_a_text_that_may_be_unfamiliar_is_scored(folder, cache, scored):
    model, kinds = semeval_c.load(folder), set()
    for text in [*(row["text"] for row in plain_rows(5, 500)), STRANGE]:
        scored.clear()
        [prediction] = model.predict(text)
        assert scored or prediction.estimate.ood_score == 0
        kinds.add(bool(scored))
    assert kinds == {True, False}


def test_the_backbone_reads_only_round_the_boundary_and_nothing_of_a_new_domain(folder, monkeypatch):
    model, words_read = semeval_c.load(folder), []
    encode = model.encode
    monkeypatch.setattr(model, "encode", lambda texts: words_read.extend(t.n_words for t in texts) or encode(texts))
    familiar, strange = model.predict([plain_row(1, 900, 600)["text"], STRANGE])
    assert abs(familiar.boundary - 900) <= 2
    assert len(familiar.word_logits) == 1500
    assert strange.estimate.ood_score == 1
    [window] = words_read
    assert 320 <= window < 500


def test_a_text_that_is_read_in_pieces_gets_the_scores_of_all_of_them(folder, monkeypatch):
    monkeypatch.setattr(outputs, "_CHUNK_WORDS", 20)
    [estimate, _] = semeval_c.load(folder).estimate([Document(STRANGE), Document("Zebras juggle.")])
    assert len(estimate.token_scores) == Document(STRANGE).n_words
    assert estimate.features[-20:, 0].any()


class SmallDisk(io.BytesIO):
    def write(self, data):
        if self.tell() >= 50:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(data[: 50 - self.tell()])


@pytest.mark.parametrize("disk", ["free", "full", "unwritable"])
def test_features_come_back_whole_from_any_disk_and_leave_no_file(disk, cache, caplog, monkeypatch):
    if disk == "full":
        monkeypatch.setattr(feature_file, "TemporaryFile", lambda **_: SmallDisk())
    if disk == "unwritable":
        cache.write_text("a file in the cache's place")
    rows, file = np.arange(60, dtype=np.float16).reshape(20, 3), FeatureFile(3)
    numbers = np.concatenate([file.append(part) for part in np.split(rows, [5, 5, 12])])
    chosen = [7, 8, 9, 0, 1, 19, 19, 3]
    assert np.array_equal(file.read(torch.from_numpy(numbers[chosen])), rows[chosen])
    file.close()
    assert ("in memory" in caplog.text) == (disk != "free")
    assert not list(cache.glob("*"))
