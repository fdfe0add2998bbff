"""From evidence to the one answer."""

import json
import re
import tracemalloc
from dataclasses import replace
from html import unescape
from itertools import cycle, islice

import numpy as np
import pytest

from semeval_c import Document, Estimate
from semeval_c.decoding import crf, outputs
from semeval_c.decoding.boundary import with_human_odds
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.change_point import change_point, change_point_estimate
from semeval_c.decoding.prediction import NO_INTERVALS, decode
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.text.prose.blocks import Block
from semeval_c.text.prose.view import View

DETECTOR = Calibration(tail=0.04, human_odds=(1.0, 0.0), chain=SpanDecoder())
SENTENCE = "They said that the road was closed by the flood."


def text(n_words, sentence=SENTENCE, **fields):
    return Document(" ".join(islice(cycle(sentence.split()), n_words)), fields=fields)


def estimate(*parts, transitions=None):
    """Noisy evidence at each (words, level) in turn."""
    evidence = np.concatenate([np.full(words, float(level)) for words, level in parts])
    evidence += np.random.default_rng(0).normal(0, 0.5, len(evidence))
    return Estimate(np.ones(len(evidence) + 1) / (len(evidence) + 1), evidence=evidence, transitions=transitions)


def answer(*parts, **more):
    return decode(text(sum(words for words, _ in parts)), estimate(*parts, **more), DETECTOR)


@pytest.mark.parametrize(
    ("parts", "spans"),
    [
        ([(100, -3), (60, 3), (200, -3)], [(100, 160)]),
        ([(60, 3), (200, -3)], [(0, 60)]),
        ([(50, -3), (40, 3), (150, -3), (90, 3)], [(50, 90), (240, 330)]),
        ([(120, 3)], [(0, 120)]),
    ],
)
def test_the_label_is_where_the_first_passage_starts(parts, spans):
    prediction = answer(*parts)
    assert [(span.start, span.end) for span in prediction.spans] == spans
    assert prediction.label == spans[0][0]


@pytest.mark.parametrize("levels", [(-4, -1), (-1.5, 1.5), (1, 4)])
def test_the_boundary_does_not_depend_on_the_level(levels):
    assert answer((70, levels[0]), (90, levels[1])).boundary == pytest.approx(70, abs=5)


def test_switch_scores_place_the_boundary_by_their_peaks_and_not_by_their_level():
    transitions = np.full((160, 2), -5.0)
    transitions[:40] = 3, -13
    transitions[66] += 8
    assert answer((70, -2), (90, 0), transitions=transitions).label == 66


def test_the_drift_of_a_long_human_text_is_not_marked_beside_a_real_passage():
    prediction = answer((600, -4), (700, -1), (100, 3), (600, -4))
    assert [(span.start, span.end) for span in prediction.spans] == [pytest.approx((1300, 1400), abs=3)]


def test_a_model_with_one_boundary_starts_its_passage_at_its_label_too():
    own = replace(estimate((50, -3), (50, 3)), label=44)
    assert [(span.start, span.end) for span in decode(text(100), own, Calibration()).spans] == [(44, 100)]


@pytest.mark.parametrize("document", [text(24), text(100, "Die Straße wurde wegen des Hochwassers gesperrt.")])
def test_a_text_that_cannot_be_judged_is_not_accused(document):
    sure = estimate((document.n_words, 6))
    details = decode(document, sure, DETECTOR).details()
    assert (details["verdict"], details["machine_found"], details["spans"]) == ("undecided", False, [])
    assert details["p_all_human"] < DETECTOR.threshold
    never_saw_a_human = decode(document, sure, Calibration())
    assert (never_saw_a_human.verdict, never_saw_a_human.machine_found) == ("undecided", True)


@pytest.mark.parametrize(("level", "verdict"), [(-4, "undecided"), (4, "machine")])
def test_nothing_found_in_a_partly_read_text_is_undecided(level, verdict):
    view = View.of(text(100, blocks=[Block(len(text(60).text), 10**6, "table")]), prose=False)
    prediction = decode(view, estimate((60, level)), DETECTOR)
    assert prediction.verdict == verdict
    assert prediction.sentences[-1].p == 0


@pytest.mark.parametrize(
    ("document", "parts"), [(text(100), [(100, -4)]), (text(24), [(10, -4), (14, 6)])], ids=["human", "too short"]
)
def test_where_no_machine_text_is_found_the_label_is_the_number_of_words(document, parts):
    prediction = decode(document, estimate(*parts), DETECTOR)
    assert (prediction.label, prediction.char) == (document.n_words, len(document.text))
    assert prediction.interval[0] <= prediction.boundary <= prediction.interval[1] < document.n_words

    assumed, never_saw_a_human = prediction.assuming_machine(), replace(DETECTOR, human_odds=None)
    assert assumed.label == prediction.boundary == decode(document, estimate(*parts), never_saw_a_human).label
    changed = {key for key, value in assumed.details().items() if value != prediction.details()[key]}
    assert {"label", "char"} <= changed <= {"label", "char", "sentence"}


def test_word_logits_are_given_for_the_documents_words_whatever_was_read():
    document = Document(f"{SENTENCE}  {SENTENCE.upper()}\n{SENTENCE.replace('road', 'pass')}")
    logits = np.arange(1.0, 31)
    prediction = decode(View.of(document, prose=True), Estimate(np.ones(31) / 31, evidence=logits), Calibration())
    # The doubled space makes a blank word, and the line break joins two.
    assert prediction.details()["word_logits"] == [*range(1, 11), 0, *range(11, 20), 20.5, *range(22, 31)]
    assert decode(text(3), Estimate(np.ones(4) / 4), Calibration()).details()["word_logits"] is None


def test_a_passage_ends_after_punctuation_that_was_read_with_its_word():
    sentences = [f"They said that road {number} was closed by flood {number} ." for number in range(8)]
    document = Document(" ".join(sentences))
    [span] = decode(View.of(document, prose=True), estimate((40, -4), (40, 4)), DETECTOR).spans
    assert " ".join(document.words[span.start : span.end]) == " ".join(sentences[4:])
    assert document.text[span.start_char : span.end_char] == " ".join(sentences[4:])


def test_an_infinite_logit_is_still_json():
    sure = Estimate(np.array([0, 1.0, 0]), evidence=np.array([-np.inf, np.inf]))
    details = json.loads(json.dumps(decode(text(2), sure, Calibration()).details(), allow_nan=False))
    assert details["word_logits"][0] < -100 < 100 < details["word_logits"][1]


def shown(prediction):
    """A notebook's display as plain text, with each flag in brackets."""
    html = re.sub("<span[^>]*>(.*?)</span>", r"[\1]", prediction._repr_html_())
    return unescape(re.sub("<[^>]*>", "", html))


@pytest.mark.parametrize("gold", [0, 30, 50, 75, 100])
def test_a_notebook_flags_the_gold_boundary_and_keeps_the_text_whole(gold):
    document = text(100, "They said that the <road> was closed by the flood.").with_label(gold)
    flag, char = "[gold: all human]" if gold == 100 else "[gold]", document.word_to_char(gold)
    prediction = decode(document, estimate((50, -4), (50, 4)), DETECTOR)
    assert f"{document.text[:char]}{flag}{document.text[char:]}" in shown(prediction)


def test_a_notebook_gives_a_competition_models_boundary_and_no_verdict():
    doubtful = Estimate(with_human_odds(np.eye(100)[40], 3.0))
    display = shown(decode(text(100), doubtful, Calibration()))
    assert display.startswith("Predicted boundary: word 40")
    assert f"{text(40).text} [predicted]They" in display
    assert "Undecided" not in display


def test_sentences_cover_the_text_and_agree_with_the_passages():
    prediction = answer((30, -4), (20, 4), (20, -4))
    sentences = prediction.details()["sentences"]
    assert [prediction.document.text[s["start_char"] : s["end_char"]] for s in sentences] == [SENTENCE] * 7
    assert [(s["start"], s["end"]) for s in sentences if s["p"] > 0.5] == [(30, 40), (40, 50)]
    assert sentences[3]["p"] == pytest.approx(prediction.p_machine[30:40].mean(), abs=1e-4)


def test_sure_answers_keep_their_order_in_the_details():
    estimates = [Estimate(with_human_odds(np.ones(50) / 50, odds)) for odds in (-400, -30, -20, 20, 25)]
    chances = [decode(text(50), own, Calibration()).details()["p_all_human"] for own in estimates]
    assert (np.diff([0, *chances, 1]) > 0).all()


@pytest.mark.parametrize(("calibration", "calibrated"), [(Calibration(), False), (DETECTOR, True)])
def test_an_interval_that_was_never_calibrated_says_so(calibration, calibrated):
    details = decode(text(100), estimate((100, 0)), calibration).details()
    assert details["interval_calibrated"] == (NO_INTERVALS not in details["warnings"]) == calibrated


def test_a_methods_own_scores_give_the_boundary_and_the_chance_in_any_units():
    words = 1000 + 50 * estimate((80, 0), (60, 1)).evidence
    prediction = decode(text(140), change_point_estimate(words, np.log(3)), Calibration())
    assert (prediction.label, prediction.p_all_human) == (pytest.approx(80, abs=2), pytest.approx(0.25))
    assert change_point(-words).max() == pytest.approx(0, abs=1)


def test_a_very_long_text_is_read_in_pieces_and_joined(monkeypatch):
    def run(documents):
        read.extend(document.n_words for document in documents)
        lengths = (np.array([len(word) for word in document.words]) for document in documents)
        return [outputs.Outputs(np.repeat(own, own)[None, :, None], np.append(0, own.cumsum())) for own in lengths]

    read, document = [], Document(f" {text(21).text}  a\nb ")
    [whole] = run([document])
    monkeypatch.setattr(outputs, "_CHUNK_WORDS", 8)
    [joined] = outputs.in_pieces([document], run)
    assert read == [25, 8, 8, 8, 1]
    assert (joined.rows.tolist(), joined.word_offsets.tolist()) == (whole.rows.tolist(), whole.word_offsets.tolist())


def test_decoding_a_very_long_text_takes_a_few_numbers_a_word(monkeypatch):
    monkeypatch.setattr(crf, "MAX_WORDS_AT_ONCE", 4096)
    own = estimate((15_000, -3), (100, 4), (5_000, -3))
    tracemalloc.start()
    spans = decode(text(20_100), own, replace(DETECTOR, human_odds=None)).spans
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [(span.start, span.end) for span in spans] == [(15_000, 15_100)]
    assert peak < 300 * 20_000
