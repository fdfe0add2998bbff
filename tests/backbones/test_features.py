import sys

import numpy as np
import pytest
import torch

from semeval_c import Document, SemevalError
from semeval_c.backbones.embeddings import SentenceEmbedder
from semeval_c.backbones.language_model import LanguageModel
from semeval_c.models.tuesents import stylometry
from semeval_c.text.lexical import repeat_distances
from semeval_c.text.subwords import tokenize

CPU = torch.device("cpu")


@pytest.mark.spacy
def test_stylometry_has_the_right_values_in_named_columns():
    [table] = stylometry.stylometry([Document("The old cat sat, slowly. Why? ...")], "raw", "en_core_web_sm")
    first = dict(zip(stylometry.COLUMNS, table[0], strict=True))
    expected = {"token_count": 5, "comma_count": 1, "space_count": 4, "pos_NOUN_count": 1, "pos_ADV_count": 1}
    assert first.items() >= expected.items()
    assert first["token_length_mean"] == pytest.approx(3.6)
    assert first["flesch_reading_ease"] > 90
    assert table.shape == (3, len(stylometry.COLUMNS))
    assert np.isfinite(table).all()


@pytest.mark.spacy
def test_stylometry_is_the_same_from_workers_and_from_the_cache(cache, monkeypatch):
    documents = [Document(f"There are {n} cats here. " + "Yes. " * n) for n in range(4)]
    expected = stylometry._extract("en_core_web_sm", [document.sentences("raw") for document in documents])
    monkeypatch.setattr(stylometry, "_TEXTS_FOR_WORKERS", 1)
    monkeypatch.setattr(stylometry, "_TEXTS_PER_JOB", 2)
    assert all(map(np.array_equal, stylometry.stylometry(documents, "raw", "en_core_web_sm"), expected))
    monkeypatch.setattr(stylometry, "_extract", None)
    assert all(map(np.array_equal, stylometry.stylometry(documents, "raw", "en_core_web_sm"), expected))


@pytest.mark.spacy
def test_a_missing_pipeline_gets_its_command():
    with pytest.raises(SemevalError, match="python -m spacy download en_core_web_xl"):
        stylometry.load_pipeline("en_core_web_xl")


def test_a_missing_extra_gets_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(SemevalError, match=r"pip install .*\[stylometry\]"):
        stylometry.load_pipeline("any")


@pytest.mark.parametrize("vocabulary", [0, 100])
def test_token_scores_are_those_of_the_logits_of_all_tokens_or_of_the_first_and_its_own(backbones, vocabulary):
    reader = LanguageModel(backbones["causal"], CPU, layer=1, scores=True, vocabulary=vocabulary, precision="fp32")
    [tokens] = tokenize(reader.backbone.plain_tokenizer, [Document("The method is sound, I think.")], "raw")
    [rows] = reader.features([tokens], cached=False)
    ids = torch.tensor([0, *tokens.ids])
    logits = reader.model(ids[None]).logits[0, :-1].detach()
    if vocabulary:
        logits[:, [token for token in range(vocabulary, logits.shape[1]) if token not in ids]] = -torch.inf
    predicted = torch.distributions.Categorical(logits=logits)
    ranks = (predicted.logits > predicted.log_prob(ids[1:])[:, None]).sum(1)
    expected = torch.stack([-predicted.log_prob(ids[1:]), predicted.entropy(), ranks.log1p()], 1)
    assert rows[:, -4:-1] == pytest.approx(expected.numpy(), abs=0.01)

    earlier = [set(tokens.ids[:position]) for position in range(len(tokens.ids))]
    q = np.array([float(p[list(used)].sum()) for p, used in zip(predicted.probs, earlier, strict=True)])
    r = np.array([token in used for token, used in zip(tokens.ids, earlier, strict=True)])
    assert 0 < r.mean() < 1
    assert rows[:, -1] == pytest.approx((q - r) / np.sqrt(q * (1 - q) + 0.08), abs=0.01)


def test_each_distinct_sentence_is_embedded_once(backbones, cache, monkeypatch):
    embedder, read = SentenceEmbedder(backbones["encoder"], None, CPU), []
    original = embedder._mean_pool
    monkeypatch.setattr(embedder, "_mean_pool", lambda ids, mask: read.extend(ids) or original(ids, mask))
    first = embedder.embed(["One.", "Two of them.", "One."])
    assert np.array_equal(embedder.embed(["Three.", "One."])[1], first[2])
    assert len(read) == 3


def test_repeats_say_how_far_back_a_phrase_was():
    assert (repeat_distances(np.array([5, 6, 7, 8, 5, 6], np.uint64)) % 12)[-2:].tolist() == [[3, 0, 0], [3, 3, 0]]


def test_a_pass_for_hidden_states_also_caches_the_scores(backbones, cache, monkeypatch):
    both, scores = (LanguageModel(backbones["causal"], CPU, layer=layer, scores=True) for layer in (1, 0))
    texts = tokenize(both.backbone.plain_tokenizer, [Document("The method is sound, I think.")], "raw")
    [expected] = scores.features(texts, cached=False)
    both.features(texts, cached=True)
    monkeypatch.setattr(scores, "_compute", None)
    assert np.array_equal(scores.features(texts, cached=True)[0], expected)
