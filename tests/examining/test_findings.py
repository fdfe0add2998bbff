"""What `detect` says of one text and of many, on a model whose answers are known."""

import csv
import datetime
import hashlib
import io
import json
import math
import os
import re
import subprocess
import sys
import zipfile
from contextlib import redirect_stdout
from pathlib import Path

import pytest
import typer
from telltale import (
    ESSAY,
    FIRST,
    HONEST,
    HOSTILE,
    LONG,
    OPENING,
    PROMPT,
    PROSE,
    SECOND,
    TITLE,
    Telltale,
    own_words,
    telltale,
)
from toy_documents import PICTURE, locked_pdf, pdf_essay, pdf_file, set_in_type, word_essay
from toys import plain_row

import semeval_c
from semeval_c import Document
from semeval_c.cli.main import app, main
from semeval_c.examining.pages import render
from semeval_c.files.writing import sha256
from semeval_c.models.loading import BUNDLED, read_config
from semeval_c.progress import log
from semeval_c.text.prose.extraction import read_prose

GERMAN = (
    "Der Hafen versandete in einem einzigen Winter, und die Stadt musste sich nach anderer Arbeit umsehen. Einige "
    "Fischer zogen in den Norden, andere blieben und eröffneten an der alten Mole ein Gasthaus, das noch heute steht."
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def summary(folder="out"):
    with Path(folder, "summary.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("make", [ESSAY.encode, word_essay, pdf_essay])
def test_every_format_gets_its_passages_to_the_character(examine, make):
    answer = examine(write("essay", make()), "--json").json
    assert [ESSAY[span["start_char"] : span["end_char"]] for span in answer["spans"]] == [FIRST, SECOND]
    assert (answer["verdict"], answer["passages"]) == ("machine", [FIRST, SECOND])
    assert answer["text"] == ESSAY
    assert answer["prose_words"] == len(PROSE.split())
    assert answer["machine_share"] == round(len(f"{FIRST} {SECOND}".split()) / len(PROSE.split()), 4)
    assert [block["kind"] for block in answer["blocks"]] == ["heading", "references"]


def test_the_terminal_marks_passages_in_place_and_says_what_they_mean(examine):
    shown = examine(write("a.txt", ESSAY)).out
    assert shown.startswith(ESSAY.replace(FIRST, f"▶ {FIRST} ◀").replace(SECOND, f"▶ {SECOND} ◀"))
    assert "2 passages read like a machine's writing: 67 of the 199 words of prose (34%)" in shown
    assert "Not judged: 1 heading, 1 reference list." in shown
    assert "flagged: About 1 in 100. In a test it flagged 1.0% of 2,000 human essays." in shown
    assert "missed: About 1 in 8. In a test it missed 12.5% of 800 mixed essays." in shown
    assert "ask the writer for drafts" in shown


def test_of_a_long_text_the_terminal_shows_only_the_passages(examine):
    shown = examine(write("a.txt", LONG)).out
    assert shown.startswith(
        f"Passage 1, words 529 to 566\n▶ {FIRST} ◀\n\nPassage 2, words 1,095 to 1,123\n▶ {SECOND} ◀"
    )
    assert OPENING not in shown


@pytest.mark.parametrize(
    "text",
    [
        PROSE.replace("er", "e\xadr"),
        PROSE.replace(" ", "\xa0"),
        PROSE.replace("a", "\u0430"),
        f"# {TITLE}\n\n" + PROSE.replace("maritime trade", "**maritime trade**"),
        ESSAY,
    ],
    ids=["soft hyphens", "no-break spaces", "look-alikes", "Markdown", "references"],
)
def test_what_a_reader_cannot_see_changes_neither_detect_nor_predict(examine, cli, telltale_options, text):
    plain, answer = (examine(write("a.txt", each), "--json").json for each in (PROSE, text))
    assert [(span["p"], answer["machine_share"]) for span in answer["spans"]] == [
        (span["p"], plain["machine_share"]) for span in plain["spans"]
    ]
    assert [read_prose(Document(passage)).document.text for passage in answer["passages"]] == [FIRST, SECOND]
    assert ["another alphabet" in warning for warning in answer["warnings"]] == [True] * ("\u0430" in text)
    rows = write("a.jsonl", json.dumps({"id": 1, "text": text}))
    details = cli("predict", rows, "--out", "-", "--details", *telltale_options).json
    del details["word_logits"]
    assert "word_logits" not in answer
    assert details.items() <= {"id": 1, **answer}.items()


def test_a_table_inside_a_passage_is_neither_marked_nor_counted(examine):
    text = f"{HONEST}\n\n{FIRST}\n\n| Year | Ships |\n|---|---|\n| 1850 | 212 |\n\n{SECOND}"
    answer = examine(write("a.md", text), "--json").json
    assert (answer["passages"], answer["prose_words"]) == ([FIRST, SECOND], 199)


@pytest.mark.parametrize(
    ("text", "reason"),
    [(GERMAN, "does not look like English"), (SECOND, "29 of the 40 words"), (f"# {TITLE}\n\n# Notes", "0 of the 40")],
)
def test_a_text_that_cannot_be_judged_is_undecided_and_unmarked(examine, text, reason):
    answer, shown = examine(write("a.txt", text), "--json").json, examine("a.txt", "--html", "a.html").out
    assert (answer["verdict"], answer["machine_found"]) == ("undecided", False)
    assert reason in answer["undecided"]
    for output in (shown, Path("a.html").read_text("utf-8")):
        assert "Undecided" in output
        assert reason in output
        assert not re.search("▶|<mark|No machine text|1 in 100|of 80 words", output)


def test_a_model_that_saw_no_human_text_gives_only_its_boundary(cli, light):
    write("a.txt", plain_row(1, 50, 50)["text"])
    answer = cli("detect", "a.txt", "--model", light, "--json").json
    shown = cli("detect", "a.txt", "--model", light).out
    assert answer["verdict"] == "undecided"
    assert "Undecided\nThis model was never checked on all-human texts" in shown
    assert f"about word {answer['boundary']} of 100, counted from 0; 90% interval" in shown


def test_an_interval_that_was_never_calibrated_is_told_apart():
    shown = render("finding.html", finding=semeval_c.detect(HONEST, semeval_c.train("ratio", [plain_row(1, 5, 5)])))
    assert "intervals were never calibrated" in shown
    assert "90%" not in shown


def test_a_readers_warning_is_passed_on(examine):
    write("a.pdf", pdf_file([set_in_type([HONEST]), PICTURE]))
    answer = examine("a.pdf", "--json", "--out", "out").json
    assert any("pictures" in warning for warning in answer["warnings"])
    assert all(warning in summary()[0]["note"] for warning in answer["warnings"])


def test_a_folder_is_ranked_and_a_bad_file_stops_no_other(examine):
    contents = {"a/x.txt": own_words(1), "b/x.txt": own_words(2, 3), "c.pdf": locked_pdf(), "d.docx": word_essay()}
    for name, content in {**contents, "e.md": GERMAN, ".z.txt": own_words(3, -1), "~$d.docx": "lock"}.items():
        write(f"in/{name}", content)
    ran = examine("in", "--out", "out", code=1)
    ranked = ["d.docx", "b/x.txt", ".z.txt", "a/x.txt", "e.md", "c.pdf"]
    verdicts = ["machine", "machine", "none", "none", "undecided", "unread"]
    assert [(row["file"], row["verdict"]) for row in summary()] == list(zip(ranked, verdicts, strict=True))
    assert re.findall(r"^(\S+\.\w+)  ", ran.out, re.MULTILINE) == ranked
    for shown in (ran.out, Path("out/index.html").read_text("utf-8")):
        assert all(part in shown for part in ("in 2 of 4 texts", "wrote all 4 texts", "the strongest at the top"))
    assert "error: in/c.pdf is locked with a password" in ran.err
    pages = {row["file"]: row["page"] for row in summary() if row["page"]}
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(
        [".semeval-c.sha256", "index.html", "summary.csv", *pages.values()]
    )
    assert [own_words(1) in Path("out", pages[name]).read_text("utf-8") for name in ranked[1:4:2]] == [False, True]


def test_every_file_of_a_zip_has_a_line_and_another_kind_is_no_failure(examine):
    contents = {
        "Zoë/essay.docx": word_essay(),
        "Ann/essay.pages": b"PK",
        "Bo/../../essay.txt": HONEST,
        "__MACOSX/x": "",
    }
    with zipfile.ZipFile("class.zip", "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    lines = list(map(json.loads, examine("class.zip", "--json", "--out", "out").out.splitlines()))
    assert [(line["file"], line.get("verdict"), "error" in line) for line in lines] == [
        ("class.zip/Ann/essay.pages", None, True),
        ("class.zip/Bo/../../essay.txt", "none", False),
        ("class.zip/Zoë/essay.docx", "machine", False),
    ]
    assert [row["file"] for row in summary()] == ["Zoë/essay.docx", "Bo/../../essay.txt", "Ann/essay.pages"]
    assert Path("out/summary.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert "Ann/essay.pages" in Path("out/index.html").read_text("utf-8")
    assert sorted(path.name for path in Path().iterdir()) == ["class.zip", "out"]
    answers = semeval_c.detect(Path("class.zip"), telltale())
    assert [answer.verdict for answer in answers] == ["unread", "none", "machine"]


@pytest.mark.parametrize("students", [["李明"], ["李明", "Zoë O'Neill", "अनिल कुमार", "Я" * 120]])
def test_a_page_is_named_for_the_student_whose_folder_it_is_from(examine, students):
    with zipfile.ZipFile("class.zip", "w") as archive:
        for number, student in enumerate(students):
            archive.writestr(f"{student}_{number}_assignsubmission_file/essay.txt", own_words(number))
    examine("class.zip", "--out", "out")
    pages = [row["page"] for row in summary()]
    for student in students:
        [page] = [page for page in pages if page.startswith(re.sub("[ ']", "-", student)[:50])]
        assert Path("out", page).is_file()
        assert "essay-txt" in page


def test_every_report_says_what_made_it_and_of_which_file(cli):
    write("a.txt", ESSAY)
    answer = cli("detect", "a.txt", "--model", "detector-small", "--json", "--out", "out").json
    folder = BUNDLED["detector-small"]
    listed = "".join(f"{sha256(folder / name)}  {name}\n" for name in sorted(read_config(folder).files))
    made = {"model": "detector-small", "model_sha256": hashlib.sha256(listed.encode()).hexdigest()}
    made |= {"version": semeval_c.__version__, "date": answer["date"], "sha256": sha256(Path("a.txt"))}
    assert abs((datetime.date.today() - datetime.date.fromisoformat(answer["date"])).days) <= 1
    assert made.items() <= summary()[0].items()
    assert made.items() <= answer.items()
    for page in ("index.html", summary()[0]["page"]):
        assert all(value in Path("out", page).read_text("utf-8") for value in made.values())


def test_a_sure_answer_is_not_rounded_to_nothing(examine):
    answer = examine(write("a.txt", own_words(1, 40)), "--json", "--out", "out").json
    assert [answer["p_all_human"], float(summary()[0]["p_all_human"])] == pytest.approx([math.exp(-40)] * 2, 1e-3, 0)


def test_a_given_prompt_is_grey_and_counted_and_never_replaced(examine):
    write("prompt.txt", PROMPT)
    assert examine(write("a.txt", f"{PROMPT}\n\n{HONEST}"), "--json").json["verdict"] == "machine"
    answer = examine("a.txt", "--prompt", "prompt.txt", "--json", "--html", "a.html").json
    assert (answer["verdict"], answer["blocks"]) == ("none", [{"start": 0, "end": len(PROMPT), "kind": "prompt"}])
    page = Path("a.html").read_text("utf-8")
    assert f'<span class="aside" data-label="prompt">{PROMPT}</span>' in page
    assert f"not judged: the prompt ({len(PROMPT.split())} words)" in page
    assert "also an input" in examine("a.txt", "--prompt", "a.html", "--html", "a.html", code=2).err


def test_a_quotation_is_grey_and_counted(examine):
    shown = examine(write("a.txt", f"{HONEST} As Nolan (2004) puts it, “{FIRST}” (p. 41)."), "--html", "a.html").out
    assert f"[quotation: “{FIRST}”]" in shown
    assert "No machine text found" in shown
    assert "not judged: 1 quotation (38 words)" in Path("a.html").read_text("utf-8")


def test_python_gives_the_answer_of_the_command(examine, telltale_options, caplog):
    write("prompt.txt", PROMPT)
    text, model = f"{PROMPT}\n\n{HONEST}\n\n{SECOND}\n", telltale_options[1]
    expected = examine(write("a.txt", text), "--prompt", "prompt.txt", "--json").json
    from_file = semeval_c.detect(Path("a.txt"), model=model, prompt=Path("prompt.txt"))
    assert from_file.details() == semeval_c.detect(text, semeval_c.load(model), prompt=PROMPT).details() == expected
    assert (from_file.verdict, from_file.passages, from_file.label) == ("machine", [SECOND], expected["label"])
    assert semeval_c.detect(text, model, prompt="prompt.txt").passages == [FIRST, SECOND]
    assert "give Path('prompt.txt')" in caplog.text
    with pytest.raises(semeval_c.SemevalError, match="no such file"):
        semeval_c.detect(Path("b.txt"), model)


def test_several_files_give_a_line_of_json_each_from_one_loading(examine, monkeypatch):
    loads = []
    monkeypatch.setattr(Telltale, "load_state", lambda self, folder: loads.append(folder))
    ran = examine(write("a.txt", ESSAY), write("b.pdf", "junk"), write("c.txt", HONEST), "--json", code=1)
    first, second, third = map(json.loads, ran.out.splitlines())
    assert len(loads) == 1
    assert first == {"file": "a.txt", **examine("a.txt", "--json").json}
    assert second == {"file": "b.pdf", "error": "b.pdf is damaged, or is not a PDF file; ask for a new copy"}
    assert (third["file"], third["verdict"], third["spans"]) == ("c.txt", "none", [])


def test_a_folder_of_one_file_is_still_a_folder(examine):
    write("in/a.txt", ESSAY)
    assert examine("in", "--json").json["file"] == "in/a.txt"


def test_one_page_can_hold_several_texts(examine):
    examine(write("a.txt", HONEST), write("b.pdf", "junk"), write("c.txt", ESSAY), "--html", "all.html", code=1)
    page = Path("all.html").read_text("utf-8")
    links = re.findall(r'href="#(text\d)"><bdi>(.*?)<', page)
    assert links == re.findall(r'id="(text\d)">.*?<bdi>(.*?)<', page, re.DOTALL)
    assert [name for _, name in links] == ["c.txt", "a.txt"]


def test_a_text_and_a_name_stay_text_everywhere(examine):
    text = ESSAY.replace("My gran", f"{HOSTILE} [red]a[/red] \x1b[2J \u202e My gran")
    names = ["=1+1.txt", "<script>[red]\x1b\u202e.txt", os.fsdecode(b"caf\xe9.txt")]
    for name in names:
        write(f"in/{name}", text)
    write("in/\x1b\u202e.pdf", "junk")
    one, several = examine(f"in/{names[1]}"), examine("in", "--out", "out", code=1)
    assert "[red]a[/red]" in one.out
    assert "<script>[red]" in several.out
    assert "'=1+1.txt" in [row["file"] for row in summary()]
    written = {path: path.read_text("utf-8") for path in Path("out").iterdir()}
    assert not re.search("[\x1b\u202e]", "".join([one.out, several.out, several.err, *written.values()]))
    assert ["<script" in page for path, page in written.items() if path.suffix == ".html"] == [False] * 4


@pytest.mark.parametrize(
    "arguments",
    [
        ["--out", "in/index.html"],
        ["--out", "in"],
        ["--out", "out", "--html", "out"],
        ["--out", "out", "--html", "out/index.html"],
        ["--out", "new/out", "--html", "new"],
        ["--html", "-"],
    ],
)
def test_outputs_that_clash_are_refused_before_any_is_written(examine, arguments):
    examine(write("in/index.html", ESSAY), *arguments, code=2)
    assert [path.read_text("utf-8") for path in Path().rglob("*") if path.is_file()] == [ESSAY]


@pytest.mark.parametrize(
    ("own", "content", "arguments"),
    [
        ("class/a.docx", word_essay(), ["--html", "class/a.docx", "class/b.txt"]),
        ("class/summary.csv", b"name,mark\nZoe,71\n", ["class", "--out", "class"]),
        ("class/summary.csv", b"name,mark\nZoe,71\n", ["class/b.txt", "--out", "class"]),
        ("class/index.html", b"<!doctype html>\n<h1>My class</h1>", ["class/b.txt", "--out", "class"]),
    ],
    ids=["essay", "marks in the folder", "marks", "web page"],
)
def test_a_users_file_is_never_replaced(examine, own, content, arguments):
    write("class/b.txt", ESSAY)
    write(own, content)
    assert examine(*arguments, code=2).err.startswith(f"error: {own} ")
    assert (Path(own).read_bytes(), len(list(Path("class").iterdir()))) == (content, 2)


def test_a_summary_with_marks_added_is_the_teachers(examine):
    examine(write("a.txt", ESSAY), "--out", "out")
    write("out/summary.csv", Path("out/summary.csv").read_bytes().replace(b"\r\n", b",mark\r\n"))
    assert "summary.csv would be replaced" in examine("a.txt", "--out", "out", code=2).err


def test_a_second_run_replaces_its_own_output_and_does_not_examine_it(examine):
    write("class/a.txt", ESSAY)
    for _ in range(2):
        examine("class", "--out", "class", "--html", "class/page.html")
        assert [(row["file"], row["verdict"]) for row in summary("class")] == [("a.txt", "machine")]
        assert FIRST in Path("class/page.html").read_text("utf-8")


def test_output_in_a_windows_encoding_gives_the_answer(telltale_options):
    def shown(*files):
        with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as out, pytest.raises(SystemExit, match="0"):
            main(["detect", *files, *telltale_options])
        log.handlers, log.propagate = [], True
        return out.buffer.getvalue().decode("cp1252")

    one = shown(write("a.txt", ESSAY.replace("Galway", "Łódź")))
    assert f">> {FIRST} <<" in one
    assert "\\u0141ód\\u017a" in one
    table = shown("a.txt", write("Ł.txt", HONEST))
    assert "Evidence of machine text in 1 of 2 texts" in table
    assert "\\u25" not in table


def test_a_plain_file_imports_nothing_heavy(telltale_options):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "semeval_c",
        "detect",
        write("a.txt", ESSAY),
        *telltale_options,
    ]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\| +(\w+)$", listed, re.MULTILINE))
    heavy = "torch transformers pandas datasets scipy sklearn matplotlib flask docx pypdfium2 jinja2 wordfreq"
    assert imported & {"numpy", *heavy.split()} == {"numpy"}


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (MemoryError(), "memory ran out"),
        (RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes."), "memory ran out"),
        (Exception("[ONNXRuntimeError] : 6 : Failed to allocate memory for requested buffer"), "memory ran out"),
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.\nSee the documentation"), "the GPU ran out"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate"), "the GPU ran out"),
        (RuntimeError("MPS backend out of memory"), "the GPU ran out"),
    ],
)
def test_running_out_of_memory_is_one_line(examine, monkeypatch, error, said):
    def fail(self, documents):
        raise error

    monkeypatch.setattr(Telltale, "estimate", fail)
    [message] = examine(write("a.txt", ESSAY), "--html", "a.html", code=1).err.splitlines()
    assert message.startswith(f"error: {said}")
    assert list(Path().iterdir()) == [Path("a.txt")]


def test_help_shows_flags_as_plain_flags(cli):
    for command in [[], *([name] for name in typer.main.get_command(app).commands)]:
        shown = cli(*command, "--help").out
        assert "--help" in shown
        assert "<bool" not in shown
