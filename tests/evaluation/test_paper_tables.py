"""Tables for a paper, and the manual's way to one."""

import re
import shlex
import subprocess

import pandas as pd
import pytest
from toys import ROOT, plain_rows, write_csv

from semeval_c.evaluation.report import papers
from semeval_c.evaluation.report.columns import AUROC, COUNT, MAE, TPR, tabulate
from semeval_c.evaluation.report.tables import Table

HOSTILE = ["[a]_b & 5% #1 $x^2$ {y} ~ <z> |", r"*\input{secret}--", 'é ü ł "q" 中 \x1b[31m\u202e', "a\n\nb"]
RESULTS = pd.DataFrame(
    [
        {"system": "a", "part": "x", "mae": 3.5, "mae_sd": 0.2, "detection_rate": 0.9, "n": 1},
        {"system": "a", "part": "y", "mae": 9, "n": 3},
        {"system": "b", "part": "x", "mae": 1012, "detection_rate": 0.90001, "n": 2},
        {"system": "b", "part": "y", "mae": 8, "mae_interval_low": -1, "mae_interval_high": 9, "detection_rate": 0.05},
    ]
)
TABLE = tabulate("Ours & theirs", RESULTS, ["system", "part"], [MAE.with_interval, TPR, COUNT, AUROC])
RESEARCH = (ROOT / "docs" / "research.md").read_text()


def compiled(folder, without=""):
    """The text of the manual's paper, with the `table.tex` in this folder."""
    (folder / "paper.tex").write_text(re.search(r"```latex\n(.*?)```", RESEARCH, re.DOTALL)[1].replace(without, ""))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert ran.returncode == 0, ran.stdout
    return subprocess.run(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, capture_output=True, text=True).stdout


def test_the_best_figure_of_each_subset_is_bold():
    assert re.findall(r"\\textbf\{(.*?)\}", papers.latex(TABLE)) == ["3.50", r"90.0\%", r"90.0\%", "8.00"]
    assert r"\textbf{8.00} ($-$1.00 to 9.00)" in papers.latex(TABLE)
    assert "| a | x | **3.50** ± 0.20 | **90.0%** | 1 |" in papers.markdown(TABLE)


def test_a_pivoted_table_has_its_best_number_in_each_column():
    table = tabulate("Grid", RESULTS, ["system"], [MAE], across="part")
    assert "| system | x | y |" in papers.markdown(table)
    assert "| a | **3.50** ± 0.20 | 9.00 |\n| b | 1012.00 | **8.00** |" in papers.markdown(table)


def test_a_cell_that_only_looks_like_a_number_is_not_bold():
    assert "**1" not in papers.markdown(Table("Plain", ["system", "MAE"], [["a", "1.00"], ["b", "2.00"]]))


def test_users_words_stay_text_in_markdown():
    from markdown_it import MarkdownIt

    names = [*HOSTILE[:2], "<b>_x_</b> `y` ![z](u) &amp;"]
    page = MarkdownIt().enable("table").parse(papers.markdown(Table("t", ["system"], [[name] for name in names])))
    cells = [token.children for token in page if token.type == "inline"][2:]
    assert [[(child.type, child.content) for child in cell] for cell in cells] == [[("text", name)] for name in names]


@pytest.mark.program("pdflatex")
@pytest.mark.program("pdftotext")
def test_users_words_stay_text_in_latex(tmp_path):
    every = "".join(map(chr, range(0x20, 0x250)))
    rows = [[name, "1"] for name in (*HOSTILE, *(every[n : n + 40] for n in range(0, len(every), 40)))]
    (tmp_path / "table.tex").write_text(papers.latex(Table(HOSTILE[3], [HOSTILE[0], "n"], rows, HOSTILE[1])))
    text = compiled(tmp_path, without=",graphicx")
    assert all(part in text for part in ("& 5% #1 $x", "<z> |", "\\input{secret}--", "[U+4E2D]", "[U+FFFD][31m"))


@pytest.mark.program("pdflatex")
@pytest.mark.program("pdftotext")
def test_a_long_table_loses_no_row_off_the_page(tmp_path):
    names = [f"system{n}" for n in range(150)]
    (tmp_path / "table.tex").write_text(papers.latex(Table("Long", ["system", "n"], [[name, "1"] for name in names])))
    assert re.findall(r"system\d+", compiled(tmp_path)) == names


@pytest.mark.program("pdflatex")
@pytest.mark.program("pdftotext")
def test_the_manuals_way_from_a_csv_to_a_table(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [(row["text"].split(" "), row["label"], row["id"] // 2) for row in plain_rows(24)]
    rows = [[essay, " ".join(words[:label]), " ".join(words[label:])] for words, label, essay in texts]
    write_csv(tmp_path / "texts.csv", [["essay", "opening", "continuation"], *rows], "utf-8-sig")
    for line in re.search(r"```sh\n(semeval-c convert.*?)```", RESEARCH, re.DOTALL)[1].splitlines():
        command, _, redirected = line.partition(" > ")
        shown = cli(*shlex.split(command)[1:]).out
    (tmp_path / redirected).write_text(shown)
    text = compiled(tmp_path)
    assert re.search(r"light epochs=2 +[\d.]+ ± [\d.]+ .*\n+ *light epochs=1 +[\d.]+ ± [\d.]+ .* to .*\d", text)
    assert "3 folds, 3 seeds" in text
    assert "Overfull" not in (tmp_path / "paper.log").read_text(errors="replace")
