"""From a request's line and headers to a WSGI environment."""

from __future__ import annotations

import functools
import re
import sys
from urllib.parse import unquote

from .connection import Connection
from .errors import MalformedRequestError
from .wsgi import Environ

_MAX_HEAD_BYTES = 1 << 20  # As much as the router lets through.
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_MAX_REMEMBERED_LENGTH = 64
_NOT_A_HEADER = "a header line is not of the form 'Name: value'"
_PATH_VARIABLE = "x-fission-params-"


def take_head(connection: Connection, is_open: bool) -> Environ | None:
    """Returns None unless all of one has been received."""
    lines = _take_lines(connection, is_open)
    if not lines:
        return None
    parts = lines[0].rstrip("\r").split(" ")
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


def _take_lines(connection: Connection, is_open: bool) -> list[str]:
    data = connection.unread.lstrip(b"\r\n")
    end = _END_OF_HEAD.search(data, 0, _MAX_HEAD_BYTES)
    if end is not None:
        connection.unread = data[end.end() :]
        return data[: end.start()].decode("latin-1").split("\n")
    if len(connection.unread) >= _MAX_HEAD_BYTES or (data and not is_open):
        raise MalformedRequestError(f"the headers stop short, or exceed {_MAX_HEAD_BYTES} bytes")
    return []


def _add_headers(environ: Environ, lines: list[str]) -> None:
    for line in lines:
        name, colon, value = line.partition(":")
        if not colon:
            raise MalformedRequestError(_NOT_A_HEADER)
        key = _remembered_key_of(name) if len(name) <= _MAX_REMEMBERED_LENGTH else _key_of(name)
        if key in environ:
            environ[key] += ("; " if key == "HTTP_COOKIE" else ",") + value.strip(" \t\r")
        elif key:
            environ[key] = value.strip(" \t\r")


def _key_of(name: str) -> str:
    """Returns nothing for a header that is dropped."""
    if not name or " " in name or "\t" in name:
        raise MalformedRequestError(_NOT_A_HEADER)
    # WSGI cannot tell X_User from X-User, so one could pose as the other.
    if "_" in name and not name.lower().startswith(_PATH_VARIABLE):
        return ""
    key = name.upper().replace("-", "_")
    return key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else "HTTP_" + key


_remembered_key_of = functools.lru_cache(maxsize=256)(_key_of)
