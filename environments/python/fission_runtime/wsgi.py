"""The vocabulary of WSGI, which the standard library has only from Python 3.11."""

from collections.abc import Callable, Iterable
from typing import Any

Environ = dict[str, Any]
Headers = list[tuple[str, str]]
StartResponse = Callable[..., Any]
Application = Callable[[Environ, StartResponse], Iterable[bytes]]
Function = Callable[[], Any]

# The key of the address that a request came from, which is empty on a Unix socket. REMOTE_ADDR is what a header says.
PEER = "fission.peer"


def send_text(start_response: StartResponse, status: str, text: str) -> list[bytes]:
    body = text.encode(errors="backslashreplace")
    start_response(status, [("Content-Type", "text/plain; charset=utf-8"), ("Content-Length", str(len(body)))])
    return [body]
