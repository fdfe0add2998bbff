"""What `semeval-c settings NAME` prints."""

import pytest

from semeval_c.models.registry import MODELS, settings_by_preset


@pytest.mark.parametrize("name", MODELS)
def test_each_setting_has_one_line_within_100_columns_and_the_common_ones_come_first(cli, name):
    _, listed, *presets = cli("settings", name).out.strip().split("\n\n")
    by_preset = settings_by_preset(name)
    descriptions = by_preset.pop("default").descriptions()
    for line, (key, description) in zip(listed.splitlines(), descriptions.items(), strict=True):
        assert line.startswith(f"{key} ") and line.endswith(description)
    assert [text.split()[0] for text in presets] == [f"preset={preset}" for preset in by_preset]
    assert max(map(len, "\n".join([listed, *presets]).splitlines())) <= 100
