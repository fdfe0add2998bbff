import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from toys import DEV, human_rows, plain_row, read_jsonl

import semeval_c
from semeval_c.models.loading import BUNDLED, read_config

MIXED = plain_row(1, 50, 50)["text"]
LINES = "“well” café\n" + MIXED + "\n"


@pytest.fixture
def detect(cli, robust, tmp_path):
    def run(content, *options, code=0):
        (tmp_path / "text.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return cli("detect", tmp_path / "text.txt", "--model", robust, *options, code=code)

    return run


def test_a_mixed_text_gets_its_boundary_and_the_false_alarm_rate(detect):
    answer = detect(MIXED, "--json").json
    assert answer["machine_found"]
    assert abs(answer["label"] - 50) <= 1
    assert MIXED[answer["char"] :] == " ".join(MIXED.split(" ")[answer["label"] :])
    shown = detect(MIXED).out
    assert shown.replace("▶ ", "").replace(" ◀", "").startswith(MIXED)
    assert all(part in shown for part in ("Evidence of machine text", "of 60 human", "not proof"))


def test_a_human_text_gets_no_mark(detect):
    shown = detect(human_rows(1, 45)[0]["text"]).out
    assert "No machine text found" in shown
    assert "▶" not in shown


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it_gives_the_same_answer(detect, encoding):
    assert detect(LINES.replace("\n", "\r\n").encode(encoding)).out == detect(LINES).out


def test_blank_lines_at_the_end_change_nothing(detect):
    padded, plain = (detect(MIXED + end, "--json").json for end in (" \n  \n\t\n", ""))
    assert [key for key in plain if padded[key] != plain[key]] == ["sha256"]


def test_standard_input(detect, cli, robust, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LINES.encode())))
    assert cli("detect", "-", "--model", robust, "--json").json == detect(LINES, "--json").json


def test_warnings(detect, cli, light, tmp_path):
    assert "too short" in detect("well i guess").err
    assert "not look like English" in detect("Die Ergebnisse überzeugen mich leider nicht. " * 20).err
    assert not detect(read_jsonl(DEV)[0]["text"] * 2).err
    assert "never checked on all-human" in cli("detect", tmp_path / "text.txt", "--model", light).err


def test_the_page_never_replaces_the_text(detect, tmp_path):
    assert "also an input" in detect(MIXED, "--html", tmp_path / "text.txt", code=2).err


@pytest.mark.parametrize("folder", BUNDLED.values(), ids=list(BUNDLED))
def test_a_bundled_detector_is_small_and_knows_its_error_rates(folder):
    config = read_config(folder)
    assert sum(path.stat().st_size for path in folder.iterdir()) < 40_000_000
    assert config.calibration.chain and config.calibration.human_texts and config.calibration.miss_rate
    assert config.track == "open"


def test_the_small_detector_answers_without_the_hub_or_torch():
    blocked = "import sys; sys.modules.update(torch=None, transformers=None, huggingface_hub=None); "
    code = blocked + "from semeval_c.cli.main import main; main(sys.argv[1:])"
    example = Path(__file__).parents[2] / "docs" / "example.txt"
    command = [sys.executable, "-c", code, "detect", example, "--model", "detector-small", "--json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["verdict"] == "machine"


@pytest.mark.hub
def test_the_bundled_detector_is_the_default(cli, tmp_path):
    assert "open track" in cli("predict", DEV, "--out", tmp_path / "out.jsonl").err
    labels = [prediction.label for prediction in semeval_c.load().predict(semeval_c.read_documents(DEV))]
    assert [row["label"] for row in read_jsonl(tmp_path / "out.jsonl")] == labels
