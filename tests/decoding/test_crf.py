"""The two-state linear-chain CRF, and the models that learn it."""

import itertools
import math
from random import Random

import numpy as np
import pytest
import torch
from toys import HUMAN_WORDS, MACHINE_WORDS, human_rows, toy_settings, words

import semeval_c
from semeval_c import Estimate
from semeval_c.decoding import crf
from semeval_c.decoding.crf import Potentials
from semeval_c.decoding.outputs import ENTERING, Outputs, mean_logits
from semeval_c.models.nn.batching import Example, collate
from semeval_c.models.nn.heads import CrfHead
from semeval_c.models.nn.sampler import Mining, Sampler


def score(path, machine):
    steps = np.diff([0, *machine])
    return path.emissions @ machine + path.entering @ (steps > 0) + path.leaving @ (steps < 0)


def every_path(path):
    states = np.array(list(itertools.product((0, 1), repeat=len(path.emissions))))
    return states, np.exp([score(path, machine) for machine in states])


@pytest.mark.parametrize("n", [1, 2, 7, 11])
@pytest.mark.parametrize("at_once", [3, 100])
def test_forward_backward_agrees_with_a_sum_over_every_labelling(n, at_once, monkeypatch):
    monkeypatch.setattr(crf, "MAX_WORDS_AT_ONCE", at_once)
    path = Potentials(*np.random.default_rng(n).normal(0, 2, (3, n)))
    states, weights = every_path(path)
    assert np.exp(np.subtract(*path.forward_backward())) == pytest.approx(weights @ states / weights.sum())
    assert np.exp(path.first_span_scores()) == pytest.approx(np.bincount(states[1:].argmax(1), weights[1:]))
    assert path.machine_log_odds() == pytest.approx(math.log(weights[1:].sum()))


def test_the_loss_is_that_of_the_crf_which_decodes():
    examples = [
        Example({"ids": torch.zeros(9)}, torch.tensor([0, 1, 3, 4, 6, 9]), 1, later_switches=(3,)),
        Example({"ids": torch.zeros(3)}, torch.arange(4), 3),
    ]
    head, outputs = CrfHead(4, 0, 0, adaptive=False), torch.randn(2, 16, 4, generator=torch.manual_seed(0))
    losses = head.crf_loss(outputs, collate(examples, torch.device("cpu")))
    for example, rows, loss in zip(examples, outputs.numpy(), losses, strict=True):
        own = Outputs(rows[None, : example.length], example.word_offsets.numpy())
        path = Potentials.of(Estimate(None, None, *mean_logits([head.decoder], own)[1:]))
        right = score(path, example.machine_words.numpy().astype(int))
        assert float(loss) == pytest.approx(math.log(every_path(path)[1].sum()) - right, abs=1e-4)


def test_training_moves_the_switches_towards_where_the_author_changes():
    """The toy texts below share no word between their authors, so they are solved with untrained switches too."""
    batch = collate([Example({"ids": torch.zeros(9)}, torch.arange(10), 2, later_switches=(6,))], torch.device("cpu"))
    outputs = torch.zeros(1, batch.mask.shape[1], 4, requires_grad=True)
    CrfHead(4, 0, 0, adaptive=False)(outputs, batch).sum().backward()
    assert outputs.grad[0, :, ENTERING:].argmin(0).tolist() == [2, 6]


def row(number, *sizes):
    """Human and machine words by turns."""
    rng, edges = Random(number), list(itertools.accumulate(sizes))
    text = [
        w for size, kind in zip(sizes, itertools.cycle((HUMAN_WORDS, MACHINE_WORDS))) for w in words(kind, size, rng)
    ]
    spans = list(zip(edges[::2], edges[1::2], strict=False))
    return {"id": number, "text": " ".join(text), "label": sizes[0], "spans": spans, "group": f"g{number}"}


@pytest.fixture(scope="module")
def detector(backbones):
    rng = Random(0)
    rows = [row(n, rng.choice([0, 9, 20]), *(rng.randint(10, 25) for _ in range(n % 4 + 1))) for n in range(120)]
    settings = toy_settings("robust", backbones) | {"head": "passages", "prose": True, "epochs": 6, "mined": 20}
    return semeval_c.train("robust", rows + human_rows(80, 200), held_out=0.3, learning_rate=0.01, **settings)


@pytest.mark.parametrize("sizes", [(0, 30, 50), (40, 30, 40), (50, 30), (20, 20, 20, 20, 20), (0, 60), (90,)])
def test_passages_are_found_wherever_they_are(detector, sizes):
    [prediction] = detector.predict(text := row(999, *sizes))
    assert [(span.start, span.end) for span in prediction.spans] == [pytest.approx(s, abs=1) for s in text["spans"]]
    assert prediction.machine_found == bool(text["spans"])
    assert prediction.label == text["label"]
    assert prediction.machine_share == pytest.approx(sum(sizes[1::2]) / sum(sizes), abs=0.02)


def test_a_passage_that_opens_a_paragraph_is_exact_to_the_character(detector):
    human, machine = (row(1, *sizes)["text"] + "." for sizes in ((40,), (0, 30)))
    text = f"{human}\n\n{machine}\n\n{human}"
    [span] = detector.predict(text)[0].spans
    assert text[span.start_char : span.end_char] == machine


def test_a_teacher_reads_nothing_in_the_untaught_epochs():
    examples = [Example({"ids": torch.zeros(4)}, torch.arange(5), 2)]
    sampler = Sampler(examples, distil=lambda crops, rng: ["taught"], teacher_delay=2)
    assert [isinstance(sampler.draw(Random(0), epoch)[0], str) for epoch in range(4)] == [False, False, True, True]


def test_mining_trains_again_on_the_hardest_human_text_beside_a_machines_of_its_group():
    examples = [Example({"ids": torch.full((4,), n)}, torch.arange(5), 2 if n > 1 else 4) for n in range(4)]
    kinds = [(f"group {n % 2}", "domain") for n in range(4)]
    sampler = Sampler(examples, mining=Mining(8, lambda crops: [float(c.inputs["ids"][0]) for c in crops], kinds))
    assert [int(e.inputs["ids"][0]) for e in sampler.draw(Random(0), 1)] == [0, 1, 2, 3, 1, 1, 3]
