"""Against a server on this machine. Drive's folder listing is replaced; the transfers are real."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import gdown
import pytest
from toys import DEV, read_jsonl, roft_rows, write_csv

from semeval_c.files import download, official

FILES = (official.TRAIN, official.DEV, official.TEST, official.GOLD)


@pytest.fixture
def server(monkeypatch):
    site = SimpleNamespace(pages={f"/{file.name}": DEV.read_bytes() for file in FILES}, asked=[], short=set())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            body = site.pages.get(self.path, b"Not Found")
            self.send_response(200 if self.path in site.pages else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: body.index(b"\n") + 1] if self.path in site.short else body)

        def log_message(self, *arguments):
            pass

    def listing(id, **options):
        names = [file.name for file in FILES if file.drive_folder == id] + ["subtaskA.jsonl"]
        return [SimpleNamespace(id=name, path=name) for name in names]

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(gdown, "download_folder", listing)
        monkeypatch.setattr(download, "DRIVE_FILE", site.url + "/{}")
        monkeypatch.setattr(download, "GITHUB_LISTING", site.url + "/listing")
        monkeypatch.setattr(download, "ROFT", site.url + "/roft.csv")
        yield site
        running.shutdown()


def test_only_subtask_c_is_fetched_and_only_once(server, cli, tmp_path):
    assert "differs from the official" in cli("download", "--out", tmp_path).err
    cli("download", "--out", tmp_path)
    assert server.asked == [f"/{file.name}" for file in FILES]
    assert (tmp_path / official.GOLD.name).read_bytes() == DEV.read_bytes()


@pytest.mark.parametrize("fault", ["html", "short", "missing"])
def test_a_failed_file_leaves_nothing_and_spares_the_others(server, cli, tmp_path, fault):
    path = f"/{official.TRAIN.name}"
    if fault == "html":
        server.pages[path] = b"<html>Too many users have downloaded this file.</html>"
    elif fault == "short":
        server.short.add(path)
    else:
        del server.pages[path]
    assert official.TRAIN.name in cli("download", "--out", tmp_path, code=1).err
    assert {path.name for path in tmp_path.iterdir()} == {file.name for file in FILES[1:]}


def test_seqxgpt_is_converted_from_characters_to_words(server, cli, tmp_path):
    rows = [{"text": "One two. Three four.", "label": label, "prompt_len": 8} for label in ("gpt2", "human")]
    server.pages["/a"] = "\n".join(map(json.dumps, rows)).encode()
    server.pages["/listing"] = json.dumps([{"name": "a.jsonl", "download_url": server.url + "/a"}]).encode()
    cli("download", "seqxgpt", "--out", tmp_path)
    converted = read_jsonl(tmp_path / "seqxgpt.jsonl")
    assert [(row["label"], row["generator"]) for row in converted] == [(2, "gpt2"), (4, "human")]


def test_roft(server, cli, tmp_path):
    cli("download", "roft", "--out", tmp_path / "data", code=1)
    assert not (tmp_path / "data").exists()
    server.pages["/roft.csv"] = write_csv(tmp_path / "source.csv", roft_rows(3)).read_bytes()
    cli("download", "roft", "--out", tmp_path / "data")
    assert (tmp_path / "data" / "roft.csv").read_bytes() == server.pages["/roft.csv"]
