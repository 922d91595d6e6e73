"""An HTTP/1.1 server for one WSGI application, with a thread for each connection."""

from __future__ import annotations

import contextlib
import io
import socket
import sys
import threading
import time
from typing import NoReturn

from .calls import Call
from .errors import MalformedRequestError
from .main_thread import MainThread
from .output import end_lines
from .reply import Reply
from .request_body import attach_body
from .request_head import read_head
from .wsgi import PEER, Application, send_text

_ACCEPT_RETRY_SECONDS = 0.1


def serve(listener: socket.socket, application: Application) -> NoReturn:
    server = _Server(application)
    threading.Thread(target=server.accept, args=(listener,), daemon=True).start()
    server.main_thread.work()


class _Server:
    def __init__(self, application: Application) -> None:
        self._application = application
        self.main_thread = MainThread()

    def accept(self, listener: socket.socket) -> NoReturn:
        while True:
            try:
                connection, _ = listener.accept()
                threading.Thread(target=self._converse, args=(connection,), daemon=True).start()
            except (OSError, RuntimeError) as error:  # Out of descriptors or threads, for now.
                sys.stderr.write(f"Python runtime: cannot take a connection: {error}\n")
                time.sleep(_ACCEPT_RETRY_SECONDS)

    def _converse(self, connection: socket.socket) -> None:
        with connection, open(connection.fileno(), "rb", closefd=False) as stream, contextlib.suppress(OSError):
            connection.setblocking(True)  # Whatever default timeout the function has set.
            if connection.family != socket.AF_UNIX:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer = "" if connection.family == socket.AF_UNIX else connection.getpeername()[0]
            while self._exchange(connection, stream, peer):
                pass
            # Closing on unread bytes would reset the connection, and could lose the reply.
            connection.shutdown(socket.SHUT_WR)
            while stream.read1():
                pass

    def _exchange(self, connection: socket.socket, stream: io.BufferedIOBase, peer: str) -> bool:
        """Serves one request, and says whether another may follow."""
        try:
            environ = read_head(stream)
            if environ is None:
                return False
            environ[PEER] = peer
            body = attach_body(environ, stream)
        except MalformedRequestError as error:
            _refuse(connection, str(error))
            return False
        if environ.get("HTTP_EXPECT", "").lower() == "100-continue":
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")

        reply = Reply(connection, environ)
        self.main_thread.run(lambda: self._call(reply, environ.get("HTTP_X_FISSION_REQUEST_ID", "")))
        # Only now may the caller see the reply end: its next request must find the main thread free.
        reply.finish()
        if body is not None and reply.keep_alive:
            body.discard()
        return reply.keep_alive

    def _call(self, reply: Reply, request_id: str) -> None:
        with Call(request_id):
            reply.produce(self._application)
            end_lines()


def _refuse(connection: socket.socket, reason: str) -> None:
    reply = Reply(connection, {})
    reply.produce(lambda _, start_response: send_text(start_response, "400 Bad Request", reason))
    reply.finish()
