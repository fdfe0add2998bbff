"""Pooling with token scores, and `--adapt`, on texts whose scores are drawn with a known step."""

import json
from dataclasses import replace

import numpy as np
import pytest
from toys import DEV, TRAIN, plain_rows, toy_settings, write_jsonl

import semeval_c
from semeval_c import Document, Estimate
from semeval_c.decoding import token_scores
from semeval_c.decoding.boundary import softmax
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.prediction import decode
from semeval_c.entry.trust import summarize_uncertainty, uncertainty_row
from semeval_c.models.baselines.trivial import Constant
from semeval_c.models.registry import create
from semeval_c.training.adaptation import adapt, parts

WORDS = 200
STRANGE = " ".join(f"Quux{n} zorbles, vexingly; jaw" for n in range(12))


def estimate(step, label, rng, ood_score=1.0, network=None):
    scores = np.zeros((WORDS, 3))
    opening = np.exp(-np.arange(WORDS) / 12)
    scores[:, 0] = opening + 4 * (0.28 + rng.normal(size=WORDS) - step * (np.arange(WORDS) >= label))
    network = np.zeros(WORDS) if network is None else network
    terms = token_scores.step_terms(scores, np.arange(WORDS + 1))
    return token_scores.with_change_point(Estimate(np.append(softmax(network), 0)), terms, np.full(2, ood_score))


def answers(step, count, topic="a", **more):
    rng, predictions = np.random.default_rng(count), []
    for label in (WORDS * rng.beta(2, 2.5, count)).astype(int).tolist():
        text = " ".join(f"{topic}{word}" for word in rng.integers(50, size=WORDS))
        predictions.append(decode(Document(text, label=label), estimate(step, label, rng, **more), Calibration()))
    return predictions


def error(predictions):
    return np.mean([abs(p.label - p.document.gold) for p in predictions])


def test_a_sure_network_decides_a_familiar_text_and_the_scores_an_unfamiliar_one():
    wrong = -np.abs(np.arange(WORDS) - 150) / 4
    familiar, strange = (
        decode(Document("a " * (WORDS - 1)), estimate(1, 60, np.random.default_rng(0), u, wrong), Calibration())
        for u in (0.0, 1.0)
    )
    assert abs(familiar.label - 150) < 5
    assert strange.interval[0] <= 60 <= strange.interval[1] < 150


def test_the_network_counts_for_more_with_a_new_generator_than_in_a_new_kind_of_writing():
    alone = Estimate(np.append(softmax(-np.abs(np.arange(WORDS) - 150) / 4), 0))
    terms = estimate(0.3, 60, np.random.default_rng(0)).features[:, :2]
    familiar, generator, writing = (
        decode(
            Document("a " * (WORDS - 1)), token_scores.with_change_point(alone, terms, np.array(missing)), Calibration()
        )
        for missing in ([0.0, 0.0], [0.0, 1.0], [1.0, 0.0])
    )
    assert familiar.probabilities == pytest.approx(alone.probabilities)
    assert familiar.label > generator.label > writing.label


def test_a_text_as_predictable_as_a_machines_throughout_is_given_an_early_boundary():
    noise = 4 * np.random.default_rng(0).normal(size=WORDS)
    labels = []
    for mean in (1.1, -0.4):
        terms = token_scores.step_terms(np.outer(noise - noise.mean() + mean, [1, 0, 0]), np.arange(WORDS + 1))
        even = token_scores.with_change_point(Estimate(np.append(np.full(WORDS, 1 / WORDS), 0)), terms, np.ones(2))
        labels.append(decode(Document("a " * (WORDS - 1)), even, Calibration()).label)
    assert labels[1] < labels[0] - 10


def test_intervals_and_the_expected_error_are_right_where_only_the_scores_know():
    reports = {}
    for step in (0.3, 0.6):
        predictions = answers(step, 200)
        low, high = (reports.setdefault(step, summarize_uncertainty([*map(uncertainty_row, predictions)])))[
            "expected_mae_range"
        ]
        assert low < error(predictions) < high
        assert np.mean([p.interval[0] <= p.document.gold <= p.interval[1] for p in predictions]) > 0.85
    assert reports[0.3]["median_width"] > reports[0.6]["median_width"]
    assert reports[0.3]["expected_mae"] > reports[0.6]["expected_mae"]


def test_it_finds_the_opposite_sign_in_one_kind_and_leaves_the_other_alone():
    usual, opposite = answers(0.35, 150), answers(-0.4, 151, "b")
    found = adapt([*usual, *opposite])
    assert found[:150] == usual
    assert not any(p.estimate.adapted for p in found[:150])
    assert error(found[150:]) < 0.9 * error(opposite)


def test_it_leaves_alone_a_kind_with_no_step_and_texts_that_the_network_knows():
    for predictions in (answers(0.0, 150), answers(-0.6, 60, ood_score=0.0)):
        assert adapt(predictions) == predictions


def test_the_network_places_a_fall_in_predictability_that_builds_up_slowly():
    rng, predictions = np.random.default_rng(0), []
    for number, label in enumerate(rng.integers(30, 90, 60).tolist()):
        network = -np.abs(np.arange(WORDS) - label) / 2
        late = estimate(-1.0, label + 60, rng, network=network)
        predictions.append(decode(Document(f"{number} " * (WORDS - 1), label=label), late, Calibration()))
    assert error(adapt(predictions)) < 5 < error(predictions)


def test_it_reads_no_label_and_few_texts_tell_it_nothing_however_often_they_are_given():
    opposite = answers(-0.6, 60)
    blind = [decode(Document(p.document.text), p.estimate, p.calibration) for p in opposite]
    assert [p.label for p in adapt(blind)] == [p.label for p in adapt(opposite)] != [p.label for p in opposite]
    assert not any(p.estimate.adapted for p in adapt(opposite[:20] * 20))


def test_a_large_file_is_cut_into_equal_parts_in_order():
    documents = [Document("a " * 999, n) for n in range(900)]
    assert [[d.id for d in part] for part in parts(documents)] == [[*range(n, n + 300)] for n in (0, 300, 600)]


def test_the_manifest_and_the_scores_say_what_was_adapted(cli, tmp_path, monkeypatch):
    drawn = {p.document.text: p for p in answers(-0.6, 60)}
    monkeypatch.setattr(Constant, "estimate", lambda _, documents: [drawn[d.text].estimate for d in documents])
    rows = [{"id": n, "text": text, "label": p.document.gold} for n, (text, p) in enumerate(drawn.items())]
    write_jsonl(tmp_path / "data" / DEV.name, rows)
    write_jsonl(tmp_path / "data" / TRAIN.name, rows)
    options = ("--data", tmp_path / "data", "--model", "constant", "--out", tmp_path)
    for more in ((), ("--adapt",)):
        shown = cli("submit", *options, *more).out
        manifest = json.loads((tmp_path / "constant" / "manifest.json").read_text())
        report = manifest["trust"][DEV.name]
        assert (manifest["adapted"], report["adapted_texts"], report["unfamiliar"]) == (bool(more), 60 * len(more), 1)
        assert f"{report['expected_mae']} ({report['expected_mae_range'][0]} to" in shown
    assert "(open, adapted)" in cli("score-submission", *options).out


@pytest.fixture(scope="module")
def surprisal(backbones, tmp_path_factory):
    settings = toy_settings("surprisal", backbones) | {"token_scores": False, "phrase_buckets": "auto", "networks": 1}
    folder = tmp_path_factory.mktemp("surprisal") / "model"
    semeval_c.train("surprisal", plain_rows(60), **settings, held_out=0.4).save(folder)
    return folder


def test_a_saved_model_tells_a_text_unlike_those_it_trained_on(surprisal):
    model = semeval_c.load(surprisal)
    *familiar, strange = model.predict([*(row["text"] for row in plain_rows(9, 500)), STRANGE])
    assert np.median([p.estimate.ood_score for p in familiar]) == 0
    assert strange.estimate.ood_score == 1


def test_an_ensemble_answers_an_unfamiliar_text_as_its_surprisal_does(surprisal, light):
    ensemble = semeval_c.train("ensemble", plain_rows(30, 700), members=f"{light},{surprisal}")
    ensemble.config.calibration = replace(ensemble.config.calibration, temperature=3.0, position=(2.0, 9.0))
    [together], [alone] = ensemble.predict(STRANGE), semeval_c.load(surprisal).predict(STRANGE)
    assert together.probabilities[:-1] / together.probabilities[:-1].sum() == pytest.approx(
        alone.probabilities[:-1] / alone.probabilities[:-1].sum()
    )
    assert together.estimate.weight == alone.estimate.weight < 1  # So `--adapt` can give it back.


def test_pooling_leaves_the_networks_inputs_as_they_are(backbones):
    settings = toy_settings("surprisal", backbones) | {"token_scores": False}
    pooling, plain = (
        create("surprisal", settings | {"pooling": on}).encode([Document(STRANGE)])[0].inputs for on in (True, False)
    )
    assert (pooling["scores"].shape[1], plain["scores"].shape[1]) == (3, 0)
    assert pooling["hidden"].numpy() == pytest.approx(plain["hidden"].numpy(), abs=0.01)


def test_the_table_of_n_grams_grows_with_the_training_texts():
    from semeval_c.models.base import TrainingData
    from semeval_c.models.nn.ngram_counts import resolve_table_size

    models = [create("light"), create("light")]
    for model, rows in zip(models, (730, 3649), strict=True):
        resolve_table_size(model, TrainingData([Document("word " * 260)] * rows), 12)
    assert models[1].config.settings["phrase_buckets"] / models[0].settings.phrase_buckets == pytest.approx(5, 0.01)
