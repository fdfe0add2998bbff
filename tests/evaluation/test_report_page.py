"""The report of `compare` in a real browser, wide and narrow."""

import json
import shutil

import pytest
from toys import plain_rows, write_jsonl

HOSTILE = "<script>alert(1)</script><img src=x>"


@pytest.mark.browser
def test_the_comparison(cli, light, tmp_path):
    from playwright.sync_api import sync_playwright

    rows = [{**row, "text": HOSTILE + row["text"]} for row in plain_rows(3, 1000, domain=HOSTILE, generator=HOSTILE)]
    cli("compare", write_jsonl(tmp_path / "a.jsonl", rows), "--model", light, "--out", tmp_path)
    with sync_playwright() as playwright:
        page, requests = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("request", lambda sent: requests.append(sent.url))
        page.goto(address := (tmp_path / "report.html").as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [address]
        for width in (1280, 360):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
        assert (HOSTILE in page.inner_text("main"), page.locator("script").count()) == (True, 0)
        means, *others = json.loads((tmp_path / "tables.json").read_text())
        assert page.locator("table").count() == 1 + len(others)
        assert page.locator("td b").first.inner_text() == min((row[1].split()[0] for row in means["rows"]), key=float)
        assert sorted(page.locator(".text").all_text_contents()) == sorted(row["text"] for row in rows)
        assert page.locator(".mark.true").count() == page.locator(".mark.predicted").count() == 3
