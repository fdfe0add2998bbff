"""What `score-submission` shows: the paper's tables, and the error browser."""

import json
import re
import shutil
from dataclasses import replace

import pytest
from toys import DEV, TRAIN, plain_row, read_jsonl, write_jsonl

from semeval_c.entry.scores import STORED_BASELINE_ROWS
from semeval_c.evaluation.comparing import systems
from semeval_c.files import official


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    shutil.copy(TRAIN, "data")
    shutil.copy(DEV, "data")
    return tmp_path / "data"


def lines(shown):
    """Each line's cells."""
    return [re.split(" {2,}", line.strip()) for line in shown.splitlines()]


def submit_and_score(cli, model="ratio"):
    cli("submit", "--model", model)
    return cli("score-submission", "--model", model).out


def rows_of_origins(*origins):
    """Texts of 20 words, whose middle word is late by 0, 1, 2..."""
    return [plain_row(number, 10 - number, 10 + number, **fields) for number, fields in enumerate(origins)]


def middle_word_by_origin(shown, n_names):
    table = lines(shown[shown.index("MAE by") :].split("\n\n")[0])
    return [[*cells[:n_names], cells[table[1].index("middle word")]] for cells in table[3:]]


def test_each_domain_and_generator_has_a_row_with_every_systems_mae(cli, data):
    pairs = [("essay", "gpt"), ("essay", "llama"), ("review", "llama"), ("review", "llama")]
    write_jsonl(data / DEV.name, rows_of_origins(*({"domain": d, "generator": g} for d, g in pairs)))
    assert middle_word_by_origin(submit_and_score(cli), 3) == [
        ["(all)", "(all)", "4", "1.50"],
        ["essay", "(all)", "2", "0.50"],
        ["essay", "gpt", "1", "0.00"],
        ["essay", "llama", "1", "1.00"],
        ["review", "llama", "2", "2.50"],
        ["(all)", "llama", "3", "2.00"],
    ]


def test_a_generator_that_only_some_rows_name_is_enough(cli, data):
    write_jsonl(data / DEV.name, rows_of_origins({"generator": "[red]gpt"}, {}))
    expected = [["(all)", "2", "0.50"], ["[red]gpt", "1", "0.00"], ["(none)", "1", "1.00"]]
    assert middle_word_by_origin(submit_and_score(cli), 2) == expected


def test_what_the_gold_cannot_give_is_left_out(cli, data):
    write_jsonl(data / DEV.name, rows_of_origins({}, {}))
    shown = submit_and_score(cli)
    assert not re.search("MAE by|Published|stored|found|false alarms|AUROC", shown)


def test_an_official_file_gets_its_splits_published_results_and_the_stored_baseline(cli, data, monkeypatch, tmp_path):
    rows = read_jsonl(DEV)
    stored = json.loads(systems.BASELINE_ANSWERS.read_bytes())
    assert f"on {STORED_BASELINE_ROWS} rows" in stored["recipe"]
    stored["labels"] = {systems.text_key(row["text"]): row["label"] + 2 for row in rows}
    monkeypatch.setattr(systems, "BASELINE_ANSWERS", write_jsonl(tmp_path / "stored.json", [stored]))
    monkeypatch.setattr(official, "TEST", replace(official.TEST, rows=len(rows)))
    shutil.copy(DEV, data / official.TEST.name)
    shown = submit_and_score(cli)
    assert "Published test figures" in shown and "Published dev figures" not in shown
    starts = [cells[:4] for cells in lines(shown)]
    assert ["* TM-TREK, the winner", "3,649", "-", "15.68"] in starts
    assert ["baseline (stored)", "730", "8", "2.00"] in starts
    assert ["ratio (official)", "24", "8"] in [cells[:3] for cells in starts]


def test_gold_without_texts_takes_them_from_the_test_file(cli, data, tmp_path):
    rows = rows_of_origins({"domain": "essay"}, {"domain": "review"})
    write_jsonl(data / official.TEST.name, [{"id": row["id"], "text": row["text"]} for row in rows])
    write_jsonl(data / official.GOLD.name, [{key: row[key] for key in ("id", "label", "domain")} for row in rows])
    shown = submit_and_score(cli)
    assert ["review", "1", "1.00"] in middle_word_by_origin(shown[shown.index(official.GOLD.name) :], 2)
    page = shown.split("Error browser: ")[-1].strip()
    assert page.endswith("errors-test.html") and rows[0]["text"] in (tmp_path / page).read_text()


def test_the_browser_has_the_logits_that_submit_kept(cli, data, light, tmp_path):
    (data / TRAIN.name).unlink()
    folder = tmp_path / "submissions" / "model"
    shown = submit_and_score(cli, light)
    assert "middle word" in shown and "constant" not in shown
    predicted = cli("predict", DEV, "--model", light, "--details", "--assume-machine", "--out", "-").out
    for kept, line in zip(read_jsonl(folder / "details" / DEV.name), predicted.splitlines(), strict=True):
        assert kept.items() >= json.loads(line).items()
    doubts = read_jsonl(folder / "doubts" / DEV.name)[0]
    assert list(doubts) == ["id", "label", "interval", "expected_error", "unfamiliarity", "adapted"]
    assert '"hasLogits": true' in (folder / "errors-dev.html").read_text()

    (folder / "details" / DEV.name).unlink()
    cli("score-submission", "--model", light)
    assert '"hasLogits": true' not in (folder / "errors-dev.html").read_text()
    submit_and_score(cli, light)
    assert '"hasLogits": true' in (folder / "errors-dev.html").read_text()


def test_an_edited_browser_is_kept_and_the_scores_are_still_shown(cli, data, tmp_path):
    submit_and_score(cli)
    page = tmp_path / "submissions" / "ratio" / "errors-dev.html"
    page.write_text("my notes")
    ran = cli("score-submission", "--model", "ratio")
    assert "middle word" in ran.out and "Error browser" not in ran.out and "--force" in ran.err
    assert page.read_text() == "my notes"
    assert "Error browser" in cli("score-submission", "--model", "ratio", "--force").out


def test_scoring_an_entry_that_has_no_record_does_not_stop_submit_from_renewing_it(cli, data, tmp_path):
    cli("submit", "--model", "ratio")
    (tmp_path / "submissions" / "ratio" / ".semeval-c.sha256").unlink()
    cli("score-submission", "--model", "ratio")
    assert "Training" in cli("submit", "--model", "ratio", "--seed", 1).err
