"""The web server behind `serve`: on this computer's own address alone, with no request or answer spooled to disk."""

import logging
import socket
from typing import Any

from waitress import create_server
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from semeval_c.errors import SetupError

HOST = "127.0.0.1"
MAX_BODY_BYTES = 100_000_000
# Waitress moves to a temporary file whatever outgrows a buffer, and answers a body past its limit with a bare error.
_NO_LIMITS = dict.fromkeys(("inbuf_overflow", "outbuf_overflow", "max_request_body_size"), 1 << 60)


class _Body(OverflowableBuffer):
    """What comes past the limit is read and dropped, so that the application can say what is wrong."""

    def append(self, data: bytes) -> None:
        if len(self) <= MAX_BODY_BYTES:
            super().append(data)


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)


class _Channel(HTTPChannel):
    parser_class = _Parser


def bound(port: int) -> socket.socket:
    """Waitress would bind with SO_REUSEADDR, which on Windows lets a second server take a port that is in use."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
    try:
        listener.bind((HOST, port))
    except OSError as error:
        listener.close()
        raise SetupError(f"port {port} cannot be used: {error.strerror}; choose another with --port") from None
    return listener


def listen(app: Any, port: int) -> Any:
    """A server, with `effective_port`, that answers once it is `run`."""
    # One thread, since neither PDFium nor a tokenizer may be used from two.
    server = create_server(app, sockets=[bound(port)], threads=1, **_NO_LIMITS)
    server.channel_class = _Channel
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of every request that has to wait.
    return server
