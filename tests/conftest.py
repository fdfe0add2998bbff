import contextlib
import functools
import importlib.util
import io
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import telltale
import toys
from hypothesis import settings
from toy_hub import hub  # noqa: F401  A fixture.

from semeval_c import version
from semeval_c.cli.main import main
from semeval_c.models import registry
from semeval_c.progress import log

REAL_DATA = Path(os.environ.get("SEMEVAL_C_DATA") or toys.ROOT.parent / "shared" / "data")
PLUGIN = """
import numpy as np
import semeval_c

class Fixed(semeval_c.Model):
    def fit(self, data): pass
    def save_state(self, folder): pass
    def load_state(self, folder): pass
    def estimate(self, documents):
        return [semeval_c.Estimate(np.eye(d.n_words + 1)[WORD], WORD) for d in documents]
"""

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@functools.cache
def _hub_fault():
    from huggingface_hub import hf_hub_download

    from semeval_c.models.loading import BUNDLED, read_config

    try:
        for backbone in read_config(BUNDLED["detector"]).backbones:
            hf_hub_download(backbone.id, "model.safetensors", revision=backbone.revision)
    except Exception as error:
        return f"the Hub's models are not available: {type(error).__name__}"
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_data") and not REAL_DATA.is_dir():
        pytest.skip("no real data: set SEMEVAL_C_DATA")
    if item.get_closest_marker("spacy") and not importlib.util.find_spec("en_core_web_sm"):
        pytest.skip("no en_core_web_sm: run `make stylometry`")
    if item.get_closest_marker("browser") and not shutil.which("chromium"):
        pytest.skip("no chromium on PATH")
    for marker in item.iter_markers("program"):
        if not shutil.which(marker.args[0]):
            pytest.skip(f"no {marker.args[0]} on PATH")
    if item.get_closest_marker("hub") and _hub_fault():
        pytest.skip(_hub_fault())


@pytest.fixture(scope="session", autouse=True)
def _shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEMEVAL_C_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SEMEVAL_C_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for one test."""
    monkeypatch.setenv("SEMEVAL_C_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def edit_source(tmp_path, monkeypatch):
    """Makes `code_version` see a change in a file of the package."""
    copy, package = tmp_path / "package", Path(version.__file__).parent
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("detector*", "tables", "__pycache__"))
    monkeypatch.setattr(version, "__file__", str(copy / "version.py"))

    def edit(name):
        (copy / name).write_bytes((copy / name).read_bytes() + b"# Changed.\n")
        version.code_version.cache_clear()

    yield edit
    version.code_version.cache_clear()


@pytest.fixture
def own_models(monkeypatch):
    """Forgets the models that one test registers."""
    monkeypatch.setattr(registry, "_registered", {})
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture
def plugin(tmp_path, monkeypatch, own_models):
    """Writes a model that always answers one word, and gives the options that make it known."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(word):
        (tmp_path / "fixed_word.py").write_text(PLUGIN.replace("WORD", str(word)))
        monkeypatch.delitem(sys.modules, "fixed_word", raising=False)
        return "--plugin", "fixed_word:Fixed"

    return write


@pytest.fixture(scope="session")
def real_data():
    return REAL_DATA


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    return toys.build_backbones(tmp_path_factory.mktemp("backbones"))


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, and checks its exit code."""

    def run(*arguments, code=0):
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as ended,
        ):
            main([str(argument) for argument in arguments])
        log.handlers, log.propagate = [], True
        assert ended.value.code == code, err.getvalue()
        return Ran(ended.value.code, out.getvalue(), err.getvalue())

    return run


@pytest.fixture(scope="session")
def plain_file(tmp_path_factory):
    return toys.write_jsonl(tmp_path_factory.mktemp("plain") / "plain.jsonl", toys.plain_rows(160))


@pytest.fixture(scope="session")
def light(tmp_path_factory, cli, plain_file):
    """The folder of a `light` model that has learned the plain texts."""
    folder = tmp_path_factory.mktemp("light") / "model"
    cli(
        "train",
        "light",
        "--train",
        plain_file,
        "--out",
        folder,
        "--set=phrase_buckets=10007",
        "--set=character_epochs=0",
    )
    return folder


@pytest.fixture(scope="session")
def robust(tmp_path_factory, cli, backbones):
    """The folder of a `robust` model that has learned the plain texts, and left the topic `far` out."""
    folder = tmp_path_factory.mktemp("robust")
    rows = toys.plain_rows(120) + toys.human_rows(80, 200)
    rows += toys.plain_rows(30, 400, topic="far") + toys.human_rows(60, 500, topic="far")
    chosen = toys.toy_settings("robust", backbones) | {"left_out": "far", "epochs": 7, "learning_rate": 0.015}
    chosen |= {"judged": 0}
    data = toys.write_jsonl(folder / "both.jsonl", rows)
    cli("train", "robust", "--train", data, "--out", folder / "model", *toys.flags(chosen))
    return folder / "model"


@pytest.fixture(scope="session")
def telltale_options(tmp_path_factory):
    """Those that name a model which finds two known passages, wherever they are."""
    folder = tmp_path_factory.mktemp("telltale") / "model"
    telltale.telltale().save(folder)
    return ["--model", str(folder), "--plugin", telltale.PLUGIN]


@pytest.fixture(scope="session")
def examine(cli, telltale_options):
    """`detect` with that model."""
    return lambda *arguments, code=0: cli("detect", *arguments, *telltale_options, code=code)
