"""A property of every reader: each word that a person would see is in the text, and no other word is.

Documents are drawn at random from a grammar for each format. In a template, `«word»` is a new word, and `«inline»`
and `«block»` are further templates. A name in capitals is the same, but cannot be seen there.
"""

import random
import re
import textwrap
from collections import Counter
from itertools import product

import pytest
from toy_documents import line, odt_file, pdf_file, read, rtf_file, tex_file, word_parts, zipped

from semeval_c.documents.reading import read_pasted

SEEDS = range(60)
MAX_DEPTH = 4
SYLLABLES = [consonant + vowel for consonant, vowel in product("bdgkmnprsvz", "aeou")]


class Draw:
    """One random document's words. Each is used once, so a word that is lost, doubled or run into another shows."""

    def __init__(self, seed, **grammar):
        self.random = random.Random(seed)
        self.grammar = grammar
        self.shown = []
        self.used = set()

    def word(self, shown=True):
        word = ""
        while not word or word in self.used:
            word = "".join(self.random.choices(SYLLABLES, k=3))
        word = self.random.choice([word, word, word.title(), str(1000 + len(self.used))])
        self.used |= {word, word.lower()}
        if shown:
            self.shown.append(word)
        return word

    def fill(self, template, shown=True, depth=0):
        def replace(match):
            name, still_shown = match[1].lower(), shown and match[1].islower()
            if name == "word":
                return self.word(still_shown)
            # The first template of each sort ends the recursion.
            templates = self.grammar[name][: 1 if depth >= MAX_DEPTH else None]
            chosen = self.random.choices(templates, k=self.random.randint(1, 2))
            return "".join(self.fill(child, still_shown, depth + 1) for child in chosen)

        return re.sub(r"«(\w+)»", replace, template)

    def check(self, text, also=()):
        """`also` are the words that the format prints by itself, or that stay in the text as its marks."""
        words = [word for word in re.findall(r"[^\W_]+", text) if word not in also and len(word) > 2]
        lost, extra = Counter(self.shown) - Counter(words), Counter(words) - Counter(self.shown)
        assert (list(lost), list(extra)) == ([], []), f"lost {list(lost)}, and gained {list(extra)}"


def each_seed(test):
    """Run a test on every seed, as one test, and name the seed that fails."""

    def run():
        for seed in SEEDS:
            try:
                test(seed)
            except AssertionError as error:
                pytest.fail(f"seed {seed}: {error}")

    return run


MENTIONS = [
    *("«word» ", "<b>«word»</b> ", "<del> «word» ", "<script> «word» ", "<!-- «word» --> ", "<style>«word»</style> "),
    *("<p hidden>«word»</p> ", "«word»<br>«word» ", "&amp; &nbsp;«word» ", "</html> ", "\n\n", "\n---\n", "% «word» "),
    *("<title>«word» ", "<html> ", "[«word»]: «word» ", "\\iffalse «word» ", "a<b c>d "),
]


@each_seed
def test_plain_text(seed):
    draw = Draw(seed, inline=MENTIONS)
    text = draw.fill("«inline»«word» «inline»«inline»\n\n«inline»«word».")
    assert read_pasted(text, "text").text == read(text.encode(), "essay.txt").text == text


MARKDOWN = {
    "inline": [
        *("«word» ", "**«word»** ", "[«word»](/a) ", '[«word»](/a "«WORD»") ', "![«WORD»](a.b) ", "«word»&nbsp;"),
        *("«word» <!-- «WORD» --> ", "«word» <!-- «WORD»\n«WORD» `«WORD»` --> ", "«word» <b>«inline»</b> "),
        *("`<!-- «word» -->` ", "`` `<i hidden>«word»</i>` `` ", "\\<!-- «word» --> ", "«word» <del> «word» "),
        *('«word» <span style="display:none">«WORD»</span> ', "«word»<br>«word» ", "«word» < «word» & «word» "),
    ],
    "block": [
        *("«inline»\n\n", "# «word»\n\n", "- «inline»\n- «word»\n\n", "> «word» <!-- «WORD» -->\n\n"),
        *("<!-- «WORD»\n\n«WORD»\n\n# «WORD»\n-->\n\n", "<!-- «WORD» --> «word»\n\n", "[//]: # («WORD» «WORD»)\n\n"),
        *('[«WORD»]: /a\n  "«WORD»"\n\n', "[^1]: «word»\n\n", "[«word»]: «word» «word» «word».\n\n"),
        *("```\n<!-- «word» -->\n\n[a]: «word»\n```\n\n", "«word»\n\n    <!-- «word» -->\n\n", "~~~\n<!--\n~~~\n\n"),
        *("<details><summary>«word»</summary>\n\n«block»</details>\n\n", "<div hidden>\n\n«WORD»\n\n</div>\n\n"),
        *("«word»\n\n---\n«word»: «word»\n---\n\n", "| «word» | «word» <!-- «WORD» --> |\n|--|--|\n| «word» | |\n\n"),
    ],
}
FRONT_MATTER = [
    *("", "---\ntitle: «WORD»\n---\n", "---\n# «WORD»\nabstract: |\n  «WORD»\n\n  «WORD»\ntags:\n- «WORD»\n...\n\n"),
    *('+++\ntitle = "«WORD»"\n+++\n', "---\n«word» «word».\n\n«word»\n---\n", "---\n\n# «word»\n\n---\n"),
]


@each_seed
def test_markdown(seed):
    draw = Draw(seed, **MARKDOWN)
    source = draw.fill(draw.random.choice(FRONT_MATTER) + "«block»«block»«block»«word»")
    draw.check(read(source.encode(), "essay.md").text, also=("del", "hidden"))


STYLE_SHEET = """
.none, .screen, .print-only, .wide, p.specific, #never { display: none }
@media screen { .screen { display: inline } }
@media print { .print-only { display: inline } .not-in-print { display: none } }
@media only screen and (min-width: 600px) { .wide { display: inline } .narrow { display: none } }
@media (max-width: 400px) { .not-on-phones { display: none } }
@supports (display: grid) { .grid { display: grid } }
body span.specific { display: inline } .specific { display: none }
.forced { display: inline !important } .unhidden[hidden] { display: inline }
.fades { opacity: 0; animation: appear 1s forwards } @keyframes appear { to { opacity: 1 } }
.white { color: #fff } .dark { background: #123 url(a.png) } .black { color: black }
.nested { display: none; &.shown { display: inline } @media print { display: inline } }
.reader-only { position: absolute; left: -9999px } .hover:hover, .marker::before { display: none }
"""
HTML = {
    "inline": [
        *("«word» ", "<b>«inline»</b>", "«word»<br>«word»&nbsp;", "<q>«word»</q> ", "<del>«word»</del> "),
        *(
            f"<span class={name}>«inline»</span>"
            for name in ("screen", "wide", "specific", "not-in-print", "not-on-phones", "fades", "hover", "marker")
        ),
        *(f"<span class={name}>«INLINE»</span>" for name in ("none", "print-only", "narrow", "nested", "reader-only")),
        *('<span class=forced style="display:none">«inline»</span>', "<span class=unhidden hidden>«inline»</span>"),
        *('<span class=none style="display:inline">«inline»</span>', "<span hidden>«INLINE»</span>"),
        *('<span style="display:none!important">«INLINE»</span>', '<span style="opacity:0.0">«INLINE»</span>'),
        '<span style="visibility:hidden">«WORD» <i style="visibility:visible">«inline»</i>«WORD» </span>',
        *('<span style="font-size:0">«WORD» <i style="font-size:medium">«inline»</i></span>', "<!-- «WORD» -->"),
        '<span style="font-size:1px">«WORD» <i style="font:bold 16px/2 serif">«word» </i></span>',
        '<span class=white>«WORD» <i class=black>«inline»</i><a href="a">«word»</a> <i class=dark>«word» </i></span>',
        *('<span style="color:rgba(0,0,0,0)">«WORD» </span>', '<del datetime="2020-01-01">«WORD» </del>'),
        *("<script>let a = '«WORD»'</script>", "<template>«WORD»</template>", '<img alt="«WORD»" src="a" class=icon>'),
        *(
            "<button>«word»</button><button>«word»</button> ",
            '<input value="«word»"> ',
            '<a href="#fn1">«word» «word»</a> ',
        ),
        '<span style="display:block">«word»</span><span style="display:block">«word»</span>',
    ],
    "block": [
        *("<p>«inline»</p>", "<div>«inline»«block»«word»</div>", "<h2>«word»</h2>", "<ul><li>«inline»<li>«word»</ul>"),
        *("<table><tr><td>«block»<td>«word»<tr><th>«word»</table>", "<table><tr> «word» <td>«word»</table>"),
        *("<div class=none>«BLOCK»</div>", "<blockquote>«block»</blockquote>", "<pre>«word»\n«word»</pre>"),
        *("<nav>«word»</nav>", "<div class=grid><span>«word»</span><span>«word»</span></div>"),
        *("<textarea>«word»</textarea>", "<dialog>«WORD»</dialog>", "<ol><li id=fn1>«inline»</ol>"),
        *(
            "<table bgcolor=black><tr><td class=white>«word»</table>",
            "<div style='height:0;overflow:hidden'>«WORD»</div>",
        ),
        "<svg><desc>«WORD»</desc><text y=20>«word»</text><text y=40>«word»</text></svg>",
        '<p><span class="nested shown">«word»</span> <span class=none style="all:revert">«word»</span></p>',
        '<p class=white style="text-shadow:0 0 1px black">«word»</p>',
        '<p><select><option>«WORD»<option selected>«word»</select><iframe srcdoc="«word»">«WORD»</iframe></p>',
        "<details open><summary>«word»</summary>«block»</details>",
    ],
}


def draw_html(seed):
    draw = Draw(seed, **HTML)
    head = f"<!DOCTYPE html><html><head><title>«WORD»</title><style>{STYLE_SHEET}</style></head>"
    return draw, draw.fill(f"{head}<body>«block»«block»«block»</body></html><p>«word»</p>").encode()


@each_seed
def test_html(seed):
    draw, data = draw_html(seed)
    draw.check(read(data, "essay.html").text)


@each_seed
def test_pasted_html(seed):
    draw = Draw(seed, **HTML)
    markup = draw.fill(f"<style>{STYLE_SHEET}</style>«block»«block»<p>«word»</p>")
    draw.check(read_pasted(markup, "text").text)


def run(content, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{content} </w:t></w:r>'


def text_box(content):
    return f"<w:txbxContent>{content}</w:txbxContent>"


WHITE = '<w:color w:val="FFFFFF"/>'
WORD_STYLES = (
    '<w:style w:type="character" w:styleId="Hidden"><w:name w:val="Hidden"/><w:rPr><w:vanish/></w:rPr></w:style>'
    '<w:style w:type="paragraph" w:styleId="Secret"><w:name w:val="Secret"/><w:rPr><w:vanish/></w:rPr></w:style>'
    f'<w:style w:type="paragraph" w:styleId="Banner"><w:name w:val="Banner"/><w:pPr><w:shd w:val="solid" '
    f'w:color="000080" w:fill="FFFFFF"/></w:pPr><w:rPr>{WHITE}</w:rPr></w:style>'
)
WORD = {
    "inline": [
        *(run("«word»"), run("«WORD»", "<w:vanish/>"), run("«word»", '<w:vanish w:val="0"/>')),
        *(run("«WORD»", '<w:sz w:val="2"/>'), run("«WORD»", '<w:rStyle w:val="Hidden"/>')),
        *(run("«word»", "<w:strike/><w:webHidden/>"), run("«word»", f'{WHITE}<w:highlight w:val="black"/>')),
        run("«WORD»", '<w:color w:val="000000"/><w:highlight w:val="black"/>'),
        run("«word»", f"<w:rPrChange><w:rPr><w:vanish/>{WHITE}</w:rPr></w:rPrChange>"),
        *("<w:ins>«inline»</w:ins>", "<w:del><w:r><w:delText>«WORD»</w:delText></w:r></w:del>"),
        *(f"<w:moveFrom>{run('«WORD»')}</w:moveFrom>", "<w:moveTo>«inline»</w:moveTo>"),
        *("<w:hyperlink>«inline»</w:hyperlink>", "<w:smartTag>«inline»</w:smartTag>"),
        '<w:sdt><w:sdtPr><w:alias w:val="«WORD»"/></w:sdtPr><w:sdtContent>«inline»</w:sdtContent></w:sdt>',
        *('<w:fldSimple w:instr="REF «WORD»">«inline»</w:fldSimple>', "<w:r><w:instrText>«WORD»</w:instrText></w:r>"),
        '<w:r><w:t>«word»</w:t><w:tab/><w:t>«word»</w:t><w:br w:type="page"/></w:r>',
        f"<w:r><w:pict><v:shape><v:textbox>{text_box('«block»')}</v:textbox></v:shape></w:pict></w:r>",
        '<w:r><w:pict><v:shape><v:textpath string="«word» «word»"/></v:shape></w:pict></w:r>',
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{text_box('<w:p>' + run('«word»') + '«inline»</w:p>')}"
        f"</w:drawing></mc:Choice><mc:Fallback><w:pict>{text_box('«BLOCK»')}</w:pict></mc:Fallback>"
        "</mc:AlternateContent></w:r>",
        f"<mc:AlternateContent><mc:Choice/><mc:Fallback>{run('«word»')}</mc:Fallback></mc:AlternateContent>",
        f'<w:r><w:drawing><wp:anchor><wp:docPr hidden="1"/>{text_box("«BLOCK»")}</wp:anchor></w:drawing></w:r>',
    ],
    "block": [
        *("<w:p>«inline»</w:p>", "<w:sdt><w:sdtContent>«block»</w:sdtContent></w:sdt>"),
        "<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>«inline»</w:p>",
        "<w:tbl><w:tr><w:tc>«block»</w:tc><w:tc>«block»</w:tc></w:tr></w:tbl>",
        "<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc>«BLOCK»</w:tc></w:tr>"
        "<w:sdt><w:sdtContent><w:tr><w:tc>«block»</w:tc></w:tr></w:sdtContent></w:sdt></w:tbl>",
        f'<w:tbl><w:tr><w:tblPrEx><w:shd w:fill="000000"/></w:tblPrEx><w:tc><w:p>{run("«word»", WHITE)}</w:p>'
        "</w:tc></w:tr></w:tbl>",
        f'<w:p><w:pPr><w:pStyle w:val="Banner"/></w:pPr>{run("«word»")}</w:p>',
        '<w:p><w:pPr><w:pStyle w:val="Secret"/></w:pPr>'
        + run("«WORD»")
        + run("«word»", '<w:rStyle w:val="Hidden"/>')
        + run("«word»", '<w:vanish w:val="false"/>')
        + "</w:p>",
    ],
}


@each_seed
def test_word(seed):
    draw = Draw(seed, **WORD)
    marks = '<w:r><w:footnoteReference w:id="1"/></w:r><w:del><w:r><w:footnoteReference w:id="2"/></w:r></w:del>'
    body = draw.fill(f"«block»<w:p>{run('«word»')}{run('«WORD»', WHITE)}{marks}</w:p>«block»")
    notes = draw.fill('<w:footnote w:id="1">«block»</w:footnote><w:footnote w:id="2">«BLOCK»</w:footnote>')
    others = {"footnotes": notes, "comments": draw.fill("«BLOCK»"), "header": draw.fill("«BLOCK»")}
    draw.check(read(zipped(word_parts(body, WORD_STYLES, others=others))).text)


def odt_style(name, family, text="", others="", parent="Standard"):
    properties = f"{others}<style:text-properties {text}/>"
    return (
        f'<style:style style:name="{name}" style:family="{family}" style:parent-style-name="{parent}">{properties}'
        "</style:style>"
    )


def span(style, content):
    return f'<text:span text:style-name="{style}">{content}</text:span>'


def odt_table(row, attributes=""):
    columns = '<table:table-column table:number-columns-repeated="2"/>'
    return f"<table:table>{columns}<table:table-row {attributes}>{row}</table:table-row></table:table>"


ODT_STYLES = "".join(
    [
        odt_style("hidden", "text", 'text:display="none"'),
        odt_style("shown", "text", 'text:display="true"'),
        odt_style("white", "text", 'fo:color="#ffffff"'),
        odt_style("automatic", "text", 'style:use-window-font-color="true"', parent="white"),
        odt_style("tiny", "text", 'fo:font-size="1pt"'),
        odt_style("huge", "text", 'fo:font-size="48pt"'),
        odt_style("quarter", "text", 'fo:font-size="25%"', parent="huge"),
        odt_style("secret", "paragraph", 'text:display="none"'),
        odt_style("dark", "table-row", others='<style:table-row-properties fo:background-color="#000000"/>'),
        odt_style("dark", "section", others='<style:section-properties fo:background-color="#000000"/>'),
    ]
)
ODT_NOTE = "<text:note><text:note-citation>1</text:note-citation><text:note-body>{}</text:note-body></text:note>"
OPENDOCUMENT = {
    "inline": [
        *("«word» ", "«word»<text:s/>«word»<text:tab/>«word»<text:line-break/>", "<text:a>«inline»</text:a>"),
        *(span("hidden", "«WORD» "), span("tiny", "«WORD» "), span("automatic", "«word» "), span("quarter", "«word» ")),
        span("hidden", "«WORD» " + span("shown", "«word» ")),
        *("<office:annotation><text:p>«WORD»</text:p></office:annotation>", "<!-- «WORD» -->«word» "),
        *(ODT_NOTE.format("«block»"), span("tiny", ODT_NOTE.format("<text:p>«word»</text:p>"))),
        '<text:hidden-text text:condition="ooow:1" text:is-hidden="true">«WORD» </text:hidden-text>',
        '<text:hidden-text text:condition="ooow:0" text:is-hidden="false">«word» </text:hidden-text>',
        '<text:change-start text:change-id="b"/>«word» <text:change-end text:change-id="b"/>',
        "<draw:frame><draw:text-box>«block»</draw:text-box><svg:desc>«WORD»</svg:desc></draw:frame>",
        "<draw:frame><draw:image><text:p>«word»</text:p></draw:image></draw:frame>",
        "<draw:g><draw:custom-shape><text:p>«word»</text:p></draw:custom-shape></draw:g>",
    ],
    "block": [
        *("<text:p>«inline»</text:p>", "<text:h>«word»</text:h>", "<text:section>«block»</text:section>"),
        '<text:section text:display="none">«BLOCK»</text:section>',
        '<text:section text:display="condition" text:condition="ooow:a" text:is-hidden="true">«BLOCK»</text:section>',
        '<text:section text:display="condition" text:condition="ooow:0">«block»</text:section>',
        f'<text:section text:style-name="dark"><text:p>{span("white", "«word»")}</text:p></text:section>',
        '<text:p><text:hidden-paragraph text:condition="ooow:1" text:is-hidden="true"/>«INLINE»</text:p>',
        f'<text:p text:style-name="secret">«WORD» {span("shown", "«word»")}</text:p>',
        "<text:list><text:list-item><text:number>1.</text:number>«block»</text:list-item></text:list>",
        odt_table("<table:table-cell>«block»</table:table-cell><table:table-cell>«block»</table:table-cell>"),
        odt_table(
            f'<table:table-cell table:number-columns-spanned="2"><text:p>{span("white", "«word»")}</text:p>'
            "</table:table-cell><table:covered-table-cell><text:p>«WORD»</text:p></table:covered-table-cell>",
            'table:style-name="dark"',
        ),
        "<text:table-of-content><text:table-of-content-source><text:index-title-template>«WORD»"
        "</text:index-title-template></text:table-of-content-source><text:index-body>«block»</text:index-body>"
        "</text:table-of-content>",
    ],
}


@each_seed
def test_opendocument(seed):
    draw = Draw(seed, **OPENDOCUMENT)
    changes = "<text:tracked-changes><text:changed-region><text:deletion>«BLOCK»</text:deletion></text:changed-region>"
    body = f"{changes}</text:tracked-changes>«block»<text:p>«word» {span('white', '«WORD»')}</text:p>«block»"
    draw.check(read(odt_file(draw.fill(body), ODT_STYLES)).text)


RTF = {
    "inline": [
        *("«word» ", r"{\b «inline»}", r"\f0\b\fs24 \cf0 «word» ", r"\f0\fs22 «word» ", r"\i\fs20 «word» \i0 "),
        *(
            "\\ul\n«word» \\ul0\n",
            "\\f0\\cf2 \n«word» ",
            r"\fs «word» ",
            r"\expnd-4\kerning1\cb1 «word» ",
            r"\b{}«word» ",
        ),
        *(r"«word»\tab «word»\line «word»\page «word»\~", r"«word»\emdash «word»\'85", r"\{«word»\\«word»\} "),
        *(r"{\uc1\u8220?«word»\u8221\'94 }", r"{\uc0\u8220 «word»\u8221  }", r"{\uc2\u8212\'81\'5c«word» }"),
        *(r"{\uc1\u-10179?\u-8704?«word» }", r"{\uc1\u8220\'93\fs22 «word» }", r"{\uc1\u8212}«word» "),
        *(r"{\v «WORD» }", r"\v «WORD» \v0 «word» ", r"{\deleted «WORD» }", r"{\revised «word» }", r"{\fs2 «WORD» }"),
        *(r"{\v «WORD» \plain «word» }", r"{\highlight2\cf1 «word» }", r"{\chshdng10000\chcfpat2\cf1 «word» }"),
        *(r"{\*\bkmkstart «WORD»}", r"{\*\unknown «WORD» {\b «WORD»}}", r"{\*\atnid a}{\*\annotation «WORD»\par}"),
        r'{\field{\*\fldinst{HYPERLINK "https://«WORD»"}}{\fldrslt «inline»}}',
        *(r"{\upr{«WORD» }{\*\ud{«word» }}}", r"{\object\objemb{\*\objdata 00ff}{\result «word» }}"),
        *(r"{\pict\pngblip\bin3 }{\}", r"{\super\chftn}{\footnote\pard\plain «word» \par «word»}"),
        *(r"{\deleted{\footnote «WORD»}}", r"{\highlight2\cf2 «WORD» }"),
        r"{\shp{\*\shpinst{\sp{\sn shapeType}{\sv 202}}{\shptxt «block»}}{\shprslt «WORD»}}",
        r"{\*\do\dptxbx{\dptxbxtext\pard «word»\par}}",
    ],
    "block": [
        *(r"\pard «inline»\par ", "\\pard\\tx560\\pardirnatural\n\n«inline»«word»\\\n", r"\pard\s7 «word»\sect "),
        *(r"\pard{\listtext\'b7\tab}\ls1\li720 «inline»\par ", r"\pard «inline»{\deleted\par}"),
        r"\pard\trowd\cellx4000\cellx8000\intbl «inline»\cell «word»\par «word»\cell\row\pard ",
        r"\pard\trowd\clcbpat2\cellx4000\intbl{\cf1 «word»}\cell\row\pard ",
        r"\pard\trowd\cellx8000\intbl «word»\par\itap2 «word»\nestcell «word»\nestcell"
        r"{\*\nesttableprops\trowd\cellx2000\cellx4000\nestrow}{\nonesttables\par}\itap1 «word»\cell\row\pard ",
    ],
}


def draw_rtf(seed):
    draw = Draw(seed, **RTF)
    body = r"{\info{\title «WORD»}}{\header «WORD»\par}«block»«block»\pard «word» {\cf1 «WORD»}\par «block»"
    return draw, rtf_file(draw.fill(body))


@each_seed
def test_rtf(seed):
    draw, data = draw_rtf(seed)
    draw.check(read(data).text)


LATEX_PREAMBLE = r"""
\usepackage{amsmath,amsthm,xcolor,hyperref,verbatim,listings,ifthen,xspace,tikz}
\newtheorem{theorem}{} \definecolor{ghost}{RGB}{255,255,255}
\newcommand{\be}{\begin{equation}}\newcommand{\ee}{\end{equation}}
\newenvironment{aside}[1]{\begin{quote}#1 }{\end{quote}}
\newcommand{\strong}[1]{\textbf{#1}} \newcommand\remark[1]{} \newcommand{\unused}{«WORD»}
\newcommand*{\second}[2][]{#2} \def\swap#1#2{#2 #1} \let\bold=\strong \newcommand{\dash}{--\xspace}
\NewDocumentCommand{\pair}{o m m}{#2 #3} \newcommand{\site}[1]{\href{https://a.org/#1}{#1}}
\lstnewenvironment{code}{}{} \newif\ifdraft \newif\iffinal \finaltrue \newboolean{long} \setboolean{long}{true}
\makeatletter \renewcommand\section{\@startsection{section}{1}{0pt}{1em}{1em}{\bfseries}} \makeatother
"""
LATEX = {
    "inline": [
        *("«word» ", r"\emph{«inline»}", r"{\bfseries «word»} ", "«word» % «WORD» { \\iffalse\n", r"\% «word» "),
        *(r"\strong{«inline»}", r"\bold{«word»} ", r"\remark{«INLINE»}", r"\second[«WORD»]{«word»} "),
        *(r"\swap{«word»}{«word»} ", r"\pair{«word»}{«word»} ", r"\site{«word»} ", r"«word»\dash «word» "),
        *(r"{\renewcommand{\strong}[1]{}\strong{«WORD»}}", r"{\def\mine{«word»}\mine} "),
        *(r"\iffalse «INLINE»\else «inline»\fi ", r"\iftrue «inline»\else «INLINE»\fi ", r"\ifdraft «INLINE»\fi "),
        *(
            r"\iffinal «inline»\else «WORD» \fi ",
            r"\ifnum 1>2 «WORD» \else «word» \fi ",
            r"\unless\ifdraft «word» \fi ",
        ),
        *(r"\ifthenelse{\boolean{long}}{«word»}{«WORD»} ", r"\ifdefined\strong «word» \else «WORD» \fi "),
        *(r"\textcolor{ghost}{«WORD» }", r"{\color[rgb]{1,1,1}«WORD» \normalcolor «word» }", r"\phantom{«WORD»} "),
        *(r"\colorbox{black}{\color{white}«word»} ", r"{\fontsize{1}{1}\selectfont «WORD» \normalsize «word» }"),
        *(r"«word»\hspace{1em}«word»\hfill «word»\linebreak[1]«word»~", r"$x \mbox{ «word» } \text{ «word»}$ "),
        *(r"\label{«WORD»}", r"\cite[«word»]{«WORD»} ", r"\texorpdfstring{«word»}{«WORD»} ", r"\fbox{«word»} "),
    ],
    "block": [
        *("«inline»\n\n", "\\section*{«word»}\n", "«word»\\footnote{«inline»} «word»\\\\[2pt]«word»\n\n"),
        *("\\be x=1 \\ee «word»\n\n", "\\begin{aside}{«word»}«inline»\\end{aside}\n", "\\vskip 1cm «word»\\newpage\n"),
        *("\\url{a.b/«word»%20} «word»\n\n", "\\href{https://a.org/«WORD»%20#a}{«word»} «word»\n\n"),
        *("\\verb|%| «word» \\verb+\\iffalse{+ «word» \\lstinline!«word»!\n\n", "\\iffalse\n«BLOCK»\\fi\n"),
        *("\\begin{verbatim}\n% «word» }\n\\end{verbatim}\n", "\\begin{comment}\n«WORD» {\n\\end{comment}\n"),
        *("\\begin{lstlisting}[language=C]\n«word» % «word»\n\\end{lstlisting}\n", "% \\begin{comment}\n«word»\n\n"),
        *("\\begingroup\\color{white}«WORD» \\endgroup «word»\n\n", "\\begin{frame}{«word»}«word»\\end{frame}\n"),
        *("\\begin{align}x&=1\\intertext{«word»}y&=2\\end{align}\n", "\\path{a%«word»} «word»\n\n"),
        "\\begin{code}\n% «word» \\end{document}\n\\end{code}\n",
        "\\begin{itemize}\\item «inline»\\item[«word»]«word»\\end{itemize}\n",
        "\\begin{tabular}{ll}«word» & «word» \\& «word»\\\\\\multicolumn{2}{c}{«word»}\\end{tabular}\n\n",
        "\\begin{tabular}{l}\\begin{tabular}{l}«word»\\\\«word»\\end{tabular}\\end{tabular}\n\n",
        *("\\begin{theorem}[«word»]«word»\\end{theorem}\n", "\\begin{minipage}[t]{5cm}«inline»\\end{minipage}\n\n"),
        "\\begin{tikzpicture}\\node[fill={red}] at (0,0) {«word»};\\end{tikzpicture}\n\n",
    ],
}


def draw_latex(seed):
    draw = Draw(seed, **LATEX)
    preamble = draw.fill(LATEX_PREAMBLE + r"\title{«word»}\author{«word»\and «word»}\date{}")
    body = draw.fill("\\maketitle\n«block»«block»«block»«word»")
    return draw, tex_file(body, preamble) + draw.fill("«WORD»").encode()


@each_seed
def test_latex(seed):
    draw, data = draw_latex(seed)
    draw.check(read(data).text, also=("iffalse", "end", "document"))


def draw_pdf_page(draw, number, head, pitch):
    """A page whose body starts an inch from the top, and may open with a line that looks like a running head."""
    choose = draw.random.choice
    opening = choose(["«word» «word»", f"«word» {number}", "«word» page 3 of 12 «word»", "again and again"])
    texts = [draw.fill(opening), *textwrap.wrap(draw.fill("«word» " * draw.random.randint(40, 90)), 60)]
    content = line(head, 40) + line(choose([f"{number}", f"Page {number} of 3", f"- {number} -"]), 750, left=300)
    is_numbered = choose([False, True])
    for index, text in enumerate(texts):
        from_top = 84 + pitch * index
        if is_numbered:
            content += line(f"{index + 1:>2}", from_top, 8, 40)
        if index and not draw.random.randrange(6):
            content += b"q 0 g 70 %d 420 13 re f 1 g %s Q " % (792 - from_top - 3, line(text, from_top))
        else:
            content += line(text, from_top)
    for state in draw.random.sample([b"1 g", b"3 Tr", b"1 0 0 1 700 0 cm", b"1 0 0 .1 0 100 cm"], 2):
        content += b"q %s %s Q " % (state, line(draw.word(shown=False), 560))
    slanted = choose([["«WORD»"] * 2, ["«word» «word» «word» «word» «word»"] * 5])
    for index, template in enumerate(slanted):
        content += b"BT /F 9 Tf .87 .5 -.5 .87 %d 110 Tm (%s) Tj ET\n" % (90 + 40 * index, draw.fill(template).encode())
    return content + line(draw.fill("1 «word» «word»"), 700, 8)


@each_seed
def test_pdf(seed):
    draw = Draw(seed)
    head, pitch = draw.fill("«WORD» «WORD»"), draw.random.choice([14, 20, 27])
    pages = [draw_pdf_page(draw, number, head, pitch) for number in (1, 2, 3)]
    text = read(pdf_file(pages)).text
    draw.check(text, also=("page", "again", "and"))
    assert text.count("again and again") == b"".join(pages).count(b"again and again")
