"""Runs work on the main thread whenever it is free.

Functions written for a single-threaded server open an SQLite connection on import, or set
a signal handler; both work on one thread only. So requests that do not overlap all run on
the main thread, as the import did.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import NoReturn


class MainThread:
    def __init__(self) -> None:
        self._borrowed = threading.Lock()
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._finished: SimpleQueue[None] = SimpleQueue()

    def work(self) -> NoReturn:
        """Makes the calling thread the one that takes jobs."""
        while True:
            self._jobs.get()()
            self._finished.put(None)

    def run(self, job: Callable[[], None]) -> None:
        """Runs a job, which must not raise, on the main thread, or on this one if that is busy."""
        if not self._borrowed.acquire(blocking=False):
            job()
            return
        self._jobs.put(job)
        self._finished.get()
        self._borrowed.release()
