"""The end of a process that a function has forked, and that has come back to the server."""

from __future__ import annotations

import os
import sys
from typing import NoReturn

from .errors import report


def end_child(error: BaseException | None) -> NoReturn:
    """Exits as the interpreter would. The child shares its parent's connections, and must not answer on them."""
    status = 0 if error is None else 1
    try:
        if isinstance(error, SystemExit) and (error.code is None or isinstance(error.code, int)):
            status = error.code or 0
        elif error is not None:
            report(error)
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)
