"""Runs the application of `serve` in Waitress, a WSGI server, on this computer's loopback address alone.

Waitress is adjusted in two ways. It never spools a request or an answer to disk, since they hold students' texts. And
it passes on a request that is too large, without its body's tail, so that the application can explain the limit.
"""

import logging
import socket
from typing import Any

from waitress import create_server
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from semeval_c.errors import SetupError

HOST = "127.0.0.1"
# A request is held in memory whole. This is room for a class's essays, with their pictures.
MAX_BODY_BYTES = 100_000_000
# Waitress moves to a temporary file whatever outgrows a buffer, and answers a body past its limit with a bare error.
# So all three of its limits are put out of reach.
_NO_LIMITS = dict.fromkeys(("inbuf_overflow", "outbuf_overflow", "max_request_body_size"), 1 << 60)


class _CappedBuffer(OverflowableBuffer):
    """Keeps a request's body up to the limit, and drops the rest."""

    def append(self, data: bytes) -> None:
        if len(self) <= MAX_BODY_BYTES:
            super().append(data)


class _CappingParser(HTTPRequestParser):
    """Parses a request, and collects its body in a `_CappedBuffer`."""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _CappedBuffer(self.adj.inbuf_overflow)


class _CappingChannel(HTTPChannel):
    """Handles a connection with a `_CappingParser`."""

    parser_class = _CappingParser


def bind_socket(port: int) -> socket.socket:
    """Return a socket that is bound to this port. 0 takes any free one.

    Waitress itself would bind with SO_REUSEADDR, which on Windows lets a second server take a port that is in use.
    """
    listener = socket.socket()
    reuse_option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
    listener.setsockopt(socket.SOL_SOCKET, reuse_option, 1)
    try:
        listener.bind((HOST, port))
    except OSError as error:
        listener.close()
        raise SetupError(f"port {port} cannot be used: {error.strerror}; choose another with --port") from None
    return listener


def listen(app: Any, port: int) -> Any:
    """Return a server for the WSGI application. It has `effective_port`, and answers once its `run` is called."""
    # One thread, since neither PDFium nor a tokenizer may be used from two.
    server = create_server(app, sockets=[bind_socket(port)], threads=1, **_NO_LIMITS)
    server.channel_class = _CappingChannel
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of every request that has to wait.
    return server
