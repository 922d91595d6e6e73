"""Threads for the work that the main thread cannot take."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

_IDLE_SECONDS = 60

Job = Callable[[], None]


class Workers:
    """As many threads as there are jobs at once."""

    def __init__(self) -> None:
        self._idle: list[SimpleQueue[Job]] = []

    def start(self, job: Job) -> None:
        """Raises RuntimeError if that needs one more thread than the system allows."""
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._work, args=(inbox,), daemon=True).start()
        inbox.put(job)

    def _work(self, inbox: SimpleQueue[Job]) -> None:
        while True:
            try:
                job = inbox.get(timeout=_IDLE_SECONDS)
            except Empty:
                with contextlib.suppress(ValueError):  # A job is on its way.
                    self._idle.remove(inbox)
                    return
            else:
                job()
                self._idle.append(inbox)
