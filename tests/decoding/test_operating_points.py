"""Moving a calibration to another threshold, and storing it."""

from dataclasses import replace

import pytest

from semeval_c import SemevalError
from semeval_c.decoding.calibration import Calibration, OperatingPoint, Subgroup
from semeval_c.models.config import ModelConfig

CALIBRATION = Calibration(
    threshold=0.1,
    writers=(Subgroup("essays", 200, 200, 4, set_threshold=True), Subgroup("news", 300, 300, 3)),
    curve=(OperatingPoint(0.01, 0.02, (1, 0)), OperatingPoint(0.05, 0.3, (8, 9))),
)


def test_which_subgroups_set_the_threshold_survives_a_new_threshold_and_storing():
    stored = ModelConfig(model="toy", calibration=CALIBRATION).model_dump_json()
    reopened = ModelConfig.model_validate_json(stored).calibration
    for calibration in (reopened, CALIBRATION.at(CALIBRATION.curve[0]), CALIBRATION.at_rate(0.05)):
        assert [subgroup.set_threshold for subgroup in calibration.writers] == [True, False]


def test_a_stored_point_at_which_a_subgroup_exceeds_the_rate_is_passed_over():
    curve = (OperatingPoint(0.002, 0.01, (0, 1)), OperatingPoint(0.005, 0.1, (2, 0)))
    calibration = replace(CALIBRATION, curve=curve)
    assert [calibration.at_rate(rate).threshold for rate in (0.0034, 0.005, 0.01)] == [0.01, 0.01, 0.1]
    with pytest.raises(SemevalError, match=r"the least is 0\.0034"):
        calibration.at_rate(0.002)
