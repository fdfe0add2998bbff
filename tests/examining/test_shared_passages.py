"""A passage that half of a class shares neither accuses its writers nor clears them. The texts are model-written."""

import csv
import io
import re

import pytest
from telltale import FIRST, PROMPT, SECOND, Telltale, own_words, telltale

import semeval_c
from semeval_c.examining import examiner
from semeval_c.examining.serving.server import create_app

TASK = (
    "Describe a place near your home that has changed since you were small. Say what it was like, what happened to it, "
    "and who gained or lost by that. Talk to one older person about it, and hand in your work by Friday at noon."
)
SPANISH = (
    "El puerto se llenó de arena durante un solo invierno, y el pueblo tuvo que buscar otro trabajo. Algunos hombres "
    "marcharon hacia el norte, mientras otros abrieron pequeñas tiendas junto al viejo muelle. Nadie recuerda ya "
    "cuándo zarpó el último barco cargado de trigo. Los vecinos mayores todavía cuentan historias sobre aquellos años "
    "difíciles, cuando las familias compartían pescado, leña y noticias llegadas desde lejos cada semana."
)


@pytest.fixture
def hand_in(tmp_path):
    """Writes a class's essays, a.txt and so on. Each is a text of its own, followed by one of the given endings."""

    def write(*endings):
        (tmp_path / "class").mkdir()
        for number, ending in enumerate(endings):
            (tmp_path / "class" / f"{chr(ord('a') + number)}.txt").write_text(
                f"{own_words(number)}\n\n{ending}", "utf-8"
            )
        return tmp_path / "class"

    return write


def verdicts(findings):
    return [finding.verdict for finding in findings]


def named(finding):
    return re.findall(r"\b(\w)\.txt", finding.undecided)


@pytest.mark.parametrize("cached_chars", [0, examiner.CACHED_CHARS])
def test_writers_who_share_a_machines_passage_are_undecided(hand_in, examine, tmp_path, monkeypatch, cached_chars):
    monkeypatch.setattr(examiner, "CACHED_CHARS", cached_chars)
    folder = hand_in(f"{FIRST} {SECOND}", f"{FIRST} {SECOND}", "", "")
    (folder / "0.pdf").write_text("junk")
    shown = examine(folder, "--out", tmp_path / "out", code=1).out
    rows = {
        row["file"]: row for row in csv.DictReader(io.StringIO((tmp_path / "out/summary.csv").read_text("utf-8-sig")))
    }
    assert [rows[f"{name}.txt"]["verdict"] for name in "abcd"] == ["undecided", "undecided", "none", "none"]
    assert list(rows) == ["a.txt", "b.txt", "c.txt", "d.txt", "0.pdf"]
    for name, other in ("ab", "ba"):
        assert re.findall(r"\w\.txt|--prompt", rows[f"{name}.txt"]["note"]) == [f"{other}.txt", "--prompt"]
    assert "2 texts hold a shared passage that reads like a machine's" in shown
    assert "nothing to follow up" not in shown
    page = (tmp_path / "out" / rows["a.txt"]["page"]).read_text("utf-8")
    assert f'data-label="shared">{FIRST} {SECOND}<' in page
    assert "<mark" not in page


@pytest.mark.parametrize(
    ("prompt", "expected"), [(None, "undecided"), (" ", "undecided"), (TASK, "machine"), (PROMPT, "none")]
)
def test_with_a_prompt_given_nothing_is_guessed_in_python_or_on_the_page(hand_in, prompt, expected):
    folder = hand_in(PROMPT, PROMPT, "", "")
    assert verdicts(semeval_c.detect(folder, telltale(), prompt=prompt)) == [expected, expected, "none", "none"]
    files = [(io.BytesIO(path.read_bytes()), path.name) for path in folder.iterdir()]
    page = create_app(telltale()).test_client().post("/", data={"files": files, "prompt": prompt or ""}).text
    assert sorted(re.findall('<tr class="(.*?)"', page)) == sorted([expected, expected, "none", "none"])


def test_a_persons_shared_prompt_is_set_aside_and_judged_once(hand_in, monkeypatch):
    read = []
    estimate = Telltale.estimate
    monkeypatch.setattr(Telltale, "estimate", lambda self, texts: read.extend(texts) or estimate(self, texts))
    findings = semeval_c.detect(hand_in(*[TASK] * 4), telltale())
    assert verdicts(findings) == ["none"] * 4
    assert [finding.details()["blocks"][0]["kind"] for finding in findings] == ["prompt"] * 4
    assert len(read) == 5


def test_machine_text_besides_the_shared_passage_is_flagged(hand_in):
    findings = semeval_c.detect(hand_in(f"{SECOND}\n\n{PROMPT}", PROMPT, PROMPT, PROMPT), telltale())
    assert verdicts(findings) == ["machine"] + ["undecided"] * 3
    assert findings[0].passages == [SECOND]
    assert "also in b.txt, c.txt and d.txt" in findings[0].warnings[-1]


@pytest.mark.parametrize("task", ["", TASK])
def test_a_passage_too_short_to_judge_alone_names_only_those_who_hold_it(hand_in, task):
    findings = semeval_c.detect(hand_in(*[f"{task}\n\n{passage}" for passage in (FIRST, SECOND) * 2]), telltale())
    assert [named(finding) for finding in findings] == [["c"], ["d"], ["a"], ["b"]]


def test_a_large_class_is_not_named_in_full(hand_in):
    first, *_ = semeval_c.detect(hand_in(*[PROMPT] * 12), telltale())
    assert named(first) == list("bcdefghi")
    assert "i.txt and 3 other texts reads like" in first.undecided


def test_a_shared_quotation_with_its_source_is_no_doubt(hand_in):
    quotation = f"As Nolan (2004) puts it, “{FIRST}” (p. 41)."
    assert verdicts(semeval_c.detect(hand_in(*[quotation] * 4), telltale())) == ["none"] * 4


def test_a_shared_passage_that_cannot_be_judged_clears_nobody(hand_in):
    passage = "\n\n".join(
        [SPANISH, *(" ".join(SPANISH.split()[start::step]) + "." for start, step in [(-1, -1), (0, 2), (1, 2)])]
    )
    findings = semeval_c.detect(hand_in(passage, passage, "", ""), telltale())
    assert verdicts(findings) == ["undecided", "undecided", "none", "none"]
    assert "English" in findings[0].undecided
