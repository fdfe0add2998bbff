"""What `compare` and `convert` may replace, and their CSV files in a spreadsheet."""

import csv
import shutil

import pytest
from toys import plain_rows, write_jsonl

from semeval_c.evaluation.comparing import comparison
from semeval_c.evaluation.report.tables import write_csv


@pytest.fixture(scope="module")
def report(cli, light, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = plain_rows(6, 1000, domain="café", generator="gpt", **{"Domain!": 1})
    rows += [row | {"label": row["text"].count(" ") + 1} for row in plain_rows(3, 2000, domain="people")]
    command = ("compare", write_jsonl(folder / "a.jsonl", rows), "--model", light, "--by", "Domain!", "--out")
    cli(*command, folder / "out")
    return command, folder / "out"


def test_each_file_of_a_report_is_kept_if_it_is_the_users(cli, report, tmp_path, monkeypatch):
    command, made = report
    monkeypatch.setattr(comparison, "compare", None)  # No work is done.
    names = [path.relative_to(made) for path in made.rglob("[!.]*.*")]
    assert {"results.csv", "report.html", "by-domain-.csv", "calibration-1.pdf"} <= {name.name for name in names}
    for number, name in enumerate(names):
        (mine := tmp_path / str(number) / name).parent.mkdir(parents=True)
        mine.write_text("system,score\nmine,1\n")
        assert f"{mine} would be replaced" in cli(*command, tmp_path / str(number), code=2).err
        assert mine.read_text() == "system,score\nmine,1\n"


def test_a_report_replaces_its_own_files_and_leaves_the_rest(cli, report, tmp_path, monkeypatch):
    command, made = report
    out = shutil.copytree(made, tmp_path / "paper")
    for name in ("data.csv", "by-hand.csv", "figures/mine.pdf", "latex/main.tex"):
        (out / name).write_text("mine")
    before = {path: path.read_bytes() for path in out.rglob("[!.]*.*") if path.read_bytes() == b"mine"}
    cli(*command, out)
    assert len(before) == 4
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("name", ["results.csv", "report.html", "latex/mae-in-words.tex"])
def test_notes_typed_into_a_report_are_kept(cli, report, tmp_path, name):
    command, made = report
    out = shutil.copytree(made, tmp_path / "paper")
    (out / name).write_bytes(edited := (out / name).read_bytes() + b"my note")
    message = cli(*command, out, code=2).err
    assert name in message and "--force" in message
    assert (out / name).read_bytes() == edited


def test_convert_replaces_only_what_it_made(cli, tmp_path):
    (table := tmp_path / "a.csv").write_text("text\nCafé.\n", encoding="utf-8")
    (notes := tmp_path / "notes.txt").write_text("mine")
    for out, code in ((tmp_path / "out", 0), (tmp_path / "out", 0), (notes, 2)):
        cli("convert", table, "--text", "text", "--out", out, code=code)
    assert notes.read_text() == "mine"


def test_a_csv_opens_in_a_spreadsheet_as_it_was_written(tmp_path):
    formulas = ["=1+1", " @a", "+0.5 (-1 to 2)", "-2+3", "\uff1d1"]
    write_csv(path := tmp_path / "a.csv", [["Zoë", "-1.5", "-", -2, "a;=1", *formulas]])
    assert path.read_bytes().startswith(b"\xef\xbb\xbfZo")
    [row] = csv.reader(path.read_text(encoding="utf-8-sig").splitlines())
    assert row == ["Zoë", "-1.5", "-", "-2", "a;'=1", *(f"'{cell}" for cell in formulas)]
    write_csv(path, [["plain"]])
    assert path.read_bytes() == b"plain\r\n"
