"""A text is cleared only if its prose was judged, wherever that prose was put. The texts are model-written."""

import textwrap

import pytest

from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import Block
from semeval_c.text.prose.extraction import Unread, read_prose
from semeval_c.text.prose.quotations import find_quotations
from semeval_c.text.prose.references import is_citation
from semeval_c.text.prose.verdict import reason_cannot_judge, reason_partly_judged

ESSAY = (
    "The harbour at Westport silted up in a single winter, and the town that had lived on it for two centuries had to "
    "find other work. Some of the fishermen went north to Galway. Others stayed, and opened a café by the old pier. My "
    "gran still has the sign, though half of the letters have come off and she keeps it behind the bins.\n\n"
    "The railway had already taken most of the grain, so a deeper channel would only have put off the end. I went down "
    "there last week to look. It was raining, the tide was out, and it is mostly mud and gulls now."
)
SENTENCES = [
    "Coastal towns benefit greatly from diversifying their local economies over time.",
    "Thoughtful planning fosters resilience across many different communities and sectors.",
    "Sustainable tourism creates meaningful opportunities for residents and visitors alike.",
    "Strong partnerships unlock the full potential of historic waterfront districts.",
    "Ongoing investment ensures a brighter future for generations to come.",
]
PASSAGE = " ".join(SENTENCES)
UNSTOPPED = [sentence[:-1] for sentence in SENTENCES]
STATEMENTS = "\n".join(f"depth{year} = soundings[{year}] * 0.3 + 1" for year in range(20))
PROGRAM = f'''import numpy as np

def depth(year, soundings):
    """Return the depth of the channel in the given year, in metres.

    The soundings are taken at low water, and the years between two of them are filled in along a straight line.
    """
    # Silt builds up faster in the years after a flood.
    if year not in soundings and year is not None:
        raise ValueError("there is no sounding for that year")
{textwrap.indent(STATEMENTS, "    ")}
    return np.interp(year, list(soundings), list(soundings.values()))'''
CITATIONS = [
    "Byrne, M. (1998). The effects of the railway on the grain trade of the west of Ireland: A study of three ports "
    "and their hinterlands. Coastal History, 12(3), 41-66.",
    'Nolan, Peter, and Tom Walsh. "Why Ports Fail." Coastal History, vol. 12, no. 3, 2004, pp. 41-66.',
    "[3] P. Nolan and T. Walsh, Why Ports Fail. Harbour Press, 2004.",
    "How silt builds up in a harbour. (2011). https://example.org/how-silt-builds-up",
    "Mary Byrne, Grain and Rail in the West of Ireland (Dublin: Harbour Press, 1998), 12.",
    "Ibid., p. 3.",
    "See Byrne, 1998, for the figures.",
]


def examined(text, *marked):
    """The prose as `detect` finds it. `marked` holds (text, kind) for each block that a file's styles would mark."""
    blocks = [Block(text.index(part), text.index(part) + len(part), kind) for part, kind in marked]
    return read_prose(Document(text, fields={"blocks": [*blocks, *find_quotations(text, blocks)]}))


def undecided(prose):
    return reason_cannot_judge(prose) or reason_partly_judged(prose)


def lines(template, sentences=SENTENCES, gap="\n"):
    return gap.join(template.format(sentence, number) for number, sentence in enumerate(sentences, 1))


HIDING_PLACES = {
    "a fence left open": f"```python\n{STATEMENTS}\n\n{PASSAGE}\n\n```python\nprint(depth1)\n```",
    "a closed fence": f"```\n{STATEMENTS}\n{textwrap.fill(PASSAGE, 48)}\n```",
    "a fence, between statements": "```\n" + lines("{}\nx{} = f(1)") + "\n```",
    "a fence, with no full stops": "```\n" + lines("{}", UNSTOPPED) + "\n```",
    "comments": "```python\n" + lines("# {}") + "\nx = 1\n```",
    "strings": "```python\n" + lines('line{1} = "{0}"') + "\n```",
    "strings with no full stops": "```\n" + lines('line{1} = "{0}"', UNSTOPPED) + "\n```",
    "lines like headings": lines("{}", UNSTOPPED, "\n\n"),
    "Markdown headings": lines("## {}"),
    "bullets": lines("- {}", UNSTOPPED),
    "a table": "| Point | Mark |\n|---|---|\n" + lines("| {} | {} |"),
    "a table of tabs": lines("Point {1}\t{0}"),
    "numbered references": "References\n" + lines("[{1}] {0} (2020)"),
    "references with addresses": "Sources\n\n" + lines("{} https://example.org/{}"),
    "an annotated bibliography": f"References\n\nByrne, M. (1998). Grain and rail. Harbour Press. {PASSAGE}",
    "quotation marks": f"“{PASSAGE}”",
    "a Markdown quotation": lines("> {}", gap="\n\n"),
}


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_fifth_of_the_prose_is_judged_wherever_it_stands(place):
    prose = examined(f"{ESSAY}\n\n{HIDING_PLACES[place]}\n\nThat is all that I could find out about it in the end.")
    assert all(sentence in prose.document.text for sentence in UNSTOPPED)
    assert "soundings" not in prose.document.text
    assert undecided(prose) is None


@pytest.mark.parametrize("kind", ["heading", "references", "code", "quotation"])
def test_prose_that_a_files_styles_mark_is_judged_too(kind):
    marked = lines("{}", gap="\n\n")
    prose = examined(f"{ESSAY}\n\n{marked}", (marked, kind))
    assert (prose.document.text, prose.blocks) == (" ".join(f"{ESSAY} {PASSAGE}".split()), ())


def test_only_the_footnotes_that_are_prose_are_judged_and_offsets_hold():
    notes = "\n\n".join([CITATIONS[4], PASSAGE, CITATIONS[5]])
    text = f"\u200b{ESSAY}\n\n{notes}"
    prose = examined(text, (notes, "references"))
    assert [text[block.start : block.end] for block in prose.blocks] == [CITATIONS[4], CITATIONS[5]]
    assert [text[start:end] for start, end in zip(prose.starts, prose.ends, strict=True)] == [
        *ESSAY.split(),
        *PASSAGE.split(),
    ]


def test_a_paragraph_among_code_is_judged_however_long_the_text():
    assert PASSAGE in examined("\n\n".join([*[ESSAY] * 5, HIDING_PLACES["a fence left open"]])).document.text


def test_a_fence_left_open_does_not_expose_the_next_block_of_code():
    text = f"{ESSAY}\n\n```python\nx = 1\n\n```python\n{PROGRAM}\n```"
    assert examined(text).document.text == " ".join(ESSAY.split())


NOT_PROSE = {
    "a program": f"```python\n{PROGRAM}\n```",
    "commands": "```\n" + "sudo apt install the tide tables\ncd harbour\n" * 9 + "```",
    "a query": "```\n" + "SELECT name, depth FROM ports JOIN years\nWHERE depth IS NOT NULL AND open\n" * 5 + "```",
    "a bibliography": "References\n\n" + "\n".join(CITATIONS[:4] * 3),
    "a wrapped bibliography": "References\n\n" + "\n".join(textwrap.fill(entry) for entry in CITATIONS[:3] * 3),
}


@pytest.mark.parametrize("name", NOT_PROSE)
def test_real_code_and_a_real_bibliography_are_not_judged_and_do_not_count(name):
    prose = examined(f"Why Did Westport Fail?\n\n{ESSAY}\n\n{NOT_PROSE[name]}")
    assert (prose.document.text, undecided(prose)) == (" ".join(ESSAY.split()), None)


def test_a_citation_is_told_from_a_note_in_prose():
    assert [entry for entry in CITATIONS if not is_citation(entry)] == []
    notes = [*SENTENCES, "This is disputed.", f"{CITATIONS[2]} {PASSAGE}", "港口在一个冬天里淤塞了。" * 3]
    assert [note for note in notes if is_citation(note)] == []


CREDITED = {
    "said": 'I asked Gemini about it and it said, "{}" I do not agree.',
    "a sentence earlier": "I put the question to Copilot. It replied, “{}”",
    "single marks": "When I tried an AI tool, its answer was '{}' which is no help.",
    "afterwards": '"{}" That is what ChatGPT told me.',
    "Markdown with no space": "This is what the chatbot gave me:\n\n>{}\n\nI do not agree.",
    "a full stop before": "Here is what Claude wrote for me.\n\n> {}",
    "no marks": "I typed the title into DeepSeek, and this is what came back:\n\n{}\n\nI do not agree.",
    "no marks, on the same line": "I asked a chatbot for help. It answered: {}\n\nI do not agree.",
    "a fence": "ChatGPT gave me this:\n\n```\n{}\n```\n\nI do not agree.",
    "a mark left open": 'I asked Gemini and it said, "{}\n\nI do not agree.',
    "spaced marks": 'I asked Gemini and it said " {} " I do not agree.',
    "triple marks": 'Gemini said:\n\n"""\n{}\n"""\n\nI do not agree.',
    "italics": "I asked Gemini and it said, *{}* I do not agree.",
    "a title first": "ChatGPT said:\n\nWhy Ports Fail\n\n{}\n\nI do not agree.",
    "a conversation": "**Me:** why do ports fail?\n\n**ChatGPT:** {}\n\nI do not agree.",
    "a longer lead": "When I asked ChatGPT, it gave me the following explanation:\n\n{}\n\nI do not agree.",
    "the next paragraph": "The next paragraph was written by ChatGPT.\n\n{}\n\nI do not agree.",
    "the paragraph above": "{}\n\nThe paragraph above was generated by ChatGPT.",
    "a citation": "“{}” (Byrne, 1998, p. 3).",
    "a named source": "As Mary Byrne explains:\n\n> {}",
    "a signature": "> {}\n>\n> — Mary Byrne",
}


@pytest.mark.parametrize("name", CREDITED)
def test_an_attributed_quotation_stays_aside_and_does_not_count(name):
    prose = examined(f"{ESSAY}\n\n{CREDITED[name].format(PASSAGE)}")
    assert not any(sentence in prose.document.text for sentence in UNSTOPPED)
    assert undecided(prose) is None


@pytest.mark.parametrize(
    "lead",
    [
        "AI has produced three changes:",
        "The mayor said this:",
        "I use ChatGPT a lot.",
        "Can AI save the town? The answer is:",
        "AI matters here, in other words:",
        "AI is changing ports. As I said:",
        "Many people ask whether AI is useful, and this is my answer:",
        "Claude Monet painted the port. This is the answer:",
        "The next paragraph is about ChatGPT.",
        "ChatGPT:",
    ],
)
def test_a_paragraph_that_only_follows_a_mention_is_the_writers_own(lead):
    assert PASSAGE in examined(f"{ESSAY}\n\n{lead}\n\n{PASSAGE}").document.text


ANSWER = [SENTENCES[0], " ".join(SENTENCES[1:])]
REPLY = "I do not agree with a word of it."


@pytest.mark.parametrize("layout", ["{}\n\n{}", "    {}\n\n    {}", "1. {}\n\n2. {}"])
@pytest.mark.parametrize(("essays", "is_undecided"), [(2, False), (1, True)])
def test_more_paragraphs_of_an_unmarked_answer_neither_accuse_nor_clear(layout, essays, is_undecided):
    essay = "\n\n".join([ESSAY] * essays)
    prose = examined(f"{essay}\n\nI asked ChatGPT and it said:\n\n{layout.format(*ANSWER)}\n\n{REPLY}")
    assert not any(sentence in prose.document.text for sentence in UNSTOPPED)
    assert REPLY in prose.document.text
    assert {block.kind for block in prose.blocks} == {"quotation"}
    assert (undecided(prose) is not None) == is_undecided


@pytest.mark.parametrize("layout", ['"{}"\n\n"{}"', "*{}*\n\n*{}*", "```\n{}\n\n{}\n```", "> {}\n\n> {}"])
def test_a_marked_answer_ends_with_its_marks(layout):
    own = "The town never had the money for any of those things."
    prose = examined(f"{ESSAY}\n\nI asked ChatGPT and it said:\n\n{layout.format(*ANSWER)}\n\n{own}")
    assert not any(sentence in prose.document.text for sentence in UNSTOPPED)
    assert (own in prose.document.text, undecided(prose)) == (True, None)


def test_an_answer_in_a_quotation_style_ends_with_that_style():
    text = f"{ESSAY}\n\nI asked ChatGPT and it said:\n\n{ANSWER[0]}\n\n{ANSWER[1]}"
    assert ANSWER[1] in examined(text, (ANSWER[0], "quotation")).document.text


def test_from_half_of_the_text_a_cited_quotation_is_judged_and_a_chatbots_leaves_it_undecided():
    long = " ".join([PASSAGE] * 3)
    assert long in examined(f"{ESSAY}\n\n{CREDITED['a citation'].format(long)}").document.text
    declared = examined(f"{ESSAY}\n\n{CREDITED['said'].format(long)}")
    assert PASSAGE not in declared.document.text
    assert "quotations" in undecided(declared)


def test_shares_that_are_each_under_a_fifth_add_up():
    text = f"{ESSAY}\n\n> {SENTENCES[0]}"
    blocks, unread = list(find_quotations(text)), [Unread(0, 20, "picture")]
    assert reason_partly_judged(read_prose(Document(text, fields={"blocks": blocks}))) is None
    assert reason_partly_judged(read_prose(Document(text, fields={"unread": unread}))) is None
    reason = reason_partly_judged(read_prose(Document(text, fields={"blocks": blocks, "unread": unread})))
    assert "in pictures or set aside as quotations" in reason


FOREIGN = {
    "Spanish": "Las ciudades costeras se benefician de una economía diversa. Una buena planificación crea "
    "oportunidades para todos los vecinos, y el turismo sostenible protege el patrimonio local.",
    "French": "Les villes côtières profitent d'une économie diverse. Une bonne organisation est importante pour les "
    "habitants, et le tourisme durable protège la culture et les traditions de la région.",
    "German": "Küstenstädte profitieren von einer vielfältigen Wirtschaft. Eine gute Planung schafft Chancen für alle "
    "Menschen in der Region, und der Tourismus schützt das kulturelle Erbe.",
    "Dutch": "Kuststeden hebben baat bij een diverse economie. Een goed plan is belangrijk voor alle mensen in de "
    "regio, en duurzaam toerisme beschermt het erfgoed.",
    "Italian": "Le città costiere traggono vantaggio da una economia varia. Una buona pianificazione crea opportunità "
    "per tutti, e il turismo sostenibile protegge il patrimonio locale.",
    "Indonesian": "Kota pesisir mendapat manfaat dari ekonomi yang beragam. Rencana yang baik membuka peluang bagi "
    "semua warga, dan pariwisata menjaga warisan budaya.",
    "Russian": "Прибрежные города выигрывают от разнообразной экономики. Хороший план создаёт возможности для всех "
    "жителей, и туризм помогает сохранить местное наследие.",
    "Arabic": "تستفيد المدن الساحلية من تنوع اقتصادها. ويخلق التخطيط الجيد فرصا لجميع السكان، "
    "كما تحمي السياحة التراث المحلي.",
    "Hindi": "तटीय शहरों को विविध अर्थव्यवस्था से लाभ होता है। अच्छी योजना सभी के लिए अवसर पैदा करती है।",
    "Chinese": "沿海城市受益于多元化的经济。良好的规划为所有居民创造机会，可持续的旅游业保护当地的文化遗产。",
    "Thai": "เมืองชายฝั่งได้รับประโยชน์จากเศรษฐกิจที่หลากหลาย การวางแผนที่ดีสร้างโอกาสให้กับทุกคนในชุมชน",
}


@pytest.mark.parametrize("language", FOREIGN)
@pytest.mark.parametrize("layout", ["{0}\n\n{1} {1}", "{1}\n\n{0} {1}", "{0}\n\n```\n{1}\n{1}\n```"])
def test_a_fifth_in_another_language_is_undecided(language, layout):
    assert "English" in undecided(examined(layout.format(ESSAY, FOREIGN[language])))


@pytest.mark.parametrize("language", ["Spanish", "French", "German", "Russian"])
def test_another_language_in_title_case_is_undecided(language):
    passage = FOREIGN[language].title()
    assert "English" in undecided(examined(f"{ESSAY}\n\n{passage} {passage}"))


@pytest.mark.parametrize(
    "addition",
    [
        "The sign reads: Fáilte go Cathair na Mart.",
        f"Byrne writes, “{FOREIGN['French']} {FOREIGN['French']}”",
        "Crew: " + "Seán Ó Máille, Tadhg Breathnach, Niamh Ní Bhriain, " * 5,
        "Depths: " + "3.2 m, 2.9 m, 1850, 212; " * 9,
    ],
    ids=["a phrase", "an attributed quotation", "names", "numbers"],
)
def test_what_is_not_foreign_prose_leaves_a_text_decided(addition):
    assert undecided(examined(f"{ESSAY}\n\n{addition}")) is None
