"""Both pages in a real browser, wide and narrow."""

import shutil

import pytest
from toys import plain_row, plain_rows, write_jsonl

pytestmark = pytest.mark.browser

HOSTILE = "<script>document.title='ran'</script><img/src=x>$\\frac$"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(params=[1280, 360])
def visit(request, browser):
    def open_page(path):
        page, requests = browser.new_page(viewport={"width": request.param, "height": 800}), []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
        assert page.locator("script").count() == 0
        assert HOSTILE in page.inner_text("main")
        return page

    return open_page


def test_the_page_of_one_text(visit, cli, robust, tmp_path):
    text = f"{HOSTILE} {plain_row(1, 60, 60)['text']}"
    (tmp_path / "a.txt").write_text(text)
    cli("detect", tmp_path / "a.txt", "--model", robust, "--html", tmp_path / "a.html")
    page = visit(tmp_path / "a.html")
    assert page.text_content(".text") == text
    assert page.locator(".text .mark").count() == 1
    assert text.rstrip().endswith("".join(page.locator(".text .shade4").all_text_contents()))
    assert page.locator(".text .shade4").last.is_visible()


def test_the_comparison(visit, cli, light, tmp_path):
    rows = [{**row, "text": HOSTILE + row["text"]} for row in plain_rows(9, domain=HOSTILE, generator=HOSTILE)]
    cli("compare", write_jsonl(tmp_path / "a.jsonl", rows), "--model", light, "--out", tmp_path / "out")
    page = visit(tmp_path / "out" / "report.html")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
    assert page.locator("table").count() == 4
    assert page.locator(".mark.true").count() == 3
