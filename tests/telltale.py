"""A model that knows two passages by heart, and an essay that holds them. All of the text is model-written."""

import re
from contextlib import contextmanager
from random import Random
from threading import Thread

import numpy as np

from semeval_c import Estimate, Model, register
from semeval_c.decoding.boundary import softmax
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.models.registry import create

TITLE = "Why Westport's Harbour Failed"
OPENING = (
    "The harbour at Westport silted up in a single winter, and the town that had lived on it for two centuries had to "
    "find other work. Some of the fishermen went north to Galway. Others stayed, and opened a café by the old pier. My "
    "gran still has the sign, though half of the letters have come off and she keeps it behind the bins."
)
FIRST = (
    "Moreover, the decline of maritime trade underscores the intricate interplay between environmental change and "
    "economic resilience. Communities that embrace diversification are better positioned to navigate uncertainty, "
    "fostering sustainable growth while preserving their rich cultural heritage for future generations."
)
MIDDLE = (
    "Byrne thinks that the rot began earlier. The railway had already taken most of the grain, so a deeper channel "
    "would only have put off the end. I think she is right, but the accounts are thin and two of the ledgers are lost."
)
SECOND = (
    "Ultimately, this story serves as a powerful reminder that adaptation is essential. By leveraging local strengths "
    "and prioritizing collaboration, coastal regions can transform adversity into opportunity and lasting prosperity."
)
ENDING = "I went down there last week to look. It was raining, the tide was out, and it is mostly mud and gulls now."
REFERENCES = [
    "Byrne, M. (1998). Grain and rail in the west of Ireland. Harbour Press.",
    "Nolan, P., & Walsh, T. (2004). Why ports fail: Silt, capital and the state. Coastal History, 12(3), 41-66.",
]
PARAGRAPHS = [OPENING, FIRST, MIDDLE, SECOND, ENDING]
PROSE = "\n\n".join(PARAGRAPHS)
ESSAY = "\n\n".join([TITLE, PROSE, "References", *REFERENCES])
HONEST = "\n\n".join([OPENING, MIDDLE, ENDING])
PROMPT = f"Write 500 words on a place that has changed. Here is an example of the style that I want. {FIRST}"
HOSTILE = "<script>document.title='ran'</script><img/src=x>$\\frac$"

CALIBRATION = Calibration(
    human_odds=(1.0, 0.0),
    tail=0.04,
    chain=SpanDecoder(variance=4),
    false_alarm_rate=0.01,
    human_texts=2000,
    measured_on="human essays",
    miss_rate=0.125,
    mixed_texts=800,
    missed_on="mixed essays",
)
_KNOWN = re.compile("|".join([re.escape(FIRST), re.escape(SECOND), r"Undeniably, [^.]*\."]))
# A text may also say what its log odds of holding machine words are.
_DOUBT = re.compile(r"odds of (-?\d+\.\d+)")


class Telltale(Model):
    def fit(self, data):
        """It knows all that it ever will."""

    def save_state(self, folder):
        """It has none."""

    def load_state(self, folder):
        """It has none."""

    def estimate(self, documents):
        return [self._estimate(document.text) for document in documents]

    def _estimate(self, text):
        evidence, word, char = np.full(text.count(" ") + 1, -30.0), 0, 0
        for match in _KNOWN.finditer(text):
            word, char = word + text.count(" ", char, match.start()), match.start()
            evidence[word : word + match[0].count(" ") + 1] = 30.0
        first = int(np.append(evidence > 0, True).argmax())
        score = float(doubt[1]) if (doubt := _DOUBT.search(text)) else None
        return Estimate(softmax(-np.abs(np.arange(len(evidence) + 1.0) - first)), evidence=evidence, score=score)


register("telltale", Telltale)
PLUGIN = f"{__file__}:Telltale"


def telltale():
    model = create("telltale", {"prose": True})
    model.config.calibration = CALIBRATION
    return model


def own_words(number, odds=None):
    """An honest text that shares no six words in a row with another number's."""
    words = HONEST.lower().replace(".", "").replace(",", "").split()
    Random(number).shuffle(words)
    return f"{' '.join(words).capitalize()}{'' if odds is None else f' at odds of {odds:.2f} too'}."


def machine_words(number):
    """A passage that the model knows, and that repeats no other number's."""
    return f"Undeniably, {' '.join(own_words(1000 + number).lower().split()[:37])}."


LONG = "\n\n".join([HONEST, *map(own_words, range(3)), FIRST, *map(own_words, range(3, 7)), SECOND, own_words(7)])


@contextmanager
def serving(model):
    """The address of `serve`, in a thread of this process."""
    from semeval_c.examining.serving.listening import listen
    from semeval_c.examining.serving.server import create_app

    server = listen(create_app(model), 0)
    thread = Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}/"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join()
