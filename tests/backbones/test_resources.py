"""The limits on threads and on the feature cache."""

import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from toys import plain_rows

from semeval_c import Document
from semeval_c.backbones import graphs, language_model
from semeval_c.backbones.cache import Cache
from semeval_c.backbones.language_model import LanguageModel
from semeval_c.text.subwords import tokenize

CPU = torch.device("cpu")


@pytest.mark.parametrize(("asked", "expected"), [("3", 3), ("0", 5), ("many", 5), ("", 5)])
def test_the_cores_are_those_asked_for_or_else_those_allowed(asked, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    monkeypatch.setattr("joblib.cpu_count", lambda: 5)
    assert graphs.cores() == expected


def test_torch_keeps_to_a_quota_that_it_cannot_see():
    code = "import torch; torch.set_num_threads(8); import semeval_c.backbones.devices; print(torch.get_num_threads())"
    environment = os.environ | {"OMP_NUM_THREADS": "", "LOKY_MAX_CPU_COUNT": "1"}  # joblib takes this as a quota.
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "1"


@pytest.mark.parametrize("use", ["import semeval_c.backbones.devices", "graphs.on_all_cores(abs, [1, 2])"])
def test_numpy_and_scipy_keep_to_a_quota_that_they_cannot_see(use):
    code = f"""import threadpoolctl; from semeval_c.backbones import graphs
threadpoolctl.threadpool_limits(8); {use}; import scipy.linalg
print({{pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}})"""
    environment = os.environ | {"OMP_NUM_THREADS": "", "LOKY_MAX_CPU_COUNT": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "{1}"


def test_torch_computes_in_no_worker_thread_where_each_would_start_threads_of_its_own(backbones, cache, monkeypatch):
    def watched(*arguments, **options):
        threads.add(threading.current_thread())
        return token_scores(*arguments, **options)

    threads, token_scores = set(), language_model.token_scores
    monkeypatch.setattr(language_model, "token_scores", watched)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    reader = LanguageModel(str(backbones["causal"]), CPU, layer=1, scores=True, runtime="onnx")
    texts = tokenize(reader.backbone.plain_tokenizer, [Document(row["text"]) for row in plain_rows(6)], "raw")
    reader.features(texts, cached=False)
    assert reader.graph
    assert threads == {threading.current_thread()}


def test_a_full_cache_evicts_what_was_used_longest_ago_and_none_of_a_users_files(cache):
    def compute(items):
        return (np.zeros(10_000, np.uint8) for _ in items)

    older_code, store = (Cache("features", version, max_bytes=35_000) for version in (1, 2))
    older_code.get(["outdated"], compute)
    store.get(["used again", "unused"], compute)
    (users_file := cache / "features" / "mine" / "vectors.npz").parent.mkdir()
    users_file.write_bytes(bytes(50_000))
    for path in cache.rglob("*.npz"):
        os.utime(path, (0, 0))
    assert len(store.get(["used again", "new", "newer"], compute)) == 3
    assert [store.read(item) is not None for item in ("used again", "new", "newer", "unused")] == [1, 1, 1, 0]
    assert older_code.read("outdated") is None
    assert users_file.exists()


def test_features_that_outgrow_the_cache_are_still_all_returned(backbones, cache, monkeypatch):
    monkeypatch.setattr(language_model, "_MAX_CACHE_BYTES", 8000)
    reader = LanguageModel(str(backbones["causal"]), CPU, layer=1, scores=True)
    texts = tokenize(reader.backbone.plain_tokenizer, [Document(row["text"]) for row in plain_rows(12)], "raw")
    assert all(map(np.array_equal, reader.features(texts, cached=True), reader.features(texts, cached=False)))
    assert 0 < sum(path.stat().st_size for path in cache.rglob("*.npz")) <= 8000
