"""`--adapt`."""

from random import Random

import numpy as np
import pytest
from toys import DEV, plain_rows, read_jsonl, toy_settings, write_jsonl

import semeval_c
from semeval_c import Document, Estimate
from semeval_c.models.registry import create
from semeval_c.training import adaptation


def unsure(vectors):
    """A model that knows nothing, and whose frozen features are each word's vector and its position."""
    model = create("constant")

    def estimate(document):
        n = document.n_words
        features = np.array([[*vectors.get(word, np.zeros(8)), 30 * k / n] for k, word in enumerate(document.words)])
        return Estimate(np.append(np.ones(n) / n, 0), features=features.astype(np.float16))

    model.estimate = lambda documents: list(map(estimate, documents))
    return model


@pytest.fixture(scope="module")
def task():
    rng, draw = np.random.default_rng(0), Random(0)
    vectors = {f"{side}{n}": rng.normal(mean, 1, 8) for side, mean in (("h", -0.4), ("m", 0.4)) for n in range(300)}
    labels = [draw.randint(15, 70) for _ in range(120)]
    texts = [" ".join(f"{'hm'[k >= label]}{draw.randrange(300)}" for k in range(90)) for label in labels]
    return unsure(vectors), texts, np.array(labels)


def answers(model, documents):
    return np.array([prediction.label for prediction in adaptation.adapted(model, documents)])


def test_it_learns_the_authors_from_the_texts_alone(task):
    model, texts, labels = task
    found = answers(model, list(map(Document, texts)))
    assert abs(found - labels).mean() < abs(45 - labels).mean() / 3
    misleading = [Document(text, n, 0, {"group": "one", "domain": n}) for n, text in enumerate(texts)]
    assert answers(model, misleading).tolist() == found.tolist()


def test_a_text_learns_nothing_from_rows_with_its_own_opening():
    from semeval_c.files.splits import fold_numbers
    from semeval_c.training.probe import FOLDS, Probe, Words

    documents = [Document(" ".join(f"w{n // 2}x{k}" for k in range(30))) for n in range(40)]
    words = Words(documents, fold_numbers(documents, FOLDS))
    probe = Probe(words, [np.zeros((30, 2))] * 40)
    targets = np.zeros(1200, np.float32)
    targets[:30] = 1
    assert not probe._ngram_means(targets)[30:60, :2].any()


def test_a_large_file_is_adapted_to_in_parts_and_odd_texts_are_left_alone(task, monkeypatch):
    model, texts, labels = task
    monkeypatch.setattr(adaptation, "_WORDS_AT_ONCE", 6000)
    *found, empty, short = answers(model, list(map(Document, [*texts, "", "h1 h2 m1"])))
    assert abs(found - labels).mean() < abs(45 - labels).mean() / 2
    assert (empty, short) == (0, 1)


def test_it_does_nothing_with_few_texts_or_no_frozen_features(cli, light, backbones, tmp_path):
    semeval_c.train("surprisal", plain_rows(8), **toy_settings("surprisal", backbones)).save(tmp_path / "m")
    for model, cause in ((light, "frozen features"), (tmp_path / "m", "different openings")):
        plain, ran = (cli("predict", DEV, "--model", model, "--out", "-", *more) for more in ((), ("--adapt",)))
        assert cause in ran.err
        assert ran.out == plain.out
    many = write_jsonl(tmp_path / "many.jsonl", plain_rows(60, 100))
    assert (
        "changes nothing" not in cli("predict", many, "--model", tmp_path / "m", "--out", tmp_path / "p", "--adapt").err
    )
    assert [row["id"] for row in read_jsonl(tmp_path / "p")] == list(range(100, 160))
