"""An HTTP/1.1 server for the runtime's WSGI application.

The main thread serves requests one after another, and waits for nothing but the application.
That is the fastest way, as threads would only compete for the interpreter. It also suits
functions written for a single-threaded server, which open an SQLite connection on import, or
set a signal handler: both work on one thread only.

A deputy thread gives other threads the requests that arrive while the application keeps the
main thread waiting.
"""

from __future__ import annotations

import contextlib
import functools
import selectors
import socket
import sys
import threading
import time
from collections.abc import Callable
from select import select
from typing import NoReturn

from .connection import Connection
from .errors import report
from .exchange import Exchange, next_exchange
from .runtime import Runtime
from .workers import Job, Workers
from .wsgi import Application

# How often the deputy looks at a main thread that is keeping up.
_DEPUTY_SECONDS = 0.001
# One quick call marks the function as quick for a spell. A slow one may only have waited for the interpreter.
_QUICK_CALL_SECONDS, _QUICK_SPELL_SECONDS = 0.0005, 0.25
# How long another thread waits for the next request on its connection.
_LINGER_SECONDS = 0.05
_RETRY_SECONDS = 0.1
# A runtime that was started for a waiting call is asked to load sooner than this, and so never warms up.
_IDLE_SECONDS = 0.02


def serve(listener: socket.socket, runtime: Runtime) -> NoReturn:
    server = _Server(listener, runtime)
    threading.Thread(target=server.deputize, daemon=True).start()
    while server.serve_ready(_IDLE_SECONDS):
        pass
    runtime.warm_up()
    while True:
        server.serve_ready()


class _Server:
    def __init__(self, listener: socket.socket, application: Application) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._is_tcp = listener.family != socket.AF_UNIX
        self._application = application
        self._workers = Workers()
        self._main_is_calling = False
        self._call_began = self._quick_until = 0.0
        self._selector = selectors.DefaultSelector()
        self._selector.register(listener, selectors.EVENT_READ)
        # The lock covers these, the selector's registrations, and the giving up of a claim.
        self._lock = threading.Lock()
        self._watched: dict[Connection, int] = {}

    def serve_ready(self, timeout: float | None = None) -> bool:
        """Is the main thread's work. It says whether there was any."""
        ready = self._selector.select(timeout)
        for key, _ in ready:
            connection = self._claim(key)
            if connection is not None and self._serve(connection, self._call_on_main):
                self._release(connection)
        return bool(ready)

    def deputize(self) -> NoReturn:
        while True:
            select([self._selector], [], [])
            if not self._main_is_held_up():
                time.sleep(_DEPUTY_SECONDS)
                continue
            for key, _ in self._selector.select(0):
                connection = self._claim(key)
                if connection is None:
                    continue
                if self._main_is_calling:
                    self._delegate(connection, functools.partial(self._serve_beside_main, connection))
                else:
                    self._release(connection)

    def _main_is_held_up(self) -> bool:
        """A quick function that prints lets this thread run too, but is about to return."""
        now = time.monotonic()
        return self._main_is_calling and (now > self._quick_until or now - self._call_began > _QUICK_CALL_SECONDS)

    def _claim(self, key: selectors.SelectorKey) -> Connection | None:
        """Returns the connection that an event is for, unless another thread has it."""
        connection: Connection | None = key.data
        if connection is None:
            self._accept()
            return None
        with self._lock:
            if connection.claim.acquire(blocking=False):
                return connection
            self._watch(connection, 0)  # Or its body would wake this thread again and again.
        return None

    def _accept(self) -> None:
        while True:
            try:
                sock, address = self._listener.accept()
            except BlockingIOError:
                return
            except OSError as error:
                _pause("take a connection", error)
                return
            connection = Connection(sock, address[0] if self._is_tcp else "")
            if self._is_tcp:
                with contextlib.suppress(OSError):  # It has been reset already.
                    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                self._watch(connection, selectors.EVENT_READ)

    def _serve(self, connection: Connection, call: Callable[[Exchange], None]) -> bool:
        """Serves one request, and says whether this thread still has the connection."""
        try:
            exchange = next_exchange(connection, self._application)
            if exchange is None:
                self._release(connection, needs_more=True)
                return False
            call(exchange)
            # Only now may the caller see the reply end: its next request must find the main thread free.
            if exchange.try_finish():
                return True
            self._delegate(connection, functools.partial(self._finish, connection, exchange))
        except (OSError, EOFError):
            self._close(connection)
        except Exception as error:  # Neither the caller nor this thread may be lost to it.
            self._close(connection)
            with contextlib.suppress(Exception):  # The function may have closed stderr.
                report(error)
        return False

    def _serve_beside_main(self, connection: Connection) -> None:
        """Keeps the connection while a slow function's calls overlap. A quick one is better off on one thread."""
        while self._serve(connection, Exchange.call):
            is_slow = time.monotonic() > self._quick_until
            if not (is_slow and connection.await_more(_LINGER_SECONDS) and self._main_is_calling):
                self._release(connection)
                return

    def _call_on_main(self, exchange: Exchange) -> None:
        began = self._call_began = time.monotonic()
        self._main_is_calling = True
        try:
            exchange.call()
        finally:
            self._main_is_calling = False
        if time.monotonic() - began < _QUICK_CALL_SECONDS:
            self._quick_until = began + _QUICK_SPELL_SECONDS

    def _finish(self, connection: Connection, exchange: Exchange) -> None:
        try:
            exchange.finish()
            self._release(connection)
        except OSError:
            self._close(connection)

    def _delegate(self, connection: Connection, job: Job) -> None:
        with self._lock:
            self._watch(connection, 0)
        try:
            self._workers.start(job)
        except RuntimeError as error:
            self._close(connection)
            _pause("start a thread", error)

    def _release(self, connection: Connection, needs_more: bool = False) -> None:
        events = selectors.EVENT_READ
        if connection.unread and not needs_more:
            # A request that has been received already brings no event, but the room for its reply does.
            events |= selectors.EVENT_WRITE
        with self._lock:
            self._watch(connection, events)
            connection.claim.release()

    def _close(self, connection: Connection) -> None:
        """It stays claimed, since another thread may yet have an event for it."""
        with self._lock:
            self._watch(connection, 0)
        connection.socket.close()

    def _watch(self, connection: Connection, events: int) -> None:
        if self._watched.get(connection, 0) == events:
            return
        if self._watched.pop(connection, 0):
            self._selector.unregister(connection.socket)
        if events:
            self._selector.register(connection.socket, events, connection)
            self._watched[connection] = events


def _pause(attempt: str, error: Exception) -> None:
    """Is for a lack of descriptors or threads, which may pass."""
    sys.stderr.write(f"Python runtime: cannot {attempt}: {error}\n")
    time.sleep(_RETRY_SECONDS)
