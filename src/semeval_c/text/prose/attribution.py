"""Tells whether the writer says where a quotation comes from: a cited source, a named one, or a chatbot.

The method is cue phrases and citation patterns in the text just before and after the quotation. `quotations.py` uses
them to find quotations, and `hidden.py` to decide which may stay unjudged.
"""

import re
from typing import Literal

# How far from a quotation its source may be named. Farther would take any nearby mention for an attribution.
NEAR_CHARS = 120
# A chatbot is often named a sentence or two earlier: "I put the question to Gemini. Here is what came back:".
_CHATBOT_NEAR_CHARS = 250

_NAME = r"[A-Z][^\W\d_][\w'’-]*"
# (Byrne, 1998), (p. 3), (Byrne 12), (Byrne), (“Title”), (12) and [3]. It needs re.VERBOSE.
CITATION = rf"""(?:\((?:[^()\n]{{0,80}}?(?:\b(?:1[5-9]|20)\d\d|\bn\.d\.|\b(?:pp?|para?)\.|\b[Ii]bid|\d\))
    |{_NAME}(?:,?[ ](?:{_NAME}|and|&|of|et[ ]al\.)){{0,5}}\)|["“])[^()\n]{{0,60}}\)?|\[\d[^\[\]\n]{{0,20}}\])"""
# A citation, or the number of a footnote, right after a quotation.
CITED_AFTER = re.compile(rf"[.,]?\s{{0,2}}{CITATION}|[.,]?(?:\d\d?\b|[¹²³⁰-⁹]|\[\^)", re.VERBOSE)
ENDS_CITED = re.compile(rf"{CITATION}\.?\s*\Z", re.VERBOSE)
# What introduces a quotation: a citation, a reporting verb, or a word for the source.
SOURCE_CUE = re.compile(
    rf"""{CITATION}|(?i:\b(?:according[ ]to|writes|wrote|states|stated|argue[sd]|notes|claims|concludes|observes
    |defines|puts[ ]it|points[ ]out|quot(?:e[sd]?|ing|ation)|source|article|author|study|paragraph|passage|text
    |chatgpt|chatbot)\b)""",
    re.VERBOSE,
)
# These name a speaker too, but are no sign of a quotation by themselves, as stories are full of them.
_SPEAKER_CUE = re.compile(
    r"\b(?:said|says?|told|explain(?:s|ed)|describe[sd]|put it|noted|observed|claimed|concluded|remark(?:s|ed)|words of"
    r"|recall(?:s|ed)|warn(?:s|ed)|suggest(?:s|ed)|reads|report(?:s|ed)|excerpt|extract"
    r"|add(?:s|ed)|stat(?:ing|ement)|saying|declare[sd])\b"
)
# A line such as "— Mary Byrne", under a quotation.
_SIGNATURE = re.compile(rf"(?:^|[.!?\"”’])[>\s]*+(?:[—–―~]|--?)[ ]?[*_]?{_NAME}[^\n]{{0,80}}$", re.MULTILINE)
_SENTENCE_BREAK = re.compile(r"[a-z]{3}[.!?][\"'”’]?\s|\n\s*\n")

_CHATBOT = re.compile(
    r"""\b(?:(?i:chat[ -]?gpt|(?:chat[ -]?)?bot|gpt|gemini|co-?pilot|deepseek|grok|open[ ]?ai|language[ ]model|llm
      |artificial[ ]intelligence|(?:virtual|writing|digital|online)[ ]assistant)
    |Claude|Bard|Bing|Perplexity|Llama|LLaMA|Mistral|Qwen|Siri|Alexa|AI|A\.I
    |(?:the|an)[ ]ai|[Tt]he[ ](?:model|assistant))\b""",
    re.VERBOSE,
)
_ANSWERS = r"""(?i:sa(?:id|ys?)|wr(?:ote|ites?|itten)|gave|given|told|tells|answer(?:ed|s)?|repl(?:y|ied|ies)
    |respon(?:ded|ds|se)|output|generated|produced|returned|suggest(?:ed|ion)|offered|explained|put[ ]it|got|received
    |came[ ](?:back|up|out)|spat[ ]out|claimed|stated|drafted|(?<!other[ ])words|according)"""
_ANSWER_CUE = re.compile(rf"\b{_ANSWERS}\b", re.VERBOSE)
_PART_OF_TEXT = r"(?:paragraph|passage|text|section|summary|explanation|definition|example|draft|version)"
# The end of "This is what it gave me:" or "Its answer was as follows:", but not of "AI has produced three problems:".
_ANNOUNCES_ANSWER = re.compile(
    rf"""\b{_ANSWERS}(?:,?[ ](?:me|us|to|this|the|following|was|is|as|follows|back|with|it|below|from|by|in|full|like
    |a|an|my|about|for|question|prompt|{_PART_OF_TEXT}|{_CHATBOT.pattern})){{0,6}}[:,]?[*_]*\s*\Z""",
    re.VERBOSE,
)
# "As I said:" and "Here is my answer:" announce the writer's own words.
_ANNOUNCES_OWN_WORDS = re.compile(
    r"""\b(?:(?:[Ii]|[Ww]e)[ ](?:have[ ])?(?:sa(?:id|y)|wr(?:ote|ite|itten)|answered|replied|responded|explained|stated)
    |(?:[Mm]y|[Oo]ur)[ ](?:own[ ])?(?:answer|response|reply|words))(?:[ ]\w+){0,2}[:,]?\s*\Z""",
    re.VERBOSE,
)
# Tells a chatbot that was consulted from one that is only the essay's subject.
_CONSULTS = re.compile(
    r"(?i:\b(?:ask|typ|prompt|question|tri|test|past|enter|consult)(?:e|s|ed|ing)?\b)"
    r"|\b(?:[Ii]|[Ww]e) (?:\w+ )?(?:put|used?|told|gave|fed|had|got|ran|went|turned|opened|checked|wanted)\b"
)
# The speakers' names in a pasted conversation: the writer's, and then a chatbot's.
_TURNS = re.compile(
    rf"""(?m:^)[*_]*(?:Me|You|User|Q|Question|Prompt)(?:[ ]said)?[*_]*:(?s:.*)
    \n[*_]*{_CHATBOT.pattern}[\w.\ -]{{0,10}}[*_]*:[*_]*\s*\Z""",
    re.VERBOSE,
)
# "The next paragraph was written by ChatGPT.", and the same of the paragraph above.
_POINTS_FORWARD = re.compile(rf"(?i:(?:next|following) {_PART_OF_TEXT}|{_PART_OF_TEXT} below|(?:here|below) is what)")
_POINTS_BACK = re.compile(rf"(?i:(?:above|previous|last) {_PART_OF_TEXT}|{_PART_OF_TEXT} above)")
_REFERS_TO_EXCHANGE = re.compile(r"\b(?:[Ii]ts?|I|me|we|us|back|[Hh]ere|[Tt]his)\b")
_WRITER_RESUMES = re.compile(
    r"\b(?:[Ii](?![.)])|[Mm][ye]|(?i:chat[ -]?(?:gpt|bot)|(?:the|this|that|its) (?:answer|response|reply)))\b"
)


def lead_in(text: str, start: int) -> str:
    """Return what comes before character `start` in its sentence, which may be the end of the paragraph before."""
    return _SENTENCE_BREAK.split(text[max(start - NEAR_CHARS, 0) : start].rstrip() + " ")[-1]


def attribution(text: str, start: int, end: int) -> Literal["chatbot", "source"] | None:
    """Return whom the writer credits with the quotation at these characters, or None if nobody."""
    if credits_chatbot(text, start, end):
        return "chatbot"
    lead = lead_in(text, start)
    tail = text[max(end - NEAR_CHARS, start) : end]
    following = _next_sentence(text, end)
    is_cited = CITED_AFTER.match(text, end) or ENDS_CITED.search(tail)
    is_signed = _SIGNATURE.search(tail) or _SIGNATURE.match(following)
    is_introduced = SOURCE_CUE.search(lead) or _SPEAKER_CUE.search(lead)
    # As in: "...," the report concludes.
    goes_on = following[:1].islower() or tail[-2:-1] == ","
    is_tagged = goes_on and (SOURCE_CUE.search(following) or _SPEAKER_CUE.search(following))
    return "source" if is_cited or is_signed or is_introduced or is_tagged else None


def credits_chatbot(text: str, start: int, end: int) -> bool:
    """Tell whether the writer says, before or after these characters, that they are a chatbot's words."""
    before = text[max(start - _CHATBOT_NEAR_CHARS, 0) : start].rstrip().rstrip("*_")
    if _CHATBOT.search(before) and (before.endswith(":") or _ANSWER_CUE.search(lead_in(text, start))):
        return True
    # A sentence that ends in a full stop may lead up to the quotation too: "This is what Gemini told me."
    previous = _SENTENCE_BREAK.split(before[-NEAR_CHARS:])[-1]
    return any(_CHATBOT.search(near) and _ANSWER_CUE.search(near) for near in (previous, _next_sentence(text, end)))


def announces_chatbot(text: str, start: int) -> bool:
    """Tell whether the text before character `start` names a chatbot, and ends by saying that its answer follows."""
    before = text[max(start - _CHATBOT_NEAR_CHARS, 0) : start]
    if before.rstrip().endswith("."):
        return _credits_paragraph(_SENTENCE_BREAK.split(before.rstrip()[-NEAR_CHARS:])[-1], _POINTS_FORWARD)
    if not _CHATBOT.search(before):
        return False
    if _TURNS.search(before):
        return True
    if not _ANNOUNCES_ANSWER.search(before) or _ANNOUNCES_OWN_WORDS.search(before):
        return False
    # "This is the answer:" announces nothing of the kind, even in an essay on chatbots.
    lead = lead_in(text, start)
    is_consulted = any(_CHATBOT.search(part) and _CONSULTS.search(part) for part in _SENTENCE_BREAK.split(before))
    return bool(_CHATBOT.search(lead) or (is_consulted and _REFERS_TO_EXCHANGE.search(lead)))


def credits_paragraph_before(text: str, start: int) -> bool:
    """Tell whether the sentence at character `start` says that a chatbot wrote the paragraph before it."""
    return _credits_paragraph(_next_sentence(text, start), _POINTS_BACK)


def is_writer_resuming(paragraph: str) -> bool:
    """Tell whether a paragraph after a chatbot's answer speaks of the writer or of that answer, and so ends it."""
    return bool(_WRITER_RESUMES.search(paragraph))


def _credits_paragraph(sentence: str, pointer: re.Pattern[str]) -> bool:
    return bool(pointer.search(sentence) and _CHATBOT.search(sentence) and _ANSWER_CUE.search(sentence))


def _next_sentence(text: str, end: int) -> str:
    return _SENTENCE_BREAK.split(text[end : end + NEAR_CHARS].lstrip(",. \t\r\n"))[0]
