"""A folder of essays, as a lecturer has it: do copies in every format agree, and how long does `detect` take?

    python benchmarks/essays.py FILE... [--model detector] [--model detector-small] [--counts 30 300]

The essays are taken in turn from the JSONL files: give one of human texts and one of mixed ones. LibreOffice saves
each with a title, headings, a table, running heads, page numbers and references; the LaTeX copy is written here.
With no model, only the words that a model would read are compared. Each folder is also timed as a zip.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import cycle, islice
from pathlib import Path

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches
from measuring import command
from pylatexenc.latexencode import unicode_to_latex

import semeval_c
from semeval_c.documents.reading import read_bytes
from semeval_c.examining.examiner import examine
from semeval_c.examining.finding import Finding
from semeval_c.text.document import Document
from semeval_c.text.prose import read_prose
from semeval_c.text.unclaimed import set_aside

SAVED = {"docx": "docx:MS Word 2007 XML", "txt": "txt:Text (encoded):UTF8"} | {
    k: k for k in ("pdf", "odt", "rtf", "html")
}
FORMATS = [*SAVED, "tex"]
ESSAYS, WORDS = 30, 500
TABLE = [("Year", "Pupils asked", "Agreed"), ("2019", "212", "48%"), ("2020", "198", "55%")]
REFERENCES = [
    "Byrne, M. (1998). Grain and rail in the west of Ireland, from the famine to the first war. Harbour Press.",
    "Nolan, P., & Walsh, T. (2004). Why ports fail: Silt, capital and the state. Coastal History, 12(3), 41-66.",
    "Marine Survey Office. (2011). Soundings of Clew Bay. https://example.org/soundings/clew-bay-2011",
]


def essays(files: Sequence[Path], count: int) -> list[list[str]]:
    """The sentences of essays cut to about `WORDS` words."""
    long = [(text for text in semeval_c.read_documents(file) if text.n_words >= WORDS - 20) for file in files]
    taken = list(islice((text for texts in zip(*long, strict=False) for text in texts), count))
    if len(taken) < count:
        sys.exit(f"the files give only {len(taken)} of {count} texts of {WORDS - 20} words or more")
    return [[" ".join(sentence.split()) for sentence in _cut(text) if sentence.strip()] for text in taken]


def _cut(document: Document) -> list[str]:
    return document.sentences("raw")[: max(document.word_to_sentence(WORDS + 10), 1)]


def write_essay(path: Path, sentences: Sequence[str], number: int) -> None:
    """The number picks the layout: justified or not, hyphenated or not, single or double spaced."""
    file = docx.Document()
    style = file.styles["Normal"].paragraph_format
    style.line_spacing = (1.0, 1.5, 2.0)[number % 3]
    style.alignment = WD_ALIGN_PARAGRAPH.JUSTIFY if number % 4 > 1 else WD_ALIGN_PARAGRAPH.LEFT
    if number % 5 > 2:
        file.settings.element.append(OxmlElement("w:autoHyphenation"))
    file.sections[0].header.paragraphs[0].text = "Writing 101: the second essay"
    file.sections[0].footer.paragraphs[0]._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    file.add_heading(f"What I Think, and Why: Essay {number + 1}", 0)
    for start in range(0, len(sentences), 5):
        if start == 10:
            file.add_heading("The other side", 1)
        if start == 15 and number % 2:
            for row, texts in zip(file.add_table(3, 3, "Table Grid").rows, TABLE, strict=True):
                for cell, text in zip(row.cells, texts, strict=True):
                    cell.text = text
        file.add_paragraph(" ".join(sentences[start : start + 5]))
    file.add_heading("References", 1)
    for reference in REFERENCES:
        hanging = file.add_paragraph(reference).paragraph_format
        hanging.left_indent, hanging.first_line_indent = Inches(0.5), Inches(-0.5)
    file.save(str(path))


def write_latex(path: Path, sentences: Sequence[str], number: int) -> None:
    paragraphs = [" ".join(sentences[start : start + 5]) for start in range(0, len(sentences), 5)]
    body = [unicode_to_latex(paragraph, unknown_char_warning=False) for paragraph in [*paragraphs, *REFERENCES]]
    body.insert(len(paragraphs), r"\section*{References}")
    if number % 2 and len(paragraphs) > 3:
        rows = r"\\".join(" & ".join(map(unicode_to_latex, row)) for row in TABLE)
        body.insert(3, rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}")
    if len(paragraphs) > 2:
        body.insert(2, r"\section{The other side}")
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n\n".join([r"\documentclass{article}\begin{document}", *body, r"\end{document}"]), "utf-8")


def save_copies(texts: Sequence[Sequence[str]], folder: Path) -> None:
    drafts = [folder / f"{number:03}.docx" for number in range(len(texts))]
    for number, (draft, sentences) in enumerate(zip(drafts, texts, strict=True)):
        write_essay(draft, sentences, number)
        write_latex(folder / "tex" / f"{draft.stem}.tex", sentences, number)
    office = ["soffice", f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
    for suffix, target in SAVED.items():
        options = ["--convert-to", target, "--outdir", str(folder / suffix)]
        subprocess.run([*office, *options, *map(str, drafts)], check=True, capture_output=True)


def read_copies(folder: Path, count: int) -> list[dict[str, Document]]:
    return [
        {kind: read_bytes((folder / kind / f"{n:03}.{kind}").read_bytes(), f".{kind}") for kind in FORMATS}
        for n in range(count)
    ]


def compare_words(copies: Sequence[dict[str, Document]]) -> None:
    for kind in FORMATS[1:]:
        same = 0
        for number, copy in enumerate(copies):
            ours, theirs = (read_prose(set_aside(copy[each])).document.normalized for each in ("docx", kind))
            same += ours == theirs
            for change, a, b, c, d in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
                if change != "equal":
                    print(f"  essay {number}: docx has {ours[a:b]}, {kind} has {theirs[c:d]}")
        print(f"{kind}: the same words as docx in {same} of {len(copies)}")


def _edges(finding: Finding) -> list[int]:
    """The sentence of the prose in which each passage starts, and that in which it ends."""
    words = [word for passage in finding.marks for word in (passage.first, passage.first + passage.words - 1)]
    return list(map(finding.prose.document.word_to_sentence, words))


def compare_answers(name: str, copies: Sequence[dict[str, Document]]) -> None:
    model, verdicts, passages, flagged = semeval_c.load(name), 0, 0, 0
    for number, copy in enumerate(copies):
        findings = [examine(model, document, kind) for kind, document in copy.items()]
        edges = list(map(_edges, findings))
        alike = len(set(map(len, edges))) == 1 and all(max(e) - min(e) <= 1 for e in zip(*edges, strict=True))
        flagged += findings[0].verdict == "machine"
        verdicts += len({finding.verdict for finding in findings}) == 1
        passages += alike
        if not alike:
            print(f"  essay {number}: its passages start and end in sentences {dict(zip(copy, edges, strict=True))}")
    print(f"{name}: of {len(copies)} ({flagged} flagged), the same verdict in {verdicts}, and passages in {passages}")


def time_folder(name: str, folder: Path, essays: int, count: int) -> None:
    """The whole command, pages included, on files of each format in turn. The essays repeat."""
    with tempfile.TemporaryDirectory() as scratch:
        (given := Path(scratch, "class")).mkdir()
        for number, kind in zip(range(count), cycle(FORMATS)):
            shutil.copy(folder / kind / f"{number % essays:03}.{kind}", given / f"{number:03}.{kind}")
        for form, path in {"a folder": given, "a zip": shutil.make_archive(str(given), "zip", given)}.items():
            before = os.times()
            cost = command("detect", path, "--model", name, "--json", "--out", Path(scratch, form), cold=False)
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            taken = f"{cost.seconds:.1f} s ({cpu:.1f} s of CPU) and {cost.gibibytes:.3f} GiB"
            print(f"{name}: {len(cost.output.splitlines())} essays in {form}, in {taken}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--model", action="append", default=[], help="repeat for more")
    parser.add_argument("--essays", type=int, default=ESSAYS, help="how many to compare")
    parser.add_argument("--counts", nargs="*", type=int, default=[ESSAYS], help="the sizes of the folders to time")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the essays")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        save_copies(essays(arguments.files, arguments.essays), folder)
        # Timed first: a child process would otherwise start from the memory of a model loaded here.
        for name in arguments.model if arguments.counts else ():
            command("detect", folder / "txt" / "000.txt", "--model", name, cold=False)  # A first run may download.
            for count in arguments.counts:
                time_folder(name, folder, arguments.essays, count)
        copies = read_copies(folder, arguments.essays)
        compare_words(copies)
        for name in arguments.model:
            compare_answers(name, copies)


if __name__ == "__main__":
    main()
