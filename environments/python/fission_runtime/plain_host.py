"""Calls the function where there is no Flask, and accepts the same return forms."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

from .loader import call, load_function
from .wsgi import Environ, Function, Headers, StartResponse


class PlainHost:
    def __init__(self) -> None:
        self.function: Function = dict  # Stands in during the warm-up.

    def load(self, code_path: str, entry_point: str) -> None:
        self.function = load_function(code_path, entry_point)

    def __call__(self, _environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        body, status, given_headers = _unpack(call(self.function))
        content_type = "text/html; charset=utf-8"
        if isinstance(body, (dict, list)):
            body = json.dumps(body, separators=(",", ":"), sort_keys=True, default=_to_json) + "\n"
            content_type = "application/json"

        defaults = [("Content-Type", content_type)]
        chunks: Iterable[bytes]
        if isinstance(body, (str, bytes, bytearray)):
            content = _to_bytes(body)
            defaults.append(("Content-Length", str(len(content))))
            chunks = [content]
        elif isinstance(body, Iterator):
            chunks = _stream(body)
        else:
            kind = "None" if body is None else type(body).__name__
            raise TypeError(f"the function returned {kind}: return text, bytes, a dict, a list, a tuple or a generator")

        headers = _header_list(given_headers)
        given = {name.lower() for name, _ in headers}
        start_response(_status_line(status), [pair for pair in defaults if pair[0].lower() not in given] + headers)
        return chunks


def _unpack(result: Any) -> tuple[Any, Any, Any]:
    """Returns the body, the status and the headers."""
    if not isinstance(result, tuple):
        return result, 200, ()
    if len(result) == 3:
        return result
    if len(result) != 2:
        raise TypeError("a returned tuple must be (body, status), (body, headers) or (body, status, headers)")
    body, extra = result
    return (body, 200, extra) if isinstance(extra, (Mapping, list, tuple)) else (body, extra, ())


def _status_line(status: int | str | None) -> str:
    if isinstance(status, str) and not status.isdecimal():
        return status
    code = 200 if status is None else int(status)
    try:
        return f"{code} {HTTPStatus(code).phrase}"
    except ValueError:
        return f"{code} Unknown"


def _header_list(headers: Any) -> Headers:
    pairs = headers.items() if isinstance(headers, Mapping) else headers or ()
    return [
        (name, str(value))
        for name, values in pairs
        for value in (values if isinstance(values, (list, tuple)) else [values])
    ]


def _stream(chunks: Iterator[str | bytes]) -> Iterator[bytes]:
    try:
        yield from map(_to_bytes, chunks)
    finally:
        if hasattr(chunks, "close"):
            chunks.close()


def _to_bytes(text: str | bytes | bytearray) -> bytes:
    return text.encode() if isinstance(text, str) else b"" + text


def _to_json(value: Any) -> object:
    """Serialises what Flask's encoder does beyond the standard one."""
    # All slow to import, and rarely needed.
    import calendar
    import dataclasses
    import datetime
    import decimal
    import email.utils
    import uuid

    if isinstance(value, datetime.date):
        fields = value.utctimetuple() if isinstance(value, datetime.datetime) else value.timetuple()
        return email.utils.formatdate(calendar.timegm(fields), usegmt=True)
    if isinstance(value, (decimal.Decimal, uuid.UUID)):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
