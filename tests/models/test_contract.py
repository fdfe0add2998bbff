"""What every model in the registry must do."""

import json

import numpy as np
import pytest
from toys import DEV, TRAIN, flags, toy_settings

import semeval_c
from semeval_c.evaluation.comparing.perturbations import perturb
from semeval_c.files.writing import checksums
from semeval_c.models.registry import MODELS, create
from semeval_c.models.run_log.files import LOG_FILES
from semeval_c.training.pipeline import train

NAMES = [pytest.param(n, marks=[pytest.mark.spacy] * (n in ("sentence-lstm", "combined-lstm"))) for n in MODELS]
ODD_TEXTS = [
    "",
    " ",
    "word",
    "no sentence end",
    "?! ... --",
    "  a  b ",
    "a\tb\r\nc\u2028d \u00a0 \U0001f600 \ud800 \0",
    "<s> <mask> <|endoftext|>",
    "§" * 1000 + " end",
    "Many words here. " * 150,
]


@pytest.fixture(scope="module", params=NAMES)
def trained(request, tmp_path_factory, backbones):
    model, folder = (
        create(request.param, toy_settings(request.param, backbones)),
        tmp_path_factory.mktemp("model"),
    )
    train(model, [TRAIN], folder)
    return model, folder


def test_odd_texts_get_a_distribution_and_a_label_in_range(trained):
    for text, prediction in zip(ODD_TEXTS, trained[0].predict(ODD_TEXTS), strict=True):
        n = len(text.split(" "))
        assert prediction.probabilities.shape == (n + 1,)
        assert prediction.probabilities.sum() == pytest.approx(1)
        assert prediction.probabilities.min() >= 0
        assert 0 <= prediction.interval[0] <= prediction.boundary <= prediction.interval[1] <= n
        assert [span.start for span in prediction.spans[:1]] in ([], [prediction.boundary])
        assert json.loads(json.dumps(prediction.details(), allow_nan=False))["sentences"][-1]["end"] == n
    assert trained[0].predict([]) == []
    assert not trained[0].predict("")[0].machine_found


def test_a_loaded_model_gives_the_same_answers(trained):
    model, folder = trained
    documents = list(semeval_c.read_documents(DEV))
    for before, after in zip(model.predict(documents), semeval_c.load(folder).predict(documents), strict=True):
        assert before == after
        assert np.array_equal(before.probabilities, after.probabilities)
    suffixes = {path.suffix for path in folder.rglob("[!.]*.*") if path.name not in LOG_FILES}
    assert suffixes <= {".json", ".safetensors", ".md", ".onnx"}


def test_a_model_that_has_epochs_has_a_run_log(trained):
    model, folder = trained
    has_epochs = "epochs" in model.config.settings
    assert [(folder / name).is_file() for name in LOG_FILES] == [has_epochs, has_epochs]
    for run in model.config.run_logs:
        assert all(epoch.validation_error is not None for epoch in run.epochs)


def test_an_answer_depends_on_neither_its_neighbours_nor_its_label(trained, cache):
    documents = list(semeval_c.read_documents(DEV))
    together = trained[0].predict([*documents[:4], *ODD_TEXTS[:3], ODD_TEXTS[-1]])
    for document, prediction in zip(documents[:3], together, strict=False):
        assert trained[0].predict(document.text)[0].probabilities == pytest.approx(prediction.probabilities, abs=1e-4)


@pytest.mark.parametrize("perturbation", ["homoglyphs", "zero-width"])
def test_a_disguise_changes_no_answer(trained, perturbation):
    model = trained[0]
    documents = list(semeval_c.read_documents(DEV))[:4]
    disguised = [perturb(document, perturbation).document for document in documents]
    assert all(copy.text != document.text for copy, document in zip(disguised, documents, strict=True))
    same = [
        before.label == after.label and np.allclose(before.probabilities, after.probabilities, atol=1e-6)
        for before, after in zip(model.predict(documents), model.predict(disguised), strict=True)
    ]
    # The organisers' baseline reads the raw text, as theirs does, and `random` is seeded by it.
    assert all(same) == (model.config.model not in ("baseline", "random"))


def test_the_command_line_gives_the_same_bytes_for_the_same_seed(trained, backbones, cli, tmp_path):
    name = trained[0].config.model
    cli("train", name, "--train", TRAIN, "--out", tmp_path / "again", *flags(toy_settings(name, backbones)))
    assert checksums(tmp_path / "again") == checksums(trained[1])
