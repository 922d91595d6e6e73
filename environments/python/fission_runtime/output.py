"""Standard output and error, with markers that tell the log each line's time and call."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import re
import select
import sys
import threading
import time
from typing import Any

from .calls import follow_threads, responsible_call

_REQUEST_ID = re.compile(r"[!-~]{1,128}")
# How long a thread waits for another to finish its line, before it ends that line itself.
_TURN_SECONDS = 0.25


class _MarkedFile(io.FileIO):
    """Holds nothing back, so a crash loses nothing. As print() writes a line in parts, threads take turns."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self._descriptor = descriptor
        self._forked = False
        self._lock = threading.RLock()
        self._line_ended = threading.Condition(self._lock)
        self._waiting = 0
        self._turns = 0
        # The thread whose line has yet to end, and whether more of it is about to come.
        self._author: int | None = None
        self._expects_more = False
        # Threads that were waited for in vain, and have not ended a line since.
        self._dawdlers: set[int] = set()

    def write(self, data: Any) -> int:
        text = data if type(data) is bytes else memoryview(data).tobytes()
        if self._forked:
            self._send(text)
        elif text:
            thread = threading.get_ident()
            with self._lock:
                if self._author is not None and self._author != thread:
                    self._await_turn()
                self._send(self._marked(text))
                if text[-1:] == b"\n":
                    self._author = None
                    self._dawdlers.discard(thread)
                    self._give_way()
                else:
                    self._author, self._expects_more = thread, thread not in self._dawdlers
        return len(text)

    def flush(self) -> None:
        """A line that is flushed unfinished, such as a progress bar, is not worth waiting for."""
        if self._author is not None and self._author == threading.get_ident():
            with self._lock:
                self._give_way()

    def end_own_line(self) -> None:
        if self._author is not None and self._author == threading.get_ident():
            with contextlib.suppress(OSError):  # The function has closed it.
                self.write(b"\n")

    def stop_marking(self) -> None:
        self._forked, self._author = True, None

    def _marked(self, text: bytes) -> bytes:
        if self._author is None:
            return _marker(text) + text
        # The rest of that line has its marker already.
        rest, newline, others = text.partition(b"\n")
        return rest + newline + _marker(others) + others if others else text

    def _await_turn(self) -> None:
        self._waiting += 1
        try:
            turn = None
            while self._expects_more and turn != self._turns:
                turn = self._turns
                self._line_ended.wait(_TURN_SECONDS)
        finally:
            self._waiting -= 1
        if self._author is not None:
            if self._expects_more:
                self._dawdlers.add(self._author)
            self._send(b"\n")
            self._author = None

    def _give_way(self) -> None:
        self._expects_more = False
        self._turns += 1
        if self._waiting:
            self._line_ended.notify()

    def _send(self, text: bytes) -> None:
        while text:
            try:
                text = text[os.write(self._descriptor, text) :]
            except BlockingIOError:  # A child process shares the setting, and has changed it.
                select.select([], [self._descriptor], [])


def _after_fork(file: _MarkedFile, stream: io.TextIOWrapper) -> None:
    """A child may serve any call. Processes cannot take turns, so it writes whole lines instead."""
    file.stop_marking()
    with contextlib.suppress(ValueError):  # The function has closed or detached it.
        stream.reconfigure(write_through=False, line_buffering=True)


def _marker(text: bytes) -> bytes:
    call = responsible_call()
    request_id = f" {call.request_id}".encode() if call and _REQUEST_ID.fullmatch(call.request_id) else b""
    return b"\x1efission1 %d %d%b\n" % (time.time_ns() // 1000, text.count(b"\n", 0, -1) + 1, request_id)


_files: list[_MarkedFile] = []


def mark_output() -> None:
    """Takes over both streams, but leaves a terminal alone."""
    follow_threads()
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None or stream.isatty():
            continue
        file = _MarkedFile(stream.fileno())
        file.name = stream.name
        marked = io.TextIOWrapper(file, stream.encoding, stream.errors, newline="\n", write_through=True)
        vars(marked)["mode"] = "w"
        setattr(sys, name, marked)
        setattr(sys, f"__{name}__", marked)
        os.register_at_fork(after_in_child=functools.partial(_after_fork, file, marked))
        _files.append(file)


def end_lines() -> None:
    """Sends what this thread has left unfinished, so that the log need not wait for it."""
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        for stream in (sys.stdout, sys.stderr):  # The function's own may have a buffer.
            with contextlib.suppress(Exception):
                stream.flush()
    for file in _files:
        file.end_own_line()
