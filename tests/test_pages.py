"""Every page in a real browser: wide, narrow and printed."""

import json
import shutil

import pypdfium2
import pytest
from telltale import ESSAY, FIRST, HOSTILE, LONG, SECOND, TITLE
from toy_documents import locked_pdf, word_essay
from toys import plain_rows, write_jsonl

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[1280, 360])
def visit(request, browser):
    def open_page(address):
        page, requests = browser.new_page(viewport={"width": request.param, "height": 800}), []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(address := address if isinstance(address, str) else address.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address]
        return fitting(page)

    return open_page


def fitting(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.locator("script").count() == 0
    return page


def printed(page):
    return " ".join(
        word for sheet in pypdfium2.PdfDocument(page.pdf()) for word in sheet.get_textpage().get_text_bounded().split()
    )


def test_the_page_of_one_text(visit, examine, tmp_path):
    text = ESSAY.replace("My gran", f"{HOSTILE} My gran")
    (tmp_path / "a.txt").write_text(text)
    examine(tmp_path / "a.txt", "--html", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.text_content(".text") == text
    assert page.locator(".text mark").all_text_contents() == [FIRST, SECOND]
    assert page.locator(".text .aside").first.text_content() == TITLE
    assert all(part in printed(page) for part in ("Evidence of machine text", "1 in 100", "mud and gulls"))


def test_the_strip_of_a_long_text_leads_to_each_passage(visit, examine, tmp_path):
    (tmp_path / "a.txt").write_text(LONG)
    examine(tmp_path / "a.txt", "--html", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    for number in (2, 1):
        page.locator(".strip a").nth(number - 1).click()
        strip, mark = (page.locator(name).bounding_box() for name in (".jump", f"#passage-{number}"))
        assert 0 <= strip["y"] < strip["y"] + strip["height"] <= mark["y"] < 800


def test_the_overview_leads_to_each_text_and_back(visit, examine, tmp_path):
    name = "<img src=x onerror=alert(1)>" + "#?%" * 30 + ".docx"
    (tmp_path / name).write_bytes(word_essay())
    (tmp_path / "locked.pdf").write_bytes(locked_pdf())
    examine(tmp_path, "--out", tmp_path / "out", code=1)
    page = visit(tmp_path / "out" / "index.html")
    assert page.locator("td.result").all_inner_texts() == ["Evidence found", "Not read"]
    assert all(part in printed(page) for part in ("False alarms to expect", "locked with a password"))
    page.get_by_role("link", name=name).click()
    page.wait_for_url("**/img-*.html")
    assert fitting(page).inner_text(".source") == name
    page.get_by_role("link", name="All texts").click()
    page.wait_for_url("**/index.html")


def test_a_text_is_pasted_and_files_are_given(visit, served):
    page = visit(served)
    assert "Paste a text" in printed(page)
    page.get_by_label("Paste a text").fill(ESSAY)
    page.get_by_role("button", name="Examine", exact=True).click()
    assert page.text_content(".text") == ESSAY
    assert fitting(page).locator(".text mark").all_text_contents() == [FIRST, SECOND]
    page.get_by_role("link", name="Examine another text").click()
    files = {"a.docx": word_essay(), "b.pdf": locked_pdf()}
    page.set_input_files("#files", [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])
    page.get_by_role("button", name="Examine", exact=True).click()
    assert page.text_content(".text") == ESSAY
    assert fitting(page).locator("td.result").all_inner_texts() == ["Evidence found", "Not read"]


def test_the_comparison(visit, cli, light, tmp_path):
    rows = [{**row, "text": HOSTILE + row["text"]} for row in plain_rows(9, domain=HOSTILE, generator=HOSTILE)]
    cli("compare", write_jsonl(tmp_path / "a.jsonl", rows), "--model", light, "--out", tmp_path / "out")
    page = visit(tmp_path / "out" / "report.html")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert HOSTILE in page.inner_text("main")
    assert page.locator("table").count() == len(json.loads((tmp_path / "out" / "tables.json").read_text())) == 8
    assert page.locator(".mark.true").count() == 3
