"""How a report words the model's error rates, and the false alarms to expect in a class."""

import html
from dataclasses import replace

import pytest
from telltale import CALIBRATION, ESSAY, telltale

import semeval_c
from semeval_c.decoding.calibration import Calibration, OperatingPoint, Subgroup
from semeval_c.examining.error_rates import describe_error_rates, expected_false_alarms
from semeval_c.examining.pages import render

BY_SUBGROUP = replace(CALIBRATION, writers=(Subgroup("news", 1700, 1700, 8), Subgroup("personal", 300, 300, 12)))
# The threshold was set on the polished texts, and then tested on the news.
HELD = replace(
    CALIBRATION,
    writers=(Subgroup("news", 1800, 1800, 0), Subgroup("polished", 200, 200, 0, set_threshold=True)),
    curve=(
        OperatingPoint(0.01, 0.0001, (0, 0)),
        OperatingPoint(0.02, 0.0002, (0, 2)),
        OperatingPoint(0.05, 0.01, (108, 8)),
    ),
)


def flagged(calibration):
    return describe_error_rates(calibration)["How often honest texts are flagged"]


@pytest.mark.parametrize(
    ("calibration", "texts", "said"),
    [
        (CALIBRATION, 9, "If people wrote all 9 texts, the chance of at least one false alarm would be about 9%."),
        (CALIBRATION, 300, "If people wrote all 300 texts, about 3 would still be flagged by mistake."),
        (replace(CALIBRATION, false_alarm_rate=0.0, human_texts=90), 60, "up to 2 would still be flagged by mistake."),
        (replace(CALIBRATION, false_alarm_rate=0.00005), 30, "false alarm would be under 1%."),
        (BY_SUBGROUP, 300, 'flagged by mistake. For writing like "personal", about 12 would be flagged.'),
        (BY_SUBGROUP, 35, 'about 30%. For writing like "personal", about 2 would be flagged.'),
        (HELD.at_rate(0.02), 30, 'For writing like "polished", the chance of one would be about 45%, or more.'),
        (HELD.at_rate(0.02), 200, 'For writing like "polished", about 4 would be flagged, or more.'),
        (HELD.at_rate(0.01), 200, 'up to 28%. For writing like "polished", about 2 would be flagged, or more.'),
        (Calibration(), 30, "Not measured for this model."),
    ],
)
def test_the_false_alarms_to_expect(calibration, texts, said):
    assert expected_false_alarms(calibration, texts).endswith(said)


def test_the_worst_subgroup_is_named_beside_the_overall_rate():
    model = telltale()
    model.config.calibration = BY_SUBGROUP
    finding = semeval_c.detect(ESSAY, model)
    worst = {"kind": "personal", "false_alarm_rate": 0.04, "texts": 300, "set_threshold": False}
    assert finding.details()["worst_writers"] == worst
    page = html.unescape(render("finding.html", finding=finding))
    assert '1.0% of 2,000 human essays. The kind of writing flagged most often was "personal": about 1 in 25' in page
    assert "set the threshold" not in page


@pytest.mark.parametrize(("rate", "quoted"), [(0.01, "1 in 100 (1.0%)"), (0.02, "1 in 50 (2.0%)")])
def test_a_subgroup_that_set_the_threshold_is_quoted_at_the_rate_that_it_was_held_to(rate, quoted):
    model = telltale()
    model.config.calibration = HELD
    said = flagged(HELD.at_rate(rate))
    assert f'"polished": about {quoted}. The threshold was set on 200 such texts' in said
    assert "other writing of the kind may be flagged more often" in said
    assert "not a wholly independent test: 200 of them set the threshold" in said
    worst = semeval_c.detect(ESSAY, model, rate=rate).details()["worst_writers"]
    assert worst == {"kind": "polished", "false_alarm_rate": rate, "texts": 200, "set_threshold": True}


def test_a_subgroup_that_is_measured_to_be_worse_is_quoted_instead():
    assert 'flagged most often was "news": about 1 in 17 (6.0% of 1,800)' in flagged(HELD.at(HELD.curve[-1]))


def test_a_rate_of_zero_is_bounded_by_the_independent_texts_alone():
    assert "none of 2,000 human essays; the true rate may be up to 1 in 600." in flagged(HELD.at_rate(0.01))


def test_a_small_rate_does_not_read_as_zero():
    assert "flagged 0.04% of" in flagged(replace(CALIBRATION, false_alarm_rate=1 / 2319))


def test_a_threshold_set_on_all_the_texts_promises_no_less_than_its_rate():
    curve = (
        OperatingPoint(0.05, 0.1, (2,)),
        OperatingPoint(0.1, 0.4999995, (3,)),
        OperatingPoint(0.3, 0.4999995, (3,)),
    )
    calibration = replace(CALIBRATION, writers=(Subgroup("other", 100, 100, 0, set_threshold=True),), curve=curve)
    assert flagged(calibration.at_rate(0.05)).endswith("more often, since those texts set the threshold.")
    assert "about 5 would" in expected_false_alarms(calibration.at_rate(0.05), 100)
    assert "about 10 would" in expected_false_alarms(calibration.at_rate(0.1), 100)
