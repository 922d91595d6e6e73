"""The load protocol: control requests until a function is loaded, and only the function after."""

from __future__ import annotations

import functools
import gc
import importlib
import json
import os
import sys
import threading
import time
from collections.abc import Iterable

from .errors import report
from .exchange import rehearse
from .hosts import Host, forget_flask, new_host, vendors_flask
from .load_request import LoadRequest, read_load_request
from .loader import built_folder, forget_function
from .wsgi import PEER, Environ, StartResponse, send_text

_GET = b"GET /?name=warm HTTP/1.1\r\nHost: localhost\r\nX-Forwarded-For: ::1\r\n\r\n"


class Runtime:
    """The WSGI application that the server runs."""

    def __init__(self, default_code_path: str, host: Host | None = None) -> None:
        self._default_code_path = default_code_path
        self._loading = threading.Lock()
        self._was_asked = False
        self._loaded: Host | None = None
        self._waiting = host or _warm_host()

    def __call__(self, environ: Environ, start_response: StartResponse) -> Iterable[bytes]:
        if self._loaded is not None:
            return self._loaded(environ, start_response)
        return send_text(start_response, *self._control(environ))

    def warm_up(self) -> None:
        """Loads and calls a function in a runtime that is then thrown away.

        A fork also needs this for its memory: it copies each page as it first uses an object there.
        """
        if self._was_asked:
            return
        host = new_host()
        rehearse(host, _GET)
        understudy = Runtime(self._default_code_path, host)
        body = json.dumps({"filepath": os.path.join(os.path.dirname(__file__), "warm_up_function.py")}).encode()
        rehearse(understudy, b"POST /v2/specialize HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        rehearse(understudy, _GET)
        forget_function()
        # A function in a package takes the import system's paths instead.
        del sys.modules[importlib.import_module(".warm_up_function", __package__).__name__]
        del host, understudy
        gc.collect()  # So that none is due during the cold start.

    def _control(self, environ: Environ) -> tuple[str, str]:
        """Returns the reply's status and text."""
        route = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        if route == "GET /healthz":
            return "200 OK", "ok"
        if environ["REQUEST_METHOD"] == "POST" and not _is_local(environ[PEER]):
            return "403 Forbidden", "only the fetcher, on loopback, may load a function"
        if route == "POST /specialize":
            return self._specialize(LoadRequest(self._default_code_path, "", {}))
        if route != "POST /v2/specialize":
            return "503 Service Unavailable", "no function is loaded yet: send POST /v2/specialize first"
        try:
            request = read_load_request(environ["wsgi.input"].read())
        except ValueError as error:
            return "400 Bad Request", f"bad load request: {error}"
        return self._specialize(request)

    def _specialize(self, request: LoadRequest) -> tuple[str, str]:
        if not self._loading.acquire(blocking=False):
            return "409 Conflict", "a function is being loaded already"
        self._was_asked = True
        try:
            os.environ.update(request.variables)
            if "TZ" in request.variables:
                time.tzset()
            self._loaded = self._load(os.path.abspath(request.code_path), request.entry_point)
        except BaseException as error:  # Code that calls sys.exit() has failed to load, too.
            self._loading.release()
            return "500 Internal Server Error", report(error)
        return "200 OK", ""

    def _load(self, code_path: str, entry_point: str) -> Host:
        host = self._waiting
        if os.path.isdir(code_path):
            sys.path.insert(0, code_path)
            inner = built_folder(code_path, entry_point)
            if inner:  # Its own modules are meant to be imported through it, and must not hide the standard library.
                sys.path.insert(_end_of_standard_library(), inner)
            if vendors_flask(code_path) or (inner and vendors_flask(inner)):
                forget_flask()
                host = new_host()
        host.load(code_path, entry_point)
        return host


def _end_of_standard_library() -> int:
    return next((index for index, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path))


def _is_local(peer: str) -> bool:
    return peer in ("", "::1") or peer.startswith(("127.", "::ffff:127."))


@functools.cache
def _warm_host() -> Host:
    """Does the imports and fills the caches that a first request would wait for. Forks inherit the result."""
    # Little that is imported is garbage, so looking for it is wasted, now and during a cold start.
    gc.disable()
    # A host of its own, because Flask refuses new hooks once it has served a request.
    rehearse(new_host(), _GET)
    host = new_host()
    gc.freeze()
    gc.enable()
    return host
