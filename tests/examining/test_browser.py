"""The pages of `detect` and `serve` in a real browser, at a desk's width and a phone's."""

import csv
import io
import os
import shutil
from pathlib import Path
from threading import Semaphore

import pypdfium2
import pytest
from telltale import (
    ESSAY,
    FIRST,
    HONEST,
    HOSTILE,
    LONG,
    PROMPT,
    SECOND,
    TITLE,
    machine_words,
    own_words,
    serving,
    telltale,
)
from toy_documents import locked_pdf, word_essay

pytestmark = pytest.mark.browser
PNG = b"\x89PNG\r\n\x1a\n" + bytes(100)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def model():
    return telltale()


@pytest.fixture(scope="module")
def address(model):
    with serving(model) as address:
        yield address


@pytest.fixture(scope="module", params=[1280, 360])
def tab(request, browser):
    return browser.new_page(viewport={"width": request.param, "height": 800})


@pytest.fixture
def page(tab, address, tmp_path, monkeypatch):
    """It loads nothing from elsewhere, and its script meets no error."""
    monkeypatch.chdir(tmp_path)
    requests, errors = [], []
    tab.on("request", lambda sent: requests.append(sent.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.goto(address)
    yield tab
    own = (address, f"blob:{address}", tmp_path.as_uri(), "data:")
    assert ([url for url in requests if not url.startswith(own)], errors) == ([], [])


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name).absolute()


def fitting(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    return page


def open_saved(page, name):
    page.goto(Path(name).absolute().as_uri())
    assert page.locator("script").count() == 0
    return fitting(page)


def printed(page):
    sheets = pypdfium2.PdfDocument(page.pdf())
    return " ".join(word for sheet in sheets for word in sheet.get_textpage().get_text_bounded().split())


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def saved(page, button):
    with page.expect_download() as download:
        press(page, button)
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)


def drop(page, target, *paths):
    """As the system's file manager does it, so that a folder comes as a folder."""
    page.locator(target).scroll_into_view_if_needed()
    box, session = page.locator(target).bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})


def test_the_page_of_one_text_and_the_way_to_it_from_the_overview(page, examine):
    name, text = "<img src=x onerror=alert(1)>" + "#?%" * 30 + ".txt", ESSAY.replace("My gran", f"{HOSTILE} My gran")
    write(f"in/{name}", text)
    write("in/locked.pdf", locked_pdf())
    examine("in", "--out", "out", code=1)
    assert open_saved(page, "out/index.html").locator("td.result").all_inner_texts() == ["Evidence found", "Not read"]
    assert all(part in printed(page) for part in ("False alarms to expect", "locked with a password"))
    page.get_by_role("link", name=name).click()
    page.wait_for_url("**/img-*.html")
    assert (fitting(page).inner_text(".source"), page.text_content(".text")) == (name, text)
    assert page.locator(".text mark").all_text_contents() == [FIRST, SECOND]
    assert page.locator(".text .aside").first.text_content() == TITLE
    page.get_by_role("link", name="All texts").click()
    page.wait_for_url("**/index.html")


def test_a_pasted_text_is_still_there_to_edit(page):
    page.get_by_label("Paste a text").fill(ESSAY)
    press(page, "Examine")
    assert page.text_content(".text") == ESSAY
    assert fitting(page).locator(".text mark").all_text_contents() == [FIRST, SECOND]
    page.go_back()
    assert page.get_by_label("Paste a text").input_value() == ESSAY
    page.get_by_label("Paste a text").fill(f"{PROMPT}\n\n{HONEST}")
    page.get_by_text("Set the assignment's prompt aside").click()
    page.get_by_label("Words that you gave").fill(PROMPT)
    press(page, "Examine")
    assert (page.inner_text("#shown h1"), page.text_content(".aside")) == ("No machine text found", PROMPT)
    page.get_by_role("link", name="Examine another text").click()
    press(page, "Put the last texts back")
    assert page.get_by_label("Paste a text").input_value() == f"{PROMPT}\n\n{HONEST}"
    assert page.get_by_label("Paste a text").is_visible()
    # A browser writes all of these to disk.
    assert "harbour" not in page.evaluate("JSON.stringify([history.state, localStorage, sessionStorage, location])")


def test_results_remain_and_can_be_printed_and_saved(page):
    files = write("Zoë.docx", word_essay()), write("b.txt", HONEST), write("c.pdf", locked_pdf())
    page.set_input_files("#files", files)
    press(page, "Examine")
    page.get_by_role("link", name="Zoë.docx").click()
    assert page.text_content(".text") == ESSAY
    one, on_paper = saved(page, "Save the report"), printed(page)
    assert [part in on_paper for part in ("mud and gulls", "SHA-256", "b.txt", "Save")] == [True, True, False, False]
    page.evaluate("window.print = () => document.title = 'printing'")
    press(page, "Print")
    assert page.title() == "printing"
    page.go_back()
    assert fitting(page).locator("td.result").all_inner_texts() == ["Evidence found", "None found", "Not read"]
    sheet, whole = saved(page, "Save the CSV").read_bytes(), saved(page, "Save the report")
    assert sheet.startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(sheet.decode("utf-8-sig")))
    assert [row["file"] for row in rows] == ["Zoë.docx", "b.txt", "c.pdf"]
    assert open_saved(page, one).locator(".text").all_text_contents() == [ESSAY]
    assert open_saved(page, whole).locator(".text").all_text_contents() == [ESSAY, HONEST]


def test_drops_add_up_in_a_list(page):
    for name in ("class/c.txt", "class/late/d.txt", "class/.DS_Store", "class/.git/config", "other/a.txt"):
        write(name, own_words(name))
    drop(page, "#drop", write("a.txt", ESSAY))
    drop(page, "#text", Path("other/a.txt").absolute(), write("b.txt", HONEST))
    drop(page, "#drop", Path("a.txt").absolute(), Path("class").absolute())
    page.get_by_text("5 files").wait_for()
    listed = page.locator("#chosen bdi").all_inner_texts()
    assert listed == ["a.txt", "a.txt", "b.txt", "class/c.txt", "class/late/d.txt"]
    press(fitting(page), "Remove b.txt")
    press(page, "Examine")
    page.get_by_text("in 1 of 4 texts").wait_for()
    assert page.locator("td.file").all_inner_texts() == ["a.txt", "a (2).txt", "class/c.txt", "class/late/d.txt"]


def test_progress_is_shown_and_the_button_waits(page, model, monkeypatch):
    allowed, estimate, read = Semaphore(5), model.estimate, []

    def slowly(documents):
        read.append(allowed.acquire(timeout=60))
        return estimate(documents)

    monkeypatch.setattr(model, "estimate", slowly)
    page.set_input_files("#files", [write(f"{number}.txt", own_words(number)) for number in range(12)])
    page.locator("#examine").dblclick()
    page.get_by_text("5 of 12 texts examined").wait_for()
    assert (page.locator("#examine").is_disabled(), page.locator("progress").is_visible()) == (True, True)
    allowed.release(7)
    page.get_by_text("in none of 12 texts").wait_for()
    page.go_back()
    assert (page.locator("#examine").is_enabled(), len(read)) == (True, 12)
    press(page, "Examine")
    press(page, "Stop")
    page.wait_for_selector("#examine:enabled")
    allowed.release(100)
    assert (page.locator("progress").is_visible(), page.locator("#problem").is_visible()) == (False, False)


def test_each_label_on_the_strip_can_be_read_and_leads_to_its_passage(page):
    close = [f"{machine_words(n)}\n\n{' '.join(own_words(n).split()[:23])}." for n in range(10, 32)]
    page.get_by_label("Paste a text").fill("\n\n".join([LONG, *close, *map(own_words, range(40, 70))]))
    press(page, "Examine")
    page.wait_for_selector(".strip a")
    # Of each label's text: its ends are within its own link, and no other covers them.
    seen = fitting(page).eval_on_selector_all(
        ".strip a",
        """links => links.map(link => {
            link.scrollIntoView({block: "center"});
            const range = document.createRange();
            range.selectNodeContents(link);
            const {left, right, top, height} = range.getBoundingClientRect();
            return [left, right - 1].every(x => document.elementFromPoint(x, top + height / 2) === link) && link.text;
        })""",
    )
    assert seen == [str(number) for number in range(1, 25)]
    for number in (24, 1):
        page.locator(".strip a").nth(number - 1).click()
        strip, mark = (page.locator(name).bounding_box() for name in (".jump", f"#passage-{number}"))
        assert 0 <= strip["y"] < strip["y"] + strip["height"] <= mark["y"] < 800


def test_a_picture_and_too_large_a_file_are_explained(page):
    page.set_input_files("#files", write("scan.png", PNG))
    press(page, "Examine")
    assert all(part in page.get_by_role("alert").inner_text() for part in ("scan.png is a picture", ".docx, .pdf"))
    press(page, "Remove all")
    with Path("film.pdf").open("wb") as sparse:
        sparse.truncate(120_000_000)
    page.set_input_files("#files", "film.pdf")
    press(page, "Examine")
    said = fitting(page).get_by_role("alert").inner_text()
    assert all(part in said for part in ("film.pdf is too large: 120 MB", ".docx, .pdf", "100 MB"))


def write_class(count, folder="class"):
    """The first two of its essays hold machine passages."""
    texts = [f"{own_words(n)}\n\n{FIRST}\n\n{own_words(-n - 1)}\n\n{SECOND}" for n in range(2)]
    texts += [own_words(n) for n in range(2, count)]
    return [write(f"{folder}/student {number}.txt", text) for number, text in enumerate(texts)]


def results(page):
    page.wait_for_selector("#shown table")
    return page.locator("td.result").all_inner_texts()


def in_view(page, locator):
    box = locator.bounding_box()
    return 0 <= box["y"] <= page.viewport_size["height"] - min(box["height"], 40)


@pytest.mark.parametrize("target", ["#prompt", "summary"])
def test_a_file_dropped_on_the_prompts_box_is_the_prompt(page, target):
    if target == "#prompt":
        page.click("summary")
    drop(page, target, write("task.docx", word_essay()))
    page.get_by_text("task.docx").wait_for()
    page.set_input_files("#files", [write(f"{n}.txt", f"{FIRST}\n\n{own_words(n)}") for n in range(3)])
    press(fitting(page), "Examine")
    assert results(page) == ["None found"] * 3
    page.go_back()
    press(page, "Remove the prompt's file")
    press(page, "Examine")
    assert results(page) == ["Evidence found"] * 3


def test_essays_dropped_on_the_prompts_box_are_refused(page):
    essays = write_class(3)
    for dropped in (essays, [essays[0].parent]):
        page.reload()
        drop(page, "summary", *dropped)
        page.get_by_text("The prompt must be one file").wait_for()
        assert (page.locator("#chosen li").count(), page.locator("#prompt-chosen").is_visible()) == (0, False)


def test_another_examination_leaves_out_the_texts_of_the_last(page):
    page.get_by_label("Paste a text").fill(ESSAY)
    press(page, "Examine")
    page.get_by_role("link", name="Examine another text").click()
    page.set_input_files("#files", write_class(12))
    press(page, "Examine")
    assert len(results(page)) == 12
    drop(page, "#shown h1", write("a.txt", ESSAY), write("b.txt", HONEST))
    page.get_by_text("2 files,").wait_for()
    press(page, "Examine")
    assert len(results(page)) == 2


def test_a_look_at_the_last_results_loses_nothing_that_was_added_since(page):
    page.get_by_label("Paste a text").fill(ESSAY)
    press(page, "Examine")
    page.get_by_role("link", name="Examine another text").click()
    page.get_by_label("Paste a text").fill(HONEST)
    page.set_input_files("#files", write("a.txt", ESSAY))
    page.get_by_role("link", name="Back to the last results").click()
    page.get_by_role("link", name="Examine another text").click()
    assert (page.get_by_label("Paste a text").input_value(), page.locator("#chosen li").count()) == (HONEST, 1)


def test_two_writers_files_of_one_name_size_and_time_are_both_examined(page):
    for path in (write("a/essay.txt", own_words(1)), write("b/essay.txt", own_words(2))):
        os.utime(path, (0, 10**9))
        drop(page, "#drop", path)
    drop(page, "#drop", write("essay (2).txt", ESSAY))
    page.get_by_text("3 files,").wait_for()
    press(page, "Examine")
    assert len(results(page)) == 3
    assert page.locator("td.file").all_inner_texts() == ["essay (2).txt", "essay (3).txt", "essay.txt"]


def test_a_double_click_or_a_held_key_removes_one_file(page):
    page.set_input_files("#files", write_class(5))
    page.get_by_role("button", name="Remove student 0.txt").dblclick()
    assert page.locator("#chosen li").count() == 4
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    assert page.locator("#chosen bdi").all_inner_texts() == [f"student {number}.txt" for number in (2, 3, 4)]


def test_a_saved_report_is_named_for_the_student(page):
    page.set_input_files("#files", write("李明.docx", word_essay()))
    press(page, "Examine")
    assert saved(page, "Save the report").name == "李明-docx.html"


def test_reloading_asks_first_once_there_are_results(page):
    page.get_by_label("Paste a text").fill(ESSAY)
    press(page, "Examine")
    page.wait_for_selector("#shown h1")
    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    assert (asked.value.type, page.text_content(".text")) == ("beforeunload", ESSAY)


@pytest.mark.parametrize("report", ["serve", "out/index.html", "all.html"])
def test_the_overview_opens_on_the_flagged_texts_and_links_to_each_passage(page, examine, report):
    essays = write_class(12)
    if report == "serve":
        page.set_input_files("#files", essays)
        press(page, "Examine")
        results(page)
    else:
        examine("class", "--out", "out", "--html", "all.html")
        open_saved(page, report)
    flagged = fitting(page).locator("tr.machine")
    links = flagged.get_by_role("link", name="Passage").all()
    assert [in_view(page, link) for link in links] == [True] * 4
    links[1].click()
    page.wait_for_selector("mark[id$='-2']")
    assert in_view(page, page.locator("mark[id$='-2']").first)
