"""The superseded detectors, which are too large to keep in the tree, and are read from git's history."""

import functools
import shutil
import subprocess

import pytest
from toys import ROOT

COMMIT = "1f0d1d6"
# The two that were bundled at that commit. It has the earlier ones in `tests/released/`.
BUNDLED_THEN = {"detector-3": "src/semeval_c/detector", "detector-small-2": "src/semeval_c/detector-small"}


@pytest.fixture(scope="session")
def superseded(tmp_path_factory):
    """Gives the folder of a superseded detector by its name, or skips the test."""

    @functools.cache
    def extract(name):
        if not shutil.which("git"):
            pytest.skip("no git on PATH")
        folder = tmp_path_factory.mktemp("superseded")
        archive = folder / "archive.zip"
        path = BUNDLED_THEN.get(name, f"tests/released/{name}")
        command = ["git", "archive", f"--output={archive}", f"{COMMIT}:{path}"]
        if subprocess.run(command, cwd=ROOT, capture_output=True).returncode:
            pytest.skip(f"commit {COMMIT} is not in this checkout's history: run `git fetch --unshallow`")
        shutil.unpack_archive(archive, folder / name)
        return folder / name

    return extract
