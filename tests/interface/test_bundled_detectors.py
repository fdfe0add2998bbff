"""The bundled detectors on real writers."""

import json

import pytest

import semeval_c


@pytest.mark.real_data
def test_the_small_detector_flags_at_most_one_of_70_admission_essays(real_data):
    [path] = real_data.glob("sources/Weixin-Liang/*/*/Data_and_Results/Human_Data/CollegeEssay_real_70/data.json")
    openings = [" ".join(row["document"].split(" ")[:300]) for row in json.loads(path.read_bytes())]
    verdicts = [prediction.verdict for prediction in semeval_c.load("detector-small").predict(openings)]
    assert verdicts.count("none") >= 69
