"""Splits, `splice` and `generate`."""

from collections import defaultdict

import pytest
from toys import HUMAN_WORDS, MACHINE_WORDS, human_rows, plain_row, plain_rows, read_jsonl, write_jsonl

from semeval_c import Document
from semeval_c.corpus.generation import Generator, Sampling, fill_template
from semeval_c.files.splits import fold_numbers, hold_out


def test_folds_and_held_out_texts_keep_groups_together():
    documents = [Document(f"text {n}", n, fields={"group": n % 7}) for n in range(30)]
    folds = fold_numbers(documents, 3)
    assert set(folds) == {0, 1, 2}
    assert folds[7:] == folds[:-7]
    train, held = hold_out(documents, 0.2)
    assert held
    assert not {d.group for d in train} & {d.group for d in held}


@pytest.mark.parametrize("machines", [[plain_row(n, 0, 30) for n in range(50, 56)], plain_rows(6, 50)])
def test_splice_labels_the_joint_and_keeps_each_source_in_one_group(cli, tmp_path, machines):
    human, machine = (
        write_jsonl(tmp_path / "h.jsonl", human_rows(8)),
        write_jsonl(tmp_path / "m.jsonl", machines),
    )
    ran = cli("splice", "--human", human, "--machine", machine, "--out", tmp_path / "out.jsonl", "--copies", 3)
    assert "2 human texts are unused" in ran.err
    rows, groups = read_jsonl(tmp_path / "out.jsonl"), defaultdict(set)
    for row in rows:
        words = row["text"].split(" ")
        assert set() < set(words[: row["label"]]) <= set(HUMAN_WORDS)
        assert set() < set(words[row["label"] :]) <= set(MACHINE_WORDS)
        for side in ("human", "machine"):
            groups[row["sources"][side]].add(row["group"])
    assert len(rows) == 18
    assert all(len(found) == 1 for found in groups.values())


def test_splice_can_cut_at_sentences(cli, tmp_path):
    human = write_jsonl(tmp_path / "h.jsonl", [{"id": 1, "text": "We ran home. " * 9}])
    machine = write_jsonl(tmp_path / "m.jsonl", [{"id": 1, "text": "It delves deep. " * 9}])
    cli(
        "splice",
        "--human",
        human,
        "--machine",
        machine,
        "--out",
        tmp_path / "o",
        "--cut",
        "sentence",
        "--copies",
        9,
    )
    assert all(row["label"] % 3 == 0 and "home. It" in row["text"] for row in read_jsonl(tmp_path / "o"))


def test_splice_refuses_one_label_for_each_text(cli, tmp_path):
    texts = write_jsonl(tmp_path / "a.jsonl", [row | {"label": n % 2} for n, row in enumerate(human_rows(4))])
    assert "subtask A" in " ".join(
        cli("splice", "--human", texts, "--machine", texts, "--out", tmp_path / "o", code=1).err.split()
    )


@pytest.mark.parametrize("command", ["splice", "generate"])
def test_only_the_commands_own_output_is_replaced(cli, backbones, cache, tmp_path, command):
    human, gold = (write_jsonl(tmp_path / name, plain_rows(2)) for name in ("human.jsonl", "gold.jsonl"))
    inputs = {
        "splice": ("--human", human, "--machine", human),
        "generate": (human, "--backbone", backbones["causal"], "--max-new-tokens", 4),
    }[command]
    for _ in range(2):
        cli(command, *inputs, "--out", tmp_path / "out.jsonl")
    assert "gold.jsonl" in cli(command, *inputs, "--out", gold, code=2).err
    assert read_jsonl(gold) == plain_rows(2)


@pytest.fixture
def generate(cli, backbones, tmp_path):
    humans = write_jsonl(tmp_path / "h.jsonl", [*human_rows(4), {"id": "empty", "text": ""}])

    def run(*options, code=0):
        cli(
            "generate",
            humans,
            "--backbone",
            backbones["causal"],
            "--out",
            tmp_path / "o",
            *options,
            code=code,
        )
        return read_jsonl(tmp_path / "o") if code == 0 else None

    return run


def test_generate_continues_each_opening_and_records_its_source(generate):
    rows = generate("--at", 0.5)
    for row, source in zip(rows, human_rows(4), strict=True):
        assert row["label"] == source["label"] // 2
        assert row["text"].startswith(" ".join(source["text"].split(" ")[: row["label"]]))
        assert len(row["text"].split(" ")) > row["label"]
        assert (row["group"], row["sources"]["human"]) == (source["group"], source["id"])
    assert generate("--at", 0.5, "--seed", 1) != rows
    assert [r["text"] for r in generate("--at", 0.5, "--top-p", 0)] != [r["text"] for r in rows]


def test_beam_search_ignores_the_seed_and_the_texts_take_the_penalties_in_turn(generate):
    def texts(*options):
        return [row["text"] for row in generate("--at", 0.5, "--beams", 3, *options)]

    plain, penalised = texts(), texts("--repetition-penalty", 3)
    assert texts("--seed", 1) == plain
    assert all(one != other for one, other in zip(plain, penalised, strict=True))
    rows = generate("--at", 0.5, "--beams", 3, "--repetition-penalty", "1,3")
    assert [row["text"] for row in rows] == [plain[0], penalised[1], plain[2], penalised[3]]
    assert [row["sources"]["repetition_penalty"] for row in rows] == [1, 3, 1, 3]


@pytest.mark.parametrize("penalty", ["", "high", "0", "1.2,", "nan"])
def test_a_penalty_that_is_no_positive_number_is_refused(generate, penalty):
    generate("--repetition-penalty", penalty, code=2)


@pytest.mark.parametrize(
    ("template", "prompt"),
    [
        ("", "It was {good}"),
        ("Review {title}:", "Review Cats:\nIt was {good}"),
        ("Review {id}: ", "Review 7: It was {good}"),
        ('{"a": 1} {title} {text}', '{"a": 1} Cats It was {good}'),
    ],
)
def test_a_template_is_filled_from_the_row_and_the_opening_stays_text(template, prompt):
    assert fill_template(template, Document("All of it.", 7, fields={"title": "Cats"}), "It was {good}") == prompt


def test_the_model_reads_the_prompt_and_the_row_leaves_it_out(generate, monkeypatch):
    read = []
    monkeypatch.setattr(Generator, "continuations", lambda _, prompts: read.extend(prompts) or [" So."] * len(prompts))
    rows = generate("--prompt", "Finish {group}: ")
    assert read == [f"Finish {row['group']}: {row['text'].removesuffix(' So.')}" for row in rows]
    generate("--prompt", "{absent}", code=1)


def test_padding_does_not_show_in_a_continuation(backbones, cache):
    generator, prompts = Generator(backbones["causal"], Sampling(0, 20)), ["The", "The method is sound, I think, but"]
    assert generator.continuations(prompts) == [generator.continuations([prompt])[0] for prompt in prompts]


def test_generate_resumes_with_the_same_result(generate, monkeypatch, tmp_path):
    monkeypatch.setattr("semeval_c.corpus.generation._BATCH_SIZE", 1)
    unbroken, original, done = generate(), Generator._continue_batches, []

    def interrupted(self, prompts):
        for values in original(self, prompts):
            done.append(values)
            if len(done) == 3:
                raise KeyboardInterrupt
            yield values

    monkeypatch.setenv("SEMEVAL_C_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Generator, "_continue_batches", interrupted)
    generate(code=130)
    assert generate() == unbroken
    assert len(done) == 5
