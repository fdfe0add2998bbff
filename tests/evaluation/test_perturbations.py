"""`compare --perturb`."""

import csv
import json
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import human_rows, plain_rows, write_jsonl

from semeval_c.evaluation.answers import Answer
from semeval_c.evaluation.comparing import report
from semeval_c.evaluation.comparing.perturbations import PERTURBATIONS, perturb
from semeval_c.text.document import Document

SENTENCE = "Some People describe\nthese  careful Experiments openly."
PASSAGES = Document(" ".join([SENTENCE] * 40), label=70, fields={"spans": [[70, 140], [210, 273]]})
ATTACKS = ("typos", "homoglyphs", "zero-width")
ROWS = plain_rows(12, 1000, domain="news") + plain_rows(8, 1100, domain="essays")


def changed_words(document, perturbation):
    pairs = zip(document.words, perturb(document, perturbation).document.words, strict=True)
    return {index for index, (clean, perturbed) in enumerate(pairs) if clean != perturbed}


@pytest.mark.parametrize("attack", ATTACKS)
def test_an_attack_touches_the_machines_words_or_all_of_a_human_text(attack):
    changed = changed_words(PASSAGES, attack)
    assert changed
    assert changed <= {*range(70, 140), *range(210, 273)}
    assert changed_words(PASSAGES.with_label(PASSAGES.n_words), attack) - changed


def test_lowercase_and_whitespace_touch_the_whole_text():
    assert perturb(PASSAGES, "lowercase").document.text == PASSAGES.text.lower()
    text = perturb(PASSAGES, "whitespace").document.text
    assert text.split() == PASSAGES.text.split()
    assert "\n" not in text
    assert all("  " in part for part in (text[:400], text[-400:]))


@pytest.mark.parametrize("perturbation", PERTURBATIONS)
def test_a_copy_depends_on_its_text_alone_and_holds_no_label(perturbation):
    copy = perturb(PASSAGES, perturbation).document
    renamed = Document(PASSAGES.text, "another id", 70, PASSAGES.fields)
    assert (copy.text, copy.label) == (perturb(renamed, perturbation).document.text, None)


@given(st.text(" \n\tab\u0130\u00a0\ud800", max_size=40), st.sampled_from(list(PERTURBATIONS)))
def test_every_boundary_of_a_copy_maps_to_one_of_the_clean_text(text, perturbation):
    clean = Document(text, label=0)
    copy = perturb(clean, perturbation)
    assert len(copy.clean_words) == copy.document.n_words + 1
    assert list(copy.clean_words) == sorted(copy.clean_words)
    assert copy.clean_words[-1] == clean.n_words


def test_a_right_answer_stays_right_where_words_are_split_and_added():
    clean = Document(" ".join(["a\nb", "", "c"] * 20 + ["START", "x\n\ny"] * 10 + ["END", "d"]), label=60)
    copy = perturb(clean, "whitespace")
    start, end = copy.document.words.index("START"), copy.document.words.index("END")
    assert (start, end) != (60, 80)
    answer = copy.in_clean_words(Answer(start, spans=[(start, end)], interval=(start, copy.document.n_words)))
    assert (answer.label, answer.spans, answer.interval) == (60, [(60, 80)], (60, 82))


@pytest.fixture
def compare(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_figures", lambda _: [])  # They take most of a small report's time.
    files = [write_jsonl(tmp_path / "mixed.jsonl", ROWS), write_jsonl(tmp_path / "people.jsonl", human_rows(20, 2000))]
    return lambda out, *arguments, code=0: cli("compare", *files, *arguments, "--out", tmp_path / out, code=code)


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_copies_stand_beside_the_clean_texts_and_change_none_of_their_results(compare, light, tmp_path):
    theirs = write_jsonl(tmp_path / "theirs.jsonl", [{"id": row["id"], "label": 3} for row in ROWS])
    systems = ("--model", light, "--pred", theirs)
    compare("clean", *systems)
    ran = compare("out", *systems, *(part for name in (*PERTURBATIONS, "typos") for part in ("--perturb", name)))
    before, after = (json.loads((tmp_path / out / "results.json").read_text()) for out in ("clean", "out"))
    assert [row for row in after if not row["perturbation"]] == [row | {"perturbation": None} for row in before]
    assert sheet(tmp_path / "out/means.csv") == sheet(tmp_path / "clean/means.csv")

    results = {(row["system"], row["domain"]): row for row in after}
    assert len(results) == len(after)
    assert [domain for system, domain in results if system == "theirs"] == ["news", "essays"]
    assert "left out there: theirs" in ran.err
    clean = results["light", "news"]
    for name in PERTURBATIONS:
        copy = results["light", f"news ({name})"]
        assert (copy["n"], copy["perturbation"]) == (12, name)
        assert copy["perturbed_mae_difference"]["mean"] == pytest.approx(copy["mae"] - clean["mae"])
        assert results["light", f"people (all human) ({name})"]["n"] == 20
    for name in ("homoglyphs", "zero-width", "lowercase"):
        assert results["light", f"news ({name})"]["mae"] == clean["mae"]
    assert results["light", "news (whitespace)"]["mae"] == pytest.approx(clean["mae"], abs=1)

    [mean] = [m for m in sheet(tmp_path / "out/perturbed-means.csv") if m["system"] == "light"][:1]
    assert float(mean["mae"]) == pytest.approx(
        fmean(results["light", f"{d} (typos)"]["mae"] for d in ("news", "essays"))
    )
    assert len(sheet(tmp_path / "out/answers.csv")) == 6 * 40
    table = sheet(tmp_path / "out/under-perturbation.csv")
    domains = ("(mean)", "news", "essays", "people (all human)")
    assert [(row["domain"], row["model"], row["texts"]) for row in table] == [
        (domain, "light", texts) for domain in domains for texts in ("clean", *PERTURBATIONS)
    ]
    assert {row["MAE"] for row in table[-6:]} == {"-"}


def test_a_model_that_does_not_fold_them_is_shown_to_suffer(compare, cli, own_models, plain_file, tmp_path):
    (tmp_path / "by_word.py").write_text(BY_WORD)
    plugin = ("--plugin", f"{tmp_path / 'by_word.py'}:ByWord")
    cli("train", "by-word", *plugin, "--train", plain_file, "--out", tmp_path / "m")
    compare("out", "--model", tmp_path / "m", *plugin, "--perturb", "homoglyphs", "--perturb", "whitespace")
    rows = json.loads((tmp_path / "out" / "results.json").read_text())
    errors = {row["domain"]: row["mae"] for row in rows if row["system"] == "by-word"}
    assert (errors["news"], errors["news (whitespace)"]) == (0, 0)
    assert errors["news (homoglyphs)"] == pytest.approx(fmean(r["text"].count(" ") - r["label"] for r in ROWS[:12]))


BY_WORD = """
import numpy as np
import semeval_c
from toys import MACHINE_WORDS

class ByWord(semeval_c.Model):
    def fit(self, data): pass
    def save_state(self, folder): pass
    def load_state(self, folder): pass
    def estimate(self, documents):
        firsts = [next((i for i, w in enumerate(d.words) if w in MACHINE_WORDS), d.n_words - 1) for d in documents]
        return [semeval_c.Estimate(np.eye(d.n_words + 1)[word], word) for d, word in zip(documents, firsts)]
"""


def test_a_call_that_can_perturb_nothing_is_refused(compare, light, tmp_path):
    assert "give a --model" in compare("out", "--pred", tmp_path / "mixed.jsonl", "--perturb", "typos", code=2).err
    assert "choose from: typos, " in compare("out", "--model", light, "--perturb", "typo", code=2).err
    assert not (tmp_path / "out").exists()
