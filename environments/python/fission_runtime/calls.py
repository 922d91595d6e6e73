"""Which call the running code is working for."""

from __future__ import annotations

import functools
import threading
from contextvars import ContextVar

_current: ContextVar[Call | None] = ContextVar("fission_call", default=None)
_running: set[Call] = set()


class Call:
    """Covers the code within its "with" block, and the tasks and threads which that starts."""

    latest: Call | None = None

    def __init__(self, request_id: str) -> None:
        self.request_id = request_id
        self.began_alone = False

    def __enter__(self) -> None:
        _running.add(self)
        Call.latest, self.began_alone = self, len(_running) == 1
        _current.set(self)

    def __exit__(self, *_error: object) -> None:
        _current.set(None)
        _running.discard(self)


def responsible_call() -> Call | None:
    """A thread or a task that one call has started may go on to serve others, as those of a pool do.

    So a thread is that call's only while no other has run beside or after it, and so is a task
    that outlasts the call.
    """
    call = _current.get()
    if call in _running:
        return call
    call = call or getattr(threading.current_thread(), "_fission_call", None)
    return call if call is not None and call.began_alone and call is Call.latest else None


def follow_threads() -> None:
    """Makes each new thread remember which call has started it."""
    start = threading.Thread.start

    @functools.wraps(start)
    def start_for_call(thread: threading.Thread) -> None:
        vars(thread)["_fission_call"] = responsible_call()
        start(thread)

    threading.Thread.start = start_for_call  # type: ignore[method-assign, assignment]
