"""The benchmarks leave the manual alone on a trial run, and record error rates that a report quotes rightly."""

import pkgutil
import shutil
import sys
from importlib import import_module

import pytest
from toys import ROOT, plain_rows, write_jsonl

from semeval_c.decoding.calibration import Calibration
from semeval_c.examining.error_rates import quoted_rate, worst_subgroup
from semeval_c.files import official
from semeval_c.training.threshold import HumanText

PAGE = "Before.\n<!-- ours -->\nThe published table.\n<!-- /ours -->\nAfter.\n"


@pytest.fixture
def run(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module("run")


@pytest.fixture
def run_ours(run, tmp_path, monkeypatch, light):
    """Run the part `ours` with these options, with a toy as every model, and return the page of results."""
    data = shutil.copytree(official.SAMPLE, tmp_path / "data")
    write_jsonl(data / "corpus/test/rehearsal.jsonl", plain_rows(3, domain="peer reviews"))
    write_jsonl(data / "corpus/test/beam-proxy.jsonl", [])
    page = tmp_path / "results.md"
    page.write_text(PAGE)
    monkeypatch.setattr(run, "RESULTS", page)
    monkeypatch.setattr(run.Options, "model", lambda options, name: light)

    def run_with(*options, official_dev=True):
        monkeypatch.setattr(official.OfficialFile, "matches", lambda file, path: official_dev)
        monkeypatch.setattr(sys, "argv", ["run.py", "ours", "--data", str(data), *options])
        run.main()
        return page.read_text()

    return run_with


def test_every_part_is_a_function_and_is_in_the_manual(run):
    manual = (ROOT / "docs/results.md").read_text()
    for part, module in run.PARTS.items():
        assert callable(pkgutil.resolve_name(f"{module}:{part}"))
        assert f"`{part}`" in manual


@pytest.mark.parametrize("options", [["--texts", "3"], ["--models", "light"], ["--set", "epochs=1"]])
def test_a_trial_run_leaves_the_published_table(run_ours, options):
    assert run_ours(*options) == PAGE


def test_a_run_on_another_dev_file_leaves_the_published_table(run_ours):
    assert run_ours(official_dev=False) == PAGE


@pytest.mark.parametrize("options", [[], ["--texts", "3", "--publish"]])
def test_a_published_run_replaces_its_section_and_leaves_out_an_empty_file(run_ours, options):
    page = run_ours(*options)
    assert page.startswith("Before.\n<!-- ours -->\n| system | dev | rehearsal reviews |\n")
    assert page.endswith("|\n<!-- /ours -->\nAfter.\n")


def test_the_subgroup_that_set_the_threshold_is_quoted_at_the_rate_it_was_held_to(run):
    polished = [HumanText(0.001 * (n + 1), "polished essays and fiction", n, 300) for n in range(150)]
    others = [HumanText(0.9, "fiction", 1000 + n, 300) for n in range(300)]
    # It flags one polished text, which is stricter than the curve's own point for 2%.
    calibration = import_module("detectors")._with_false_positives(Calibration(threshold=0.0015), polished + others)
    worst = worst_subgroup(calibration)
    assert calibration.threshold == 0.0015
    assert [subgroup for subgroup in calibration.writers if subgroup.set_threshold] == [worst]
    assert (worst.name, worst.flagged, quoted_rate(calibration, worst)) == ("polished essays and fiction", 1, 0.02)
    assert calibration.at_rate(0.02).writers == calibration.writers
