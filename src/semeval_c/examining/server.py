"""A page to paste a text into or drop files on, for the person at this computer alone. It stores nothing."""

import io
import logging
from typing import IO, Any

from flask import Flask, Request, Response, abort, jsonify, request
from waitress import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from semeval_c.documents.reading import read_document
from semeval_c.errors import DataError, SetupError
from semeval_c.examining.judging import examine
from semeval_c.examining.overview import Overview, Row
from semeval_c.examining.pages import finding_page, form_page, overview_page
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.models.base import Model
from semeval_c.progress import log
from semeval_c.text.document import Document

HOST = "127.0.0.1"
MAX_BODY_BYTES = 50_000_000
MAX_FILES = 500

_PASTED = "The pasted text"
_BACK = ("/", "Examine another text")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class _InMemoryRequest(Request):
    def _get_file_stream(self, *arguments: Any, **options: Any) -> IO[bytes]:
        """Werkzeug would put a large upload in a temporary file."""
        return io.BytesIO()


def create_app(model: Model[Any]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.request_class = _InMemoryRequest
    app.config.update(
        TRUSTED_HOSTS=[HOST, "localhost"],  # Any other name is that of a site which has pointed itself at us.
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES,
        MAX_FORM_PARTS=MAX_FILES + 1,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _explain)
    app.add_url_rule("/", "form", _form)
    app.add_url_rule("/", "page", lambda: _page(model), methods=["POST"])
    app.add_url_rule("/detect", "detect", lambda: _detect(model), methods=["POST"])
    return app


def serve(model: Model[Any], port: int) -> None:
    # Waitress cuts off a body past its own limit with no page, and keeps on disk what passes its buffers.
    most = 2 * MAX_BODY_BYTES
    sizes = {"max_request_body_size": most, "inbuf_overflow": most + 1, "outbuf_overflow": 1 << 40}
    try:
        # One thread, since neither PDFium nor a tokenizer may be used from two.
        server = create_server(create_app(model), host=HOST, port=port, threads=1, **sizes)
    except OSError as error:
        raise SetupError(f"port {port} cannot be used: {error.strerror}; choose another with --port") from None
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of every request that has to wait.
    log.info(f"Open http://{HOST}:{server.effective_port}/ in a browser. Ctrl+C stops the server.")
    server.run()


def _refuse_other_sites() -> None:
    own = request.host_url.rstrip("/")
    if request.headers.get("Origin", own) != own:
        abort(403, "Requests from other sites are refused.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> tuple[Response | str, int]:
    if isinstance(error, RequestEntityTooLarge):
        status, message = 413, f"One request may hold {MAX_BODY_BYTES:,} bytes and {MAX_FILES} files at most."
    elif isinstance(error, HTTPException):
        status, message = error.code or 500, str(error.description)
    elif isinstance(error, DataError):
        status, message = 400, str(error)
    else:
        status, message = 500, f"The text could not be examined: {type(error).__name__}: {error}".partition("\n")[0]
        log.error(message)
    return (jsonify(error=message) if request.path == "/detect" else _form(message)), status


def _form(problem: str = "") -> str:
    return form_page(problem, MAX_BODY_BYTES // 10**6)


def _detect(model: Model[Any]) -> Response:
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    if not (isinstance(body, dict) and isinstance(text := body.get("text"), str)):
        raise DataError('the body must be JSON of the form {"text": "..."}')
    if not text.strip():
        raise DataError("the text is empty")
    if len(text) > MAX_LINE_CHARS:
        raise DataError(f"the text is longer than the limit of {MAX_LINE_CHARS:,} characters")
    # Line endings are kept, so that the offsets fit the text that the caller holds.
    return jsonify(examine(model, Document(text.rstrip()), _PASTED).as_json())


def _page(model: Model[Any]) -> str:
    streams = [(file.filename, file.stream) for file in request.files.getlist("files") if file.filename]
    if len(streams) > 1:
        streams = [(name, stream) for name, stream in streams if not name.startswith((".", "~$"))]
    if (pasted := request.form.get("text", "")).strip():
        streams.append((_PASTED, io.BytesIO(pasted.encode(errors="replace"))))
    if not streams:
        raise DataError("Paste a text, or choose a file.")
    if len(streams) == 1:
        [(name, stream)] = streams
        return finding_page(examine(model, read_document(stream, name), name), _BACK)
    overview, findings = Overview(model.card.calibration), []
    for name, stream in streams:
        try:
            findings.append(examine(model, read_document(stream, name), name))
            overview.rows.append(Row.of(findings[-1]))
        except DataError as error:
            overview.rows.append(Row.unread(name, name, error))
    return overview_page(overview, findings, _BACK)
