"""Word, PDF and folders. The texts are model-written."""

import io
import subprocess
import zipfile

import docx
import pytest
from telltale import ENDING, ESSAY, FIRST, MIDDLE, OPENING, PARAGRAPHS, TITLE
from toy_documents import PICTURE, line, locked_pdf, pdf_essay, pdf_file, saved, set_in_type, word_essay, word_file

from semeval_c.documents import package, pdf, reading
from semeval_c.errors import DataError
from semeval_c.text.prose import read_prose

WORDS = " ".join(PARAGRAPHS)
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100)


def read(data, name="essay"):
    return reading.read_bytes(data, name)


def left_out(document):
    return [(document.text[block.start : block.end], block.kind) for block in read_prose(document).blocks]


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("make", [word_essay, pdf_essay, ESSAY.encode])
def test_every_format_gives_the_same_text_and_the_same_prose(make):
    document = read(make())
    assert document.text == ESSAY
    assert read_prose(document).document.text == WORDS
    assert left_out(document)[0] == (TITLE, "heading")


@pytest.mark.program("soffice")
def test_so_do_the_copies_that_libreoffice_saves(tmp_path):
    (tmp_path / "essay.docx").write_bytes(word_essay())
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    for suffix, target in {"pdf": "pdf", "txt": "txt:Text (encoded):UTF8"}.items():
        subprocess.run([*office, target, "essay.docx"], cwd=tmp_path, check=True, capture_output=True)
        assert read_prose(read((tmp_path / f"essay.{suffix}").read_bytes())).document.text == WORDS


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


UNREADABLE = {
    "scan.pdf": (pdf_file([PICTURE]), "may be a scan"),
    "numbered scan.pdf": (pdf_file([PICTURE + line("1", 750)]), "may be a scan"),
    "blank.pdf": (pdf_file([b""]), "holds no text"),
    "locked.pdf": (locked_pdf(), "locked with a password"),
    "cut.pdf": (pdf_essay()[:60], "is damaged"),
    "web page.pdf": (b"<html>Sign in</html>", "is not a PDF"),
    "cut.docx": (word_essay()[:5000], "is damaged"),
    "blank.docx": (word_file(""), "holds no text"),
    "hollow.docx": (zipped(**{"word/document.xml": "<"}), "is damaged"),
    "locked.docx": (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
    "old.doc": (OLD_OFFICE, "old Word document"),
    "essay.odt": (zipped(mimetype="application/vnd.oasis.opendocument.text"), "is damaged"),
    "essay.rtf": (b"{\\rtf1 hello", "is damaged"),
    "picture.txt": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a picture"),
    "blank.txt": (b" \n", "holds no text"),
    "empty.txt": (b"", "holds no text"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_file_that_cannot_be_read_gets_its_cause(name):
    data, cause = UNREADABLE[name]
    with pytest.raises(DataError, match=f"^{name} .*{cause}"):
        read(data, name)


def test_the_content_decides_the_format_and_not_the_name():
    assert read(word_essay(), "essay.pdf").text == read(pdf_essay(), "essay.docx").text == ESSAY


def test_too_many_pages_are_refused_before_one_is_read(monkeypatch):
    monkeypatch.delattr(pdf.pypdfium2.PdfPage, "get_textpage")
    with pytest.raises(DataError, match="has 2,001 pages, and the limit is 2,000"):
        read(pdf_file([b""] * 2001))


@pytest.mark.parametrize("limit", ["MAX_MARKUP_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_package_that_unpacks_too_far_is_refused_before_it_is_unpacked(limit, monkeypatch):
    data = word_essay()
    monkeypatch.setattr(package, limit, len(data))
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(DataError, match=f"unpacks to more than the limit of {len(data):,} bytes"):
        read(data)
