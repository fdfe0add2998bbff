"""Pooling with token scores, and `--adapt`, on texts whose scores are drawn with a known step."""

import json
from dataclasses import replace

import numpy as np
import pytest
from toys import DEV, TRAIN, plain_rows, toy_settings, write_jsonl

import semeval_c
from semeval_c import Document, Estimate
from semeval_c.decoding.boundary import softmax
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.ood import ood_scores
from semeval_c.decoding.prediction import decode
from semeval_c.decoding.token_scores import ScoredText, fitted_constants, penalty_score, with_change_point
from semeval_c.entry.trust import summarize_uncertainty, uncertainty_row
from semeval_c.models.baselines.trivial import Constant
from semeval_c.models.registry import create
from semeval_c.training.adaptation import adapt, parts

WORDS = 200
CONSTANTS = fitted_constants()
STRANGE = " ".join(f"Quux{n} zorbles, vexingly; jaw" for n in range(12))


def scored(step, label, rng, novelty_step=0.0):
    """A text of one token a word, whose scores are standard normal round a human's means, plus the steps."""
    machine = np.arange(WORDS) >= label
    predictability = CONSTANTS.human_predictability + rng.normal(size=WORDS) + step * machine
    novelty = CONSTANTS.human_novelty + rng.normal(size=WORDS) + novelty_step * machine
    scores = np.zeros((WORDS, 4))
    scores[:, 0] = CONSTANTS.opening_nats * np.exp(-np.arange(WORDS) / 12) - 4 * predictability
    scores[:, 3] = novelty - CONSTANTS.decorrelation * 4 * predictability
    return ScoredText(scores, np.arange(WORDS + 1), [0])


def pooled(text, ood_scores=(1.0, 1.0), network=None, constants=CONSTANTS, logits=None):
    network = np.zeros(WORDS) if network is None else network
    alone = Estimate(np.append(softmax(network), 0), evidence=np.zeros(WORDS) if logits is None else logits)
    return with_change_point(alone, text, np.array(ood_scores), constants)


def decoded(estimate):
    return decode(Document("a " * (WORDS - 1)), estimate, Calibration())


def answers(step, count, topic="a", novelty_step=0.0, **more):
    rng, predictions = np.random.default_rng(count), []
    for label in (WORDS * rng.beta(CONSTANTS.position_alpha, CONSTANTS.position_beta, count)).astype(int).tolist():
        text = " ".join(f"{topic}{word}" for word in rng.integers(50, size=WORDS))
        estimate = pooled(scored(step, label, rng, novelty_step), **more)
        predictions.append(decode(Document(text, label=label), estimate, Calibration()))
    return predictions


def error(predictions):
    return np.mean([abs(p.label - p.document.gold) for p in predictions])


def test_the_network_decides_a_familiar_text_and_counts_least_in_a_new_domain():
    wrong = -np.abs(np.arange(WORDS) - 150) / 2
    text = scored(0.5, 60, np.random.default_rng(0))
    familiar, new_generator, new_domain = (decoded(pooled(text, ood, wrong)) for ood in ([0, 0], [0, 1], [1, 0]))
    assert familiar.probabilities[:-1] == pytest.approx(softmax(wrong))
    assert familiar.label > new_generator.label > new_domain.label
    assert new_domain.interval[0] <= 60 <= new_domain.interval[1]


def test_signs_of_a_penalty_make_a_doubtful_text_unfamiliar_but_not_a_clearly_familiar_one():
    rng, network = np.random.default_rng(0), Estimate(np.append(softmax(np.zeros(WORDS)), 0), evidence=np.zeros(WORDS))
    sampled, penalized = (
        np.median([penalty_score(network, scored(step, 80, rng, novelty_step), CONSTANTS) for _ in range(9)])
        for step, novelty_step in [(0.5, 0.0), (0.0, 0.8)]
    )
    rises, ranges = np.array([6.0, 9.0]), np.array([5.5, 4.5])
    assert ood_scores(rises, ranges, sampled).tolist() == [0, 0]
    assert ood_scores(rises, ranges, penalized).tolist() == [1, 0]
    assert ood_scores(rises, np.zeros(2), penalized).tolist() == [0, 0]


def test_a_repetition_penalty_is_found_only_with_the_repetition_score():
    without = fitted_constants(repetition=False)
    assert error(answers(0.0, 100, novelty_step=0.8)) < 0.4 * error(answers(0.0, 100, "a", 0.8, constants=without))
    assert error(answers(0.8, 100)) < 1.2 * error(answers(0.8, 100, constants=without))


def test_a_text_as_predictable_as_a_machines_throughout_is_given_an_early_boundary():
    human, machine = (decoded(pooled(scored(step, 0, np.random.default_rng(0)))) for step in (0.0, 0.4))
    assert machine.label < human.label - 10


def test_a_sentence_start_and_the_word_logits_draw_the_boundary():
    text = scored(0.3, 100, np.random.default_rng(0))
    plain = decoded(pooled(text)).probabilities
    at_sentence = decoded(pooled(replace(text, sentence_starts=[0, 90]))).probabilities
    assert at_sentence[90] / at_sentence[91] > 2 * plain[90] / plain[91]
    human_until_150 = np.where(np.arange(WORDS) < 150, -8.0, 8.0)
    assert decoded(pooled(text, logits=human_until_150)).label > decoded(pooled(text)).label + 10


def test_word_logits_that_are_wrong_cannot_overrule_a_clear_step():
    text = scored(0.8, 60, np.random.default_rng(0))
    human_until_180 = np.where(np.arange(WORDS) < 180, -50.0, 50.0)
    assert decoded(pooled(text, logits=human_until_180)).label == pytest.approx(decoded(pooled(text)).label, abs=2)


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


def test_it_finds_how_each_kind_of_text_was_decoded():
    sampled, penalised = answers(0.4, 300), answers(0.0, 301, "b", novelty_step=0.4)
    found = adapt([*sampled, *penalised])
    assert error(found[:300]) < error(sampled)
    assert error(found[300:]) < error(penalised)


def test_it_leaves_alone_texts_that_the_network_knows():
    familiar = Estimate(np.full(WORDS + 1, 1 / (WORDS + 1)), token_scores=np.zeros(WORDS))
    predictions = [decode(Document(f"{n} " * (WORDS - 1)), familiar, Calibration()) for n in range(60)]
    assert adapt(predictions) == predictions


def test_it_reads_no_label_and_few_texts_tell_it_nothing_however_often_they_are_given():
    given = answers(0.4, 60)
    blind = [decode(Document(p.document.text), p.estimate, p.calibration) for p in given]
    assert [p.label for p in adapt(blind)] == [p.label for p in adapt(given)] != [p.label for p in given]
    assert not any(p.estimate.adapted for p in adapt(given[:20] * 20))


def test_a_large_file_is_cut_into_equal_parts_in_order():
    documents = [Document("a " * 999, n) for n in range(900)]
    assert [[d.id for d in part] for part in parts(documents)] == [[*range(n, n + 300)] for n in (0, 300, 600)]


def test_the_manifest_and_the_scores_say_what_was_adapted(cli, tmp_path, monkeypatch):
    drawn = {p.document.text: p for p in answers(0.4, 60)}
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
    assert pooling["hidden"].numpy() == pytest.approx(plain["hidden"].numpy(), abs=0.01)


def test_the_table_of_n_grams_grows_with_the_training_texts():
    from semeval_c.models.base import TrainingData
    from semeval_c.models.nn.ngram_counts import resolve_table_size

    models = [create("light"), create("light")]
    for model, rows in zip(models, (730, 3649), strict=True):
        resolve_table_size(model, TrainingData([Document("word " * 260)] * rows), 12)
    assert models[1].config.settings["phrase_buckets"] / models[0].settings.phrase_buckets == pytest.approx(5, 0.01)
