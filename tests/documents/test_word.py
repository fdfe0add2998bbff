"""Word files. The texts are model-written."""

import docx
import pytest
from telltale import FIRST, MIDDLE, OPENING
from toy_documents import judged, left_out, read, rtf_file, saved, unread, word_file, word_parts, zipped

from semeval_c.text.prose.extraction import read_prose

WHITE = '<w:color w:val="FFFFFF"/>'
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, properties="", look=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text, look)}</w:p>"


def table(*rows, shade=""):
    cells = ("".join(f"<w:tc><w:tcPr>{shade}</w:tcPr>{cell}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl><w:tr>{'</w:tr><w:tr>'.join(cells)}</w:tr></w:tbl>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (f"<w:ins>{run('new ')}</w:ins><w:del><w:r><w:delText>old </w:delText></w:r></w:del>", "A new word"),
        (f"<w:moveFrom>{run('there ')}</w:moveFrom><w:moveTo>{run('here ')}</w:moveTo>", "A here word"),
        (run("hidden ", "<w:vanish/>") + run("shown ", '<w:vanish w:val="0"/>'), "A shown word"),
        (f"<w:hyperlink>{run('linked ')}</w:hyperlink>", "A linked word"),
        (f"<w:sdt><w:sdtContent>{run('filled ')}</w:sdtContent></w:sdt>", "A filled word"),
        (f"<w:r><w:instrText>CITATION Byr98</w:instrText></w:r>{run('(Byrne) ')}", "A (Byrne) word"),
        ("<w:r><w:t>by</w:t><w:noBreakHyphen/></w:r>", "A by-word"),
    ],
)
def test_word_is_read_as_it_is_shown(markup, text):
    assert read(word_file(f"<w:p>{run('A ')}{markup}{run('word')}</w:p>")).text == text


def test_a_deleted_paragraph_mark_joins_two_paragraphs():
    deleted = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"
    assert read(word_file(f"<w:p>{deleted}{run('One ')}</w:p><w:p>{run('line.')}</w:p>")).text == "One line."


def test_a_table_is_shown_in_its_place_and_is_not_prose():
    file = docx.Document()
    file.add_paragraph(OPENING)
    table = file.add_table(3, 2)
    for cell, text in zip(table._cells, ["Year", "Ships", "1850", "212", "", ""], strict=True):
        cell.text = text
    table.cell(2, 0).merge(table.cell(2, 1)).text = "Both"
    file.add_paragraph(MIDDLE)
    document = read(saved(file))
    assert left_out(document) == [("Year\tShips\n1850\t212\nBoth", "table")]
    assert read_prose(document).document.text == f"{OPENING} {MIDDLE}"


def test_prose_is_judged_whatever_box_or_style_it_was_put_in():
    file = docx.Document()
    label, answer = file.add_table(1, 2).rows[0].cells
    label.text, answer.text = "Your answer", OPENING
    file.add_heading(FIRST, 1)
    assert read_prose(read(saved(file))).document.text == f"{OPENING} {FIRST}"


@pytest.mark.parametrize(
    "look",
    [WHITE, '<w:color w:val="FAFAF8"/>', '<w:sz w:val="2"/>', '<w:sz w:val="1pt"/>', '<w:rStyle w:val="Ghost"/>'],
)
def test_filler_that_cannot_be_seen_is_left_out_and_named(look):
    style = f'<w:style w:styleId="Ghost"><w:rPr>{WHITE}</w:rPr></w:style>'
    document = read(word_file(f"<w:p>{run('One')}{run(' gonna ', look)}{run('line.')}</w:p>", styles=style))
    assert document.text == "One line."
    assert document.fields["warnings"] == ("Text that is white or too small to see was left out: 1 word.",)


def test_a_white_letter_is_a_space_and_a_tiny_one_is_nothing():
    runs = run("One") + run("x", WHITE) + run("li") + run("x", '<w:sz w:val="2"/>') + run("ne.")
    assert read(word_file(f"<w:p>{runs}</w:p>")).text == "One line."


@pytest.mark.parametrize(
    ("body", "before"),
    [
        (paragraph(OPENING, NAVY, WHITE), ""),
        (paragraph(OPENING, "", WHITE + '<w:highlight w:val="black"/>'), ""),
        (table([paragraph(OPENING, "", WHITE)], shade=NAVY), ""),
        (paragraph(OPENING, "", WHITE), '<w:background w:color="000000"/>'),
    ],
    ids=["paragraph", "highlight", "cell", "page"],
)
def test_white_on_a_dark_ground_is_read(body, before):
    assert read(word_file(body, before=before)).text == OPENING


def test_a_drop_cap_opens_its_word():
    body = paragraph("T", '<w:framePr w:dropCap="drop" w:lines="3"/>') + paragraph(OPENING[1:])
    assert read(word_file(body)).text == OPENING


def test_a_worksheets_sentences_are_judged_and_its_labels_are_not():
    rows = [
        ("Point", "The port failed."),
        ("Evidence", "the railway had already taken most of the grain so a deeper channel was no use"),
        ("Mark", "7"),
    ]
    document = read(word_file(table(*([paragraph(cell) for cell in row] for row in rows))))
    assert judged(document) == f"{rows[0][1]} {rows[1][1]}"


CHUNKS = {
    "page.html": f"<html><body><p>{FIRST}</p></body></html>",
    "page.mht": 'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n'
    f"Content-Transfer-Encoding: quoted-printable\n\n<p class=3D'a'>{FIRST[:9]}=\n{FIRST[9:]}</p>\n--b--",
    "text.txt": FIRST,
    "rich.rtf": rtf_file(FIRST),
    "other.docx": word_file(paragraph(FIRST)),
}


@pytest.mark.parametrize("name", CHUNKS)
def test_an_embedded_document_is_read_in_its_place(name):
    body = f'{paragraph(OPENING)}<w:altChunk r:id="{name}"/>{paragraph(MIDDLE)}'
    assert read(word_file(body, chunks={name: CHUNKS[name]})).text == f"{OPENING}\n\n{FIRST}\n\n{MIDDLE}"


@pytest.mark.parametrize("chunks", [{}, {"a.docx": b"PK\x03\x04 cut"}], ids=["missing", "damaged"])
def test_one_that_cannot_be_read_costs_itself_alone(chunks):
    document = read(word_file(f'{paragraph(OPENING)}<w:altChunk r:id="a.docx"/>', chunks=chunks))
    assert (document.text, unread(document)) == (OPENING, [("unreadable", 500)])


def test_strict_files_macros_and_dangling_links_are_no_damage():
    parts = word_parts(paragraph(OPENING), links={"NULL": "image", "footnotes.xml": "footnotes"})
    macros = "application/vnd.ms-word.document.macroEnabled.main+xml"
    parts["[Content_Types].xml"] = f'<Types><Override PartName="/word/document.xml" ContentType="{macros}"/></Types>'
    assert read(zipped(parts), "essay.docm").text == OPENING
    for name in ("wordprocessingml/%smain", "officeDocument/%srelationships"):
        usual, strict = f"schemas.openxmlformats.org/{name % '2006/'}", f"purl.oclc.org/ooxml/{name % ''}"
        parts = {part: markup.replace(usual, strict) for part, markup in parts.items()}
    assert "purl" in parts["word/document.xml"]
    assert read(zipped(parts)).text == OPENING


def test_a_picture_counts_as_the_words_that_it_has_room_for():
    drawing = '<w:drawing><wp:inline><wp:extent cx="3810000" cy="2540000"/><a:blip/></wp:inline></w:drawing>'
    assert unread(read(word_file(f"{paragraph(OPENING)}<w:p><w:r>{drawing}</w:r></w:p>"))) == [("picture", 100)]


def test_a_quotation_is_told_by_its_style_or_by_its_indent_and_source():
    style, indent = '<w:style w:styleId="Zitat"><w:name w:val="Quote"/></w:style>', '<w:ind w:left="720"/>'

    def quoted(lead, properties):
        body = 2 * paragraph(OPENING) + paragraph(lead) + paragraph(FIRST, properties)
        return (FIRST, "quotation") in left_out(read(word_file(body, styles=style)))

    assert quoted(MIDDLE, '<w:pStyle w:val="Zitat"/>')
    assert quoted("Byrne (1998) puts it like this:", indent)
    assert not quoted("Say why you think that the port failed:", indent)
