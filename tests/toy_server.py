"""A web server on this machine, which can fail as real ones do."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote


@contextmanager
def serving(page, monkeypatch):
    """`page` gives a path's bytes, or None. `faults` holds, by a file's name, an iterator of what its requests get."""
    site = SimpleNamespace(asked=[], faults={}, waits=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(path := unquote(self.path))
            fault = next(iter(site.faults.get(path.rpartition("/")[2], ())), None)
            body = b"<html>Sign in</html>" if fault == "wrong" else page(path)
            status = 404 if body is None else {"missing": 404, "busy": 429, "down": 503}.get(fault, 200)
            body = body if status == 200 else b"No."
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            if fault == "busy":
                self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body[: body.index(b"\n") + 1] if fault == "short" else body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        site.url = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=site.waits.append))
        yield site
        running.shutdown()
