"""Intervals, thresholds and the stored curve, fitted on made-up evidence."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from semeval_c import Document, Estimate, SemevalError, Settings
from semeval_c.decoding.boundary import softmax
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.prediction import decode
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.models.config import ModelConfig
from semeval_c.training import crf
from semeval_c.training.calibration import calibrate
from semeval_c.training.threshold import (
    HumanText,
    judgeable_texts,
    recalibrate_threshold,
    threshold_for,
    with_false_positives,
)


class Passages(Settings):
    learns_passages = property(lambda _: True)


def overconfident(count, seed):
    rng = np.random.default_rng(seed)
    documents = [Document(" ".join("w" * 200), label=int(rng.integers(40, 160))) for _ in range(count)]
    centres = [document.label + rng.normal(0, 8) for document in documents]
    return documents, [Estimate(softmax(-((np.arange(201) - c) ** 2) / 18)) for c in centres]


def test_calibration_makes_intervals_hold_nine_in_ten_new_texts():
    calibration = calibrate(*overconfident(300, 0))
    predictions = [decode(*pair, calibration) for pair in zip(*overconfident(500, 1), strict=True)]
    assert calibration.temperature > 3
    assert 0.85 <= np.mean([p.interval[0] <= p.document.label <= p.interval[1] for p in predictions]) <= 0.95
    assert calibration.mae == pytest.approx(np.mean([abs(p.label - p.document.label) for p in predictions]), abs=1)
    assert (calibration.has_intervals, calibrate(*overconfident(10, 0)).has_intervals) == (True, False)


def humans(count, low=0.0, high=0.5, kind="some", per_piece=1, words=200):
    """Their chances are evenly spread."""
    chances = np.linspace(low, high, count + 1)[1:].tolist()
    return [HumanText(chance, kind, (kind, n // per_piece), words) for n, chance in enumerate(chances)]


def share(some, threshold):
    return np.mean([human.p_all_human < threshold for human in some])


def test_the_threshold_keeps_to_the_worst_kinds_rate_and_to_the_pools():
    polished, plain = humans(1000, kind="polished"), humans(1000, 0.4)
    assert 0.04 < share(polished, threshold_for(polished + plain, 0.05)) < 0.05
    assert 0.007 < share(polished + plain, threshold_for(polished + plain, 0.05, 0.01)) < 0.01


def test_long_texts_are_held_to_the_rate_whoever_wrote_them():
    long = humans(200, words=2000)
    assert 0 < share(long, threshold_for(long + humans(2000, 0.3), 0.05)) < 0.05


def test_the_margin_is_wider_where_texts_share_their_pieces():
    assert threshold_for(humans(1000, per_piece=10), 0.05) < 0.8 * threshold_for(humans(1000), 0.05)


def test_one_odd_text_of_a_small_kind_does_not_set_the_threshold():
    assert threshold_for([HumanText(1e-9, "few", 0, 200), *humans(30, 0.3, kind="few"), *humans(500, 0.3)], 0.02) > 0.3


@pytest.mark.parametrize(("odd", "set_by_them"), [(3, False), (4, True)])
def test_three_odd_texts_of_one_kind_do_not_set_the_threshold_but_four_do(odd, set_by_them):
    kind = [HumanText(1e-9, "small", f"odd {n}", 200) for n in range(odd)] + humans(200, 0.3, kind="small")
    assert (threshold_for(kind + humans(2000, 0.3), 0.02) < 1e-9) == set_by_them


def test_a_rate_picks_a_point_of_the_stored_curve_with_both_error_rates():
    some, mixed = humans(500, kind="polished") + humans(500, 0.4), tuple(np.linspace(1e-4, 0.1, 51))
    stored = ModelConfig(
        model="any", calibration=with_false_positives(Calibration(threshold=0.001, mixed_chances=mixed), some, "essays")
    )
    calibration = ModelConfig.model_validate_json(stored.model_dump_json()).calibration
    lax = calibration.at_rate(0.12)
    assert (calibration.threshold, lax.worst.name, lax.worst.texts, lax.human_texts) == (0.001, "polished", 500, 1000)
    assert 0.08 < lax.worst.rate == share(some[:500], lax.threshold) == 2 * lax.false_alarm_rate < 0.1
    assert lax.miss_rate == pytest.approx(1 - lax.threshold / 0.1, abs=0.01)
    for own, rate, message in [
        (lax, 0.0005, "least is 0.001"),
        (lax, 5, "0.01 for 1%"),
        (Calibration(), 0.1, "no curve"),
    ]:
        with pytest.raises(SemevalError, match=message):
            own.at_rate(rate)


@pytest.mark.parametrize("rate", [0.001, 0.002, 0.005, 0.007, 0.01, 0.02])
def test_no_small_subgroup_exceeds_the_rate_that_a_user_asks_for(rate):
    polished = humans(300, high=0.05, kind="polished")
    everyone = polished + [human for n in range(6) for human in humans(300, 0.3, kind=f"plain {n}")]
    picked = with_false_positives(Calibration(), everyone, "essays").at_rate(rate)
    recalibrated = recalibrate_threshold(Calibration(), everyone, "essays", rate)
    assert share(polished, picked.threshold) <= rate
    assert rate / 2 - 1 / 300 <= share(polished, recalibrated.threshold) <= rate


def test_only_the_texts_that_set_the_threshold_are_recorded_as_such():
    assert recalibrate_threshold(Calibration(), humans(200), "ours", 0.1).writers[0].set_threshold
    assert not with_false_positives(Calibration(), humans(200), "ours").writers[0].set_threshold


def test_a_users_own_texts_set_the_threshold_unless_they_are_too_few():
    essays = [Document(f"{'They said that the road was closed. ' * 8}{n}") for n in range(40)]
    predictions = [decode(d, Estimate(softmax(np.zeros(d.n_words + 1))), Calibration()) for d in essays]
    assert (
        len(judgeable_texts([*predictions, decode(Document("Short"), Estimate(np.ones(2) / 2), Calibration())])) == 40
    )
    with pytest.raises(SemevalError, match=r"takes 50 different ones.* there are 40; give more, or a --rate of 0\.025"):
        recalibrate_threshold(Calibration(), judgeable_texts(predictions * 2), "ours", 0.02)
    calibration = recalibrate_threshold(Calibration(threshold=0.01, miss_rate=0.3), humans(200), "ours", 0.1)
    assert 0.07 < calibration.false_alarm_rate == share(humans(200), calibration.threshold) < 0.1
    assert (calibration.miss_rate, calibration.human_odds) == (None, (1, 0))


def cases(rng, count, n_words, *, passage=False):
    """Evidence that wanders round each writer's own level, as a network's does. A passage rises above it."""
    label, found = n_words // 2 if passage else n_words, []
    for _ in range(count):
        fields = {"group": rng.random(), "spans": [[label, label + 100]] * passage}
        evidence = np.repeat(rng.normal(rng.uniform(-4, 0), 1, n_words // 20), 20)
        evidence[label : label + 100] += 3.5
        even = Estimate(np.ones(n_words + 1) / (n_words + 1), evidence=evidence)
        found.append((Document(" ".join(["the"] * n_words), label=label, fields=fields), even))
    return found


def test_calibration_finds_short_passages_in_long_texts_and_leaves_long_honest_ones_alone(monkeypatch):
    def flagged(calibration, some):
        log_odds = [calibration.platt_scale(calibration.raw_human_log_odds(estimate)) for _, estimate in some]
        return np.mean(expit(log_odds) < calibration.threshold)

    monkeypatch.setattr(crf, "_LOCALIZATION_GRID", {"variance": (1000.0,)})
    rng = np.random.default_rng(0)
    held_out = cases(rng, 100, 200) + cases(rng, 40, 1000) + cases(rng, 70, 200, passage=True)
    held_out += cases(rng, 30, 1000, passage=True)
    calibration = calibrate(*zip(*held_out, strict=True), Passages(false_alarms=0.05))
    assert calibration.chain.centring > 0
    assert calibration.chain.variance < 1000
    assert flagged(calibration, cases(rng, 40, 2000, passage=True)) > 0.8
    honest = cases(rng, 40, 8000)
    assert flagged(calibration, honest) <= 0.05
    assert flagged(replace(calibration, chain=replace(calibration.chain, length_penalty=0)), honest) > 0.05


def test_texts_that_are_easy_to_place_do_not_narrow_the_intervals_of_the_others(monkeypatch):
    def stepping(count, *, whole):
        """The evidence steps up clearly, and a few words off the boundary unless all the text is a machine's."""
        for _ in range(count):
            label, step = (0, 0) if whole else (30, round(rng.normal(30, 2)))
            evidence = np.where(np.arange(60) >= step, 4.0, -4.0)
            document = Document(" ".join(["the"] * 60), label=label, fields={"group": rng.random()})
            yield document, Estimate(np.ones(61) / 61, evidence=evidence)

    monkeypatch.setattr(crf, "_LOCALIZATION_GRID", {})
    rng = np.random.default_rng(0)
    calibration = calibrate(*zip(*stepping(500, whole=True), *stepping(100, whole=False), strict=True), Passages())
    intervals = [decode(*case, calibration).interval for case in stepping(200, whole=False)]
    assert np.mean([low <= 30 <= high for low, high in intervals]) >= 0.87


def test_a_clear_passage_does_not_get_a_faint_one_marked_with_it():
    evidence = np.full(2000, -5.0)
    evidence[500:650], evidence[1500:1600] = 0.3, 5
    case = Document(" ".join(["the"] * 2000)), Estimate(np.ones(2001) / 2001, evidence=evidence)

    def starts(doubt):
        calibration = Calibration(chain=SpanDecoder(length_penalty=7, stretch=100, doubt=doubt))
        return [span.start for span in decode(*case, calibration).spans]

    assert starts(0) == pytest.approx([500, 1500], abs=5)
    assert starts(4) == pytest.approx([1500], abs=5)


def test_a_second_passage_is_marked_only_if_it_would_be_flagged_alone():
    def case(first, second):
        evidence = np.full(1000, -5.0)
        evidence[200:300], evidence[700:800] = first, second
        label = 1000 if second < 0 else 700
        fields = {"group": f"{first} {second}", "spans": [] if second < 0 else [[700, 800]]}
        document = Document(" ".join(["the"] * 1000), label=label, fields=fields)
        return document, Estimate(np.ones(1001) / 1001, evidence=evidence)

    # Some writers have a paragraph that reads like a machine's, so the threshold is strict.
    humans = [case(level, -5) for level in np.linspace(-5, 2.5, 30)]
    mixed = [case(-5, level) for level in np.linspace(4, 6, 20)]
    calibration = calibrate(*zip(*humans, *mixed, strict=True), Passages(false_alarms=0.02))

    def starts(first, second, calibration=calibration):
        return [span.start for span in decode(*case(first, second), calibration).spans]

    assert starts(1.5, -5) == []
    assert starts(1.5, 5) == pytest.approx([700], abs=5)
    assert starts(4, 5) == pytest.approx([200, 700], abs=5)

    threshold = decode(*case(1.0, -5), calibration).p_all_human
    lax = calibration.at(replace(calibration.curve[-1], threshold=threshold))
    assert starts(1.5, -5, lax) == pytest.approx([200], abs=5)
    assert starts(1.5, 5, lax) == pytest.approx([200, 700], abs=5)
