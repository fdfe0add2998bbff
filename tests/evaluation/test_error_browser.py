"""`score --html`: what it refuses, and the page in a real browser."""

import json
import re
import shutil

import pytest
from toys import plain_rows, write_csv, write_jsonl

import semeval_c

HOSTILE = "</script><script>alert(1)</script><!--<img src=http://127.0.0.1/x>{{ 1 }}"
ODD_TEXT = f" two  spaces\nand\u00a0a 😀 {HOSTILE.replace(' ', '/')} end"
GOLD = [
    {"id": 112, "text": "w " * 199 + "w", "label": 150, "domain": "essay", "generator": "gpt"},
    {"id": 12, "text": "a b c d e f", "label": 2, "domain": "essay", "generator": "llama"},
    {"id": 9007199254740993, "text": ODD_TEXT, "label": 3, "domain": HOSTILE, "generator": "llama"},
    {"id": HOSTILE, "text": "all of it is human", "label": 5, "domain": "review"},
]
# The signed errors are -110, +1, +3, 0 and 0, -2, -3, -5.
FIRST = [{"label": 40}, {"label": 3, "word_logits": [-4, -0.5, None, 0.5, 4, 1e6]}, {"label": 6}, {"label": 5}]
SECOND = [{"label": 150}, {"label": 0, "spans": [[0, 2], [4, 6]]}, {"label": 0}, {"label": 0}]


def write_predictions(path, answers):
    return write_jsonl(path, [{"id": row["id"], **answer} for row, answer in zip(GOLD, answers, strict=True)])


@pytest.fixture
def score(cli, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", GOLD)
    first = write_predictions(tmp_path / "first.jsonl", FIRST)
    return lambda *more, code=0: cli("score", "--gold", gold, "--pred", first, *more, code=code)


def test_the_scores_are_printed_as_without_the_page(score, tmp_path):
    assert score("--json", "--html", tmp_path / "errors.html").json == score("--json").json


@pytest.mark.parametrize("with_text", [0, 3])
def test_gold_without_texts_is_refused(score, tmp_path, with_text):
    bare = [{"id": row["id"], "label": row["label"]} for row in GOLD[with_text:]]
    write_jsonl(tmp_path / "gold.jsonl", GOLD[:with_text] + bare)
    ran = score("--html", tmp_path / "errors.html", code=2)
    assert f"{len(bare)} of the 4 rows" in ran.err and 'no "text"' in ran.err
    assert not ran.out and not (tmp_path / "errors.html").exists()


def test_the_page_replaces_only_itself_unless_forced_and_never_an_input(score, tmp_path):
    page = tmp_path / "errors.html"
    page.write_text("mine")
    assert "--force" in score("--html", page, code=2).err
    assert page.read_text() == "mine"
    score("--html", page, "--force")
    score("--html", page, "--by", "length")
    for name in ("gold.jsonl", "first.jsonl"):
        assert "also an input" in score("--html", tmp_path / name, "--force", code=2).err
    assert "standard output" in score("--html", "-", code=2).err


@pytest.mark.parametrize("logits", [[1.0] * 7, [], "high", 3, [[1.0]] * 6, ["a"] * 6, {"a": 1}, [10**400] * 6])
def test_logits_that_do_not_fit_the_words_get_a_warning_and_no_heat_map(score, tmp_path, logits):
    write_predictions(tmp_path / "first.jsonl", [FIRST[0], {"label": 3, "word_logits": logits}, *FIRST[2:]])
    assert "line 2: word_logits is not" in score("--html", tmp_path / "errors.html").err
    assert '"hasLogits": false' in (tmp_path / "errors.html").read_text()
    assert "word_logits" not in score().err


def test_a_system_is_named_by_the_end_of_its_path_that_tells_it_from_the_others(score, tmp_path):
    others = [write_predictions(tmp_path / folder / "dev.jsonl", SECOND) for folder in ("a/light", "b/robust")]
    score(*(f"--pred={path}" for path in others), "--html", tmp_path / "errors.html")
    index = index_of(tmp_path / "errors.html")
    assert [system["name"] for system in index["systems"]] == ["first.jsonl", "light/dev.jsonl", "robust/dev.jsonl"]


def test_a_csv_may_have_logits(cli, tmp_path):
    write_csv(tmp_path / "a.csv", [("id", "label", "word_logits"), (12, 3, json.dumps([0.5] * 6))])
    gold = write_jsonl(tmp_path / "gold.jsonl", [GOLD[1]])
    cli("score", "--gold", gold, "--pred", tmp_path / "a.csv", "--html", tmp_path / "errors.html")
    assert '"hasLogits": true' in (tmp_path / "errors.html").read_text()


def index_of(page):
    return json.loads(re.search('id="index">(.*?)</script>', page.read_text())[1])


def test_python_writes_the_commands_page(score, tmp_path):
    page = tmp_path / "errors.html"
    score("--html", page)
    from_command = page.read_text()
    semeval_c.score(GOLD, {"first.jsonl": FIRST}).write_html(page)
    assert page.read_text().replace("the gold data", "gold.jsonl") == from_command
    semeval_c.score(tmp_path / "gold.jsonl", tmp_path / "first.jsonl").write_html(str(page))
    assert page.read_text().replace("the gold data", "gold.jsonl") == from_command


def test_python_lists_texts_without_ids_by_index_and_keeps_the_systems_names(tmp_path):
    gold = [{"text": row["text"], "label": row["label"]} for row in GOLD]
    semeval_c.score(gold, {"dropout 1/2": [FIRST, SECOND]}).write_html(tmp_path / "errors.html")
    index = index_of(tmp_path / "errors.html")
    assert index["ids"] == ["0", "1", "2", "3"]
    assert [system["name"] for system in index["systems"]] == ["dropout 1/2, run 1", "dropout 1/2, run 2"]


def test_python_refuses_bare_labels_and_a_users_file(tmp_path):
    page = tmp_path / "errors.html"
    with pytest.raises(semeval_c.SemevalError, match='no "text"; give'):
        semeval_c.score([1, 2], [2, 2]).write_html(page)
    page.write_text("mine")
    with pytest.raises(semeval_c.SemevalError, match="would be replaced"):
        semeval_c.score(GOLD, FIRST).write_html(page)
    assert page.read_text() == "mine"
    semeval_c.score(GOLD, FIRST).write_html(page, force=True)
    assert index_of(page)["gold"] == [row["label"] for row in GOLD]


def test_an_ablations_page_has_every_test_set_and_run(tmp_path):
    tests = {"long": GOLD[:1], "short": GOLD[1:]}
    scores = semeval_c.cross_validate("ratio", plain_rows(12), test=tests, seeds=2, versus={"model": "constant"})
    scores.write_html(tmp_path / "errors.html")
    index = index_of(tmp_path / "errors.html")
    assert {"name": "test set", "values": ["long", "short"], "valueNumbers": [0, 1, 1, 1]} in index["fields"]
    errors = {system["name"]: abs(system["labels"][0] - GOLD[0]["label"]) for system in index["systems"]}
    assert list(errors) == ["ratio, run 1", "ratio, run 2", "constant, run 1", "constant, run 2"]
    assert list(errors.values()) == scores[0]["mae_by_run"] + scores[1]["mae_by_run"]


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(chromium, tmp_path):
    """Opens errors.html, which must ask for nothing else and raise no error."""
    page, requests, faults = chromium.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    address = (tmp_path / "errors.html").as_uri()

    def load():
        page.goto(address)
        return page

    yield load
    page.close()
    assert (requests, faults) == ([address], [])


@pytest.fixture
def page(score, open_page, tmp_path):
    score("--pred", write_predictions(tmp_path / "<b>.jsonl", SECOND), "--html", tmp_path / "errors.html")
    return open_page()


def cells(page, table):
    rows = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.eval_on_selector_all(f"#{table} tbody tr", rows)


def listed(page):
    return [row[0] for row in cells(page, "list")]


def flags(page):
    """How many words come before each flag."""
    return page.evaluate(
        """() => {
            const places = {};
            let words = 0;
            for (const span of document.getElementById("text").children) {
                if (span.dataset.name) places[span.dataset.name] = words;
                else words++;
            }
            return places;
        }"""
    )


@pytest.mark.browser
def test_the_summary_counts_the_errors_and_lists_the_texts_behind_a_count(page):
    assert cells(page, "systems") == [["A first.jsonl", "28.50", "2", "25.0%"], ["B <b>.jsonl", "2.50", "2.5", "25.0%"]]
    assert cells(page, "histogram") == [
        ["A", "1", "", "", "", "", "1", "1", "1", "", "", ""],
        ["B", "", "", "", "2", "1", "1", "", "", "", "", ""],
    ]
    assert cells(page, "pairs") == [["A", "", "2:11 tie"], ["B", "1:21 tie", ""]]
    page.get_by_label("A beats B").first.click()
    assert listed(page) == [HOSTILE, "12"]
    page.get_by_label("A's error is −101 or less").click()
    assert listed(page) == ["112"]
    page.click("#drop-selection")
    assert listed(page) == ["112", "9007199254740993", "12", HOSTILE]


@pytest.mark.browser
def test_the_filters_combine_and_the_figures_follow_them(page):
    page.get_by_label("generator").select_option(label="llama")
    assert (listed(page), cells(page, "systems")[0][1]) == (["9007199254740993", "12"], "2.00")
    page.get_by_label("domain").select_option(label="essay")
    assert listed(page) == ["12"]
    page.get_by_label("min words").fill("7")
    assert (listed(page), cells(page, "systems")[0][1]) == ([], "-")
    assert page.is_hidden("#text")
    for label, query, expected in [("max words", "6", ["12", HOSTILE]), ("text contains", "IS HU", [HOSTILE])]:
        page.click("#clear")
        page.get_by_label(label).fill(query)
        assert listed(page) == expected
    page.click("#clear")
    page.get_by_label("id contains").fill("12")
    assert (listed(page)[0], page.inner_text("#text-id")) == ("112", "12")


@pytest.mark.browser
def test_flags_and_heat_fall_on_the_tasks_words_and_texts_stay_text(page):
    page.get_by_label("id contains").fill("993")
    assert page.locator("#text .word").all_text_contents()[:4] == [" ", "two ", " ", "spaces\nand\u00a0a "]
    assert (page.text_content("#text"), flags(page)) == (ODD_TEXT, {"gold": 3, "A": 6, "B": 0})
    assert page.locator("#text .machine").count() == 4
    assert HOSTILE in page.inner_text("#text-fields") and page.locator("img").count() == 0
    assert "no word_logits" in page.inner_text("#heat-scale")

    page.get_by_label("id contains").fill("alert")
    assert flags(page) == {"gold": 5, "A": 5, "B": 0}

    page.get_by_label("id contains").fill("12")
    titles = page.eval_on_selector_all("#text .word", "words => words.map(word => word.title.split('logit ')[1])")
    assert titles == ["−4.0", "−0.5", "0", "+0.5", "+4.0", "+12.7 or beyond"]
    assert page.locator("#text .machine-heat").all_text_contents() == ["d ", "e ", "f"]
    assert "marks words 0 to 1, 4 to 5" in page.inner_text("#boundaries")
    page.select_option("#heat-system", label="none")
    assert page.locator("#text .machine-heat").count() == 0
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.browser
def test_the_keyboard_sorts_and_reaches_every_page_of_the_list(cli, open_page, tmp_path):
    gold = write_jsonl(tmp_path / "g", [{"id": n, "text": f"text {n} " + "w " * 30, "label": 2} for n in range(208)])
    runs = [[{"id": n, "label": 2 + 26 * (n == worst)} for n in range(208)] for worst in (205, 7)]
    options = [f"--run=mine={write_jsonl(tmp_path / str(number), run)}" for number, run in enumerate(runs)]
    cli("score", "--gold", gold, *options, "--html", tmp_path / "errors.html")
    page = open_page()
    assert [row[:2] for row in cells(page, "systems")] == [["A mine, run 1", "0.12"], ["B mine, run 2", "0.12"]]

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.text_content("#text").split(" ")[1]

    assert press("Tab", "Enter") == "205"
    assert [press(key) for key in ("ArrowDown", "j", "End", "k")] == ["0", "1", "207", "206"]
    assert page.inner_text("#page-range") == "201 to 208"
    page.get_by_label("Sort by B's error").focus()
    assert [press("Enter"), press("Enter")] == ["7", "0"]


@pytest.mark.browser
def test_a_flag_far_down_a_long_text_can_be_reached(cli, open_page, tmp_path):
    gold = write_jsonl(tmp_path / "g", [{"id": 1, "text": "word " * 3000, "label": 2900}])
    predictions = write_jsonl(tmp_path / "p", [{"id": 1, "label": -1}])
    cli("score", "--gold", gold, "--pred", predictions, "--html", tmp_path / "errors.html")
    page = open_page()
    assert flags(page) == {"A": 0, "gold": 2900} and "outside the text" in page.inner_text("#boundaries")
    assert page.is_hidden("#pairs")
    page.get_by_label("Go to gold's flag").press("Enter")
    flag, box = (page.locator(selector).bounding_box() for selector in (".flag[data-name=gold]", "#text-scroll"))
    assert box["y"] < flag["y"] < box["y"] + box["height"]
