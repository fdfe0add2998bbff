"""Defines the Flask application of `serve`: a page to paste a text into or drop files on, and a JSON endpoint.

It is for the person at this computer alone, and it stores nothing. Its routes are:

- `GET /`: the form, whose scripts are in `static/`.
- `POST /examine`: that form, answered with a line of JSON for each step, for those scripts.
- `POST /`: the same form, answered with one report page, for a browser without scripts.
- `POST /detect`: one text in JSON, answered with the JSON of `detect --json`.
"""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

from flask import Flask, Request, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from semeval_c.documents.reading import SUFFIXES, UnsupportedFormatError, read_pasted
from semeval_c.errors import DataError
from semeval_c.examining.examiner import examine, read_prompts
from semeval_c.examining.pages import Link, render
from semeval_c.examining.serving.listening import HOST, MAX_BODY_BYTES, listen
from semeval_c.examining.serving.submission import FRONT_LINK, PASTED_NAME, Submission
from semeval_c.models.base import Model
from semeval_c.progress import log

# The pages of all the files are held in memory, here and in the browser. This is room for a large class.
MAX_FILES = 500
# The form's parts besides those files: `text`, `prompt` and `prompt_file`.
_OTHER_FORM_PARTS = 3

# The page may load nothing from elsewhere, and the browser may keep no answer on disk.
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
    "img-src data:; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


class _InMemoryRequest(Request):
    """Keeps every upload in memory. Werkzeug would put a large one in a temporary file."""

    def _get_file_stream(self, *arguments: Any, **options: Any) -> IO[bytes]:
        return io.BytesIO()


def create_app(model: Model[Any]) -> Flask:
    """Return the application, which examines texts with this model."""
    app = Flask(__name__)
    app.request_class = _InMemoryRequest
    app.config.update(
        # Any other name is that of a site which has pointed itself at this computer (DNS rebinding).
        TRUSTED_HOSTS=[HOST, "localhost"],
        MAX_CONTENT_LENGTH=MAX_BODY_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_BODY_BYTES,
        MAX_FORM_PARTS=MAX_FILES + _OTHER_FORM_PARTS,
    )
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(Exception, _error_response)
    app.add_url_rule("/", "form", _form_page)
    app.add_url_rule("/", "page", lambda: _report_page(model), methods=["POST"])
    app.add_url_rule("/examine", "examine", lambda: _stream_examination(model), methods=["POST"])
    app.add_url_rule("/detect", "detect", lambda: _detect_json(model), methods=["POST"])
    return app


def serve(model: Model[Any], port: int) -> None:
    """Answer requests until the process is interrupted."""
    server = listen(create_app(model), port)
    log.info(f"Open http://{HOST}:{server.effective_port}/ in a browser. Ctrl+C stops the server.")
    server.run()


def _form_page(problem: str = "") -> str:
    """Return the form, with a message if the last request went wrong."""
    return render("form.html", problem=problem, accepted=_accepted(), max_bytes=MAX_BODY_BYTES, max_files=MAX_FILES)


def _report_page(model: Model[Any]) -> str:
    """Examine the posted form, and return the whole report as one page."""
    *_, results = Submission.read(request).examine(model, Link("/", "Examine another text"))
    return results["pages"][FRONT_LINK]["html"]


def _stream_examination(model: Model[Any]) -> Response:
    """Examine the posted form, and send each of its messages as a line of JSON as soon as it is known."""
    messages = Submission.read(request).examine(model)

    def lines() -> Iterator[str]:
        try:
            for message in messages:
                yield json.dumps(message) + "\n"
        except Exception as error:  # The status has been sent by now, so the error goes in the body.
            explanation, _ = _explain(error)
            yield json.dumps({"error": explanation}) + "\n"

    return Response(lines(), mimetype="application/x-ndjson")


def _detect_json(model: Model[Any]) -> Response:
    """Examine the text in a body of the form `{"text": ..., "prompt": ...}`."""
    try:
        body = request.get_json(force=True, silent=True)
    except RecursionError:
        body = None
    if not isinstance(body, dict):
        body = {}
    text = body.get("text")
    prompt = body.get("prompt") or ""
    if not (isinstance(text, str) and isinstance(prompt, str)):
        raise DataError('the body must be JSON of the form {"text": "..."}, with "prompt": "..." if there is one')
    if not text.strip():
        raise DataError("the text is empty")
    finding = examine(model, read_pasted(text, "the text"), PASTED_NAME, read_prompts(prompt))
    return jsonify(finding.details())


def _refuse_other_sites() -> None:
    """Refuse a request that a page of another origin made the browser send."""
    origin = request.host_url.rstrip("/")
    if request.headers.get("Origin", origin) != origin:
        abort(403, "Requests from other sites are refused.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_SECURITY_HEADERS)
    if request.path.endswith(".js") and response.status_code == 200:
        response.mimetype = "text/javascript"  # Windows' registry may name another type, which a browser refuses.
    return response


def _accepted() -> str:
    """Return the sentence that says which files may be sent, and how many."""
    return (
        f"It reads {', '.join(SUFFIXES)}, and a .zip of them: "
        f"up to {MAX_FILES} files and {MAX_BODY_BYTES // 10**6} MB at a time."
    )


def _explain(error: Exception) -> tuple[str, int]:
    """Return a message for the user and an HTTP status. An unexpected error is logged too."""
    if isinstance(error, RequestEntityTooLarge):
        return f"That is too much for one request. {_accepted()}", 413
    if isinstance(error, HTTPException):
        return str(error.description), error.code or 500
    if isinstance(error, UnsupportedFormatError):
        return f"{error}. {_accepted()}", 400
    if isinstance(error, DataError):
        return str(error), 400
    message = f"The text could not be examined: {type(error).__name__}: {error}".partition("\n")[0]
    log.error(message)
    return message, 500


def _error_response(error: Exception) -> tuple[Response | str, int]:
    """Answer an error in JSON where a program is asking, and otherwise with the form."""
    message, status = _explain(error)
    if request.path in ("/detect", "/examine"):
        return jsonify(error=message), status
    return _form_page(message), status
