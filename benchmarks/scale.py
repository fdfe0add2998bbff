"""How whole commands hold up under stress: their time and peak memory on large inputs, and `kill -9` at any moment."""

import multiprocessing
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from random import Random

from shared import Options, command, cost_table

from semeval_c import Document, read_documents
from semeval_c.cli.main import main as semeval_c
from semeval_c.evaluation.report.tables import Table
from semeval_c.evaluation.results import Record
from semeval_c.files import official
from semeval_c.files.jsonl import write_rows
from semeval_c.files.writing import checksums
from semeval_c.models.loading import BUNDLED
from semeval_c.progress import log

# The official test set's student essays, and their median length in words. The rest are reviews, like dev's.
_TEST_ESSAYS = 4000
_ESSAY_WORDS = 379
# The least number of kills for each command.
_KILLS = 12
# Forked with these already imported, a command is killed in its work and not in its start-up.
_PRELOADED = ["scale", "torch._dynamo", "semeval_c.models.nn.loop", "transformers.models.gpt2.modeling_gpt2"]


def _save_tiny_model(folder: Path, architecture: str) -> None:
    """Save a random transformers model of almost no cost, so that what is timed is our code round it."""
    import transformers

    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}
    tokenizer_file = str(BUNDLED["detector-small"] / "tokenizer.json")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=tokenizer_file, **specials)
    # A small vocabulary, since a language model's output layer costs in proportion to it.
    sample = [document.text for document in read_documents(official.SAMPLE / official.TRAIN.name)]
    tokenizer = tokenizer.train_new_from_iterator(sample, vocab_size=1000, show_progress=False)
    token_ids = {f"{name}_id": tokenizer.convert_tokens_to_ids(token) for name, token in specials.items()}
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model_type = getattr(transformers, architecture)
    config = model_type.config_class(**sizes, **token_ids, intermediate_size=16, id2label={0: "human", 1: "machine"})
    model_type(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _write_repeated(path: Path, documents: Sequence[Document], n_rows: int) -> None:
    """Write the documents over and over. Each copy ends in its number, so that no cache can answer for it."""
    copies = enumerate(islice(cycle(documents), n_rows))
    write_rows(path, ({"id": n, "text": f"{copy.text} {n}", "label": copy.gold, "group": n} for n, copy in copies))


def rows(options: Options) -> list[Table]:
    """Time each command on 500 rows and on the official test set's 11,123, and `predict` on ten times as many too."""
    light = options.model("light")
    tagger = options.scratch / "token-classifier"
    _save_tiny_model(tagger, "RobertaForTokenClassification")
    train = options.official_file(official.TRAIN)
    sizes = [options.texts] if options.texts else [500, official.TEST.rows]
    costs = []
    for size in sizes:
        folder = options.scratch / str(size)
        gold, ours, theirs, combined = (folder / f"{name}.jsonl" for name in ("gold", "ours", "theirs", "combined"))
        _write_repeated(gold, options.dev(), size)
        predictions = [f"--pred={path}" for path in (ours, theirs, combined)]
        compare_flags = ["--perturb=homoglyphs", "--perturb=whitespace", f"--out={folder / 'out'}"]
        grid = ["--grid=held_out=0.1,0.2", "--seeds=2"]
        calls: dict[str, list[object]] = {
            "predict, light": ["predict", gold, "--model", light, "--details", "--out", ours],
            "predict, a tiny token classifier": ["predict", gold, "--model", tagger, "--details", "--out", theirs],
            "combine": ["combine", ours, theirs, "--out", combined],
            "score": ["score", "--gold", gold, "--pred", combined],
            "score --html, three systems": ["score", "--gold", gold, *predictions, "--html", folder / "errors.html"],
            "compare --perturb, two kinds": ["compare", gold, "--model", light, *compare_flags],
            "cross-validate --test --grid": ["cross-validate", "ratio", "--train", train, "--test", gold, *grid],
        }
        costs += [{"task": task, "size": f"{size:,} rows", **command(*call)} for task, call in calls.items()]
    _write_repeated(gold, options.dev(), 10 * size)
    cost = command("predict", gold, "--model", light, "--out", options.scratch / "labels.jsonl")
    costs.append({"task": "predict, light", "size": f"{10 * size:,} rows", **cost})
    return [cost_table("Many rows", sorted(costs, key=lambda cost: cost["task"]))]


def words(options: Options) -> list[Table]:
    """Time `predict` on one text as it grows. The shortest shows the cost of start-up."""
    dev_words = [word for document in options.dev() for word in document.words]
    path = options.scratch / "long.jsonl"
    costs: list[Record] = []
    for name in options.models or ("light", "sentence-lstm", "char-lstm", "combined-lstm", "surprisal", "encoder"):
        for n_words in (10, 25_000, 100_000):
            write_rows(path, [{"id": 1, "text": " ".join(islice(cycle(dev_words), n_words))}])
            out = options.scratch / f"labels-{len(costs)}.jsonl"
            cost = command("predict", path, "--model", options.model(name), "--out", out)
            costs.append({"task": f"predict, {name}", "size": f"{n_words:,} words", **cost})
    return [cost_table("One long text", costs)]


def _texts_of_lengths(corpus: Iterator[Document], lengths: Iterable[int]) -> Iterator[tuple[str, int]]:
    """Yield a text and its label for each length. The corpus's are shorter, so each takes others' machine words."""
    for length in lengths:
        first = next(corpus)
        text_words = list(first.words)
        while len(text_words) < length:
            another = next(corpus)
            text_words += another.words[another.gold :]
        start = max(first.gold - length // 2, 0)
        yield " ".join(text_words[start : start + length]), first.gold - start


def _write_full_size_data(options: Options, folder: Path) -> str:
    """Write training and test files of the official sizes, filled up from the corpus, and say how large they are."""
    corpus = cycle(
        text for text in options.corpus_texts("train") if text.has_one_boundary and 0 < text.gold < text.n_words
    )
    train = list(read_documents(options.official_file(official.TRAIN)))
    train_lengths = islice(cycle(text.n_words for text in train), max(official.TRAIN.rows - len(train), 0))
    review_lengths = islice(cycle(text.n_words for text in options.dev()), official.TEST.rows - _TEST_ESSAYS)
    files = {
        official.TRAIN: [*((text.text, text.gold) for text in train), *_texts_of_lengths(corpus, train_lengths)],
        official.TEST: list(_texts_of_lengths(corpus, chain(review_lengths, repeat(_ESSAY_WORDS, _TEST_ESSAYS)))),
    }
    for file, texts in files.items():
        numbered = enumerate(texts[: options.texts])
        write_rows(folder / file.name, ({"id": n, "text": text, "label": label} for n, (text, label) in numbered))
    shutil.copy(options.official_file(official.DEV), folder)
    return " and ".join(f"{official.count_rows(folder / file.name):,}" for file in files)


def submit(options: Options) -> list[Table]:
    """Time `make submit` at the official size, from an empty cache. On a CPU it takes hours."""
    data = options.scratch / "data"
    n_rows = _write_full_size_data(options, data)
    flags = [f"--model={name}" for name in options.models]
    cost = command("submit", "--data", data, "--out", options.scratch / "submissions", *flags)
    return [cost_table("The full files", [{"task": "submit", "size": f"{n_rows} rows", **cost}])]


def _run_quietly(arguments: Sequence[object], workplace: Path) -> None:
    """Run a command in this process, inside `workplace` and with its output discarded."""
    os.environ.update(SEMEVAL_C_CACHE=str(workplace.with_name("cache")), SEMEVAL_C_STATE=str(workplace / ".state"))
    os.chdir(workplace)
    with Path(os.devnull).open("w") as sys.stdout, Path(os.devnull).open("w") as sys.stderr:
        semeval_c(list(map(str, arguments)))


def _run_or_kill(arguments: Sequence[object], workplace: Path, seconds: float | None = None) -> bool:
    """Run a command in a folder, kill it if it is still running after `seconds`, and say whether it was killed."""
    process = multiprocessing.get_context("forkserver").Process(target=_run_quietly, args=(arguments, workplace))
    process.start()
    process.join(seconds)
    if process.exitcode:
        sys.exit(f"failed: {arguments}")
    was_running = process.is_alive()
    process.kill()
    process.join()
    return was_running


def _visible_checksums(folder: Path) -> dict[str, str]:
    """Return the checksums of a folder's files, without the hidden ones: drafts, checkpoints and records."""
    return {name: checksum for name, checksum in checksums(folder).items() if "/." not in f"/{name}"}


def _kill_repeatedly(first: Sequence[object], second: Sequence[object], scratch: Path, least_kills: int) -> int:
    """Kill the second command while it replaces the first's files, and return how often. Exit at the first fault."""
    workplace = scratch / "work"
    workplace.mkdir(parents=True)
    _run_or_kill(first, workplace)
    saved = shutil.copytree(workplace, scratch / "saved")
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    started = time.perf_counter()
    _run_or_kill(second, workplace)
    seconds = time.perf_counter() - started
    before = _visible_checksums(saved)
    after = _visible_checksums(workplace)
    rng = Random(0)
    n_kills = 0
    while n_kills < least_kills:
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        shutil.rmtree(workplace)
        shutil.copytree(saved, workplace)
        # The time limit is sometimes longer than a run, so that the end of one is reached.
        while _run_or_kill(second, workplace, rng.uniform(0, 1.3 * seconds)):
            n_kills += 1
            now = _visible_checksums(workplace)
            if any(now.get(name) not in (before.get(name), after.get(name)) for name in before | now):
                sys.exit(f"a kill lost or damaged a file: {second}")
        if _visible_checksums(workplace) != after:
            sys.exit(f"run again after a kill, it gave other files: {second}")
    return n_kills


def kills(options: Options) -> list[Table]:
    """Kill commands on the bundled sample. Each file must stay the old one or the new, and a rerun must end alike."""
    multiprocessing.set_forkserver_preload(_PRELOADED)
    train = official.SAMPLE / official.TRAIN.name
    dev = official.SAMPLE / official.DEV.name
    model = options.scratch / "light"
    generator = options.scratch / "generator"
    texts = options.scratch / "texts.jsonl"
    small = ["--set=epochs=3", "--set=phrase_buckets=1009"]
    command("train", "light", "--train", train, "--out", model, *small)
    _save_tiny_model(generator, "GPT2LMHeadModel")
    _write_repeated(texts, list(read_documents(dev)), 600)
    # Each command, and an option that makes it write other bytes.
    calls: list[tuple[list[object], str]] = [
        (["train", "light", "--train", train, "--out", "model", *small], "--seed=1"),
        (["predict", texts, "--model", model, "--out", "labels.jsonl"], "--details"),
        (["generate", dev, "--backbone", generator, "--out", "texts.jsonl"], "--seed=1"),
        (["submit", "--data", official.SAMPLE, "--model", "light", "--out", "entry", *small], "--seed=1"),
    ]
    lines = []
    for call, change in calls:
        name = str(call[0])
        n_kills = _kill_repeatedly(call, [*call, change], options.scratch / name, options.texts or _KILLS)
        log.info(f"{name} survived {n_kills} kills.")
        lines.append([name, str(n_kills)])
    return [Table("No file was damaged, and each rerun gave an unbroken run's bytes", ["command", "kills"], lines)]
