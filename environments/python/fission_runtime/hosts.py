"""Chooses what calls the function: the package's Flask, the interpreter's, or none."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Protocol

from .wsgi import Environ, StartResponse

# Flask and what it imports. They work only as a set.
_FLASK_PACKAGES = ("flask", "werkzeug", "jinja2", "markupsafe", "itsdangerous", "click", "blinker")


class Host(Protocol):
    """A WSGI application around one function."""

    def load(self, code_path: str, entry_point: str) -> None: ...

    def __call__(self, environ: Environ, start_response: StartResponse, /) -> Iterable[bytes]: ...


def new_host() -> Host:
    """Uses whichever Flask the import path offers now."""
    try:
        from .flask_host import FlaskHost
    except ImportError:
        # A Flask that is there but broken explains itself when the function imports it.
        from .plain_host import PlainHost

        return PlainHost()
    return FlaskHost()


def vendors_flask(directory: str) -> bool:
    return any(os.path.isfile(os.path.join(directory, name, "__init__.py")) for name in _FLASK_PACKAGES)


def forget_flask() -> None:
    """Makes the next import of Flask search the import path again."""
    for name in list(sys.modules):
        if name.partition(".")[0] in _FLASK_PACKAGES or name == f"{__package__}.flask_host":
            del sys.modules[name]
