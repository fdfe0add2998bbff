"""What the kit assumes of torch, accelerate, transformers and the Hub. Where a GPU is at stake, a stand-in shows it."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import sentencepiece
import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode
from toys import TRAIN, plain_rows, read_jsonl, toy_settings
from write_fixtures import RELEASED

import semeval_c
from semeval_c.backbones import devices
from semeval_c.backbones.export import export, quantize
from semeval_c.backbones.graphs import Graph
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.models.nn import blocks, loop


def test_onnx_runtime_leaves_nothing_in_the_users_folders(tmp_path):
    code = "import semeval_c; semeval_c.load('format-1/compact').predict('A text.')"
    environment = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH", "SYSTEMROOT")}
    subprocess.run([sys.executable, "-c", code], env=environment | {"HOME": str(tmp_path)}, cwd=RELEASED, check=True)
    assert list(tmp_path.rglob("*")) == []


def test_a_graph_too_large_for_one_file_runs_in_int8_and_names_no_path(tmp_path, monkeypatch, capfd, recwarn):
    monkeypatch.setattr("torch.onnx._internal.exporter._onnx_program._LARGE_MODEL_THRESHOLD", 100_000)
    layer, states, path = torch.nn.Linear(256, 256), torch.randn(1, 30, 256), tmp_path / "large.onnx"
    export(layer, lambda states: [layer(states)], lambda tokens: {"states": states[:, :tokens].clone()}, path)
    assert b".py" not in path.read_bytes()
    size = (tmp_path / "large.onnx.data").stat().st_size
    quantize(path)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < size / 3
    assert Graph(path)(states=states.numpy())[0] == pytest.approx(layer(states).detach().numpy(), abs=0.1)
    assert (*capfd.readouterr(), *recwarn) == ("", "")


def test_older_weights_load_with_the_background_conversion_off(backbones, tmp_path, monkeypatch):
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    shutil.copytree(backbones["encoder"], folder := tmp_path / "old")
    torch.save(transformers.AutoModel.from_pretrained(folder).state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    Pretrained(str(folder)).model(torch.device("cpu"))
    assert transformers.utils.import_utils.is_env_variable_true("DISABLE_SAFETENSORS_CONVERSION")


def test_a_tokenizer_that_is_only_a_sentencepiece_model_loads(tmp_path):
    (folder := tmp_path / "deberta").mkdir()
    specials = {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3}
    specials |= {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    texts = (row["text"] for row in read_jsonl(TRAIN))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=texts, model_prefix=folder / "spm", vocab_size=200, minloglevel=2, **specials
    )
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False, "vocab_type": "spm"}))
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.DebertaV2Model(transformers.DebertaV2Config(vocab_size=210, **sizes)).save_pretrained(folder)
    model = semeval_c.train("encoder", plain_rows(4), preset="gpu", backbone=str(folder), epochs=1, phrase_buckets=11)
    tokenizer = model.store.backbone.plain_tokenizer
    assert tokenizer.decode(tokenizer.encode("The method", add_special_tokens=False).ids) == "The method"


def test_a_batch_in_parts_gives_the_same_model(backbones, monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda values, *_, **__: values)
    sizes, collate = [], loop.collate
    monkeypatch.setattr(
        loop, "collate", lambda examples, *more: sizes.append(len(examples)) or collate(examples, *more)
    )
    settings = toy_settings("baseline", backbones) | {"epochs": 2, "held_out": 0, "learning_rate": 0.001}
    parts, whole = (
        semeval_c.train("baseline", plain_rows(6), **settings | more) for more in ({}, {"texts_at_once": 0})
    )
    assert sizes == [2] * 6 + [6] * 2
    text = plain_rows(1, 50)
    assert parts.predict(text)[0].probabilities == pytest.approx(whole.predict(text)[0].probabilities, abs=1e-4)


@pytest.mark.parametrize("name", ["baseline", "robust", "light"])
def test_no_tensor_is_float64_which_apples_gpu_lacks(name, backbones):
    kinds = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            kinds.add(getattr(result := function(*args, **kwargs or {}), "dtype", None))
            return result

    with Watching():
        semeval_c.train(name, plain_rows(4), **toy_settings(name, backbones) | {"epochs": 1}).predict("A text.")
    assert torch.float32 in kinds
    assert torch.float64 not in kinds


def test_the_launchers_mixed_precision_does_not_override_ours(monkeypatch):
    def answer():
        return semeval_c.train("light", plain_rows(4), epochs=1, phrase_buckets=11).predict("a b")[0].probabilities

    from accelerate.state import AcceleratorState

    plain = answer()
    AcceleratorState._reset_state(reset_partial_state=True)
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "bf16")
    assert answer().tolist() == plain.tolist()


def test_cuda_is_each_processs_own_gpu(monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    monkeypatch.setattr(devices, "processes", lambda name: SimpleNamespace(device=torch.device("cuda:1")))
    assert devices.resolve_device("cuda") == torch.device("cuda:1")


def test_an_lstm_reads_a_text_that_is_too_long_for_cudnn_in_parts_and_carries_its_state():
    cudnn_limit, length = 65_535, 70_000
    lstm, states, steps = blocks.BiLSTM(3, 2, 1, 0).eval(), torch.randn(1, length, 3), []
    with torch.no_grad():
        in_one_call, _ = lstm.forwards[0](states)
        lstm.forwards[0].register_forward_pre_hook(lambda _, inputs: steps.append(inputs[0].shape[1]))
        assert torch.allclose(lstm(states, torch.tensor([length]))[..., :2], in_one_call, atol=1e-5)
    assert sum(steps) == length
    assert max(steps) <= cudnn_limit
