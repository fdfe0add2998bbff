"""The example in docs/own-model.md, and the ways to make a model known."""

import json
import re
import shlex
import sys

import pytest
from toys import ROOT, plain_row, plain_rows, read_jsonl, write_jsonl

import semeval_c

PAGE = (ROOT / "docs" / "own-model.md").read_text("utf-8")
[EXAMPLE], [COMMANDS] = (re.findall(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL) for kind in ("python", "sh"))
PLUGIN = ("--plugin", "word_odds:WordOdds")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, own_models):
    (tmp_path / "word_odds.py").write_text(EXAMPLE)
    write_jsonl(tmp_path / "data" / "subtaskC_train.jsonl", plain_rows(60))
    write_jsonl(tmp_path / "data" / "subtaskC_dev.jsonl", plain_rows(10, 100))
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    sys.modules.pop("word_odds", None)


def test_the_pages_commands_run(cli, folder):
    assert len(EXAMPLE.splitlines()) < 40
    for line in COMMANDS.splitlines():
        cli(*shlex.split(line)[1:])
    assert [row["label"] for row in read_jsonl(folder / "odds.jsonl")] == [row["label"] for row in plain_rows(10, 100)]
    assert semeval_c.load("runs/odds").settings.smoothing == 2


def test_a_plugin_makes_a_submission_and_a_change_to_it_trains_again(cli, folder):
    cli("submit", *PLUGIN)
    # The toy texts are plainly not the task's.
    assert "word-odds (open)" in cli("score-submission", *PLUGIN).out
    assert "up to date" in cli("submit", *PLUGIN).err
    (folder / "word_odds.py").write_text(EXAMPLE + "\n# Changed.\n")
    assert "Training word-odds" in cli("submit", *PLUGIN).err


def test_a_registered_model_trains_saves_and_loads_from_python():
    scope = {}
    exec(EXAMPLE, scope)
    semeval_c.register("mine", scope["WordOdds"])
    semeval_c.train("mine", plain_rows(30)).save("m")
    [prediction] = semeval_c.load("m").predict(plain_row(1, 30, 20)["text"])
    assert [(span.start, span.end) for span in prediction.spans] == [(30, 50)]


def test_an_entry_point_makes_a_model_known(cli, folder, monkeypatch):
    (info := folder / "odds-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: odds\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[semeval_c.models]\ntheirs = word_odds:WordOdds\n")
    monkeypatch.syspath_prepend(folder)
    assert "smoothing" in cli("settings", "theirs").out


@pytest.mark.parametrize("name", ["word-odds", "word_odds:WordOdds", "word_odds.WordOdds"])
def test_loading_never_imports_what_a_folder_names(cli, folder, name):
    cli("train", "constant", "--train", "data/subtaskC_train.jsonl", "--out", "m")
    config = folder / "m" / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"model": name}))
    sys.path.append(str(folder))
    assert "--plugin" in cli("predict", "data/subtaskC_dev.jsonl", "--model", "m", "--out", "p", code=1).err
    assert "word_odds" not in sys.modules


@pytest.mark.parametrize(
    ("plugin", "message"),
    [("word_odds", "module:Class"), ("absent:A", "cannot import"), ("word_odds:Counter", "not a subclass")],
)
def test_a_bad_plugin_is_named(cli, plugin, message):
    assert message in cli("submit", "--plugin", plugin, code=2).err


def test_an_estimate_of_the_wrong_size_is_refused(cli, folder):
    (folder / "word_odds.py").write_text(EXAMPLE.replace("np.append(0, evidence.cumsum())", "evidence.cumsum()"))
    assert "probabilities that add up to 1" in cli("submit", *PLUGIN, code=1).err
