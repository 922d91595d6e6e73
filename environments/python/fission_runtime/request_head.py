"""From a request's line and headers to a WSGI environment."""

from __future__ import annotations

import io
import sys
from urllib.parse import unquote

from .errors import MalformedRequestError
from .wsgi import Environ

_MAX_HEAD_BYTES = 1 << 20  # As much as the router lets through.
_PATH_VARIABLE = "x-fission-params-"


def read_head(stream: io.BufferedIOBase) -> Environ | None:
    """Returns None if the connection ends before another request starts."""
    lines = _read_lines(stream)
    if not lines:
        return None
    parts = lines[0].split(" ")
    if len(parts) != 3 or parts[2] not in ("HTTP/1.1", "HTTP/1.0"):
        raise MalformedRequestError("the request line is not HTTP/1.1")
    method, target, protocol = parts
    path, _, query = target.partition("?")
    environ: Environ = {
        "REQUEST_METHOD": method,
        "REQUEST_URI": target,
        "RAW_URI": target,
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "SERVER_PROTOCOL": protocol,
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "8888",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": False,
        "wsgi.run_once": False,
    }
    _add_headers(environ, lines[1:])

    # The peer is always the router, which says who called it.
    if "HTTP_X_FORWARDED_FOR" in environ:
        environ["REMOTE_ADDR"] = environ["HTTP_X_FORWARDED_FOR"].partition(",")[0].strip()
    if environ.get("HTTP_X_FORWARDED_PROTO") == "https":
        environ["wsgi.url_scheme"] = "https"
    return environ


def _read_lines(stream: io.BufferedIOBase) -> list[str]:
    lines: list[str] = []
    allowance = _MAX_HEAD_BYTES
    while True:
        line = stream.readline(allowance)
        allowance -= len(line)
        if not line.endswith(b"\n"):
            if lines or line:
                raise MalformedRequestError(f"the headers stop short, or exceed {_MAX_HEAD_BYTES} bytes")
            return lines
        text = line.rstrip(b"\r\n").decode("latin-1")
        if text:
            lines.append(text)
        elif lines:
            return lines


def _add_headers(environ: Environ, lines: list[str]) -> None:
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon or not name or " " in name or "\t" in name:
            raise MalformedRequestError("a header line is not of the form 'Name: value'")
        # WSGI cannot tell X_User from X-User, so one could pose as the other.
        if "_" in name and not name.lower().startswith(_PATH_VARIABLE):
            continue
        key = name.upper().replace("-", "_")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
            key = "HTTP_" + key
        value = value.strip(" \t")
        if key in environ:
            value = environ[key] + ("; " if key == "HTTP_COOKIE" else ",") + value
        environ[key] = value
