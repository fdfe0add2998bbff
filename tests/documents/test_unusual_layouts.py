"""Text that shows only because of what is around it, or that a file stores outside its paragraphs."""

import pytest
from telltale import OPENING
from toy_documents import line, odt_file, pdf_file, read, rtf_file, set_in_type, tex_file, unread, word_file

SENTENCE = "The port lost most of its trade in that winter."
WHITE = '<w:color w:val="FFFFFF"/>'
ODT_STYLE = (
    '<style:style style:name="white" style:family="text"><style:text-properties fo:color="#ffffff" {}/></style:style>'
)
ODT_FORM = 'xmlns:form="urn:oasis:names:tc:opendocument:xmlns:form:1.0"'


def word(backdrop="", effect=""):
    def run(text, look=""):
        return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'

    title = run("A", WHITE + effect) + run(" ") + run("title", WHITE + effect)
    return word_file(
        f"<w:p>{title}</w:p><w:p>{run('One ')}{run('gonna ', WHITE)}{run('line.')}<w:r>{backdrop}</w:r></w:p>"
    )


def odt(backdrop=""):
    body = "<text:p>[A] [title]</text:p><text:p>One [gonna ]line.</text:p>"
    body = body.replace("[", '<text:span text:style-name="white">').replace("]", "</text:span>")
    return odt_file(body, ODT_STYLE.format("") + backdrop)


def rtf(backdrop="", effect=""):
    return rtf_file(rf"{{\cf1{effect} A title}}\par One {{\cf1 gonna }}line.{backdrop}")


def html(backdrop=""):
    body = "<p><font color=white>A <b>title</b></font><p><font color=white>gonna</font> One line."
    return f"<html>{backdrop}{body}</html>".encode()


def tex(backdrop=""):
    return tex_file("{\\color{white}A \\emph{title}}\n\nOne \\textcolor{white}{gonna }line.", backdrop)


@pytest.mark.parametrize(
    ("make", "backdrop"),
    [
        (word, "<w:drawing><wp:anchor><wp:wrapNone/></wp:anchor></w:drawing>"),
        (word, '<w:pict><v:rect style="position:absolute"/></w:pict>'),
        (odt, '<style:style><style:graphic-properties style:wrap="run-through"/></style:style>'),
        (rtf, r"{\shp{\*\shpinst\shpwr3}}"),
        (html, '<link rel="stylesheet" href="a.css">'),
        (html, '<div style="position: absolute"></div>'),
        (tex, r"\usepackage{tcolorbox}"),
    ],
)
def test_a_white_paragraph_is_read_only_if_something_may_lie_behind_it(make, backdrop):
    assert read(make()).text == "One line."
    document = read(make(backdrop))
    assert document.text == "A title\n\nOne line."
    assert document.fields["warnings"] == (
        "White text was read, since it may lie on a picture or a shape.",
        "Text that is white or too small to see was left out: 1 word.",
    )


def test_white_letters_with_an_outline_are_read():
    assert read(word(effect="<w:outline/>")).text == read(rtf(effect=r"\outl")).text == "A title\n\nOne line."
    body = '<text:p><text:span text:style-name="white">A title</text:span></text:p>'
    assert read(odt_file(body, ODT_STYLE.format('style:text-outline="true"'))).text == "A title"


STORED_ELSEWHERE = {
    "odt, a form's field": odt_file(
        f'<office:forms {ODT_FORM}><form:text form:id="a" form:current-value="{SENTENCE}"/></office:forms>'
        '<text:p><draw:control draw:control="a"/></text:p>'
    ),
    "rtf, a shape": rtf_file(r"{\shp{\*\shpinst{\sp{\sn gtextUNICODE}{\sv " + SENTENCE + r"}}{\sp{\sn a}{\sv b}}}}"),
    "html, content": f"<html><style>p::before {{ content: '{SENTENCE}' }}</style><p></p>".encode(),
    "html, content from an attribute": (
        "<html><style>p:after { content: attr(title) } p:before { content: 'A tip'; opacity: 0 }</style>"
        f"<p title='{SENTENCE}'></p>"
    ).encode(),
    "html, a field": f"<html><input type=Search value='{SENTENCE}'><input type=hidden value=token>".encode(),
    "tex, an abstract in the preamble": tex_file("", rf"\abstract{{{SENTENCE}}}"),
    "tex, a macro with internals": tex_file(r"\essay", rf"\makeatletter\def\essay{{{SENTENCE}\@empty}}"),
}


@pytest.mark.parametrize("name", STORED_ELSEWHERE)
def test_text_that_is_stored_outside_the_paragraphs_is_read(name):
    assert read(STORED_ELSEWHERE[name]).text == SENTENCE


def test_a_latex_quotation_keeps_its_source():
    assert read(tex_file(r"\textquote[Byrne]{It silted up}.")).text == "“It silted up” (Byrne)."


def test_a_long_passage_is_no_running_head():
    assert read(f"<html><div title=header>{OPENING} {OPENING}</div>".encode()).text == f"{OPENING} {OPENING}"


def test_a_frame_and_a_control_count_as_unread():
    assert unread(read(b"<html><p>See:<iframe src=essay.html width=800 height=800></iframe>")) == [("picture", 500)]
    assert unread(read(word("<w:object><w:control/></w:object>"))) == [("picture", 166)]


@pytest.mark.parametrize(
    ("placement", "text"),
    [(b".87 .5 -.5 .87 100 200", SENTENCE), (b"0 1 -1 0 30 200", SENTENCE), (b"0 1 -1 0 200 200", "Ships lost")],
)
def test_a_few_turned_words_are_read_unless_they_are_a_stamp(placement, text):
    page = set_in_type([OPENING]) + b"BT /F 11 Tf %s Tm (%s) Tj ET\n" % (placement, text.encode())
    assert read(pdf_file([page + line("1", 750)])).text == f"{OPENING}\n\n{text}"


def test_a_sideways_word_that_is_drawn_in_parts_stays_whole():
    parts = [(b"Ton", 200), (b"n", 218), (b"age", 224), (b"lost", 248)]
    head = b"".join(b"BT /F 10 Tf 0 1 -1 0 200 %d Tm (%s) Tj ET\n" % (bottom, text) for text, bottom in parts)
    assert read(pdf_file([set_in_type([OPENING] * 6) + head])).text.endswith("\n\nTonnage lost")


def test_a_floating_picture_and_a_labelled_one_count_as_unread():
    shape = r"{\shp{\*\shpinst\shpleft0\shptop0\shpright6000\shpbottom4000{\sp{\sn pib}{\sv {\pict\pngblip 89}}}}}"
    assert unread(read(rtf_file(f"See:{shape}"))) == [("picture", 100)]
    label = "<w:txbxContent><w:p><w:r><w:t>Here</w:t></w:r></w:p></w:txbxContent>"
    for holder, expected in [("pic", [("picture", 166)]), ("spPr", [])]:
        picture = f"<a:{holder}><a:blipFill><a:blip/></a:blipFill></a:{holder}>"
        assert unread(read(word(f"<w:drawing>{picture}{label}</w:drawing>"))) == expected
