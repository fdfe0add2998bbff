"""`serve`, through Flask's test client and as a process on this computer."""

import io
import re
import tempfile
from urllib.parse import urlsplit

import pytest
import requests
from telltale import ESSAY, FIRST, HONEST, HOSTILE, telltale
from toy_documents import locked_pdf, pdf_essay, word_essay

from semeval_c.examining import server


@pytest.fixture
def client():
    return server.create_app(telltale()).test_client()


def upload(client, files, text=""):
    return client.post("/", data={"text": text, "files": [(io.BytesIO(data), name) for name, data in files.items()]})


def test_the_server_gives_the_json_of_detect(served, examine, tmp_path):
    (tmp_path / "a.txt").write_bytes(ESSAY.encode())
    with requests.Session() as session:
        session.trust_env = False
        answer = session.post(f"{served}detect", json={"text": ESSAY}, timeout=60).json()
    assert urlsplit(served).hostname == "127.0.0.1"
    assert answer == examine(tmp_path / "a.txt", "--json").json


def test_a_port_in_use_is_one_line(served, cli, telltale_options):
    port = urlsplit(served).port
    assert cli("serve", "--port", port, *telltale_options, code=1).err.startswith(f"error: port {port} cannot be used")


def test_offsets_fit_the_callers_own_line_endings(client):
    text = ESSAY.replace("\n", "\r\n")
    span = client.post("/detect", json={"text": text}).json["spans"][0]
    assert text[span["start_char"] : span["end_char"]] == FIRST


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"text": 3}', b'{"text": " "}', b"\xff", b"[" * 5000])
def test_a_bad_body_gets_its_cause(client, body):
    answer = client.post("/detect", data=body)
    assert answer.status_code == 400
    assert re.search("must be JSON|is empty", answer.json["error"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "127.0.0.1:8000"}, 200),
        ({"Host": "other.example"}, 400),
        ({"Host": "other.example", "Origin": "http://other.example"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_its_own_host_and_origin_are_answered(client, headers, status):
    assert client.post("/detect", json={"text": ESSAY}, headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status


def test_a_body_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(server, "MAX_BODY_BYTES", 1000)
    client = server.create_app(telltale()).test_client()
    for answer in (client.post("/detect", json={"text": ESSAY}), upload(client, {"a.txt": ESSAY.encode()})):
        assert answer.status_code == 413
        assert "may hold 1,000 bytes" in answer.text


def test_a_pasted_text_stays_text_on_a_page_that_loads_nothing(client):
    answer = upload(client, {}, f"{HOSTILE} {HONEST}")
    assert "No machine text found" in answer.text
    assert "<script" not in answer.text
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    assert answer.headers["Cache-Control"] == "no-store"


def test_several_files_get_an_overview(client):
    page = upload(client, {"a.docx": word_essay(), "b.pdf": pdf_essay(), "c.pdf": locked_pdf(), "~$a.docx": b"x"}).text
    assert re.findall('<tr class="(.*?)"', page) == ["machine", "machine", "unread"]
    assert page.count(FIRST) == 2


@pytest.mark.parametrize(("files", "cause"), [({}, "Paste a text, or"), ({"a.pdf": locked_pdf()}, "a.pdf is locked")])
def test_the_form_comes_back_with_the_cause(client, files, cause):
    answer = upload(client, files)
    assert answer.status_code == 400
    assert cause in answer.text
    assert "<form" in answer.text


def test_a_large_upload_never_reaches_the_disk(client, monkeypatch, tmp_path):
    content = ESSAY.encode() + b" " * 600_000
    body = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n%s\r\n--x--\r\n' % content
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert FIRST in client.post("/", data=body, content_type="multipart/form-data; boundary=x").text
