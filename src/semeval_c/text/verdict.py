"""When a text is one that no model here can judge, and what to warn of."""

from semeval_c.text.normalize import normalize
from semeval_c.text.prose import Prose

LEAST_WORDS = 40
SHORT_WORDS = 80
_NOT_ENGLISH = "The text does not look like English prose, the only kind that the model knows."
_PUNCTUATION = ".,;:!?\"'()[]{}*-"
# Frequent in English, and no word of its neighbours.
_TELLING = "the and that with this it you they are be have not from but or by which their would she his were"
_TELLING_WORDS = frozenset(_TELLING.split())
_SURELY_ENGLISH = 0.12
_LEAST_ENGLISH = 0.55
_SAMPLES, _SAMPLE_CHARS = 20, 1000
# Fewer characters than this say little of their language.
_LANGUAGE_CHARS = 200


def is_english(text: str) -> bool:
    step = max(len(text) // _SAMPLES, _SAMPLE_CHARS)
    sample = "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))
    words = [word.strip(_PUNCTUATION) for word in normalize(sample).lower().split()]
    # This settles nearly every English text, without the time that the word list takes to load.
    if sum(word in _TELLING_WORDS for word in words) >= _SURELY_ENGLISH * len(words):
        return True
    from wordfreq import get_frequency_dict

    frequencies = get_frequency_dict("en", "small")
    common = sum(len(word) for word in words if frequencies.get(word, 0) > 1e-6)
    return common >= _LEAST_ENGLISH * sum(map(len, words))


def undecided(prose: Prose) -> str | None:
    """Why no verdict can be given on this text, if none can."""
    text, words = prose.document.text, len(prose.starts)
    if (words >= LEAST_WORDS or len(text) >= _LANGUAGE_CHARS) and not is_english(text):
        return _NOT_ENGLISH
    if words < LEAST_WORDS:
        return f"The text is too short to judge: {words} of the {LEAST_WORDS} words of prose that it takes."
    return None


def too_short(words: int) -> str:
    return f"The text is too short for a reliable answer: {words} of {SHORT_WORDS} words."


def warnings(prose: Prose) -> list[str]:
    found = []
    if (words := len(prose.starts)) < SHORT_WORDS:
        found.append(too_short(words))
    if not is_english(prose.document.text):
        found.append(_NOT_ENGLISH)
    if prose.look_alikes:
        count = "1 word holds" if prose.look_alikes == 1 else f"{prose.look_alikes:,} words hold"
        found.append(f"{count} letters of another alphabet that look like Latin ones.")
    return found
