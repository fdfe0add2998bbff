"""The `corpus` command on toy sources, from a folder and from a server on this machine."""

import functools
import json
import os
import shutil
import subprocess
import sys
from itertools import repeat
from pathlib import Path
from typing import get_args

import pytest
from toy_server import serving
from toy_sources import ADMISSIONS, ESSAYS, QUOTED, REVIEW, is_machine, prose, use_tables, write_mirror
from write_ties import write_ties

from semeval_c.corpus import sources
from semeval_c.corpus.records import Genre, text_key
from semeval_c.corpus.rows import generated, proxies
from semeval_c.files.jsonl import read_documents, write_rows
from semeval_c.files.writing import checksums

TEST_FILES = {
    "machine": "abstracts alta base-models essays news paraphrased passages perturbed students whole",
    "human": "edited joined learners originals",
}
HELD_OUT_FILES = {"personal", "fiction", "recent", "humanized", "long", "older", "polished"}


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    with pytest.MonkeyPatch.context() as patch:
        write_mirror(folder)
        use_tables(folder, patch.setattr)
        write_ties(str(folder))
        yield folder


@pytest.fixture(scope="module")
def corpus(mirror, cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    cli("corpus", "--out", folder, "--mirror", mirror)
    return folder


@functools.cache
def texts(folder, pattern="*/*"):
    return [text for path in sorted(folder.glob(f"{pattern}.jsonl")) for text in read_documents(path, "required")]


def values(documents, field):
    return {each.fields.get(field) for each in documents}


def runs(documents):
    return {tuple(each.words[start : start + 8]) for each in documents for start in range(each.n_words - 7)}


def test_spans_hold_the_machines_words_and_no_others(corpus):
    # That source's rewrites keep some of the original's words, so that they can be matched.
    documents = [each for each in texts(corpus) if each.fields["source"] != "l2r"]
    assert {each.fields["made"] for each in documents} == {"continuation", "splice", "whole", "human"}
    for each in documents:
        inside = [word for start, end in each.spans for word in range(start, end)]
        assert inside == [index for index, word in enumerate(each.words) if is_machine(word)], each.id
        assert (each.fields["generator"] == "human") == each.all_human == (each.fields["made"] == "human")


def test_a_rewrite_finds_its_original_in_a_list_out_of_step(corpus):
    rows = texts(corpus, "train/l2r")
    pivoted = [each for each in rows if each.fields["made"] == "rewrite"]
    assert pivoted
    groups = {word: each.group for each in rows if each.all_human for word in each.words}
    for each in pivoted:
        assert {groups.get(word, each.group) for word in each.words if not is_machine(word)} == {each.group}


def test_word_salad_is_cut_off(corpus):
    words = {word for each in texts(corpus, "train/outfox") for word in each.words if is_machine(word)}
    assert {len(word.strip(".")) for word in words} == {3}


def test_each_test_file_has_one_kind_of_text(corpus):
    assert {path.stem for path in corpus.glob("test/*")} == {
        *" ".join(TEST_FILES.values()).split(),
        *HELD_OUT_FILES,
        "literary",
        "rehearsal",
        "beam-proxy",
    }
    for kind, names in TEST_FILES.items():
        for name in names.split():
            found = {(each.all_human, each.fields["domain"]) for each in texts(corpus, f"test/{name}")}
            assert found == {(kind == "human", name)}
    assert len(texts(corpus, "test/whole")) == 2  # The other answers are a chat and a refusal.
    assert {each.fields["proficiency"] for each in texts(corpus, "test/learners")} == {2.5}
    assert "secret" not in (corpus / "test/learners.jsonl").read_text()
    assert all(each.fields["base_model"] for each in texts(corpus, "test/base-models"))


@pytest.mark.parametrize("name", ["paraphrased", "perturbed"])
def test_an_attacked_answer_shares_a_group_with_its_plain_form(corpus, name):
    plain = {each.words[0]: each.group for each in texts(corpus, "test/whole")}
    *paired, alone = texts(corpus, f"test/{name}")
    assert {each.words[0]: each.group for each in paired} == plain
    assert alone.group not in plain.values()


def test_passages_are_whole_sentences_in_every_position(corpus):
    passages = texts(corpus, "test/passages")
    assert {each.fields["position"] for each in passages} == {"start", "middle", "several"}
    for each in passages:
        assert all(40 <= end - start <= 80 for start, end in each.spans)
        assert {edge for span in each.spans for edge in span} <= {*each.sentence_starts, each.n_words}
        position = "several" if len(each.spans) > 1 else "middle" if each.label else "start"
        assert each.fields["position"] == position
        assert not each.has_one_boundary


def test_no_source_is_in_two_splits(corpus):
    train, calibration, test = (texts(corpus, f"{split}/*") for split in ("train", "calibration", "test"))
    # Its essays open with texts of every split, and say so.
    test = [each for each in test if each.fields.get("opening_trained") is None or each.fields["source"] != "outfox"]
    test = [each for each in test if "repetition_penalty" not in each.fields]
    for one, other in ((train, calibration), (train, test), (calibration, test)):
        assert one and other
        assert not {each.group for each in one} & {each.group for each in other}
        assert not runs(one) & runs(other)
    trainable = {source.name for source in sources.SOURCES if source.trainable}
    assert {each.fields["source"] for each in train} == trainable


def test_training_loses_what_a_held_out_text_holds_too(corpus):
    trained = " ".join(each.text for each in texts(corpus, "train/*"))
    assert any(QUOTED in each.text for each in texts(corpus, "test/personal"))
    assert texts(corpus, "train/eevee") and QUOTED not in trained
    assert texts(corpus, "train/evobench-short") and REVIEW[100:130] not in trained


@pytest.mark.parametrize("split", ["test", "calibration"])
def test_whole_authors_prompts_and_families_are_held_out(corpus, split):
    train, ours = texts(corpus, "train/*"), texts(corpus, f"{split}/*")
    assert {path.stem for path in corpus.glob(f"{split}/*")} > HELD_OUT_FILES
    assert not values(train, "author") & values(ours, "author") - {None}
    assert not values(train, "passage_group") & (values(ours, "passage_group") | values(ours, "group")) - {None}
    assert values(texts(corpus, f"{split}/recent"), "generator") == {"kimi-j"}
    assert {"chat-i", "kimi-j"} & values(train, "generator") == {"chat-i"}
    assert values(texts(corpus, f"{split}/recent"), "made") == {"whole", "splice"}
    assert values(texts(corpus, f"{split}/fiction"), "made") == {"human", "whole", "splice"}
    assert values(texts(corpus, f"{split}/humanized"), "humanizer") == {"example.org"}
    assert values(texts(corpus, f"{split}/personal"), "domain") == {"personal essays"}


def test_a_long_text_has_a_short_passage_and_an_all_human_twin(corpus):
    mixed, twin = texts(corpus, "test/long")
    ((start, end),) = mixed.spans
    assert 90 <= end - start <= 110 and mixed.n_words > 1950
    assert twin.all_human and twin.words[:start] == mixed.words[:start] and twin.words[-20:] == mixed.words[-20:]
    assert twin.n_words == pytest.approx(mixed.n_words, abs=20)


def test_the_rehearsal_marks_the_openings_that_training_has(corpus):
    rehearsal, trained = texts(corpus, "test/rehearsal"), {each.group for each in texts(corpus, "train/outfox")}
    assert values(rehearsal, "domain") == {"peer reviews", "student essays"}
    assert {(each.fields["opening_trained"], each.group in trained) for each in rehearsal} == {
        (True, True),
        (False, False),
    }


def test_training_pairs_like_with_like(corpus):
    train = texts(corpus, "train/*")
    assert values(train, "genre") <= set(get_args(Genre))
    inserted = [each for each in train if "passage_source" in each.fields]
    spliced = [each for each in inserted if not each.all_human]
    assert len(spliced) == pytest.approx(len(inserted) / 2, rel=0.1)
    assert values(spliced, "position") == {"start", "middle", "several", None}
    stories = {f"prompt-{index}" for index in (1, 4, 5, "A_One", "C_Three")}
    assert all((each.fields["genre"] == "fiction") == (each.fields["passage_group"] in stories) for each in spliced)


def test_a_twin_is_set_into_its_own_piece_unless_that_is_held_out(corpus):
    twins = [each for each in texts(corpus) if each.fields.get("twin")]
    assert (values(twins, "source"), values(twins, "made")) == (
        {"brennanbrown", "admission-essays"},
        {"whole", "splice"},
    )
    assert len(values(twins, "group")) == 2
    assert all(each.fields.get("passage_group", each.group) == each.group for each in twins)


def human_words(documents):
    return {word for each in documents for word in each.words if not is_machine(word)}


def test_every_second_admission_essay_and_prompt_is_trained_on_and_the_rest_set_the_threshold(corpus):
    calibration = texts(corpus, "calibration/polished")
    assert {(each.all_human, each.fields["domain"]) for each in calibration} == {(True, "polished prose")}
    assert all(250 <= each.n_words <= 350 for each in calibration)
    students = {name: [prose(f"mfa {name} {index}", 300) for index in range(2)] for name in ("B_Two", "D_Four")}
    held_out = [*ADMISSIONS[1::2], *students["B_Two"], *students["D_Four"]]
    assert human_words(calibration) == set(" ".join(held_out).split())
    alone = [each for each in texts(corpus, "train/admission-essays") if "passage_source" not in each.fields]
    assert all(human_words(alone) >= set(essay.split()[:100]) for essay in ADMISSIONS[::2])
    assert human_words(alone) <= set(" ".join(ADMISSIONS[::2]).split())
    assert values(texts(corpus, "train/creativity-eval"), "group") == {"prompt-A_One", "prompt-C_Three"}


@pytest.mark.parametrize(("source", "model"), [("admission-essays", "gpt-3.5-turbo"), ("creativity-eval", "chat-k0")])
def test_polished_writers_stand_beside_models_of_their_genre(corpus, source, model):
    rows = texts(corpus, f"train/{source}")
    assert values(rows, "polished") == {True}
    assert values([each for each in rows if each.fields["generator"] == model], "made") == {"whole", "splice"}
    assert values([each for each in rows if each.all_human], "joined") == {True, None}


def test_published_authors_are_only_scored_and_say_whether_training_has_their_prompt(corpus):
    polished = texts(corpus, "test/polished")
    assert all(each.all_human for each in polished)
    assert {each.fields["author"]: each.fields.get("prompt_trained") for each in polished} == {
        **{"A One": True, "B Two": False, "C Three": True, "D Four": False},
        **{"Ann B Baker": None, "Cy Cook": None},
    }
    literary = texts(corpus, "test/literary")
    assert (values(literary, "group"), values(literary, "made")) == (
        {"prompt-B_Two", "prompt-D_Four"},
        {"whole", "splice"},
    )
    assert all(each.fields.get("passage_group", each.group) == each.group for each in literary)


def test_a_numbered_essay_is_read_as_prose(corpus):
    assert human_words(texts(corpus, "train/compost-1")) >= {
        prose("numbered").split()[30],
        prose("indented").split()[0],
    }


def test_the_beam_proxy_has_two_splits_and_changes_no_other_file(corpus, mirror, cli, tmp_path, monkeypatch):
    test, development = texts(corpus, "test/beam-proxy"), texts(corpus, "development/beam-proxy")
    assert [each.fields["domain"] for each in test] == ["peer reviews", "student essays"]
    assert len(development) == 1 and test[0].words[:20] == REVIEW.split()[:20]
    assert values([*test, *development], "repetition_penalty") == {1.2}
    assert values([*test, *development], "generator") == {"SmolLM2-1.7B-Instruct"}
    shutil.copy(mirror / "rehearsal.jsonl", tmp_path)
    (tmp_path / "beam-proxy.jsonl").touch()
    monkeypatch.setattr(proxies, "TABLES", tmp_path)
    cli("corpus", "--out", tmp_path / "out", "--mirror", mirror)
    changed = {name for name, _ in checksums(corpus).items() ^ checksums(tmp_path / "out").items()}
    assert {name for name in changed if name.endswith(".jsonl")} == {
        "test/beam-proxy.jsonl",
        "development/beam-proxy.jsonl",
    }


def test_only_all_human_training_rows_get_their_generated_endings(tmp_path, monkeypatch):
    humans = {split: {"text": f"one {split} three four", "spans": [], "group": split} for split in ("train", "test")}
    ending = {"cut": 2, "generator": "gpt2", "decoding": "greedy", "machine": ", and so on."}
    monkeypatch.setattr(generated, "TABLE", tmp_path / "generated.jsonl")
    write_rows(generated.TABLE, [{"key": text_key(row["text"]), **ending} for row in humans.values()])
    [(file, row)] = generated.generated_rows((f"{split}/source", row) for split, row in humans.items())
    assert (file, row["group"], row["generator"]) == ("train/generated", "train", "gpt2")
    assert (row["text"], row["label"], row["spans"]) == ("one train, and so on.", 2, [[2, 5]])


def test_every_row_has_the_fields_by_which_the_official_track_refuses_it(corpus):
    assert all(each.fields.keys() >= {"source", "made"} for each in texts(corpus))


def test_a_text_stays_out_of_training_when_the_set_that_scores_it_is_absent(corpus, mirror, cli, tmp_path):
    cli("corpus", "--out", tmp_path, "--mirror", mirror, "--only", "l2r", "--only", "evobench")
    trained = {word for each in texts(tmp_path, "train/*") for word in each.words}
    assert not trained & set(ESSAYS[0].split()[20:30])
    assert checksums(tmp_path / "train")["l2r.jsonl"] == checksums(corpus / "train")["l2r.jsonl"]


def test_the_card_describes_the_files(corpus):
    card, documents = json.loads((corpus / "corpus.json").read_text()), texts(corpus)
    assert {name: file["sha256"] for name, file in card["files"].items()}.items() < checksums(corpus).items()
    assert sum(file["texts"] for file in card["files"].values()) == len({each.id for each in documents})
    assert card["train"]["texts"] == len(texts(corpus, "train/*"))
    assert (card["missing"], card["sources"]["clear"]["trainable"]) == ({}, False)


def test_another_process_writes_the_same_bytes_from_a_server(corpus, server, cache, tmp_path):
    program = (
        "import sys, toy_sources; from pathlib import Path; from semeval_c.corpus import build;"
        "toy_sources.use_tables(Path(sys.argv[1])); build.build(Path(sys.argv[2]), mirror=sys.argv[3])"
    )
    command = [sys.executable, "-c", program, sources.CHECKSUMS.parent, tmp_path / "out", server.url]
    subprocess.run(command, check=True, cwd=Path(__file__).parent.parent, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert checksums(tmp_path / "out") == checksums(corpus)
    assert len(server.asked) == len(set(server.asked)) == len(sources.CHECKSUMS.read_text().splitlines())


@pytest.mark.parametrize("mine", ["test/mine.jsonl", "test/alta.jsonl", "corpus.json"])
def test_an_earlier_corpus_is_replaced_and_other_files_are_not(mirror, cli, tmp_path, mine):
    cli("corpus", "--out", tmp_path, "--mirror", mirror, "--only", "ellipse")
    cli("corpus", "--out", tmp_path, "--mirror", mirror, "--only", "alta")
    assert set(checksums(tmp_path)) == {".semeval-c.sha256", "corpus.json", "test/alta.jsonl"}
    (tmp_path / mine).write_text('{"files": ["test/alta.jsonl"]}')
    before = checksums(tmp_path)
    assert Path(mine).name in "".join(cli("corpus", "--out", tmp_path, "--mirror", mirror, code=2).err.split())
    assert checksums(tmp_path) == before


def test_a_wrong_name_or_mirror_is_refused(mirror, cli, tmp_path):
    out = tmp_path / "corpus"
    assert "choose from evobench" in cli("corpus", "--out", out, "--mirror", mirror, "--only", "evo", code=2).err
    assert "neither a folder" in cli("corpus", "--out", out, "--mirror", tmp_path / "absent", code=2).err
    assert "no source could be had" in cli("corpus", "--out", out, "--mirror", tmp_path, code=1).err
    assert not list(tmp_path.iterdir())


def test_a_changed_file_in_a_folder_is_refused(mirror, cli, tmp_path):
    shutil.copytree(mirror / "JoelJohnThomas", tmp_path / "mirror/JoelJohnThomas")
    for path in (tmp_path / "mirror").glob("Joel*/*/*/test.json"):
        path.write_text("[]")
    ran = cli("corpus", "--out", tmp_path / "out", "--mirror", tmp_path / "mirror", "--only", "alta", code=1)
    assert "does not have the published SHA-256" in ran.err


@pytest.fixture
def server(mirror, cache, monkeypatch):
    with serving(lambda path: (mirror / path[1:]).read_bytes(), monkeypatch) as site:
        yield site


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("missing", "is missing (HTTP 404)"),
        ("busy", "was refused (HTTP 429)"),
        ("short", "was cut off"),
        ("wrong", "does not have the published SHA-256"),
    ],
)
def test_a_failed_source_is_named_spares_the_others_and_resumes(server, cache, cli, tmp_path, fault, message):
    out, server.faults = tmp_path / "out", {"human_lines.jsonl": repeat(fault)}
    command = ("corpus", "--out", out, "--mirror", server.url, "--only", "seqxgpt", "--only", "alta")
    said = " ".join(cli(*command, code=1).err.split())
    assert "seqxgpt:" in said and "human_lines.jsonl" in said and message in said
    assert set(checksums(out)) == {".semeval-c.sha256", "corpus.json", "test/alta.jsonl"}
    assert list(json.loads((out / "corpus.json").read_text())["missing"]) == ["seqxgpt"]
    assert {path.name for path in cache.rglob("*") if path.is_file()} == {"gpt2_lines.jsonl", "test.json"}
    server.faults, server.asked = {}, []
    cli(*command)
    assert [path.rpartition("/")[2] for path in server.asked] == ["human_lines.jsonl"]
    assert (out / "train/seqxgpt.jsonl").exists()


def test_a_download_that_was_damaged_later_is_fetched_again(server, cache, cli, tmp_path):
    command = ("corpus", "--out", tmp_path / "out", "--mirror", server.url, "--only", "alta")
    cli(*command)
    next(cache.rglob("test.json")).write_text("[]")
    cli(*command)
    assert len(server.asked) == 2
    assert len(texts(tmp_path / "out")) == 1
