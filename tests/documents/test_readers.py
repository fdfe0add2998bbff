"""What holds for every kind of file, and the kinds other than Word and PDF. The texts are model-written."""

import io
import json
import subprocess
import zipfile
from pathlib import Path

import docx
import pytest
from docx.shared import Inches, Pt, RGBColor
from PIL import Image
from telltale import ESSAY, FIRST, MIDDLE, OPENING, PARAGRAPHS, SECOND, TITLE
from toy_documents import (
    PICTURE,
    essay_in,
    judged,
    left_out,
    line,
    locked_pdf,
    odt_file,
    pdf_essay,
    pdf_file,
    read,
    rtf_file,
    tex_file,
    unread,
    word_essay,
    word_file,
    zipped,
)

from semeval_c.documents import package
from semeval_c.documents.reading import UnsupportedFormatError, read_pasted
from semeval_c.errors import DataError

FORMATS = ["txt", "docx", "pdf", "odt", "rtf", "html", "tex"]
OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100)
ODT = "application/vnd.oasis.opendocument.text"


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_text_verdict_and_passages(suffix, examine, tmp_path):
    (path := tmp_path / f"essay.{suffix}").write_bytes(essay_in(suffix))
    answer = examine(path, "--json").json
    assert answer["text"].replace("’", "'") == ESSAY  # TeX curls an apostrophe.
    assert (answer["verdict"], answer["passages"]) == ("machine", [FIRST, SECOND])
    assert answer["blocks"][0] == {"start": 0, "end": len(TITLE), "kind": "heading"}


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_content_decides_the_format_and_not_the_name(suffix):
    assert judged(read(essay_in(suffix), "standard input")) == " ".join(PARAGRAPHS)
    assert read(word_essay(), f"essay.{suffix}").text == read(pdf_essay(), f"essay.{suffix}").text == ESSAY


@pytest.mark.program("soffice")
def test_libreoffices_copies_are_read_alike(tmp_path):
    file, picture = docx.Document(io.BytesIO(word_essay())), io.BytesIO()
    file.paragraphs[2].add_run(" gonna").font.color.rgb = RGBColor(255, 255, 255)
    file.paragraphs[4].add_run(" stuff").font.size = Pt(1)
    file.paragraphs[3]._p.addprevious((table := file.add_table(2, 2))._tbl)
    for cell, text in zip(table._cells, ["Year", "Ships", "1850", "212"], strict=True):
        cell.text = text
    Image.new("L", (3, 2)).save(picture, "PNG")
    file.add_picture(picture, Inches(300 / 72))
    file.save(tmp_path / "essay.docx")
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless", "--convert-to"]
    for suffix in ("pdf", "odt", "rtf", "html"):
        subprocess.run([*office, suffix, "essay.docx"], cwd=tmp_path, check=True, capture_output=True)
        document = read((tmp_path / f"essay.{suffix}").read_bytes())
        assert (judged(document), unread(document)) == (" ".join(PARAGRAPHS), [("picture", 100)]), suffix
        assert left_out(document)[1] == ("Year\tShips\n1850\t212", "table"), suffix


def odt(body):
    styles = {"white": 'fo:color="#ffffff"', "tiny": 'fo:font-size="1pt"', "hidden": 'text:display="none"'}
    style = '<style:style style:name="{}" style:family="text"><style:text-properties {}/></style:style>'
    return odt_file(f"<text:p>{body}</text:p>", "".join(style.format(*each) for each in styles.items()))


def html(body):
    return f"<html><style>.a{{color:#fff}} p .b, .c{{display:none}} a:odd{{color:red}}</style><p>{body}".encode()


ONE_LINE = {
    **{
        f"odt, {name}": odt(f'One <text:span text:style-name="{name}">gonna </text:span>line.')
        for name in ("white", "tiny", "hidden")
    },
    "odt, a comment": odt("One <office:annotation><text:p>Why?</text:p></office:annotation>line."),
    "odt, a deletion": odt("<text:tracked-changes><text:p>Old</text:p></text:tracked-changes>One<text:s/>line."),
    "odt, wrapped markup": odt("\n  One\n  <text:a>line</text:a>."),
    "rtf, white": rtf_file(r"One {\cf1 gonna }line."),
    "rtf, white until plain": rtf_file(r"One \cf1 gonna \plain line."),
    "rtf, white on navy": rtf_file(r"One {\highlight2\cf1 line.}"),
    "rtf, tiny, hidden and deleted": rtf_file(r"One {\fs2 a }{\v b }{\deleted c }line."),
    "rtf, a head and a comment": rtf_file(r"{\header Lee 1\par}One {\*\annotation Why?\par}line."),
    "rtf, a link": rtf_file(r'One {\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt{\ul line}}}.'),
    "rtf, escapes": rtf_file(r"\'4fne \uc1\u108?ine."),
    "rtf, a stray brace": rtf_file(r"One }line."),
    "rtf, raw bytes": rtf_file(r"One {\*\objdata\bin2 }{}line."),
    "html, a running foot": html('One line.<div title="footer"><p>1</p></div>'),
    "html, classes": html("One <span class=a>gonna </span><i class=b>stuff </i>line."),
    "html, styles": html('One <b style="font-size:1px">a </b><font color=white>b </font><i hidden>c </i>line.'),
    "html, white on black": html('<span style="background:black">One <b class=a>line.</b></span>'),
    "html, a script and a comment": html("One\n <script>let a = '<p>b';</script><!-- c -->li<wbr>ne&#46;"),
    "tex, a comment": tex_file("One % why?\n\\emph{line}\\label{a}.\\vspace{1cm}\\pagestyle{empty}"),
    "tex, white": tex_file(r"One \textcolor{white}{gonna }{\color{white}stuff }\textcolor{red}{line}."),
    "tex, a link": tex_file(r"One \href{https://example.org}{line}."),
    "tex, the writer's commands": tex_file(
        r"\one{} \strong{line}.", r"\newcommand{\one}{One\one}\newcommand{\strong}[1]{#1}"
    ),
    "tex, skipped": tex_file("One\n\\iffalse\nold\n\\fi line.\n\\begin{comment}\nolder\n\\end{comment}"),
    "pasted tags": b"<p class='a'>One <strong>line</strong>&#46;</p>",
}


@pytest.mark.parametrize("kind", ONE_LINE)
def test_only_what_is_shown_is_read(kind):
    assert read(ONE_LINE[kind]).text == "One line."


NOTE = "Ibid., p. 3."
START, END = OPENING[:20], OPENING[20:]
STRUCTURED = {
    "odt": odt_file(
        f"<text:p>{START}<text:note><text:note-citation>1</text:note-citation><text:p>{NOTE}</text:p></text:note>{END}"
        '<draw:frame svg:width="300pt" svg:height="200pt"><draw:image/></draw:frame></text:p>'
        f'<text:p text:style-name="Quotations">{FIRST}</text:p><table:table><table:table-row>'
        f"<table:table-cell><text:p>Point</text:p></table:table-cell><table:table-cell><text:p>{MIDDLE}</text:p>"
        "</table:table-cell></table:table-row></table:table>",
        '<style:style style:name="Quotations" style:family="paragraph"/>',
    ),
    "rtf": rtf_file(
        rf"{START}{{\*\footnote\pard {NOTE}}}{END}{{\*\shppict{{\pict\picwgoal6000\pichgoal4000 00}}}}"
        rf"{{\nonshppict{{\pict 00}}}}\par\s7 {FIRST}\par\pard\trowd\intbl Point\cell {MIDDLE}\cell\row"
    ),
    "html": html(
        f'{START}<a href="#fn1">1</a>{END}<img width=400 height=267><blockquote><p>{FIRST}</blockquote>'
        f"<table><tr><td>Point<td>{MIDDLE}</table><ol><li id=fn1>{NOTE}</ol>"
    ),
    "tex": tex_file(
        rf"{START}\footnote{{{NOTE}}}{END}\includegraphics[width=300pt,height=200pt]{{a}}"
        rf"\begin{{quote}}{FIRST}\end{{quote}}\begin{{tabular}}{{ll}}\hline Point & {MIDDLE}\\\end{{tabular}}"
    ),
}


@pytest.mark.parametrize("suffix", STRUCTURED)
def test_notes_pictures_quotations_and_worksheets_are_known_in_each_format(suffix):
    document = read(STRUCTURED[suffix])
    marked = [(document.text[block.start : block.end], block.kind) for block in document.fields["blocks"]]
    assert marked == [(FIRST, "quotation"), ("Point", "table"), (NOTE, "references")]
    # The quotation has no source and is over a fifth of the prose, so it is judged.
    assert (judged(document), unread(document)) == (f"{OPENING} {FIRST} {MIDDLE}", [("picture", 100)])


@pytest.mark.parametrize(
    ("source", "text", "code"),
    [
        (r"One \enquote{two}\newline in \LaTeX\ \ref{a}, 5\% \& \'e.", "One “two” in LaTeX 1, 5% & é.", []),
        (
            r"A \[ x = \frac{a}{b} \] B \begin{equation}y=1\end{equation}",
            "A\n\nx = a/b\n\nB\n\ny=1",
            ["x = a/b", "y=1"],
        ),
        ("A\n\\begin{lstlisting}\nx = {1\n\\end{lstlisting}\nB", "A\n\nx = {1\n\nB", ["x = {1"]),
        (r"A \colorbox{black}{\textcolor{white}{shown}} B \textcolor{white}{not} C", "A shown B C", []),
        (r"\begin{itemize}\item One. \item[b)] Two.\end{itemize} C", "• One.\n\n• b) Two.\n\nC", []),
        (r"One } two \end{quote} three \textbf{four", "One two three four", []),
        (r"\begin{example}One \end{document}\end{example} Two", "One\n\nTwo", []),
        (r"\ifmystery One \else two \fi three", "One two three", []),
        (r"\question One \part[5] Two", "One\n\nTwo", []),
    ],
)
def test_latex_is_read_as_it_is_printed(source, text, code):
    document = read(tex_file(source))
    assert (document.text, [text[block.start : block.end] for block in document.fields["blocks"]]) == (text, code)


@pytest.mark.parametrize("suffix", STRUCTURED)
def test_a_note_that_is_prose_is_judged(suffix):
    data = {
        "odt": odt_file(f"<text:p>{OPENING}<text:note><text:p>{SECOND}</text:p></text:note></text:p>"),
        "rtf": rtf_file(rf"{OPENING}{{\footnote {SECOND}}}"),
        "html": html(f"{OPENING}<ol><li id=fn1>{SECOND}</ol>"),
        "tex": tex_file(rf"{OPENING}\footnote{{{SECOND}}}"),
    }[suffix]
    assert judged(read(data)) == f"{OPENING} {SECOND}"


def test_a_markdown_quotation_needs_no_space_after_its_mark():
    assert judged(read(b">Ships left.\n\n>5 of them stayed.", "essay.md")) == "Ships left. >5 of them stayed."


def test_latex_opens_no_other_file_and_says_so(tmp_path):
    (tmp_path / "b.tex").write_text(FIRST)
    document = read(tex_file(rf"{MIDDLE}\input{{{tmp_path / 'b'}}}"))
    assert (document.text, unread(document)) == (MIDDLE, [("unreadable", 500)])


@pytest.mark.parametrize(
    ("pasted", "text"),
    [
        ("<p>It&rsquo;s one.</p>\n<p>Two\nlines.</p>", "It’s one.\n\nTwo lines."),
        (
            "Title<br><br>It is <b>bold</b>.<br>If a<b and c>d, R&D &copy.",
            "Title\n\nIt is bold.\nIf a<b and c>d, R&D &copy.",
        ),
        (f"Draft 2\n<p>{OPENING}</p>\n<p>{MIDDLE}</p>\nAnn", f"Draft 2\n\n{OPENING}\n\n{MIDDLE}\n\nAnn"),
        ("<p>Fish &amp; chips</p>", "Fish & chips"),
        ("<p>I used <del> for these.</p><p>Two</p>", "I used <del> for these.\n\nTwo"),
        ("<p>A <script> tag, or a <!-- mark, hides nothing.</p>", "A <script> tag, or a <!-- mark, hides nothing."),
        ("<style>p{margin:0}</style><div>One<!-- a --></div><div>Two</div>", "One\n\nTwo"),
    ],
)
def test_plain_text_that_is_all_html_is_read_as_html(pasted, text):
    assert read_pasted(pasted, "text").text == read(pasted.encode()).text == text


@pytest.mark.parametrize(
    "text",
    [
        "Put it between <p> and </p> tags.",
        "So `<b>a</b>` is bold:\n```\n<p>a&amp;b</p>\n```",
        "I put names in <b>bold</b> and used the <del> tag for the rest.\n\nThen I stopped.",
        "My page has two paragraphs.\n\n<p>One</p>\n<p hidden>Two</p>\n\nOnly the first is shown.",
        "Write &amp; for an ampersand.",
        "<b>Title</b>\n\nThe <title> tag names a page, and it ends with </title>",
        "<html> opens a page, and <script> opens its code.",
        "<!DOCTYPE html><html><body><p>Hello</p></body></html>\n\nThat is my page. It has no <script> tag.",
        "\\documentclass{article} comes first, and 5% of us forget it.",
    ],
)
def test_plain_text_that_only_mentions_markup_is_kept_as_it_is(text):
    assert read_pasted(f"{text}  ", "text").text == read(text.encode(), "essay.txt").text == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_plain_text_is_read_as_saved(encoding):
    text = "It’s a “café” — naïve, €5"
    assert read(f"{text}\r\nTwo\rThree\n".encode(encoding)).text == f"{text}\nTwo\nThree"


@pytest.mark.parametrize("mark", ["\uf0b7\t", "\u200b", "\u00ad", "\ufffd", "\x85", "Ã©"])
def test_valid_utf8_is_never_mended(mark):
    assert read(f"{mark}It’s{mark} so.".encode()).text == f"{mark}It’s{mark} so."


@pytest.mark.parametrize("stray", [b"\x92", b"\xe9", b"\x81", b"\xe2\x80", b"\xff"])
@pytest.mark.parametrize("text", ["It’s a “café” — naïve, €5 😀", "Zoë", "Voilà, Łódź and 北京…"])
def test_a_stray_byte_costs_no_other_character(stray, text):
    before, _, after = read(b"%s | a%sb | %s" % (text.encode(), stray, text.encode())).text.split(" | ")
    assert before == after == text


def test_rich_text_may_hold_raw_utf8_and_end_with_a_zero():
    assert read("{\\rtf1\\ansi It’s a café}\r\n\0".encode()).text == "It’s a café"


def test_a_web_page_is_read_in_the_encoding_that_it_declares():
    assert read("<html><meta charset=macintosh><p>It’s a café".encode("mac_roman")).text == "It’s a café"


UNREADABLE = {
    "scan.pdf": (pdf_file([PICTURE]), "may be a scan"),
    "numbered scan.pdf": (pdf_file([PICTURE + line("1", 750)]), "may be a scan"),
    "blank.pdf": (pdf_file([b""]), "holds no text"),
    "locked.pdf": (locked_pdf(), "locked with a password"),
    "cut.pdf": (pdf_essay()[:60], "is damaged"),
    "web page.pdf": (b"<html>Sign in</html>", "is not a PDF"),
    "cut.docx": (word_essay()[:5000], "is damaged"),
    "blank.docx": (word_file(""), "holds no text"),
    "hollow.docx": (zipped({"word/document.xml": "<"}), "is damaged"),
    "locked.docx": (OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked with a password"),
    "hollow.odt": (zipped({"mimetype": ODT}), "is damaged"),
    "locked.odt": (zipped({"mimetype": ODT, "META-INF/manifest.xml": "<encryption-data/>"}), "locked with a password"),
    "cut.rtf": (b"{\\rtf1 hello", "is damaged"),
    "white.html": (html("<b class=a>Nothing"), "no text that can be seen"),
    "deep.html": (b"<div>" * 2000 + b"a", "nested too deeply"),
    "long.tex": (b"a " * 1_000_001, "more LaTeX than the limit of 2,000,000"),
    "growing.tex": (
        tex_file("\\a{" * 40 + "x" * 10_000 + "}" * 40, r"\newcommand{\a}[1]{#1#1}"),
        "cannot be read as LaTeX",
    ),
    "deep.tex": (b"{" * 2000, "cannot be read as LaTeX"),
    "wide.txt": ("No mark".encode("utf-16-le"), "is not text"),
    "blank.txt": (b" \n", "holds no text"),
    "empty.txt": (b"", "holds no text"),
}
OTHER_KINDS = {
    "old.doc": (OLD_OFFICE, "old Word document"),
    "picture.txt": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a picture"),
    "essay.pages": (zipped({"Index/Document.iwa": ""}), "a kind that we do not read"),
    "film.mp4": (b"\0\0\0\x18ftypmp42", "a kind that we do not read"),
}


@pytest.mark.parametrize("name", [*UNREADABLE, *OTHER_KINDS])
def test_a_file_that_cannot_be_read_gets_its_cause(name):
    data, cause = (UNREADABLE | OTHER_KINDS)[name]
    with pytest.raises(DataError, match=f"^{name} .*{cause}") as refusal:
        read(data, name)
    assert isinstance(refusal.value, UnsupportedFormatError) == (name in OTHER_KINDS)


@pytest.mark.parametrize("suffix", ["docx", "odt"])
@pytest.mark.parametrize("limit", ["MAX_MARKUP_BYTES", "MAX_UNPACKED_BYTES"])
def test_a_package_that_unpacks_too_far_is_refused_before_it_is_unpacked(suffix, limit, monkeypatch):
    data = essay_in(suffix)
    monkeypatch.setattr(package, limit, len(data))
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(DataError, match=f"unpacks to more than the limit of {len(data):,} bytes"):
        read(data)


@pytest.mark.real_data
def test_the_cases_that_users_of_document_readers_reported(real_data, cli):
    folder = real_data.parent / "inputs" / "documents"
    if not folder.is_dir():
        pytest.skip(f"no {folder}")
    cases = json.loads((folder / "expected.json").read_bytes())

    def detect(*names, options=()):
        lines = cli("detect", *(folder / name for name in names), "--model", "detector-small", "--json", *options).out
        return {Path(row["file"]).relative_to(folder).as_posix(): row for row in map(json.loads, lines.splitlines())}

    in_zip, counts = [row.get("verdict") for row in detect("class.zip").values()], cases.pop("class.zip")
    assert (in_zip.count("machine"), len(in_zip)) == (counts["examined"], sum(counts.values()))
    answers = detect(*(name for name in cases if "/" not in name))
    answers |= detect("shared-prompt", options=["--prompt", folder / "prompt.txt"])
    for name, case in cases.items():
        answer = answers[name]
        if case["or_says"] and any("not judged" in warning for warning in answer["warnings"]):
            assert answer["verdict"] != "none", name
            continue
        edges = [0, *(block[edge] for block in answer["blocks"] for edge in ("start", "end")), None]
        rest = text = " ".join(
            " ".join(answer["text"][a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)).split()
        )
        for phrase in case["has"]:
            assert phrase in rest, name
            rest = rest.partition(phrase)[2]
        assert [each for each in case["lacks"] if each in text] == [], name
        assert answer["verdict"] == case.get("verdict", "machine"), name
