"""Errors as a function's author should see them."""

import os
import sys
import traceback

_RUNTIME_DIRECTORY = os.path.dirname(__file__) + os.sep


class EntryPointError(Exception):
    """The code has no such function. The message is the whole explanation."""


class MalformedRequestError(OSError):
    """The bytes on a connection are not HTTP, or stop short."""


def report(error: BaseException) -> str:
    """Writes the interpreter's account of an error to stderr, and returns it."""
    description = str(error) if isinstance(error, EntryPointError) else _trace(error) + _remedy(error)
    sys.stderr.write(description.rstrip() + "\n")
    return description


def _trace(error: BaseException) -> str:
    trace = traceback.TracebackException.from_exception(error)
    # Everything up to our last frame only leads to the function.
    ours = [index for index, frame in enumerate(trace.stack) if frame.filename.startswith(_RUNTIME_DIRECTORY)]
    theirs = trace.stack[ours[-1] + 1 :] if ours else []
    # An error from within the runtime, such as a failed read, still needs the function's frames.
    frames = theirs or [frame for frame in trace.stack if not frame.filename.startswith(_RUNTIME_DIRECTORY)]
    trace.stack[:] = [frame for frame in frames if not frame.filename.startswith("<frozen importlib")]
    return "".join(trace.format())


def _remedy(error: BaseException) -> str:
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    module = error.name.partition(".")[0]
    return (
        f'Add the package that provides "{module}" to requirements.txt, and deploy the source with --src '
        "to an environment that has a builder (--builder python).\n"
    )
