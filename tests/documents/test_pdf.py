"""PDF files. The texts are model-written."""

import subprocess
import textwrap
import zlib

import pytest
from telltale import ENDING, FIRST, MIDDLE, OPENING, PARAGRAPHS, SECOND
from toy_documents import PICTURE, judged, left_out, line, locked_pdf, pdf_file, pdf_stream, read, set_in_type, unread

from semeval_c.documents import builder
from semeval_c.documents.pdf import reader
from semeval_c.errors import DataError
from semeval_c.text.prose.extraction import read_prose

WORDS = " ".join(PARAGRAPHS)


def column(text, left, width=36):
    return [line(each, 130 + 14 * n, 10, left) for n, each in enumerate(textwrap.wrap(text, width))]


def numbers(count, left, first=1, step=1):
    return [line(f"{first + n:>2}", 130 + 14 * n, 8, left) * ((first + n) % step == 0) for n in range(count)]


def by_rows(*columns):
    return b"".join(each[row] for row in range(max(map(len, columns))) for each in columns if row < len(each))


def test_a_pdf_rejoins_broken_words_and_keeps_real_hyphens():
    lines = [
        "The harbour silted up in a single winter, and many of the fisher-",
        "men left for the north. Those who stayed on opened the now well-",
        "known hotel by the old pier, which is still run by the same Anglo-",
        "Irish family.",
    ]
    text = read(pdf_file([set_in_type([lines])])).text
    assert text == "".join(lines).replace("fisher-", "fisher")


def test_a_sentence_runs_on_over_a_page_break_and_its_footnote():
    first = ["The harbour at Westport silted up in a single winter, and the town"] * 3
    note = line("1 Byrne, Grain and Rail, p. 12.", 660, 8)
    document = read(pdf_file([set_in_type([first]) + note + line("1", 750), set_in_type(["found other work."])]))
    assert read_prose(document).document.text == " ".join([*first, "found other work."])
    assert left_out(document) == [("1 Byrne, Grain and Rail, p. 12.", "references")]


def test_a_page_that_is_only_a_picture_is_named():
    document = read(pdf_file([set_in_type([ENDING]), PICTURE]))
    assert (document.text, document.fields["warnings"]) == (
        ENDING,
        ("Pages that hold only pictures were not read: 2.",),
    )


def test_too_many_pages_are_refused_before_one_is_read(monkeypatch):
    monkeypatch.delattr(reader.pypdfium2.PdfPage, "get_textpage")
    with pytest.raises(DataError, match="has 2,001 pages, and the limit is 2,000"):
        read(pdf_file([b""] * 2001))


def test_too_much_text_is_refused_before_a_page_is_read(monkeypatch):
    monkeypatch.delattr(reader, "Page")
    monkeypatch.setattr(builder, "MAX_LINE_CHARS", 1000)
    with pytest.raises(DataError, match="more text than the limit of 1,000"):
        read(pdf_file([line("Some words", 300)] * 201))


ONE, LEFT, RIGHT = column(WORDS, 72, 70), column(" ".join(PARAGRAPHS[:2]), 60), column(" ".join(PARAGRAPHS[2:]), 330)
THIRDS = [column(" ".join(WORDS.split()[80 * n : 80 * n + 80]), 40 + 180 * n, 26) for n in range(3)]
LAYOUTS = {
    "line numbers": by_rows(numbers(len(ONE), 40), ONE),
    "line numbers, drawn last": b"".join(ONE + numbers(len(ONE), 40, 95)),
    "every fifth line's, at the right": by_rows(ONE, numbers(len(ONE), 540, step=5)),
    "columns": b"".join(LEFT + RIGHT),
    "columns, row by row": by_rows(LEFT, RIGHT),
    "three columns, row by row": by_rows(*THIRDS),
    "numbered columns, row by row": by_rows(numbers(len(LEFT), 30), LEFT, numbers(len(RIGHT), 305, 20), RIGHT),
    "a watermark": b"BT /F 60 Tf .7 .7 -.7 .7 200 300 Tm (DRAFT) Tj ET\n" + b"".join(ONE),
    "a stamp up the margin": b"".join(ONE) + b"BT /F 12 Tf 0 1 -1 0 30 300 Tm (received on Monday) Tj ET\n",
    "white and tiny words": by_rows(ONE, [b"1 g %s 0 g " % line("gonna", 130, 10, 520), line("stuff", 144, 1, 520)]),
    "white on black": b"0 g 0 0 612 792 re f 1 g " + b"".join(ONE),
    "a scan that OCR has read": PICTURE + b" 3 Tr " + b"".join(ONE),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_no_word(layout):
    document = read(pdf_file([LAYOUTS[layout]]))
    assert (judged(document), unread(document)) == (WORDS, [])


def test_line_numbers_are_known_on_a_last_page_of_one_line():
    last = line("99", 130, 8, 40) + line("That is all that I found.", 130, 10)
    assert judged(read(pdf_file([LAYOUTS["line numbers"], last]))) == f"{WORDS} That is all that I found."


def test_a_tables_years_are_no_line_numbers():
    rows = b"".join(line(f"{1850 + n}", 300 + 14 * n) + line("212", 300 + 14 * n, left=200) for n in range(4))
    [(table, kind)] = left_out(read(pdf_file([set_in_type([OPENING]) + rows])))
    assert (table[:13], kind) == ("1850\t212\n1851", "table")


def test_a_timelines_years_are_no_line_numbers():
    entries = [line(f"{1850 + n}  The port lost more of its trade.", 300 + 14 * n) for n in range(4)]
    text = read(pdf_file([set_in_type([OPENING]) + b"".join(entries)])).text
    assert [word for word in text.split() if word.startswith("185")][-4:] == ["1850", "1851", "1852", "1853"]


def test_footnotes_that_differ_only_in_their_numbers_are_no_running_foot():
    notes = ["1 Ibid., p. 12.", "2 Ibid., p. 40."]
    pages = [set_in_type([text]) + line(note, 710, 8) for text, note in zip([OPENING, ENDING], notes, strict=True)]
    assert read(pdf_file(pages)).text.endswith("\n\n".join(notes))


def test_a_worksheets_sentences_are_judged():
    rows = [
        line("Point", 130) + b"".join(column(MIDDLE, 160, 60)),
        line("Evidence", 300) + line(ENDING[:37], 300, 10, 160),
    ]
    assert judged(read(pdf_file([b"".join(rows)]))) == f"{MIDDLE} {ENDING[:36]}"


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", [b"0 1 -1 0 792 0", b"-1 0 0 -1 792 792", b"0 -1 1 0 0 792", b"1 0 0 1 0 0"])
def test_a_page_is_read_the_way_up_that_its_text_is(rotation, turn):
    pages = [set_in_type(PARAGRAPHS[:2]) + line("1", 750), set_in_type(PARAGRAPHS[2:]) + line("2", 750)]
    data = pdf_file([turn + b" cm " + page for page in pages], page=b"/MediaBox[0 0 792 792]/Rotate %d" % rotation)
    assert read(data).text == "\n\n".join(PARAGRAPHS)


@pytest.mark.parametrize("foot", ["Page {} of 2", "Ann Lee, page {} of 2", "History 101: {}", "- {} -"])
def test_a_foot_as_high_as_latex_sets_it_is_dropped(foot):
    pages = [b"".join(lines) + line(foot.format(n), 660, left=380) for n, lines in enumerate([ONE[:7], ONE[7:]], 1)]
    assert read(pdf_file(pages)).text.split() == WORDS.split()


@pytest.mark.parametrize("codes", [(0xF001, 0xF002), (0xFB01, 0xFB02), (0xE03A, 0xE001), (0x1C, 0x1D)])
def test_ligatures_are_spelled_out_at_any_code(codes):
    text = "The first fishermen to find the flat field could only reflect on the flood."
    table = b"begincmap 2 beginbfchar <23> <%04X> <24> <%04X> endbfchar endcmap" % codes
    page = line(text.replace("fi", "#").replace("fl", "$"), 300, 9)
    assert read(pdf_file([page], font=b"/ToUnicode 6 0 R", others=[pdf_stream(table)])).text == text


TYPED = f"({FIRST}\\r\\r{SECOND})".encode()
FIELDS = {
    "a field": (b"/AcroForm<</Fields[6 0 R]>>", [b"<</Subtype/Widget/FT/Tx/T(a)/V%s/Rect[72 400 500 560]>>" % TYPED]),
    "a field shown twice": (
        b"/AcroForm<</Fields[8 0 R]>>",
        [
            *[b"<</Subtype/Widget/Parent 8 0 R/Rect[72 400 500 560]>>"] * 2,
            b"<</FT/Tx/T(a)/V%s/Kids[6 0 R 7 0 R]>>" % TYPED,
        ],
    ),
    "a field of no form": (b"", [b"<</Subtype/Widget/FT/Tx/T(a)/V%s/Rect[72 400 500 560]>>" % TYPED]),
    "typed onto the page": (
        b"",
        [b"<</Subtype/FreeText/Contents%s/Rect[72 400 500 560]>>" % TYPED, b"<</Subtype/Text/Contents(A comment)>>"],
    ),
}


@pytest.mark.parametrize("kind", FIELDS)
def test_what_was_typed_into_a_form_is_read_in_its_place(kind):
    catalog, others = FIELDS[kind]
    page = set_in_type([OPENING]) + set_in_type([ENDING], 500)
    data = pdf_file([page], catalog=catalog, page=b"/Annots[6 0 R 7 0 R]", others=others)
    assert read(data).text == "\n\n".join([OPENING, FIRST, SECOND, ENDING])


def test_a_picture_is_counted_beside_a_page_number_and_beside_text():
    assert unread(read(pdf_file([set_in_type([ENDING]), PICTURE + line("2", 750)]))) == [("picture", 400)]
    assert unread(read(pdf_file([set_in_type([ENDING], 30) + PICTURE]))) == [("picture", 400)]


@pytest.mark.parametrize("damage", ["no page", "no content"])
def test_a_bad_page_costs_that_page_alone(damage):
    packed = zlib.compress(set_in_type([FIRST]))
    data = pdf_file([set_in_type([OPENING]), packed[:2] + b"\xff" * 9 + packed[11:], set_in_type([ENDING])])
    document = read(data.replace(b" 6 0 R 8", b" 0 0 R 8") if damage == "no page" else data)
    assert (judged(document), unread(document)) == (f"{OPENING} {ENDING}", [("unreadable", 500)])
    assert document.fields["warnings"][0].endswith("were not read: 2.")


def test_a_blank_page_is_no_loss():
    assert unread(read(pdf_file([set_in_type([OPENING]), zlib.compress(b"q Q"), b""]))) == []


def test_a_failure_does_not_take_the_cause_of_the_one_before():
    for data, cause in [(locked_pdf(), "password"), (pdf_file([]), "has no pages"), (b"%PDF-1.4 cut", "damaged")]:
        with pytest.raises(DataError, match=cause):
            read(data)


@pytest.mark.program("pdflatex")
def test_latexs_own_columns_line_numbers_and_feet(tmp_path):
    preamble = r"\documentclass[a4paper,twocolumn]{article}\usepackage{lineno}\linenumbers\linespread{5}"
    (tmp_path / "a.tex").write_text("\n\n".join([preamble, r"\begin{document}", *PARAGRAPHS[1:], r"\end{document}"]))
    subprocess.run(["pdflatex", "-interaction=batchmode", "a.tex"], cwd=tmp_path, check=True, capture_output=True)
    assert judged(read((tmp_path / "a.pdf").read_bytes())) == " ".join(PARAGRAPHS[1:])
