"""Moving a calibration to another threshold, and storing it."""

from semeval_c.decoding.calibration import Calibration, Point, Writers
from semeval_c.models.card import Card

CALIBRATION = Calibration(
    threshold=0.1,
    writers=(Writers("essays", 200, 200, 4, set_threshold=True), Writers("news", 300, 300, 3)),
    curve=(Point(0.01, 0.02, (1, 0)), Point(0.05, 0.3, (8, 9))),
)


def test_which_subgroups_set_the_threshold_survives_a_new_threshold_and_storing():
    stored = Card(model="toy", calibration=CALIBRATION).model_dump_json()
    reopened = Card.model_validate_json(stored).calibration
    for calibration in (reopened, CALIBRATION.at(CALIBRATION.curve[0]), CALIBRATION.at_rate(0.05)):
        assert [subgroup.set_threshold for subgroup in calibration.writers] == [True, False]
