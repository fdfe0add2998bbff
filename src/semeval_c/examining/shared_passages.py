"""Judges a passage that several of a class's texts share, apart from the rest of each text.

When no prompt is given, such a passage may be the assignment's wording, which must not count against a writer. It may
also be one chatbot's answer that several writers handed in, which must not clear them. Only the reader can tell which.
So `examiner` judges each text without the passage, and this module says whether the passage itself reads as a
machine's. If only the passage does, the verdict is `undecided`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from semeval_c.decoding.prediction import Prediction
from semeval_c.examining import wording
from semeval_c.models.base import Model
from semeval_c.text.document import Document
from semeval_c.text.prose.extraction import read_prose
from semeval_c.text.prose.prompts import SharedWording, find_prompts
from semeval_c.text.prose.unclaimed import set_aside
from semeval_c.text.prose.verdict import MIN_WORDS

# A passage that is more likely a person's than not is far from any threshold, which is a half at most. It is not judged
# again in its context, which would double the time for every class whose essays repeat the question.
_LIKELY_HUMAN = 0.5
# Most texts of a class hold the very same passage, so a few cached predictions serve them all.
_CACHED_PASSAGES = 16


@dataclass(frozen=True)
class SharedPassage:
    """Records that a text holds wording which others hold too. That wording is among the text's `prompt` blocks."""

    # Set if the passage reads as a machine's. It says so, and names the other texts.
    doubt: str | None = None
    # Set if the passage could not be judged, and is too much of the text for the rest to clear it.
    unjudged_reason: str | None = None


class SharedPassageJudge:
    """Judges the shared passages of one class. `names` are the texts' names, in the order of `shared`."""

    def __init__(self, model: Model[Any], shared: SharedWording, names: Sequence[str]) -> None:
        self.model = model
        self.shared = shared
        self.names = names
        self._predict_alone = lru_cache(_CACHED_PASSAGES)(lambda passage: model.predict([Document(passage)])[0])

    def judge(self, document: Document, text_index: int, rest: Prediction) -> SharedPassage | None:
        """Return what the shared passage of one text reads like, or None if the text holds none.

        `rest` is the prediction for the text without that passage.
        """
        blocks = list(find_prompts(document.text, [self.shared.prompt]))
        if not blocks:
            return None
        # A shared reference list or attributed quotation would not be judged in any case.
        whole = set_aside(document)
        prose = read_prose(whole)
        words = []
        for block in blocks:
            start_word, end_word = np.searchsorted(prose.starts, [block.start, block.end])
            words += prose.document.words[start_word:end_word]
        if not words:
            return SharedPassage()
        passage = " ".join(words)

        prediction = self._predict_alone(passage)
        if rest.verdict == "none" and _needs_context(prediction, len(words)):
            # The rest is not flagged, so whatever is found in the whole text is due to the passage.
            [prediction] = self.model.predict([whole])
            if prediction.undecided:
                return SharedPassage(unjudged_reason=prediction.undecided)
        if prediction.verdict != "machine":
            return SharedPassage()

        # The class may share both a prompt and a machine's passage, so look first for the texts with the flagged words.
        flagged = " ".join(prediction.document.text[span.start_char : span.end_char] for span in prediction.spans)
        others = self.shared.texts_holding(flagged, text_index) or self.shared.texts_holding(passage, text_index)
        return SharedPassage(wording.shared_machine_passage([self.names[index] for index in others]))


def _needs_context(alone: Prediction, passage_words: int) -> bool:
    """Return whether the passage's prediction on its own leaves open what the whole text would get."""
    if alone.verdict == "machine":
        return False
    if alone.undecided and passage_words >= MIN_WORDS:
        return True  # It is long enough, and yet could not be judged: it may be in another language.
    return alone.p_all_human < _LIKELY_HUMAN
