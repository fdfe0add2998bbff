"""What a reader cannot see, and what is not prose, changes no word that a model reads. The texts are model-written."""

import sys
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semeval_c.text.document import Document
from semeval_c.text.prose.extraction import Block, Unread, read_prose
from semeval_c.text.prose.quotations import find_quotations
from semeval_c.text.prose.verdict import reason_cannot_judge, reason_partly_judged, warnings
from semeval_c.text.prose.view import View

FIRST = (
    "The harbour at Westport silted up in a single winter, and the town that had lived on it for two centuries had to "
    "find other work. Some of the fishermen went north to Galway. Others stayed, and opened a café by the old pier."
)
SECOND = (
    "However, Byrne (1998) argues that the decline began earlier. The railway had already taken most of the grain "
    "trade, so a deeper channel would only have put off the end. I think that she is right, but the accounts are thin."
)
BASE = f"{FIRST} {SECOND}"
GERMAN = 2 * (
    "Der Hafen versandete in einem einzigen Winter, und die Stadt musste sich nach anderer Arbeit umsehen. "
    "Einige Fischer zogen in den Norden, andere blieben und eröffneten an der alten Mole ein Gasthaus. "
)
REFERENCES = {
    "apa": "Byrne, M. (1998). Grain and rail in the west of Ireland. Harbour Press.\n"
    "Nolan, P., & Walsh, T. (2004). Why ports fail: Silt, capital and the state. Coastal History, 12(3), 41-66.\n"
    "Marine Survey Office. (2011). Soundings of Clew Bay. https://example.org/soundings",
    "mla": "Byrne, Mary. Grain and Rail in the West of Ireland. Harbour Press, 1998.\n"
    'Nolan, Peter, and Tom Walsh. "Why Ports Fail." Coastal History, vol. 12, no. 3, 2004, pp. 41-66.',
    "numbered": '[1] M. Byrne, "Grain and rail in the west of Ireland," Coastal History, vol. 3, pp. 1-20, 1998.\n'
    "[2] P. Nolan and T. Walsh, Why Ports Fail. Harbour Press, 2004.",
    "vancouver": "1. Byrne M. Grain and rail in the west of Ireland. Coast Hist. 1998;3:1-20.\n"
    "2. Nolan P, Walsh T. Why ports fail. Coast Hist. 2004;12:41-66.",
}
CODE = "def depth(year):\n    silt = 0.3 * (year - 1850)\n    return 9 - silt"


def words(text, **fields):
    return read_prose(Document(text, fields=fields)).document.text


def wrapped(text, width=60):
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in text.split("\n"))


SAME = {
    "soft hyphens": BASE.replace("er", "e\xadr"),
    "a soft hyphen at a line's end": BASE.replace("fishermen", "fisher\xad\nmen"),
    "no-break spaces": BASE.replace(" ", "\xa0"),
    "other spaces": BASE.replace(", ", ",\u2009").replace(". ", ".\u3000\t"),
    "zero widths": "\ufeff" + BASE.replace(". ", ".\u200b \u2060 ").replace("th", "t\u200dh"),
    "direction marks": f"\u202e{FIRST}\u202c \u2066{SECOND}\u2069\u200f",
    "tags and selectors": BASE.replace("town", "to\U000e0041wn\ufe0f"),
    "escape bytes": BASE.replace("town", "to\x1b\x00wn"),
    "decomposed accents": unicodedata.normalize("NFD", BASE),
    "Cyrillic": BASE.translate(str.maketrans("aeoIT", "аеоІТ")),
    "Greek": BASE.translate(str.maketrans("oTB", "οΤΒ")),
    "emphasis": BASE.replace("single winter", "**single *winter***").replace("Galway", "_Galway_"),
    "a link": BASE.replace("old pier", "[old pier](https://example.org/a_(b))").replace("grain", "`grain`"),
    "a quotation": "> " + wrapped(BASE).replace("\n", "\n> "),
    "bullets": f"- {FIRST}\n\uf0b7\t{SECOND}",
    "numbers": f"1. {FIRST}\n2) {SECOND}",
    "Markdown headings": f"# A port that failed\n{FIRST}\n\n---\n\nThe railway\n===\n\n{SECOND}",
    "plain headings": f"Ann Lee\nHistory 101\nWhy Did Westport Fail?\n{FIRST}\n2. The railway\n{SECOND}",
    "wrapped, with headings": wrapped(f"A port that failed\n\n{FIRST}\n\n**The railway**\n{SECOND}"),
    "Windows line ends": f"A port that failed\r\n\r\n{FIRST}\r\n{SECOND}\r\n",
    "fenced code": f"{FIRST}\n\n```python\n{CODE}\n```\n\n{SECOND}",
    "bare code": f"{FIRST}\n{CODE}\n{SECOND}",
    "a Markdown table": f"{FIRST}\n\n| Year | Ships |\n|---|--:|\n| 1850 | 212 |\n\n{SECOND}",
    "a table of tabs": f"{FIRST}\nYear\tShips that called\n1850\t212\n{SECOND}",
    "a table with a cell a line": "\n".join([FIRST, "Year", "Ships", *map(str, range(1850, 1860)), SECOND]),
    "prose in a fence": f"```\n{BASE}\n```",
    "a false heading of references": f"{FIRST}\n\nReferences\n\n{SECOND}",
    "a false heading, wrapped": wrapped(f"{FIRST}\n\nReferences\n{SECOND}"),
    "prose after references": f"{FIRST}\nReferences\n{REFERENCES['apa']}\n{SECOND}",
    "wrapped prose after references": wrapped(f"{FIRST}\nReferences\n{REFERENCES['mla']}\n{SECOND}"),
    "a paragraph marked as a heading": f"## {FIRST}\n\n{SECOND}",
    **{f"{style} references": f"{BASE}\n\nWorks Cited\n\n{entries}" for style, entries in REFERENCES.items()},
    **{f"{style}, wrapped": wrapped(f"{BASE}\n\n## References\n{entries}") for style, entries in REFERENCES.items()},
    **{f"{style}, with no heading": f"{BASE}\n\n{entries}" for style, entries in REFERENCES.items()},
}


@pytest.mark.parametrize("kind", SAME)
def test_the_words_are_those_of_the_plain_text(kind):
    assert words(SAME[kind]) == BASE


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\n\n"])
def test_hard_wrapped_prose_loses_nothing_at_any_width(ending):
    for width in range(30, 120):
        assert words(wrapped(BASE, width).replace("\n", ending)) == BASE, width


@pytest.mark.parametrize(
    "text",
    [
        "A title with no full stop",
        "He wrote «он у нас в доме» and then Ο κόσμος on the wall.",
        "With α = 0.05, TNFα and the γ-rays of Yıldız differ by 2σ.",
        "So 2*3*4 is a_b_c, f*** it, and `` this '' stays.",
        "Он у нас, а сор в доме.",
    ],
)
def test_what_only_resembles_markup_or_a_disguise_is_left_alone(text):
    prose = read_prose(Document(text))
    assert (prose.document.text, prose.blocks, prose.look_alikes) == (text, (), 0)


def test_offsets_and_blocks_refer_to_the_original():
    text = "\u200b# Ti\xadtle\r\n\r\nThe **e\xadnd.**\n\n\u200bNext оne.\u200b\n\n```\nx = 1\n```"
    prose = read_prose(Document(text))
    assert [text[a:b] for a, b in zip(prose.starts, prose.ends, strict=True)] == ["The", "e\xadnd.", "Next", "оne."]
    assert [(text[b.start : b.end], b.kind) for b in prose.blocks] == [
        ("# Ti\xadtle", "heading"),
        ("```\nx = 1\n```", "code"),
    ]
    assert prose.look_alikes == 1


def test_a_readers_blocks_are_taken_and_a_field_that_shares_the_name_is_not():
    assert words(BASE, blocks=[Block(0, len(FIRST), "table")]) == SECOND
    assert words(BASE, blocks=[[0, 9, "table"]]) == words(BASE, blocks=3) == BASE


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*"aоA1.*_#`|-> \t\n\r\xad\xa0\u0301\0\ud800", "References", "```", "[a](b)"])))
def test_any_text_gives_words_in_step_with_their_offsets(pieces):
    text = "".join(pieces)
    prose = read_prose(Document(text))
    assert len(prose.document.text.split()) == len(prose.starts) == len(prose.ends)
    stretches = sorted([*zip(prose.starts, prose.ends, strict=True), *((b.start, b.end) for b in prose.blocks)])
    edges = [0, *(edge for stretch in stretches for edge in stretch), len(text)]
    assert edges == sorted(edges)


UNITS = [" ", "*a ", "[", "о", "о ", "\xad", "A\n", "```a\n", "References\n", "Aa, B. 1999\n\nx.\n"]
UNITS += ["a .[1] ", '"a ']
PASSAGE_UNITS = ["It Is So ", "> a\n\nb.\n\n", "AI said:\n", "|a|b|\n", "```\nOne more line of text\nx=1\n```\n"]


def examine(text):
    """Every step between a text and a model, as `detect` takes them."""
    prose = View.of(Document(text, fields={"blocks": list(find_quotations(text))}), prose=True).prose
    reason_cannot_judge(prose)
    return prose


def steps(text):
    """The lines of Python that examining a text runs. Unlike a time, this count is the same on any machine."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    examine(text)  # What is loaded or compiled on first use does not count.
    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        examine(text)
    finally:
        sys.settrace(earlier)
    return count


def growth(unit):
    """How many times the steps grow when the text grows 8 times: at most 8 if linear, and near 64 if quadratic."""
    return steps(f"a\n{unit * 240}a") / steps(f"a\n{unit * 30}a")


@pytest.mark.parametrize("unit", UNITS + PASSAGE_UNITS)
def test_work_grows_in_step_with_the_text(unit):
    assert growth(unit) < 10


def test_the_measure_of_growth_catches_a_finder_that_rescans_the_text(monkeypatch):
    def rescanning(lines, first):
        return next((line for line in range(first, len(lines)) if lines[line] == "the end"), first)

    monkeypatch.setattr("semeval_c.text.prose.blocks._code_end", rescanning)
    assert growth("A\n") > 20


@pytest.mark.parametrize("unit", UNITS)
def test_a_long_run_of_one_sign_is_read_to_its_end(unit):
    """No line of Python runs while a pattern backtracks, but at this length one that did would all but hang."""
    text = f"a\n{unit * (200_000 // len(unit))}\n\nThat is all.\n\n{FIRST}"
    assert examine(text).document.text.endswith(FIRST)


def test_a_short_or_foreign_text_is_undecided():
    def reason(text):
        return reason_cannot_judge(read_prose(Document(text)))

    assert reason(BASE) is None
    assert reason("word " * 40) is None
    assert "39 of the 40" in reason("word " * 39 + "\n\nReferences\n" + REFERENCES["apa"])
    assert "0 of the 40" in reason("")
    assert "English" in reason(GERMAN)
    assert "English" in reason("港口在一个冬天里淤塞了。" * 30)


def test_warnings_name_length_language_and_look_alikes():
    def said(text):
        return " ".join(warnings(read_prose(Document(text))))

    assert said(BASE) == ""
    assert "44 of 80 words" in said(FIRST)
    assert "English" in said(GERMAN)
    assert said(BASE.replace("town", "tоwn")).startswith("1 word holds letters of another alphabet")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BASE.upper(), "capitals"),
        (BASE + " 😀" * 99, "emoji"),
        ("😀🎉" * 200, "emoji"),
        (" ".join("".join(chr(0xF000 + ord(letter) % 256) for letter in word) for word in BASE.split()), "unreadable"),
        (BASE.replace("town", "UN, EU and NATO").replace(". ", " 😀 ").replace("é", "\ufffd"), None),
    ],
    ids=["capitals", "emoji", "only emoji", "a font's own codes", "a few of each"],
)
def test_what_the_model_cannot_judge(text, cause):
    prose = read_prose(Document(text))
    assert (
        cause in reason_cannot_judge(prose)
        if cause
        else (reason_cannot_judge(prose), reason_partly_judged(prose)) == (None, None)
    )


def test_a_fifth_that_was_not_read_is_said():
    def reason(text=BASE, **fields):
        return reason_partly_judged(read_prose(Document(text, fields=fields)))

    count, both = len(BASE.split()), f"{BASE} {BASE}"
    assert reason(unread=[Unread(0, (count - 1) // 4, "picture")]) is None
    assert "21% of the document was not judged: it is in pictures" in reason(
        unread=[Unread(0, -(-count // 4), "picture")]
    )
    assert "50%" in reason(both, blocks=[Block(0, len(BASE), "table")])
    assert "capitals" in reason(f"{BASE} {SECOND.upper()}")
    assert not any(reason(both, blocks=[Block(0, len(BASE), kind)]) for kind in ("prompt", "quotation", "references"))
