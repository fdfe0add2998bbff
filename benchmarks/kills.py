"""Kill commands at random moments, and check that no file is lost or half written and that they end alike."""

import argparse
import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from measuring import flags, toys

from semeval_c.cli.main import main as semeval_c
from semeval_c.evaluation.report.tables import Table
from semeval_c.files import official
from semeval_c.files.writing import checksums

# Forked with these already imported, a command is killed in its work and not in its start-up.
_PRELOADED = [
    "torch._dynamo",
    "semeval_c.models.nn.loop",
    "semeval_c.models.evidence.light",
    "transformers.models.gpt2.modeling_gpt2",
]
_PROCESSES = multiprocessing.get_context("forkserver")


def _quietly(arguments: list[str], cache: Path) -> None:
    os.environ["SEMEVAL_C_CACHE"] = str(cache)
    with Path(os.devnull).open("w") as sys.stdout, Path(os.devnull).open("w") as sys.stderr:
        semeval_c(arguments)


def _run(arguments: Sequence[object], cache: Path, seconds: float | None = None) -> bool:
    """Whether it had to be killed."""
    process = _PROCESSES.Process(target=_quietly, args=(list(map(str, arguments)), cache))
    process.start()
    process.join(seconds)
    if killed := process.is_alive():
        process.kill()
        process.join()
    elif process.exitcode:
        sys.exit(f"failed: {arguments}")
    return killed


def _visible(folder: Path) -> dict[str, str]:
    return {name: checksum for name, checksum in checksums(folder).items() if "/." not in f"/{name}"}


def trial(earlier: Sequence[object], later: Sequence[object], scratch: Path, count: int, rng: Random) -> list[int]:
    """Kills, files lost or damaged, and resumed runs that ended differently. `later` replaces `earlier`'s result."""
    out, kept, cache = (scratch / name for name in ("out", "kept", "cache"))
    for folder in (out, kept, cache):
        shutil.rmtree(folder, ignore_errors=True)
    _run(earlier, cache)
    before, started = _visible(shutil.copytree(out, kept)), time.perf_counter()
    _run(later, cache)
    seconds, after = time.perf_counter() - started, _visible(out)
    kills = damaged = different = 0
    while kills < count:
        for folder in (out, cache):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(kept, out)
        while _run(later, cache, rng.uniform(0, 1.3 * seconds)):
            found = _visible(out)
            kills += 1
            damaged += sum(found.get(name) not in (before.get(name), after.get(name)) for name in before | found)
        different += _visible(out) != after
    return [kills, damaged, different]


def resume(call: Sequence[object], scratch: Path, count: int, rng: Random) -> Table:
    """One run of `predict`, killed and started again. The work lost is the time since its last save, or its start."""
    cache, unbroken, resumed = scratch / "cache", scratch / "unbroken.jsonl", scratch / "resumed.jsonl"
    started = time.time()
    _run([*call, "--out", unbroken], cache)
    seconds, lost = time.time() - started, list[float]()
    while len(lost) < count:
        started = time.time()
        if _run([*call, "--out", resumed], cache, rng.uniform(0, 2 * seconds / count)):
            saves = [path.stat().st_mtime for path in cache.glob("unfinished-predictions/*/*.npz")]
            lost.append(time.time() - max([started, *saves]))
        elif resumed.read_bytes() != unbroken.read_bytes():
            sys.exit("a resumed run gave other bytes")
    _run([*call, "--out", resumed], cache)
    if resumed.read_bytes() != unbroken.read_bytes():
        sys.exit("a resumed run gave other bytes")
    row = [str(count), f"{seconds:.0f}", f"{max(lost):.1f}", f"{sum(lost) / count:.1f}"]
    return Table("predict resumed to the same bytes", ["kills", "unbroken, s", "most lost, s", "mean lost, s"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20, help="for each command")
    parser.add_argument("--predict", type=Path, metavar="FILE", help="only kill and resume `predict` on this file")
    parser.add_argument("--model", default="detector", help="the model for --predict")
    given, rng, made = parser.parse_args(), Random(0), toys()
    count = given.kills
    _PROCESSES.set_forkserver_preload(["__main__", *_PRELOADED])
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if given.predict:
            resume(["predict", given.predict, "--model", given.model, "--details"], scratch, count, rng).show()
            return
        data, out, small = scratch / "data", scratch / "out", flags({"epochs": 3, "phrase_buckets": 1009})
        data.mkdir()
        train, dev, test = (
            made.write_jsonl(data / file.name, made.plain_rows(rows, first))
            for file, rows, first in ((official.TRAIN, 80, 0), (official.DEV, 60, 100), (official.TEST, 600, 200))
        )
        _run(["train", "light", "--train", train, "--out", scratch / "model", *small], scratch / "cache")
        causal = made.build_backbones(scratch)["causal"]
        commands: list[tuple[list[object], list[str]]] = [
            (["train", "light", "--train", train, "--out", out / "model", *small], ["--seed", "1"]),
            (["predict", test, "--model", scratch / "model", "--out", out / "labels.jsonl"], ["--details"]),
            (["generate", dev, "--backbone", causal, "--out", out / "texts.jsonl"], ["--seed", "1"]),
            (["submit", "--data", data, "--model", "light", "--out", out, *small], ["--seed", "1"]),
        ]
        results = {str(call[0]): trial(call, [*call, *change], scratch, count, rng) for call, change in commands}
    rows = [[command, *map(str, counts)] for command, counts in results.items()]
    Table("kill -9", ["command", "kills", "files lost or damaged", "other endings"], rows).show()
    sys.exit(any(damaged or different for _, damaged, different in results.values()))


if __name__ == "__main__":
    main()
