"""A caller's socket, with what has arrived on it and is yet to be read."""

from __future__ import annotations

import select
import selectors
import socket
import threading

_RECEIVE_BYTES = 65536
# Neither takes a descriptor.
_Waiter = getattr(selectors, "PollSelector", selectors.SelectSelector)


class Connection:
    """Neither receive nor offer waits for the caller."""

    def __init__(self, sock: socket.socket, peer: str) -> None:
        sock.setblocking(False)
        self.socket = sock
        self.peer = peer
        self.unread = b""
        # Set once the last reply is sent.
        self.closing = False
        # Held by the thread that serves it.
        self.claim = threading.Lock()

    def receive(self) -> bool:
        """Takes what has arrived, and says whether more can."""
        try:
            data = self.socket.recv(_RECEIVE_BYTES)
        except BlockingIOError:
            return True
        self.unread += data
        return bool(data)

    def await_more(self, seconds: float) -> bool:
        """Says whether there is something to read, or an end, in that time."""
        return bool(self.unread) or self._wait(selectors.EVENT_READ, seconds)

    def read(self, limit: int) -> bytes:
        """Returns nothing only at the end."""
        while not self.unread:
            try:
                return self.socket.recv(min(limit, 4 * _RECEIVE_BYTES))
            except BlockingIOError:
                self._wait(selectors.EVENT_READ)
        data, self.unread = self.unread[:limit], self.unread[limit:]
        return data

    def read_line(self, limit: int) -> bytes:
        """Returns nothing if the line is too long, or has no end."""
        while (length := self.unread.find(b"\n", 0, limit) + 1) == 0:
            if len(self.unread) >= limit:
                return b""
            self._wait(selectors.EVENT_READ)
            if not self.receive():
                return b""
        return self.read(length)

    def offer(self, data: bytes | memoryview) -> int:
        """Sends as much as there is room for, and returns how much that was."""
        try:
            return self.socket.send(data)
        except BlockingIOError:
            return 0

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest := rest[self.offer(rest) :]:
            self._wait(selectors.EVENT_WRITE)

    def has_hung_up(self) -> bool:
        """Looks for the half-close by which the router says that its caller has gone."""
        # Only Linux can see it behind an unread body.
        hang_up = getattr(select, "POLLRDHUP", 0)
        if hang_up:
            poller = select.poll()
            poller.register(self.socket, hang_up)
            return bool(poller.poll(0))
        try:
            return not self.socket.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            return False

    def _wait(self, event: int, seconds: float | None = None) -> bool:
        with _Waiter() as waiter:
            waiter.register(self.socket, event)
            return bool(waiter.select(seconds))
