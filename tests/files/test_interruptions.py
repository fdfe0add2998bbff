"""Interruptions, full disks, damaged files and shared caches."""

import errno
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from toys import DEV, TRAIN, flags, plain_row, plain_rows, read_jsonl, toy_settings, write_jsonl
from write_fixtures import RELEASED

import semeval_c
from semeval_c.backbones import graphs
from semeval_c.backbones.cache import Cache
from semeval_c.entry import predict
from semeval_c.files.writing import checksums
from semeval_c.models.nn import loop

SMALL = flags({"epochs": 3, "character_epochs": 1, "phrase_buckets": 1009, "buckets": 256})


@pytest.fixture(autouse=True)
def _ctrl_c_interrupts():
    """A background job inherits an ignored SIGINT, and would pass that on to the commands under test."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def start(*arguments, launcher=("-m", "semeval_c"), **options):
    command = [sys.executable, *launcher, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize("damaged", [False, True])
def test_interrupted_training_ends_with_the_same_bytes(cli, cache, tmp_path, monkeypatch, damaged):
    cli("train", "light", "--train", TRAIN, "--out", tmp_path / "unbroken", *SMALL)
    save = loop.Trainer._save
    with monkeypatch.context() as patch:
        patch.setattr(loop.Trainer, "_save", lambda self: save(self) or signal.raise_signal(signal.SIGINT))
        cli("train", "light", "--train", TRAIN, "--out", tmp_path / "resumed", *SMALL, code=130)
    assert not (tmp_path / "resumed").exists()
    [checkpoint] = (cache / "checkpoints").iterdir()
    if damaged:
        flip_a_byte(checkpoint)
    ran = cli("train", "light", "--train", TRAIN, "--out", tmp_path / "resumed", *SMALL)
    assert ("is damaged; training starts again" if damaged else "Resuming after epoch 1") in ran.err
    assert checksums(tmp_path / "resumed") == checksums(tmp_path / "unbroken")
    assert not checkpoint.exists()


def test_training_stops_early_and_keeps_the_best_epoch(cli, tmp_path):
    backwards = write_jsonl(tmp_path / "dev.jsonl", [{**row, "label": 0} for row in read_jsonl(DEV)])
    options = flags({"epochs": 50, "patience": 2})
    cli("train", "light", "--train", TRAIN, "--dev", backwards, "--out", tmp_path / "m", *SMALL, *options)
    training = semeval_c.load(tmp_path / "m").config.training
    assert training["epochs"] == training["best_epoch"] + 2 < 50


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_killed_prediction_leaves_the_earlier_file(tmp_path, sent):
    out, pipe = write_jsonl(tmp_path / "out.jsonl", [{"id": 1, "label": 1}]), tmp_path / "pipe"
    os.mkfifo(pipe)
    process = start("predict", pipe, "--model", RELEASED / "format-1" / "ratio", "--out", out, "--force")
    with pipe.open("wb") as stream:
        stream.write(write_jsonl(tmp_path / "in.jsonl", plain_rows(1500)).read_bytes())
        stream.flush()
        process.send_signal(sent)
        assert process.communicate(timeout=60)[1] == ""
    assert read_jsonl(out) == [{"id": 1, "label": 1}]
    assert sent == signal.SIGKILL or not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("change", [None, "text", "model", "code", "options", "cache"])
def test_predict_resumes_with_the_bytes_of_an_unbroken_run(
    cli, light, cache, edit_source, tmp_path, monkeypatch, change
):
    rows, folder, answered, stop = (
        [plain_row(n, 20, 30) for n in range(40)],
        shutil.copytree(light, tmp_path / "m"),
        [],
        [2],
    )
    call = ["predict", write_jsonl(tmp_path / "in.jsonl", rows), "--model", folder, "--details", "--out"]
    stream = semeval_c.Model.stream

    def watched(model, texts):
        if [len(answered)] == stop:
            raise KeyboardInterrupt
        answered.append(texts[0].id)
        return stream(model, texts)

    monkeypatch.setattr(predict, "_STEP_WORDS", 500)
    monkeypatch.setattr(semeval_c.Model, "stream", watched)
    cli(*call, tmp_path / "resumed", code=130)
    assert not (tmp_path / "resumed").exists()
    answered.clear(), stop.clear()
    if change == "text":
        write_jsonl(tmp_path / "in.jsonl", [{"id": 0, "text": rows[9]["text"]}, *rows[1:]])
    elif change == "model":
        cli("train", "ratio", "--train", TRAIN, "--out", folder)
        answered.clear()
    elif change == "code":
        edit_source("decoding/prediction.py")
    elif change == "options":
        call.remove("--details")
    elif change == "cache":
        for entry in cache.rglob("*.npz"):
            flip_a_byte(entry)
    cli(*call, tmp_path / "resumed")
    assert answered == {None: [20, 30], "text": [0, 20, 30]}.get(change, [0, 10, 20, 30])
    assert change or not list(cache.rglob("*.npz"))
    cli(*call, tmp_path / "unbroken")
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_a_closed_pipe_ends_quietly():
    process = start("stats", DEV, "--json")
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait() in (1, 141)


def test_a_disk_that_takes_no_more_keeps_the_earlier_model(cli, light, cache, tmp_path):
    folder, limits = shutil.copytree(light, tmp_path / "model"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        message = cli("train", "light", "--train", TRAIN, "--out", folder, *SMALL, code=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "without checkpoints" in message
    assert f"error: {folder} could not be written" in message
    assert checksums(folder) == checksums(light)
    assert not list(tmp_path.glob(".*"))


def test_a_full_cache_does_not_stop_the_work(cache, monkeypatch, caplog):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(np, "savez", full)
    assert Cache("numbers").get([1, 2], lambda items: map(np.array, items)) == [1, 2]
    assert caplog.text.count("No space left") == 1


def test_old_graphs_are_deleted_and_a_users_folder_beside_them_is_not(cache):
    (mine := cache / "onnx" / "my-model").mkdir(parents=True)
    os.utime(mine, (0, 0))
    for number in range(10):
        graphs.exported(number, "a graph", lambda folder: (folder / "graph").touch())
    assert mine.exists()
    assert len(list(mine.parent.iterdir())) == 1 + 8


def test_a_damaged_cache_entry_is_computed_again(cache, caplog):
    store = Cache("numbers")
    store.get([500], lambda items: map(np.arange, items))
    flip_a_byte(next(cache.rglob("*.npz")))
    assert store.get([500], lambda items: map(np.arange, items))[0].tolist() == list(range(500))
    assert "is damaged" in caplog.text


@pytest.mark.parametrize(
    ("name", "harm"),
    [("model.safetensors", flip_a_byte), ("model.safetensors", Path.unlink), ("config.json", flip_a_byte)],
)
def test_a_damaged_model_is_named(cli, light, tmp_path, name, harm):
    harm(shutil.copytree(light, tmp_path / "m") / name)
    assert f"{name} is " in cli("predict", DEV, "--model", tmp_path / "m", "--out", tmp_path / "out", code=1).err


def test_without_the_hub_the_message_says_so(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    ran = cli("train", "surprisal", "--train", TRAIN, "--out", tmp_path / "m", code=1)
    assert "needs the network the first time" in ran.err


# The imports take far longer than the work, so the two commands share them, and then truly run side by side.
RUNS_TWICE_AT_ONCE = """
import os, sys, torch._dynamo, semeval_c.models.taggers.surprisal
from semeval_c.cli.main import main
from transformers import AutoModel, AutoTokenizer, GPT2Model, RobertaModel
child = os.fork()
try:
    main([*sys.argv[1:], "--out", "a" if child else "b"])
finally:
    child and os.wait()
"""


def test_two_commands_share_one_cache(backbones, cache, tmp_path):
    arguments = ("train", "surprisal", "--train", TRAIN, *flags(toy_settings("surprisal", backbones)))
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    message = start(*arguments, launcher=("-c", RUNS_TWICE_AT_ONCE), env=environment, cwd=tmp_path).communicate()[1]
    assert (message.count("Saved"), message.count("warning: ")) == (2, 0), message
    assert checksums(tmp_path / "a") == checksums(tmp_path / "b")


RUNS_AND_LISTS_LAST_THREADS = """
import atexit, json, os, pathlib, sys
atexit.register(lambda: print([path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]))
from semeval_c.cli.main import main
os.environ["SEMEVAL_C_CACHE"] += os.environ["RANK"]  # As on two hosts.
for arguments in json.loads(sys.argv[1]):
    try:
        main([*arguments, "--device", "cpu"])
    except SystemExit as end:
        assert not end.code
    sys.modules["torch"].distributed.barrier()
"""


def test_two_processes_train_and_predict_as_one_does(cli, cache, plain_file, tmp_path):
    (script := tmp_path / "commands.py").write_text(RUNS_AND_LISTS_LAST_THREADS)
    texts = write_jsonl(tmp_path / "texts.jsonl", plain_rows(513, 1000))

    def commands(name):
        settings = [*SMALL, *flags({"dropout": 0, "word_dropout": 0})]
        return [
            ["predict", texts, "--model", RELEASED / "format-1" / "ratio", "--out", tmp_path / f"{name}-ratio.jsonl"],
            ["train", "light", "--train", plain_file, "--out", tmp_path / name, *settings],
            ["predict", texts, "--model", tmp_path / name, "--out", tmp_path / f"{name}-light.jsonl"],
        ]

    with socket.create_server(("127.0.0.1", 0)) as free:
        options = ["--multi_gpu", "--num_processes=2", "--main_process_ip=127.0.0.1"]
        options.append(f"--main_process_port={free.getsockname()[1]}")
    launcher = ["-m", "accelerate.commands.launch", *options, script]
    process = start(json.dumps(commands("two"), default=str), launcher=launcher)
    threads, message = process.communicate(timeout=300)
    assert process.returncode == 0, message
    assert threads.count("[") == 2
    assert "gloo" not in threads, "such a thread sometimes aborts the process as Python ends"
    for arguments in commands("one"):
        cli(*arguments)
    for name in ("ratio", "light"):
        assert (tmp_path / f"two-{name}.jsonl").read_bytes() == (tmp_path / f"one-{name}.jsonl").read_bytes()
