"""One request on a connection, and its reply."""

from __future__ import annotations

import socket

from .calls import Call
from .connection import Connection
from .errors import MalformedRequestError
from .output import end_lines
from .reply import Reply
from .request_body import Body, attach_body
from .request_head import take_head
from .wsgi import PEER, Application, Environ, send_text


class Exchange:
    def __init__(self, connection: Connection, environ: Environ, body: Body | None, application: Application) -> None:
        self._connection = connection
        self._environ = environ
        self._body = body
        self._application = application
        self._reply = Reply(connection, environ)

    def call(self) -> None:
        """Runs the application, and sends all of its reply but the end."""
        if self._environ.get("HTTP_EXPECT", "").lower() == "100-continue":
            self._connection.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        with Call(self._environ.get("HTTP_X_FISSION_REQUEST_ID", "")):
            self._reply.produce(self._application)
            end_lines()

    def try_finish(self) -> bool:
        """Finishes, unless that would mean waiting for the caller."""
        if not self._reply.try_finish() or (self._body is not None and not self._body.has_arrived()):
            return False
        self.finish()
        return True

    def finish(self) -> None:
        self._reply.finish()
        if not self._reply.keep_alive:
            # Closing on unread bytes would reset the connection, and could lose the reply.
            self._connection.closing = True
            self._connection.socket.shutdown(socket.SHUT_WR)
        elif self._body is not None:
            self._body.discard()


def next_exchange(connection: Connection, application: Application) -> Exchange | None:
    """Does not wait: returns None until a request's head is whole. Raises EOFError if no request will come."""
    is_open = connection.receive()
    if connection.closing:
        connection.unread = b""
    try:
        environ = take_head(connection, is_open)
        if environ is not None:
            environ[PEER] = connection.peer
            return Exchange(connection, environ, attach_body(environ, connection), application)
    except MalformedRequestError as error:
        reason = str(error)
        return Exchange(connection, {}, None, lambda _, start: send_text(start, "400 Bad Request", reason))
    if not is_open:
        raise EOFError
    return None


def rehearse(application: Application, request: bytes) -> None:
    """Serves a small request that nobody has sent."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(request)
        exchange = next_exchange(Connection(ours, ""), application)
        if exchange is not None:
            exchange.call()
            exchange.try_finish()
