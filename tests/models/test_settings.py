"""Every model's settings: their number, descriptions and presets."""

import pytest

import semeval_c
from semeval_c.models.registry import MODELS, create, model_type, settings_by_preset


@pytest.mark.parametrize("name", MODELS)
def test_settings_are_few_and_each_is_described_on_one_line(name):
    defaults = settings_by_preset(name)["default"]
    descriptions = defaults.descriptions()
    assert descriptions.keys() == {*defaults.model_dump(), "report_to"}
    assert len(descriptions) <= 42
    for key, description in descriptions.items():
        assert description, key
        assert len(f"{key}  {getattr(defaults, key)}  {description}") <= 100


def test_the_common_settings_come_first():
    names = list(create("light").settings.descriptions())
    assert names.index("epochs") < names.index("held_out") < names.index("prose")


def test_three_names_are_one_model_whose_presets_start_from_each_names_defaults():
    assert model_type("encoder") is model_type("robust") is model_type("compact")
    large, small = (settings_by_preset(name)["detector"] for name in ("robust", "compact"))
    assert (large.packed, small.packed) == (False, True)
    assert small.backbone_layers < large.backbone_layers
    assert create("robust", {"preset": "detector", "epochs": 1}).settings == large.model_copy(update={"epochs": 1})
    with pytest.raises(semeval_c.SemevalError, match="unknown preset 'detector'; there are: cpu, gpu"):
        create("encoder", {"preset": "detector"})


@pytest.mark.parametrize("old_name", ["rank", "average_epochs", "glued"])
def test_a_stored_folders_old_name_for_a_setting_is_no_alias(old_name):
    with pytest.raises(semeval_c.SemevalError, match=f"unknown setting '{old_name}'"):
        create("robust", {old_name: 1})
