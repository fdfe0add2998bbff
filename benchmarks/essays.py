"""Whether `detect` gives one answer for an essay in every file format, and how long it takes on a class's folder.

Each essay is laid out in Word, with a title, headings, a table, running heads, page numbers and references. LibreOffice
(`soffice`) saves that in six formats, and the LaTeX copy is written here.
"""

import shutil
import subprocess
from collections.abc import Sequence
from itertools import chain, cycle, islice
from pathlib import Path

import docx
import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches
from pylatexenc.latexencode import unicode_to_latex
from shared import Options, command, cost_table

from semeval_c import detect, load
from semeval_c.evaluation.report.tables import Table
from semeval_c.examining.finding import Finding

# LibreOffice's name for each format that it saves.
_OFFICE_FORMATS = {
    "docx": "docx:MS Word 2007 XML",
    "txt": "txt:Text (encoded):UTF8",
    **{suffix: suffix for suffix in ("pdf", "odt", "rtf", "html")},
}
_FORMATS = [*_OFFICE_FORMATS, "tex"]
# A class, and the length of its assignment in words.
_ESSAYS = 30
_ESSAY_WORDS = 500
_PARAGRAPH_SENTENCES = 5
_TABLE = [("Year", "Pupils asked", "Agreed"), ("2019", "212", "48%"), ("2020", "198", "55%")]
_REFERENCES = [
    "Byrne, M. (1998). Grain and rail in the west of Ireland, from the famine to the first war. Harbour Press.",
    "Nolan, P., & Walsh, T. (2004). Why ports fail: Silt, capital and the state. Coastal History, 12(3), 41-66.",
    "Marine Survey Office. (2011). Soundings of Clew Bay. https://example.org/soundings/clew-bay-2011",
]


def _essay_paragraphs(options: Options) -> list[list[str]]:
    """Return the paragraphs of each essay. They are the first long texts of a human file and a mixed one, in turn."""
    files = [options.corpus_texts("test", name) for name in ("personal", "recent")]
    long_texts = [[text for text in texts if text.n_words >= _ESSAY_WORDS - 20] for texts in files]
    paragraphs = []
    for text in islice(chain(*zip(*long_texts, strict=False)), options.texts or _ESSAYS):
        kept = text.sentences("raw")[: max(text.word_to_sentence(_ESSAY_WORDS + 10), 1)]
        sentences = [" ".join(sentence.split()) for sentence in kept if sentence.strip()]
        starts = range(0, len(sentences), _PARAGRAPH_SENTENCES)
        paragraphs.append([" ".join(sentences[start : start + _PARAGRAPH_SENTENCES]) for start in starts])
    return paragraphs


def _write_word(path: Path, paragraphs: Sequence[str], number: int) -> None:
    """Write an essay in Word. Its number picks the line spacing, justification, hyphenation and table."""
    file = docx.Document()
    style = file.styles["Normal"].paragraph_format
    style.line_spacing = (1.0, 1.5, 2.0)[number % 3]
    style.alignment = WD_ALIGN_PARAGRAPH.JUSTIFY if number % 4 > 1 else WD_ALIGN_PARAGRAPH.LEFT
    if number % 5 > 2:
        file.settings.element.append(OxmlElement("w:autoHyphenation"))
    file.sections[0].header.paragraphs[0].text = "Writing 101: the second essay"
    file.sections[0].footer.paragraphs[0]._p.append(OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"}))
    file.add_heading(f"What I Think, and Why: Essay {number + 1}", 0)
    for index, paragraph in enumerate(paragraphs):
        if index == 2:
            file.add_heading("The other side", 1)
        if index == 3 and number % 2:
            table = file.add_table(3, 3, "Table Grid")
            for row, column in np.ndindex(3, 3):
                table.cell(row, column).text = _TABLE[row][column]
        file.add_paragraph(paragraph)
    file.add_heading("References", 1)
    for reference in _REFERENCES:
        hanging = file.add_paragraph(reference).paragraph_format
        hanging.left_indent = Inches(0.5)
        hanging.first_line_indent = Inches(-0.5)
    file.save(str(path))


def _write_latex(path: Path, paragraphs: Sequence[str], number: int) -> None:
    """Write the same essay in LaTeX."""
    body = [r"\documentclass{article}\begin{document}"]
    for index, paragraph in enumerate(paragraphs):
        if index == 2:
            body.append(r"\section{The other side}")
        if index == 3 and number % 2:
            rows = r"\\".join(" & ".join(map(unicode_to_latex, row)) for row in _TABLE)
            body.append(rf"\begin{{tabular}}{{lll}}{rows}\end{{tabular}}")
        body.append(unicode_to_latex(paragraph, unknown_char_warning=False))
    body += [r"\section*{References}", *map(unicode_to_latex, _REFERENCES), r"\end{document}"]
    path.write_text("\n\n".join(body), "utf-8")


def _save_copies(options: Options) -> list[list[Path]]:
    """Save the essays in every format, and return each essay's files."""
    folder = options.scratch / "copies"
    folder.mkdir()
    drafts = []
    for number, paragraphs in enumerate(_essay_paragraphs(options)):
        drafts.append(options.scratch / f"{number}.docx")
        _write_word(drafts[-1], paragraphs, number)
        _write_latex(folder / f"{number}.tex", paragraphs, number)
    office = ["soffice", f"-env:UserInstallation={(options.scratch / 'profile').as_uri()}", "--headless"]
    for target in _OFFICE_FORMATS.values():
        subprocess.run([*office, "--convert-to", target, "--outdir", folder, *drafts], check=True, capture_output=True)
    return [[folder / f"{draft.stem}.{suffix}" for suffix in _FORMATS] for draft in drafts]


def _same_passages(findings: Sequence[Finding]) -> bool:
    """Say whether every copy has the same marked passages, each starting and ending within a sentence of the rest."""
    edges = []
    for finding in findings:
        words = [word for passage in finding.marks for word in (passage.first, passage.first + passage.words - 1)]
        edges.append([finding.prose.document.word_to_sentence(word) for word in words])
    return len(set(map(len, edges))) == 1 and bool((np.ptp(edges, axis=0) <= 1).all())


def essays(options: Options) -> list[Table]:
    """Count the essays whose copies agree, and time `detect --out` on ten classes' essays as a folder and as a zip."""
    name = options.models[0] if options.models else "detector-small"
    copies = _save_copies(options)
    folder = options.scratch / "class"
    folder.mkdir()
    n_files = 10 * len(copies)
    for number, files in enumerate(islice(cycle(copies), n_files)):
        file = files[number % len(files)]
        shutil.copy(file, folder / f"{number}{file.suffix}")
    # A first run is not timed, since it may download the model.
    command("detect", copies[0][0], "--model", name, cold=False)
    costs = []
    for form, path in {"a folder": folder, "a zip": shutil.make_archive(str(folder), "zip", folder)}.items():
        cost = command("detect", path, "--model", name, "--json", "--out", options.scratch / form, cold=False)
        costs.append({"task": f"detect, {form}", "size": f"{n_files} essays", **cost})

    model = load(name, device=options.device)
    findings = [[detect(file, model) for file in files] for files in copies]
    same_verdict = sum(len({finding.verdict for finding in essay}) == 1 for essay in findings)
    counts = [str(count) for count in (len(copies), same_verdict, sum(map(_same_passages, findings)))]
    agreement = Table(f"In {len(_FORMATS)} formats", ["essays", "same verdict", "same passages"], [counts])
    return [agreement, cost_table(name, costs)]
