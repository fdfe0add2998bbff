"""`serve`, through Flask's test client and as a process on this computer."""

import io
import json
import re
import socket
import subprocess
import sys
import tempfile
import tracemalloc
import zipfile

import pytest
import requests
from telltale import ESSAY, FIRST, HONEST, HOSTILE, PROMPT, SECOND, Telltale, own_words, serving, telltale
from toy_documents import locked_pdf, pdf_essay, word_essay

from semeval_c.examining.serving import listening, server


@pytest.fixture
def client():
    return server.create_app(telltale()).test_client()


def upload(client, files, text=""):
    return client.post("/", data={"text": text, "files": [(io.BytesIO(data), name) for name, data in files.items()]})


def send(address, **body):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(address, **body, timeout=60)


def test_the_command_serves_the_json_of_detect_on_a_port_of_its_own(examine, cli, telltale_options, tmp_path):
    (tmp_path / "a.txt").write_bytes(ESSAY.encode())
    (tmp_path / "b.txt").write_bytes(SECOND.encode())
    command = [sys.executable, "-m", "semeval_c", "serve", "--port", "0", *telltale_options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address, port = re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline()).group(0, 1)
            answer = send(f"{address}detect", json={"text": ESSAY, "prompt": SECOND}).json()
            second = cli("serve", "--port", port, *telltale_options, code=1)
        finally:
            process.terminate()
    assert answer == examine(tmp_path / "a.txt", "--prompt", tmp_path / "b.txt", "--json").json
    assert answer["passages"] == [FIRST]
    assert second.err.startswith(f"error: port {port} cannot be used")


def test_on_windows_the_port_is_taken_exclusively(monkeypatch):
    """Only Windows has that option, so a harmless one stands in for it."""
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    with listening.bind_socket(0) as listener:
        options = [listener.getsockopt(socket.SOL_SOCKET, name) for name in (socket.SO_KEEPALIVE, socket.SO_REUSEADDR)]
        assert (listener.getsockname()[0], *map(bool, options)) == ("127.0.0.1", True, False)


def test_offsets_fit_the_callers_own_line_endings(client):
    text = ESSAY.replace("\n", "\r\n")
    span = client.post("/detect", json={"text": text}).json["spans"][0]
    assert text[span["start_char"] : span["end_char"]] == FIRST


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b'{"text": 3}', b'{"text": " "}', b"\xff", b"[" * 5000, b'{"text": "a", "prompt": 3}']
)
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


@pytest.mark.parametrize("path", ["", "detect"])
def test_a_body_past_the_limit_is_explained_and_not_kept(monkeypatch, path):
    for module in (listening, server):
        monkeypatch.setattr(module, "MAX_BODY_BYTES", 10**6)
    body, kind = bytes(20 * 10**6), {"Content-Type": "multipart/form-data; boundary=x"}
    with serving(telltale()) as address:
        tracemalloc.start()
        # With its size declared, and in chunks.
        answer = send(address + path, data=body if path else iter([body[: 10**5]] * 200), headers=kind)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert (answer.status_code, "up to 500 files and 1 MB" in answer.text) == (413, True)
    assert most < len(body) / 2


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


def test_a_zip_is_a_folder_whose_own_reports_are_left_out(client):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for number in range(4):
            archive.writestr(f"{number}/essay.txt", f"{PROMPT}\n\n{own_words(number)}")
    report = upload(client, {}, ESSAY).data
    page = upload(
        client, {"in/class.zip": packed.getvalue(), "in/report/a.html": report, "in/a.csv": HONEST.encode()}
    ).text
    assert re.findall('<tr class="(.*?)"', page) == ["undecided"] * 4 + ["unread"]


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        (["essay.txt", "essay.txt", "essay (2).txt"], ["essay.txt", "essay (3).txt", "essay (2).txt"]),
        (["essay (2).txt", "essay.txt", "essay.txt"], ["essay (2).txt", "essay.txt", "essay (3).txt"]),
        (["a/essay.txt", "b/essay.txt", "essay (2).txt"], ["a/essay.txt", "b/essay.txt", "essay (2).txt"]),
        (
            ["Zoë.txt", "Zoe\u0308.txt", "a/./b.txt", "a/b.txt"],
            ["Zoë.txt", "Zoe\u0308 (2).txt", "a/b.txt", "a/b (2).txt"],
        ),
    ],
)
def test_every_text_gets_a_name_that_no_other_has(client, sent, shown):
    files = [(io.BytesIO(own_words(number).encode()), name) for number, name in enumerate(sent)]
    page = client.post("/", data={"files": files}).text
    names = dict(re.findall(r'href="#(text\d)"><bdi>(.*?)<', page))
    assert [names[anchor] for anchor in sorted(names)] == shown


def test_a_file_cannot_take_the_name_of_the_pasted_text(client):
    page = upload(client, {"The pasted text": ESSAY.encode()}, HONEST).text
    assert len(set(re.findall("<bdi>(.*?)<", page))) == 2


def test_the_prompt_may_be_a_file_and_one_that_cannot_be_read_is_named(client):
    def post(name, data):
        return client.post("/", data={"text": f"{PROMPT}\n\n{HONEST}", "prompt_file": (io.BytesIO(data), name)})

    assert "No machine text found" in post("task.txt", PROMPT.encode()).text
    assert "Evidence of machine text" in post("", b"").text
    refused = post("task.pdf", locked_pdf())
    assert (refused.status_code, "file task.pdf is locked" in refused.text) == (400, True)


def test_a_failure_after_the_answer_has_begun_is_still_told(client, monkeypatch):
    monkeypatch.setattr(Telltale, "estimate", lambda self, documents: 1 / 0)
    answer = client.post("/examine", data={"text": ESSAY, "files": [(io.BytesIO(HONEST.encode()), "a.txt")]})
    first, last = map(json.loads, answer.text.splitlines())
    assert (first, "ZeroDivisionError" in last["error"]) == ({"done": 0, "total": 2}, True)


def test_neither_a_large_upload_nor_its_answer_reaches_the_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    content = ESSAY.replace("My gran", " " * 1_100_000 + "My gran")
    with serving(telltale()) as address:
        assert " " * 1_100_000 in send(address, files={"files": ("a.txt", content)}).text
