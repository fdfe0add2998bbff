"""`false-alarms`, `calibrate` and `--rate`, on texts whose odds are known."""

import json
import re
import shutil
from pathlib import Path

import pytest
from telltale import FIRST, PLUGIN, PROMPT, Telltale, own_words, telltale
from toy_documents import locked_pdf, word_essay
from toys import write_jsonl

import semeval_c
from semeval_c.examining.serving import server
from semeval_c.files.writing import checksums
from semeval_c.models.loading import read_config
from semeval_c.models.settings import Settings

# The stored threshold is at log odds of 0, so it flags the last 10 of these 50.
ODDS = [(number - 39.5) / 2 for number in range(50)]


@pytest.fixture(scope="module")
def essays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("essays")
    for number, odds in enumerate(ODDS):
        (folder / f"{number}.txt").write_text(f"{PROMPT}\n\n{own_words(number, odds)}")
    (folder / "short.txt").write_text("I was ill.")
    (folder / "locked.pdf").write_bytes(locked_pdf())
    return folder


@pytest.fixture(scope="module")
def calibrated(cli, essays, telltale_options, tmp_path_factory):
    """The options that name the calibrated copy, and what `calibrate` printed."""
    out = tmp_path_factory.mktemp("calibrated") / "mine"
    return ["--model", out, "--plugin", PLUGIN], cli(
        "calibrate", essays, *telltale_options, "--out", out, "--rate", 0.1
    )


def flagged(cli, essays, *options):
    lines = [json.loads(line) for line in cli("detect", essays, "--json", *options, code=1).out.splitlines()]
    return sum(line.get("verdict") == "machine" for line in lines), lines[0]


def test_false_alarms_reads_a_folder_as_detect_does(cli, essays, telltale_options):
    ran = cli("false-alarms", essays, *telltale_options)
    assert re.findall(r"^(first \d+|all) +(\d+) +(\S+)", ran.out, re.MULTILINE) == [
        ("first 50", "50", "0.0%"),
        ("first 100", "50", "0.0%"),
        ("all", "50", "20.0%"),
    ]
    assert re.findall(r"(\d+)\.txt", ran.out) == [str(number) for number in range(40, 50)]
    assert all(part in ran.err for part in ("locked.pdf is locked", "Left out: 1 text that could not be judged"))


def test_a_given_prompt_is_all_that_false_alarms_sets_aside(cli, essays, telltale_options, tmp_path):
    (tmp_path / "task.txt").write_text("Describe a harbour that you know well.")
    guessed = cli("false-alarms", essays, *telltale_options)
    given = cli("false-alarms", essays, *telltale_options, "--prompt", tmp_path / "task.txt")
    assert all(part in guessed.err for part in ("A passage that 50 texts share", "--prompt"))
    assert "--prompt" not in given.err
    assert re.search(r"^first 100 +50 +100\.0%", given.out, re.MULTILINE)


class ServedInOnnx(Settings):
    runtime: str = "onnx"
    precision: str = "auto"


def test_stored_scores_are_those_of_the_model_as_it_will_be_served(cli, essays, tmp_path, monkeypatch):
    monkeypatch.setattr(Telltale, "settings_type", ServedInOnnx)
    telltale().save(tmp_path / "m")
    loads = []
    monkeypatch.setattr(Telltale, "load_state", lambda self, _: loads.append((self.device, self.settings.precision)))
    options = ["--model", tmp_path / "m", "--device", "cuda", "--set", "precision=fp32"]
    cli("calibrate", essays, *options, "--out", tmp_path / "copy", "--rate", 0.1)
    assert read_config(tmp_path / "copy").settings["precision"] == "fp32"
    assert "--set is ignored" in cli("false-alarms", essays, *options, "--record", "essays").err
    cli("false-alarms", essays, *options)
    assert loads == [("cpu", "fp32"), ("cpu", "auto"), ("cuda", "fp32")]


def test_a_recorded_rate_of_rows_and_documents_is_quoted_and_changes_no_answer(cli, telltale_options, tmp_path):
    shutil.copytree(telltale_options[1], folder := tmp_path / "m")
    rows = write_jsonl(tmp_path / "rows.txt", [{"id": n, "text": own_words(n)} for n in range(19)])
    (tmp_path / "a.docx").write_bytes(word_essay())
    cli("false-alarms", rows, tmp_path / "a.docx", "--model", folder, "--record", "essays of 2019")
    assert "flagged 5.0% of 20 essays of 2019" in cli("detect", tmp_path / "a.docx", "--model", folder).out
    assert semeval_c.load(folder).predict(FIRST * 2) == telltale().predict(FIRST * 2)
    assert "essays of 2019" in (folder / "README.md").read_text()


def test_record_changes_no_bundled_model_and_no_classifier(cli, essays, tmp_path):
    (tmp_path / "config.json").write_text(config := '{"architectures": ["BertForSequenceClassification"]}')
    assert (
        "name one of your own" in cli("false-alarms", essays, "--model", "detector-small", "--record", "a", code=2).err
    )
    assert "not a semeval-c model" in cli("false-alarms", essays, "--model", tmp_path, "--record", "a", code=1).err
    assert (tmp_path / "config.json").read_text() == config


def test_rows_with_machine_words_and_texts_that_cannot_be_judged_measure_nothing(cli, telltale_options, tmp_path):
    for label, cause in [({"label": 3}, "only all-human"), ({"label": 1}, "--is-machine"), ({}, "no text could be")]:
        rows = write_jsonl(tmp_path / "a.jsonl", [{"id": n, "text": FIRST, **label} for n in range(2)])
        assert cause in cli("false-alarms", rows, *telltale_options, code=1).err


def test_a_calibrated_copy_keeps_to_the_rate_that_it_quotes(cli, essays, calibrated, telltale_options):
    options, ran = calibrated
    count, line = flagged(cli, essays, *options)
    assert 0 < count <= 5
    assert (line["model"], line["false_alarm_rate"]) == ("mine", count / 50)
    assert "Flagged before: 10 of them" in ran.out
    assert f"flagged {count / 50:.1%} of 50 texts" in ran.out
    assert semeval_c.load(telltale_options[1]).config.calibration.threshold == 0.5


def test_rate_picks_another_point_in_detect_serve_and_python(cli, essays, calibrated, monkeypatch):
    options, _ = calibrated
    (strict, _), (loose, line) = (flagged(cli, essays, *options, "--rate", rate) for rate in (0.02, 0.2))
    assert strict <= 1 < 5 < loose <= 10
    assert line["false_alarm_rate"] == loose / 50
    model, text = semeval_c.load(options[1]), own_words(0, ODDS[-loose])
    assert [semeval_c.detect(text, model, rate=rate).verdict for rate in (0.2, None)] == ["machine", "none"]
    monkeypatch.setattr(server, "serve", lambda model, port: print(semeval_c.detect(text, model).verdict))
    assert cli("serve", *options, "--rate", 0.2).out == "machine\n"
    assert "too few human texts" in cli("detect", essays / "0.txt", *options, "--rate", 0.001, code=2).err


def test_rate_picks_another_point_in_predict(cli, calibrated, tmp_path):
    rows = write_jsonl(tmp_path / "a.jsonl", [{"id": n, "text": own_words(n, odds)} for n, odds in enumerate(ODDS)])
    said = (cli("predict", rows, *calibrated[0], "--details", "--out", "-", "--rate", rate).out for rate in (0.02, 0.2))
    strict, loose = (lines.count('"machine_found": true') for lines in said)
    assert strict <= 1 < 5 < loose <= 10


def test_too_few_texts_for_the_rate_write_nothing(cli, essays, telltale_options, tmp_path):
    ran = cli("calibrate", essays, *telltale_options, "--out", tmp_path / "m", code=1)
    assert "too few texts for a false-alarm rate of 1%: that takes 100" in ran.err
    assert list(tmp_path.iterdir()) == []


def test_calibrate_replaces_an_earlier_copy_and_nothing_else(cli, essays, calibrated, telltale_options, tmp_path):
    (tmp_path / "marks.csv").write_text("name,mark\n")
    for out in (essays, Path(telltale_options[1]), tmp_path):
        before = checksums(out)
        cli("calibrate", essays, *telltale_options, "--out", out, "--rate", 0.1, code=2)
        assert checksums(out) == before
    shutil.copytree(calibrated[0][1], tmp_path / "m")
    cli("calibrate", essays, *telltale_options, "--out", tmp_path / "m", "--rate", 0.02)
    assert semeval_c.load(tmp_path / "m").config.calibration.false_alarm_rate <= 0.02
