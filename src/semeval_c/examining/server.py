"""A page to paste a text into or drop files on, for the person at this computer alone. It stores nothing."""

import io
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import IO, Any

from flask import Flask, Request, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from semeval_c.documents.listing import Entry, list_upload
from semeval_c.documents.reading import SUFFIXES, OtherKindError, read_pasted
from semeval_c.errors import DataError
from semeval_c.evaluation.report.tables import csv_text
from semeval_c.examining.examiner import examine, examine_all, is_one_file, read_prompts
from semeval_c.examining.finding import Finding
from semeval_c.examining.forms import is_report
from semeval_c.examining.listening import HOST, MAX_BODY_BYTES, listen
from semeval_c.examining.overview import Overview
from semeval_c.examining.pages import Link, finding_page, finding_section, overview_page, plain_name, render
from semeval_c.models.base import Model
from semeval_c.progress import log
from semeval_c.text.prompts import Prompt

MAX_FILES = 500

_PASTED = "The pasted text"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}

Event = dict[str, Any]


class _InMemoryRequest(Request):
    def _get_file_stream(self, *arguments: Any, **options: Any) -> IO[bytes]:
        """Werkzeug would put a large upload in a temporary file."""
        return io.BytesIO()


def create_app(model: Model[Any]) -> Flask:
    app = Flask(__name__)
    app.request_class = _InMemoryRequest
    app.config.update(
        TRUSTED_HOSTS=[HOST, "localhost"],  # Any other name is that of a site which has pointed itself at us.
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES,
        MAX_FORM_PARTS=MAX_FILES + 2,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _refuse)
    app.add_url_rule("/", "form", _form)
    app.add_url_rule("/", "page", lambda: _page(model), methods=["POST"])
    app.add_url_rule("/examine", "examine", lambda: _progress(model), methods=["POST"])
    app.add_url_rule("/detect", "detect", lambda: _detect(model), methods=["POST"])
    return app


def serve(model: Model[Any], port: int) -> None:
    server = listen(create_app(model), port)
    log.info(f"Open http://{HOST}:{server.effective_port}/ in a browser. Ctrl+C stops the server.")
    server.run()


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")
    if request.headers.get("Origin", own) != own:
        abort(403, "Requests from other sites are refused.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.path.endswith(".js") and response.status_code == 200:
        response.mimetype = "text/javascript"  # Windows' registry may name another type, which a browser refuses.
    return response


def _accepted() -> str:
    return (
        f"It reads {', '.join(SUFFIXES)}, and a .zip of them: "
        f"up to {MAX_FILES} files and {MAX_BODY_BYTES // 10**6} MB at a time."
    )


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, RequestEntityTooLarge):
        return f"That is too much for one request. {_accepted()}", 413
    if isinstance(error, HTTPException):
        return str(error.description), error.code or 500
    if isinstance(error, DataError):
        return f"{error}. {_accepted()}" if isinstance(error, OtherKindError) else str(error), 400
    log.error(message := f"The text could not be examined: {type(error).__name__}: {error}".partition("\n")[0])
    return message, 500


def _refuse(error: Exception) -> tuple[Response | str, int]:
    message, status = _explained(error)
    return (jsonify(error=message) if request.path in ("/detect", "/examine") else _form(message)), status


def _form(problem: str = "") -> str:
    return render("form.html", problem=problem, accepted=_accepted(), most_bytes=MAX_BODY_BYTES, most_files=MAX_FILES)


def _detect(model: Model[Any]) -> Response:
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    text, prompt = (body.get("text"), body.get("prompt") or "") if isinstance(body, dict) else (None, None)
    if not (isinstance(text, str) and isinstance(prompt, str)):
        raise DataError('the body must be JSON of the form {"text": "..."}, with "prompt": "..." if there is one')
    if not text.strip():
        raise DataError("the text is empty")
    return jsonify(examine(model, read_pasted(text, "the text"), _PASTED, read_prompts(prompt)).details())


def _sent() -> tuple[list[Entry], list[Prompt]]:
    entries, seen = [], Counter[str]()
    for file in request.files.getlist("files"):
        name, data = file.filename or "", file.read()
        file.close()
        seen[name] += 1
        if seen[name] > 1:  # Two writers' files may share a name.
            name = str((path := PurePosixPath(name)).with_stem(f"{path.stem} ({seen[name]})")) if name else ""
        if name and not ("/" in name and is_report(name, data)):
            entries += list_upload(name, data)
    # A form sends each line ending as CRLF.
    if (pasted := request.form.get("text", "").replace("\r\n", "\n")).strip():
        entries += list_upload(_PASTED, pasted.encode(errors="replace"))
    if not entries:
        raise DataError("Paste a text, or choose a file.")
    return entries, read_prompts(request.form.get("prompt", ""))


def _events(
    model: Model[Any], entries: Sequence[Entry], prompts: Sequence[Prompt], back: Link | None = None
) -> Iterator[Event]:
    """How many texts are done, and last the `pages`, by the links to them. That of `#top` shows the whole."""
    overview, sections, pages = Overview.of(model), {}, {}
    if is_one_file(entries):
        overview.add(finding := examine(model, entries[0].read(), entries[0].name, prompts))
        pages["#top"] = _saved(finding, back)
    else:
        answers = examine_all(model, entries, prompts)
        yield {"done": 0, "total": len(entries)}
        for answer in answers:
            anchor = overview.add(answer).anchor
            if isinstance(answer, Finding):
                sections[anchor], pages[f"#{anchor}"] = finding_section(answer, anchor), _saved(answer, back)
            yield {"done": len(overview.rows), "total": len(entries)}
        pages["#top"] = {"file": "report.html", "html": overview_page(overview, sections, back)}
    yield {"pages": pages, "sheet": "\ufeff" + csv_text(overview.sheet())}


def _saved(finding: Finding, back: Link | None) -> dict[str, str]:
    return {"file": f"{plain_name(finding.source)}.html", "html": finding_page(finding, back)}


def _progress(model: Model[Any]) -> Response:
    """For the page's script: a line of JSON for each event, as it happens."""
    events = _events(model, *_sent())

    def lines() -> Iterator[str]:
        try:
            for event in events:
                yield json.dumps(event) + "\n"
        except Exception as error:  # The status has been sent by now.
            yield json.dumps({"error": _explained(error)[0]}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson")


def _page(model: Model[Any]) -> str:
    *_, last = _events(model, *_sent(), ("/", "Examine another text"))
    return last["pages"]["#top"]["html"]
