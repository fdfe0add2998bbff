"""ONNX Runtime beside torch, and `compact`."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from toys import TRAIN, plain_row, plain_rows, toy_settings

import semeval_c
from semeval_c import Document, Estimate
from semeval_c.backbones.codebooks import ProductQuantizedEmbedding
from semeval_c.backbones.export import export, quantize, quantize_to_int4, wants_onnx
from semeval_c.backbones.graphs import Graph
from semeval_c.backbones.language_model import LanguageModel
from semeval_c.backbones.outliers import rescale
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.files.writing import checksums
from semeval_c.models.nn.batching import Example
from semeval_c.models.registry import create
from semeval_c.models.taggers.distillation import with_soft_targets
from semeval_c.text.subwords import tokenize

TEXTS = ["", "One", plain_row(1, 150, 90)["text"], "Caps AND <mask> ünïcode."]
HEAVY = "import sys, semeval_c; semeval_c.load(*sys.argv[1:2], **dict([sys.argv[2:]])).predict('A text.'); "
HEAVY += "sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"


def same_answers(first, second, tolerance=1e-3):
    for ours, theirs in zip(first.predict(TEXTS), second.predict(TEXTS), strict=True):
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=tolerance)


@pytest.mark.parametrize(("name", "more"), [("surprisal", {}), ("encoder", {"networks": 2, "capitals": True})])
def test_both_runtimes_give_the_same_answers(name, more, backbones, cache, tmp_path):
    settings = toy_settings(name, backbones) | {"learning_rate": 0.02} | more
    semeval_c.train(name, plain_rows(16), **settings).save(tmp_path / "m")
    same_answers(*(semeval_c.load(tmp_path / "m", runtime=runtime) for runtime in ("torch", "onnx")))
    assert len(list(cache.glob("onnx/*/graphs/backbone.onnx"))) == len(settings["backbone"].split(","))


def test_the_export_is_made_once_mended_when_damaged_and_needs_no_torch(robust, cache, caplog, tmp_path):
    caplog.set_level("INFO", "semeval_c")
    model = semeval_c.load(robust, runtime="onnx")
    assert subprocess.run([sys.executable, "-c", HEAVY, robust, "runtime", "onnx"]).returncode == 0
    [graph] = cache.glob("onnx/*/graphs/head.onnx")
    graph.write_bytes(graph.read_bytes()[:-1] + b"?")
    same_answers(model, semeval_c.load(robust, runtime="onnx"), 0)
    same_answers(model, semeval_c.load(robust, runtime="onnx"), 0)
    assert caplog.text.count("Exporting") == 2
    model.save(tmp_path / "copy")
    assert checksums(tmp_path / "copy") == checksums(robust)


def test_torch_does_the_work_where_an_export_cannot_be_kept(robust, cache, caplog):
    cache.write_text("a file in the cache's place")
    same_answers(semeval_c.load(robust, runtime="onnx"), semeval_c.load(robust))
    assert "Going on with torch" in caplog.text


def test_onnx_is_chosen_where_torch_would_run_in_fp32_on_a_cpu(monkeypatch):
    cpu = torch.device("cpu")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    assert [wants_onnx("auto", "auto", device) for device in (cpu, torch.device("mps"))] == [True, False]
    assert not wants_onnx("torch", "auto", cpu)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    assert [wants_onnx("auto", precision, cpu) for precision in ("auto", "fp32")] == [False, True]


@pytest.mark.parametrize(("precision", "in_int8"), [("auto", True), ("fp32", False)])
def test_a_cpu_with_bf16_still_runs_surprisals_encoder_in_int8(precision, in_int8, backbones, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr("semeval_c.backbones.export._MIN_HIDDEN_SIZE", 1)
    settings = toy_settings("surprisal", backbones) | {"precision": precision}
    scorer, encoder = create("surprisal", settings, device="cpu").language_models
    assert (encoder.onnx, encoder.int8, scorer.int8) == (True, in_int8, False)
    assert scorer.dtype == (torch.bfloat16 if in_int8 else torch.float32)


def test_compact_learns_from_a_saved_teacher_and_answers_without_torch(cli, light, backbones, tmp_path):
    settings = toy_settings("compact", backbones) | {"teacher": str(light), "epochs": 8, "learning_rate": 0.003}
    model = semeval_c.train("compact", plain_rows(40), **settings)
    assert (model.config.track, model.config.other_files[0].name) == ("open", "plain.jsonl")
    assert abs(model.predict(plain_row(1, 150, 90))[0].label - 150) <= 1
    model.save(tmp_path / "m")
    assert subprocess.run([sys.executable, "-c", HEAVY, tmp_path / "m", "runtime", "auto"]).returncode == 0
    with pytest.raises(semeval_c.SemevalError, match="packed=false"):
        semeval_c.train("compact", plain_rows(4), **settings | {"start": str(tmp_path / "m")})


def test_a_student_starts_from_the_lora_and_head_of_a_teacher_on_its_backbone(backbones, tmp_path):
    settings = toy_settings("robust", backbones) | {"frozen_layers": 0, "epochs": 1}
    teacher = semeval_c.train("robust", plain_rows(8), **settings, seed=1)
    teacher.save(tmp_path / "teacher")
    settings |= {"teacher": str(tmp_path / "teacher"), "backbone_layers": 1, "learning_rate": 1e-12}
    student = semeval_c.train("robust", plain_rows(8), **settings)
    learned = {name: weights for name, weights in student.network.named_parameters() if weights.requires_grad}
    assert any(name.endswith(".up") for name in learned)
    for name, weights in learned.items():
        assert torch.allclose(weights, teacher.stored_tensors[name], atol=1e-6), name


def test_a_model_packed_in_four_bits_still_finds_the_boundary(backbones, tmp_path):
    settings = toy_settings("compact", backbones) | {"teacher": "", "epochs": 8, "learning_rate": 0.003, "int4": True}
    semeval_c.train("compact", plain_rows(40), **settings).save(tmp_path / "m")
    assert b"MatMulNBits" in (tmp_path / "m" / "backbone.onnx").read_bytes()
    assert abs(semeval_c.load(tmp_path / "m").predict(plain_row(1, 150, 90))[0].label - 150) <= 1


def test_coded_embeddings_keep_the_commonest_tokens_best():
    torch.manual_seed(0)
    embedding, ids = torch.nn.Embedding(9000, 13), torch.arange(9000)[None]
    errors = (ProductQuantizedEmbedding(embedding, counts=ids[0])(ids) - embedding(ids))[0].square()
    rare, middling, common = (float(some.detach().mean()) for some in errors.split([1000, 6000, 2000]))
    assert common < 0.03 < middling < 0.15 < rare < 0.5


def test_compact_with_a_teacher_of_its_own_stays_official(backbones, tmp_path):
    settings = toy_settings("compact", backbones) | {"packed": False}
    semeval_c.train("compact", TRAIN, track="official", **settings).save(tmp_path / "m")
    assert semeval_c.load(tmp_path / "m").config.track == "official"
    assert (tmp_path / "m" / "model.safetensors").exists()


@pytest.mark.parametrize(("label", "boundaries"), [(1, [0.25, 0.75, 0]), (2, [0, 0, 1])])
def test_a_teacher_moves_the_boundary_but_never_says_whether(label, boundaries):
    estimate = Estimate(np.array([0.25, 0.25, 0.5]), evidence=np.array([0.0, 50.0]))
    example = with_soft_targets(
        Example({"ids": torch.zeros(2)}, torch.arange(3), label), create("constant"), estimate, 0.5
    )
    assert example.soft_targets[0].tolist() == pytest.approx([0.25, 1.0 if label == 1 else 0.5])
    assert example.soft_targets[1].tolist() == pytest.approx(boundaries)


def test_a_tokens_shape_is_its_capitals_and_its_space(backbones):
    [tokens] = tokenize(Pretrained(backbones["encoder"]).plain_tokenizer, [Document("Q q,Q")], "raw")
    assert [shape for shape, end in zip(tokens.shapes(), tokens.ends, strict=True) if end in (1, 4, 5)] == [2, 0, 2]


def test_rescaling_keeps_a_layers_function_and_spares_int8_the_outliers():
    torch.manual_seed(0)
    model, states = torch.nn.Sequential(torch.nn.Linear(96, 8)), torch.randn(1, 40, 96)
    states[..., 7] *= 100
    expected = model(states)
    rescale(model, lambda: model(states))
    assert torch.allclose(model(states), expected, atol=1e-3)
    assert model[0].weight.abs().sum(1).argmin() == 7


@pytest.mark.parametrize("quantizer", [quantize, quantize_to_int4])
def test_quantizing_leaves_the_outlier_channels_exact(quantizer, tmp_path):
    torch.manual_seed(0)
    model, states, path = torch.nn.Sequential(torch.nn.Linear(384, 64)), torch.randn(1, 40, 384), tmp_path / "m.onnx"
    states[..., :4] *= 10_000
    expected = model(states).detach().numpy()
    rescale(model, lambda: model(states))
    export(model, lambda states: [model(states)], lambda tokens: {"states": states[:, :tokens].clone()}, path)
    quantizer(path)
    assert 0.005 < abs(Graph(path)(states=states.numpy())[0] - expected).max() < 0.3


def test_int8_follows_fp32_closely_and_precision_turns_it_off(backbones, cache, tmp_path):
    settings = toy_settings("robust", backbones) | {"int8": True, "head": "passages", "learning_rate": 0.02}
    semeval_c.train("robust", plain_rows(16), **settings).save(tmp_path / "m")
    exact, rounded = (semeval_c.load(tmp_path / "m", runtime="onnx", precision=name) for name in ("fp32", "auto"))
    same_answers(exact, semeval_c.load(tmp_path / "m", runtime="torch"))
    same_answers(exact, rounded, 0.03)
    graphs = cache.glob("onnx/*/graphs/backbone.onnx")
    assert sorted(b"MatMulInteger" in graph.read_bytes() for graph in graphs) == [False, True]


def test_a_frozen_backbone_in_int8_keeps_its_hidden_states(backbones, cache):
    full, small = (
        LanguageModel(str(backbones["encoder"]), torch.device("cpu"), layer=1, scores=False, int8=on, runtime="onnx")
        for on in (False, True)
    )
    tokens = tokenize(full.backbone.plain_tokenizer, [semeval_c.Document(plain_rows(1)[0]["text"])], "normalized")
    [exact], [rounded] = (reader.features(tokens, cached=False) for reader in (full, small))
    assert small.graph
    assert 0 < abs(exact - rounded).max() < 0.1


def test_a_scorer_in_int8_keeps_its_scores_against_a_shortlist(backbones, cache):
    full, small = (
        LanguageModel(str(backbones["causal"]), torch.device("cpu"), layer=0, scores=True, vocabulary=100, **how)
        for how in ({"precision": "fp32"}, {"int8": True, "runtime": "onnx"})
    )
    tokens = tokenize(full.backbone.plain_tokenizer, [semeval_c.Document(plain_rows(1)[0]["text"])], "normalized")
    assert tokens[0].ids.min() < 100 <= tokens[0].ids.max()
    [exact], [rounded] = (reader.features(tokens, cached=False) for reader in (full, small))
    assert small.graph
    assert 0 < abs(exact - rounded).mean(0).max() < 0.02
