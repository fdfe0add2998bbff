import numpy as np
import pytest

from semeval_c import Document
from semeval_c.decoding import boundary
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.outputs import BoundaryDecoder
from semeval_c.decoding.prediction import decode

TEXT = Document("A b. C d e. F")


def test_where_and_whether_are_separate_answers():
    prediction = decode(TEXT, Estimate(np.array([0, 0.02, 0.12, 0.06, 0, 0, 0.8])), Calibration())
    expected = {
        "label": 2,
        "char": 5,
        "sentence": 1,
        "interval": [1, 3],
        "p_all_human": 0.8,
        "machine_found": False,
    }
    assert prediction.details().items() >= expected.items()
    assert prediction.p_machine == pytest.approx([0, 0.02, 0.14, 0.2, 0.2, 0.2])


def test_the_answer_is_the_median_and_not_the_mode():
    assert boundary.median(np.array([0.4, 0, 0.2, 0.2, 0.2, 0, 0])) == 2


def test_a_model_with_its_own_rule_keeps_it_inside_the_interval():
    prediction = decode(TEXT, Estimate(np.array([1.0, 0, 0, 0, 0, 0, 0]), label=3), Calibration())
    assert (prediction.label, prediction.interval) == (3, (0, 3))


def test_sentence_probabilities():
    words = np.array([0.1, 0.1, 0.1, 0.2, 0.3, 0.1, 0.1])
    assert boundary.by_sentence(TEXT, words) == pytest.approx([0.2, 0.6, 0.1, 0.1])
    assert boundary.by_nearest_start(TEXT, words) == pytest.approx([0.2, 0.3, 0.4, 0.1])
    assert boundary.over_words(TEXT, np.array([0.2, 0.6, 0.1, 0.1])) == pytest.approx([0.1, 0.1, *[0.2] * 3, 0.1, 0.1])


def test_pooling_multiplies():
    assert boundary.product_of_experts([np.array([0.5, 0.5]), np.array([0.2, 0.8])], [1, 1]) == pytest.approx(
        [0.2, 0.8]
    )


def test_a_long_human_part_that_drifts_does_not_outweigh_a_short_machine_ending():
    odds = np.repeat([-6.0, -1.0, 4.0], [1500, 1400, 100])
    outputs = np.column_stack([odds, np.zeros(3000)])
    assert BoundaryDecoder(1 / 8, adaptive=True).scores(outputs, np.arange(3001)).argmax() == 2900
