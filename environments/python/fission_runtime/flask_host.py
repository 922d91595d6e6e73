"""Calls the function as the view of a real Flask application."""

from __future__ import annotations

import logging
import os
from typing import Any

import flask

from .errors import report
from .loader import call, load_function
from .wsgi import Environ, Function


class _Request(flask.Request):
    def __init__(self, environ: Environ, *args: Any, **kwargs: Any) -> None:
        super().__init__(environ, *args, **kwargs)
        # Werkzeug merges leading slashes.
        raw_path = environ["PATH_INFO"]
        if raw_path.startswith("//"):
            self.path = raw_path.encode("latin-1").decode(errors="replace")


def _rehearsal() -> dict[str, object]:
    """Stands in for the function during the warm-up, and does what most functions do."""
    return {"name": flask.request.args.get("name"), "host": flask.request.headers.get("Host")}


def _internal_error(_error: Exception) -> flask.Response:
    return flask.Response("Internal server error", 500, mimetype="text/plain")


class FlaskHost(flask.Flask):
    """An application with no routes: every path and method is the function's."""

    request_class = _Request

    def __init__(self) -> None:
        super().__init__("function", static_folder=None, root_path=os.sep, instance_path=os.sep)
        self.logger.setLevel(logging.DEBUG)
        # A function that configures the root logger would otherwise see each line twice.
        self.logger.propagate = False
        self.register_error_handler(500, _internal_error)
        self.function: Function = _rehearsal

    def load(self, code_path: str, entry_point: str) -> None:
        self.root_path = code_path if os.path.isdir(code_path) else os.path.dirname(code_path)
        with self.app_context():  # Modules use current_app as they are imported.
            self.function = load_function(code_path, entry_point)

    def create_url_adapter(self, request: object) -> None:
        return None

    def dispatch_request(self, *_context: object) -> Any:
        result = call(self.function)
        if result is None:
            raise TypeError("the function returned None: return text, bytes, a dict, a list, a tuple or a Response")
        return result

    def log_exception(self, *args: Any) -> None:
        _, error, _ = args[-1]  # The exc_info comes last, whatever the version of Flask.
        report(error)
