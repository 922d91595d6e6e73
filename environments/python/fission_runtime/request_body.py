"""A request's body, as a stream that ends where the next request begins."""

from __future__ import annotations

import io
from typing import Any

from .connection import Connection
from .errors import MalformedRequestError
from .wsgi import Environ

_MAX_LINE_BYTES = 8192
_DISCARD_BYTES = 65536


class Body(io.RawIOBase):
    """A body of a known length."""

    def __init__(self, connection: Connection, length: int) -> None:
        self._connection = connection
        self._remaining = length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        window = memoryview(buffer)[: self._remaining]
        if not window:
            return 0
        data = self._connection.read(len(window))
        if not data:
            raise MalformedRequestError("the request body stops short")
        window[: len(data)] = data
        self._remaining -= len(data)
        return len(data)

    def has_arrived(self) -> bool:
        """Whether the rest can be read without waiting."""
        return self._remaining <= len(self._connection.unread)

    def discard(self) -> None:
        """Reads whatever the function left unread."""
        if self.readinto(bytearray(1)):
            scratch = bytearray(_DISCARD_BYTES)
            while self.readinto(scratch):
                pass


class ChunkedBody(Body):
    """A body in chunks, each of a known length."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, 0)
        self._started = False
        self._ended = False
        self._broken = False

    def readinto(self, buffer: Any) -> int:
        if self._remaining == 0 and not self._ended:
            self._start_chunk()
        return super().readinto(buffer)

    def has_arrived(self) -> bool:
        return self._ended

    def _start_chunk(self) -> None:
        if self._broken or (self._started and self._read_line()):
            raise self._break()
        self._started = True
        size = self._read_line().partition(b";")[0].strip()
        if not size or size.strip(b"0123456789abcdefABCDEF"):
            raise self._break()
        self._remaining = int(size, 16)
        if self._remaining == 0:
            while self._read_line():  # WSGI has no place for trailers.
                pass
            self._ended = True

    def _read_line(self) -> bytes:
        line = self._connection.read_line(_MAX_LINE_BYTES)
        if not line.endswith(b"\r\n"):
            raise self._break()
        return line[:-2]

    def _break(self) -> MalformedRequestError:
        self._broken = True
        return MalformedRequestError("the chunked request body is malformed, or stops short")


def attach_body(environ: Environ, connection: Connection) -> Body | None:
    """Sets wsgi.input, and returns the body if there is one."""
    encoding = environ.get("HTTP_TRANSFER_ENCODING")
    length = environ.get("CONTENT_LENGTH", "0")
    body: Body | None
    if encoding is None:
        if not length.isdecimal() or len(length) > 18:
            raise MalformedRequestError("Content-Length is not a number")
        body = Body(connection, int(length)) if int(length) else None
    elif encoding.lower() == "chunked" and "CONTENT_LENGTH" not in environ:
        body = ChunkedBody(connection)
        environ["wsgi.input_terminated"] = True
    else:
        raise MalformedRequestError("Transfer-Encoding must be 'chunked', with no Content-Length")
    environ["wsgi.input"] = io.BytesIO() if body is None else io.BufferedReader(body)
    return body
