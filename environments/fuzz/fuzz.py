"""Feeds the Python runtime's parsers mutated input: fuzz.py SEED ROUNDS SECONDS. Each runs for at least both."""

from __future__ import annotations

import contextlib
import http.client
import io
import os
import random
import re
import socket
import sys
import time
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, cast

from fission_runtime.connection import Connection
from fission_runtime.errors import MalformedRequestError
from fission_runtime.load_request import read_load_request
from fission_runtime.request_body import attach_body
from fission_runtime.request_head import take_head

REQUESTS = [
    b"GET /a%20b?c=d HTTP/1.1\r\nHost: a\r\nCookie: a=b\r\nCookie: c=d\r\nX_User: e\r\n\r\nGET / HTTP/1.0\r\n\r\n",
    b"POST / HTTP/1.1\r\nContent-Length: 5\r\nX-Fission-Params-A_b: \xe9\r\n\r\nhelloGET / HTTP/1.1\r\n\r\n",
    b"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;x=y\r\nhi\r\nA\r\n0123456789\r\n0\r\nA: b\r\n\r\n",
]
LOADS = [b'{"filepath": "/a", "functionName": "b", "envVersion": 2, "variables": {"A": "b", "C": "\\u00e9"}}']
WORDS = [
    *rb"0 -1 +1 0x1 1_0 ffffffffffffffffff : ; , % _ [ ] { } null 1e999 \u0000 \ud800 =".split(),
    *(b"\r\n", b"\n", b"\r", b" ", b"\t", b"\0", b"\xdf", b"\xb2", b"\x85", b"\xa0", b'"'),
    *(b"Content-Length: 2\r\n", b"Transfer-Encoding: chunked\r\n", b"Content_Length: 1\r\n"),
]
# What the router can send.
WELL_FORMED = re.compile(rb"[A-Z]+ [!-~]+ HTTP/1\.1\r\n([\w-]+:[\t -~\x80-\xff]*\r\n)*\r\n")


def mutate(chance: random.Random, seeds: Sequence[bytes]) -> bytes:
    data = chance.choice(seeds)
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        end = start + chance.choice([0, 0, 1, 1, 2, 8])
        other = chance.choice(seeds)[chance.randrange(64) :][: chance.randrange(32)]
        word = chance.choice(WORDS)
        stretched = word * chance.choice([2] * 20 + [9000])
        data = data[:start] + chance.choice([b"", chance.randbytes(1), word, word, other, stretched]) + data[end:]
    return data


class Trickle(Connection):
    """Has all its bytes already, and gives them a few at a time."""

    def __init__(self, data: bytes, size: int) -> None:
        source = io.BytesIO(data)
        fake = SimpleNamespace(setblocking=lambda _: None, recv=lambda most: source.read(min(most, size)))
        super().__init__(cast(socket.socket, fake), "")

    def _wait(self, event: int, seconds: float | None = None) -> bool:
        return True


def read_requests(connection: Connection) -> list[dict[str, Any]]:
    """Returns the whole ones before the end, or before one that is malformed."""
    requests = []
    with contextlib.suppress(MalformedRequestError):
        while True:
            is_open = connection.receive()
            if (environ := take_head(connection, is_open)) is not None:
                attach_body(environ, connection)
                requests.append({**environ, "wsgi.input": environ["wsgi.input"].read()})
            elif not is_open:
                break
    return requests


def check_requests(data: bytes, chance: random.Random) -> None:
    """They do not depend on how they arrive, and the first is what the standard library reads."""
    requests = read_requests(Trickle(data, len(data)))
    assert requests == read_requests(Trickle(data, chance.randint(1, 9) + len(data) // 100)), "it depends on the pieces"
    head = WELL_FORMED.match(data)
    if head is None or head[0].count(b"\n") > 90 or len(head[0]) > 60000:
        return
    # A reply's headers and body are framed as a request's are.
    as_reply = io.BytesIO(b"HTTP/1.1 200 OK\r\n" + data.partition(b"\n")[2])
    want = http.client.HTTPResponse(cast(socket.socket, SimpleNamespace(makefile=lambda _: as_reply)))
    want.begin()
    has_body = "Content-Length" in want.headers or "Transfer-Encoding" in want.headers
    if not requests:
        assert has_body, "it was refused"
        return
    assert requests[0]["wsgi.input"] == (want.read() if has_body else b""), "the body differs"
    for name in want.headers:
        key = name.upper().replace("-", "_")
        values = [value.strip(" \t") for value in want.headers.get_all(name, [])]
        if "_" not in name and not key.startswith("X_FISSION_PARAMS"):
            got = requests[0][key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else "HTTP_" + key]
            assert got == ("; " if key == "COOKIE" else ",").join(values), f"{name} differs"


def check_load_request(data: bytes, _: random.Random) -> None:
    """One that is taken has variables that can be set."""
    try:
        request = read_load_request(data)
    except ValueError:
        return
    for name, value in request.variables.items():
        os.putenv("FUZZ_" + name, value)
        os.unsetenv("FUZZ_" + name)


def fuzz(check: Callable[[bytes, random.Random], None], seeds: Sequence[bytes], kept: Sequence[bytes]) -> None:
    chance, rounds, end = random.Random(int(sys.argv[1])), int(sys.argv[2]), time.monotonic() + float(sys.argv[3])
    done, first = 0, [*seeds, *kept]
    while done < rounds or time.monotonic() < end:
        data = first[done] if done < len(first) else mutate(chance, seeds)
        try:
            check(data, chance)
        except Exception as error:
            raise SystemExit(f"{check.__name__} fails with {error!r:.300} on {data!r:.2000}") from None
        done += 1
    print(f"{check.__name__}: {done} inputs")


# The last argument has the inputs that once failed.
fuzz(check_requests, REQUESTS, [])
fuzz(check_load_request, LOADS, [b"[" * 100_000, rb'{"filepath": "/a", "variables": {"A": "\ud800"}}'])
