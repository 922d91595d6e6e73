"""From a WSGI application's answer to bytes on a connection."""

from __future__ import annotations

import os
from collections.abc import Callable

from .connection import Connection
from .errors import report
from .stray_child import end_child
from .wsgi import Application, Environ, Headers, send_text

_BODILESS_STATUSES = ("204", "304")


class CallerGoneError(Exception):
    """Nobody is left to read the reply."""


class Reply:
    """The reply to one request."""

    def __init__(self, connection: Connection, environ: Environ) -> None:
        self._connection = connection
        self._environ = environ
        self._is_http11 = environ.get("SERVER_PROTOCOL") == "HTTP/1.1"
        self.keep_alive = self._is_http11 and "close" not in environ.get("HTTP_CONNECTION", "").lower()
        self._process = os.getpid()
        self._started = False
        self._unsent = b""
        self._chunked = False
        self._bytes_owed: int | None = None

    def produce(self, application: Application) -> None:
        """Runs the application, and sends all of its reply but the end, which finish sends."""
        try:
            self._relay(application)
        except CallerGoneError:
            self._cut_off()
        except BaseException as error:  # A function's sys.exit() must not end the process either.
            self._end_if_child(error)
            report(error)
            if self._started:
                self._cut_off()
            else:
                self._relay(lambda _, start: send_text(start, "500 Internal Server Error", "Internal server error"))

    def try_finish(self) -> bool:
        """Sends what there is room for, and says whether that was all."""
        if self._unsent:
            self._unsent = self._unsent[self._connection.offer(self._unsent) :]
        return not self._unsent

    def finish(self) -> None:
        if self._unsent:
            self._connection.send(self._unsent)

    def _end_if_child(self, error: BaseException | None = None) -> None:
        if os.getpid() != self._process:
            end_child(error)

    def _cut_off(self) -> None:
        """A closed connection is the only way left to say that the reply is incomplete."""
        self._unsent = b""
        self.keep_alive = False

    def _relay(self, application: Application) -> None:
        chunks = application(self._environ, self._start)
        try:
            for chunk in chunks:
                self._write(chunk)
                if self._bytes_owed == 0:
                    break
        finally:
            if hasattr(chunks, "close"):
                chunks.close()
        self._end_if_child()
        if self._chunked:
            self._unsent += b"0\r\n\r\n"
        elif self._bytes_owed:
            self.keep_alive = False

    def _start(self, status: str, headers: Headers, _exc_info: object = None) -> Callable[[bytes], None]:
        """WSGI's start_response."""
        lines = ["HTTP/1.1 " + status]
        self._bytes_owed = None
        for name, value in headers:
            key = name.lower()
            if key == "content-length":
                self._bytes_owed = max(int(value), 0)
            if key not in ("connection", "transfer-encoding"):  # These are the server's to choose.
                lines.append(f"{name}: {value}")

        if self._environ.get("REQUEST_METHOD") == "HEAD" or status.startswith(_BODILESS_STATUSES):
            self._bytes_owed = 0
        self._chunked = self._bytes_owed is None and self._is_http11
        if self._chunked:
            lines.append("Transfer-Encoding: chunked")
        if not self.keep_alive:
            lines.append("Connection: close")

        text = "".join(lines)
        if "\r" in text or "\n" in text:
            raise ValueError("a reply's status or header contains a line break")
        self._unsent = ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")
        return self._write

    def _write(self, chunk: bytes) -> None:
        self._end_if_child()
        if self._bytes_owed is not None:
            chunk = chunk[: self._bytes_owed]
            self._bytes_owed -= len(chunk)
        self._unsent += b"%x\r\n%b\r\n" % (len(chunk), chunk) if chunk and self._chunked else chunk
        if self._bytes_owed == 0:
            return
        try:
            if self._started and self._connection.has_hung_up():
                raise CallerGoneError
            self._started = True
            self._connection.send(self._unsent)
        except OSError as error:
            raise CallerGoneError from error
        self._unsent = b""
