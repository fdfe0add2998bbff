"""Files of every kind that we read, built on the spot."""

import io
import textwrap
import zipfile
from functools import cache

import docx
from docx.oxml.ns import nsdecls
from telltale import PARAGRAPHS, REFERENCES, TITLE

from semeval_c.documents.reading import read_bytes
from semeval_c.text.prose.extraction import read_prose
from semeval_c.text.prose.unclaimed import set_aside

PICTURE = b"q 400 0 0 600 100 100 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"


def saved(file):
    stream = io.BytesIO()
    file.save(stream)
    return stream.getvalue()


def read(data, name="essay"):
    return read_bytes(data, name)


def judged(document, prompts=()):
    return read_prose(set_aside(document, prompts)).document.text


def left_out(document, prompts=()):
    blocks = read_prose(set_aside(document, prompts)).blocks
    return [(document.text[block.start : block.end], block.kind) for block in blocks]


def unread(document):
    return [(part.kind, part.words) for part in document.fields["unread"]]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return stream.getvalue()


def _links(links):
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    each = (f'<Relationship Id="{to}" Type="{kinds}/{kind}" Target="{to}"/>' for to, kind in links.items())
    space = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'


def word_parts(body, styles="", chunks=None, links=None, before="", others=None):
    """The parts of a document with this WordprocessingML in its body. A relationship's id is its target.

    `others` gives the content of further parts by their roles, such as "footnotes".
    """
    names = nsdecls("w", "r", "wp", "a") + ' xmlns:v="urn:schemas-microsoft-com:vml"'
    names += ' xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    chunks = chunks or {}
    others = {"styles": styles, **(others or {})}
    links = {**{f"{role}.xml": role for role in others}, **dict.fromkeys(chunks, "aFChunk"), **(links or {})}
    return {
        "_rels/.rels": _links({"word/document.xml": "officeDocument"}),
        "word/_rels/document.xml.rels": _links(links),
        "word/document.xml": f"<w:document {names}>{before}<w:body>{body}</w:body></w:document>",
        **{f"word/{role}.xml": f"<w:{role} {names}>{content}</w:{role}>" for role, content in others.items()},
        **{f"word/{name}": content for name, content in chunks.items()},
    }


def word_file(body, **others):
    return zipped(word_parts(body, **others))


@cache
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


def pdf_stream(content):
    """One that opens as zlib's do is said to be packed."""
    packed = b"/Filter/FlateDecode" if content.startswith(b"x\x9c") else b""
    return b"<</Length %d%s>>stream\n%s\nendstream" % (len(content), packed, content)


def pdf_file(pages, trailer=b"", *, catalog=b"", page=b"", font=b"", others=()):
    """Each of `pages` is a page's content stream. The keywords add to dictionaries, and `others` follow the pages."""
    kids = b" ".join(b"%d 0 R" % (4 + 2 * index) for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        b"<</Type/Pages/Count %d/Kids[%s]/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>>>" % (len(pages), kids),
        b"<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding%s>>" % font,
    ]
    for content in pages:
        objects.append(b"<</Type/Page/Parent 2 0 R/Contents %d 0 R%s>>" % (len(objects) + 2, page))
        objects.append(pdf_stream(content))
    objects += others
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


def odt_file(body, styles=""):
    names = {name: name for name in ("office", "text", "style", "table")}
    names |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def rtf_file(body):
    tables = r"{\fonttbl{\f0\fcharset0 Calibri;}}{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}"
    return rf"{{\rtf1\ansi\ansicpg1252\deff0{tables}{{\stylesheet{{\s7\i Quote;}}}}{body}}}".encode("cp1252")


def tex_file(body, preamble=""):
    return f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n".encode()


def essay_in(suffix):
    """The same essay, with its title and references, as a file of each kind."""
    paragraphs = [*PARAGRAPHS, "References", *REFERENCES]
    escaped = [paragraph.replace("&", "&amp;") for paragraph in paragraphs]
    return {
        "txt": lambda: "\n\n".join([TITLE, *paragraphs]).encode(),
        "docx": word_essay,
        "pdf": pdf_essay,
        "odt": lambda: odt_file(f"<text:h>{TITLE}</text:h>" + "".join(f"<text:p>{p}</text:p>" for p in escaped)),
        "rtf": lambda: rtf_file("".join(rf"\pard {paragraph}\par " for paragraph in [TITLE, *paragraphs])),
        "html": lambda: f"<!DOCTYPE html><title>Essay</title><h1>{TITLE}</h1><p>{'<p>'.join(escaped)}".encode(),
        "tex": lambda: tex_file("\n\n".join([rf"\section*{{{TITLE}}}", *paragraphs]).replace("&", r"\&")),
    }[suffix]()
