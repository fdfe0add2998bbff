"""Word and PDF files, built on the spot."""

import io
import textwrap

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from telltale import PARAGRAPHS, REFERENCES, TITLE

PICTURE = b"q 400 0 0 600 100 100 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"


def saved(file):
    stream = io.BytesIO()
    file.save(stream)
    return stream.getvalue()


def word_file(markup):
    """A document with this WordprocessingML in its body."""
    file = docx.Document()
    file.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w', 'r')}>{markup}</w:body>"))
    return saved(file)


def word_essay():
    file = docx.Document()
    file.sections[0].header.paragraphs[0].text = "History 101"
    file.add_heading(TITLE, 0)
    for paragraph in PARAGRAPHS:
        file.add_paragraph(paragraph)
    file.add_heading("References", 1)
    for reference in REFERENCES:
        file.add_paragraph(reference)
    return saved(file)


def line(text, from_top, size=11, left=72):
    escaped = text.encode("cp1252").replace(b"(", b"\\(").replace(b")", b"\\)")
    return b"BT /F %d Tf %d %d Td (%s) Tj ET\n" % (size, left, 792 - from_top, escaped)


def set_in_type(paragraphs, from_top=130):
    """A page's body. A paragraph is wrapped unless it is a list of lines."""
    content = b""
    for paragraph in paragraphs:
        for text in textwrap.wrap(paragraph, 70) if isinstance(paragraph, str) else paragraph:
            content += line(text, from_top)
            from_top += 14
        from_top += 10
    return content


def pdf_file(pages, trailer=b""):
    """Each of `pages` is a page's content stream."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * page) for page in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>" % (len(pages), kids),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
    ]
    for content in pages:
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R>>" % (len(objects) + 2))
        objects.append(b"<</Length %d>>stream\n%s\nendstream" % (len(content), content))
    data, table = bytearray(b"%PDF-1.4\n"), b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    end = b"trailer<</Size %d/Root 1 0 R%s>>\nstartxref\n%d\n%%%%EOF" % (len(objects) + 1, trailer, len(data))
    return bytes(data + table + end)


def pdf_essay():
    bodies = [
        line(TITLE, 110, 18) + set_in_type(PARAGRAPHS[:3], 140),
        set_in_type([*PARAGRAPHS[3:], "References", *REFERENCES]),
    ]
    return pdf_file([line("History 101", 40) + body + line(f"Page {n}", 750) for n, body in enumerate(bodies, 1)])


def locked_pdf():
    key = b"<%s>" % (b"ab" * 32)
    return pdf_file(
        [line("Secret", 100)], b"/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O%s/U%s>>" % (key, key)
    )
