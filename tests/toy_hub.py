"""A stand-in for the Hugging Face Hub, on this machine."""

import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants
from toys import TRAIN

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        if self.server.status == "drop":
            return
        if self.server.busy.get(self.command):
            self.send_error(self.server.busy[self.command].pop())
            return
        if self.path.startswith("/api/"):  # transformers lists a tokenizer's files.
            files = [{"type": "file", "path": p.name, "size": 1, "oid": "0"} for p in self.server.folder.iterdir()]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(files if "/tree/" in self.path else {"id": "user/name"}).encode())
            return
        repo, _, rest = self.path.lstrip("/").partition("/resolve/")
        path = self.server.folder / rest.partition("/")[2]
        fault = "RepoNotFound" if repo != "user/name" else None if path.is_file() else "EntryNotFound"
        content = b"" if fault else path.read_bytes()
        self.send_response(404 if fault else self.server.status)
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest(), "Content-Length": len(content)}
        for name, value in (headers | ({"X-Error-Code": fault} if fault else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(cli, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.requests, server.status = tmp_path / "model", [], 200
    server.busy, server.waits = {}, []
    monkeypatch.setattr(time, "sleep", server.waits.append)
    cli("train", "ratio", "--train", TRAIN, "--out", server.folder)
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
