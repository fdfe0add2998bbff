"""The programs in today's manual, and in each release's, run as they are written, on toy data and toy models."""

import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import docx
import pandas as pd
import pytest
import typer.main
from matplotlib.figure import Figure
from toys import ROOT, human_rows, plain_rows, toy_settings, write_csv, write_jsonl
from write_fixtures import RELEASED

import semeval_c
from semeval_c.cli.main import app
from semeval_c.models import loading as folders
from semeval_c.models.registry import model_type

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(RELEASED.glob("manual-*/*.md"))]
COMMANDS = typer.main.get_command(app).commands
# These need the network, take minutes or never end. Each has tests of its own, and here only its options are read.
ONLY_PARSED = ("download", "corpus", "compare-folder", "roft", "serve")
NEEDS_THE_CORPUS = re.compile("corpus/|preset=detector")
# Enough English prose for a verdict.
OLD_ESSAY = "We walked to the river in the morning, and we came back to the house when it was dark. " * 3
ROWS = plain_rows(10, generator="gpt")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def pages_with(language):
    """The pages that have programs in this language. A page whose programs an earlier one has too is left out."""
    by_programs = {}
    for page in PAGES:
        if programs := tuple(blocks(page, language)):
            by_programs.setdefault(programs, pytest.param(page, id=str(page.relative_to(ROOT))))
    return list(by_programs.values())


def calls(line):
    """The arguments of each `semeval-c` command that a line of shell runs."""
    words = shlex.split(re.sub(r"\[(.*?)\](\.\.\.)?", r"\1", line).split(" > ")[0], comments=True)
    if words[0] == "make":
        make = ["make", "-n", "-f", ROOT / "Makefile", "-o", "install", "-o", "stylometry", "-o", ".venv/.dev"]
        recipe = subprocess.run([*make, *words[1:]], capture_output=True, text=True, check=True).stdout
        return [call for line in recipe.splitlines() for call in calls(line)]
    starts = [number for number, word in enumerate(words) if re.search(r"(^|/)semeval[-_]c$", word)]
    return [words[number + 1 :] for number in starts]


@pytest.fixture
def workplace(tmp_path, monkeypatch, own_models, backbones, light, robust):
    """A folder with the files that the pages name. Models are of toy sizes unless a page says otherwise."""
    monkeypatch.chdir(tmp_path)
    for name in ("light", "surprisal"):
        kind, toy = model_type(name).settings_type, toy_settings(name, backbones) | {"epochs": 1, "networks": 1}
        monkeypatch.setattr(kind, "parse", lambda given, parse=kind.parse, toy=toy: parse(toy | dict(given)))
    for name in folders.BUNDLED:
        monkeypatch.setitem(folders.BUNDLED, name, robust)
    for name, source in {"runs/mine": light, "user/name": light, "distilbert/distilgpt2": backbones["causal"]}.items():
        shutil.copytree(source, name)
    write_jsonl(tmp_path / "data/subtaskC_train.jsonl", plain_rows(10, 600))
    for name in ("data/subtaskC_dev", "data/subtaskC", "dev"):
        write_jsonl(tmp_path / f"{name}.jsonl", plain_rows(6, 700, generator="gpt"))
    write_jsonl(tmp_path / "human.jsonl", human_rows(3, 848))
    write_jsonl(tmp_path / "machine.jsonl", [row | {"text": "It is. " * 30, "label": 0} for row in plain_rows(3, 900)])
    answers = [{"id": row["id"], "label": 9} for row in plain_rows(6, 700)]
    for name in ("baseline", "theirs", "old-0", "old-1", "new-0", "new-1"):
        write_jsonl(tmp_path / f"{name}.jsonl", answers)
    pd.DataFrame(answers).to_csv("mine.csv", index=False)
    parts = [(row["text"], row["text"].upper(), row["id"]) for row in ROWS]
    write_csv(tmp_path / "texts.csv", [("opening", "continuation", "essay"), *parts])

    text = " ".join(row["text"] for row in ROWS[:2])
    for name in ("essays/one.txt", "docs/example.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    (essay := docx.Document()).add_paragraph(text)
    essay.save("essay.docx")
    (figure := Figure()).text(0, 0.9, text, wrap=True)
    figure.savefig("essay.pdf")
    (task := docx.Document()).add_paragraph("Write a review of the paper that we read, and say what you would change.")
    task.save("task.docx")
    shutil.make_archive("class", "zip", "essays")
    (tmp_path / "old-essays").mkdir()
    for row in human_rows(60, 1000):
        (tmp_path / "old-essays" / f"{row['id']}.txt").write_text(f"{row['text']} {OLD_ESSAY}")


@pytest.mark.program("make")
@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_commands_run(page, cli, workplace, tmp_path):
    if page.stem == "own-model":
        (tmp_path / "word_odds.py").write_text(blocks(page, "python")[0])
        sys.modules.pop("word_odds", None)
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    found = [call for line in lines for call in calls(line)]
    assert found
    for name, *arguments in found:
        if name in ONLY_PARSED or any(NEEDS_THE_CORPUS.search(argument) for argument in arguments):
            COMMANDS[name].make_context(name, arguments)
        else:
            cli(name, *arguments)


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem == "python"], ids=lambda page: page.parent.name)
def test_the_python_runs_and_every_name_in_its_tables_is_there(page, workplace):
    names = {"train_frame": pd.DataFrame(ROWS), "test_frame": pd.DataFrame(plain_rows(5, 50))}
    exec("\n".join(blocks(page, "python")), names)
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", page.read_text(), re.MULTILINE))
    listed = re.findall(r"`(?:(model|scores)\.)?(\w+)[(`]", first_cells)
    assert len(listed) > 30
    for owner, name in listed:
        holders = [names[owner]] if owner else [semeval_c, names["predictions"][0]]
        assert any(hasattr(holder, name) for holder in holders), name


def test_every_option_that_the_prose_names_is_there():
    spans = [span for page in PAGES for span in re.findall(r"(?<!`)`([^`\n]+)`", page.read_text())]
    options = {
        name: {flag for option in c.params for flag in option.opts + option.secondary_opts}
        for name, c in COMMANDS.items()
    }
    for span in spans:
        first = span.removeprefix("semeval-c ").split()[0]
        if first != "--help" and (first in options or first.startswith("--")):
            assert set(re.findall(r"--[a-z-]+", span)) <= options.get(first, set().union(*options.values())), span


def test_the_generated_lists_are_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools/write_reference.py"))
    for name in ("settings", "commands"):
        assert (ROOT / f"docs/{name}.md").read_text() == tool[f"{name}_page"](), "run tools/write_reference.py"


def test_every_link_leads_to_a_file_and_a_heading():
    for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
                assert anchor in anchors, (page.name, file, anchor)
