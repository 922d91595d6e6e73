"""From a code path and an entry point to the function."""

from __future__ import annotations

import os
import sys
from collections.abc import Coroutine
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from .errors import EntryPointError
from .wsgi import Function

_ALIAS = "fission_function"
_MOST_NAMES_SHOWN = 30


def load_function(code_path: str, entry_point: str) -> Function:
    """Takes a single file, or a directory that is on the import path already."""
    module_name, _, function_name = entry_point.rpartition(".")
    module_name, function_name = module_name or "main", function_name or "main"
    try:
        if os.path.isdir(code_path):
            module, subject = _import_module(code_path, module_name), f'module "{module_name}"'
        else:
            module, subject = _run_file(code_path), "the code"
        function: Function | None = getattr(module, function_name, None)
        if not callable(function):
            defined = _abridge(_functions_of(module))
            raise EntryPointError(f'{subject} has no function "{function_name}"; it defines {defined}')
    except EntryPointError as error:
        raise EntryPointError(f'entry point "{entry_point or "main.main"}": {error}') from None
    return function


def forget_function() -> None:
    """Undoes the loading of a single file."""
    sys.modules.pop(_ALIAS, None)


def built_folder(code_path: str, entry_point: str) -> str | None:
    """The folder that an entry point leads through, if a build has installed dependencies there."""
    folder = os.path.join(code_path, entry_point.replace("/", ".").partition(".")[0] or "main")
    return folder if os.path.isfile(os.path.join(folder, "requirements.txt")) else None


def call(function: Function) -> Any:
    """Calls a function, and awaits it if it is an "async def"."""
    result = function()
    if isinstance(result, Coroutine):
        import asyncio  # Slow to import, and rarely needed.

        return asyncio.run(result)
    return result


def _run_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise EntryPointError(f"there is no code at {path}")
    module = sys.modules[_ALIAS] = ModuleType(_ALIAS)
    module.__file__ = path
    with open(path, "rb") as source:
        code = compile(source.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


def _import_module(directory: str, name: str) -> ModuleType:
    name = name.replace("/", ".")
    top = name.partition(".")[0]
    if not top or PathFinder.find_spec(top, [directory]) is None:
        raise _no_such_module(directory, name)

    full_name = name
    if top in sys.modules or top in sys.builtin_module_names:
        # A module such as the function's email.py must neither lose to the library's nor replace it.
        package = sys.modules[_ALIAS] = ModuleType(_ALIAS)
        package.__path__ = [directory]
        package.__spec__ = ModuleSpec(_ALIAS, None, is_package=True)
        full_name = f"{_ALIAS}.{name}"
    # What an instance writes into its package ends with it, so saving bytecode would only slow the start.
    was_unsaved, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        __import__(full_name)
    except ModuleNotFoundError as error:
        if f"{full_name}.".startswith(f"{error.name}."):
            raise _no_such_module(directory, name) from None
        raise
    finally:
        sys.dont_write_bytecode = was_unsaved
    return sys.modules[full_name]


def _no_such_module(directory: str, name: str) -> EntryPointError:
    stem = name.replace(".", "/")
    parent = os.path.dirname(stem).strip("/")
    if not os.path.isdir(os.path.join(directory, parent)):
        parent = ""
    with os.scandir(os.path.join(directory, parent)) as entries:
        present = [os.path.join(parent, entry.name) + ("/" if entry.is_dir() else "") for entry in entries]
    listing = _abridge([entry for entry in present if not entry.endswith("__pycache__/")])
    return EntryPointError(f"looked for {stem}.py and {stem}/__init__.py; the package has {listing}")


def _functions_of(module: ModuleType) -> list[str]:
    members = vars(module).items()
    return [name for name, value in members if callable(value) and _home_of(value) == module.__name__]


def _home_of(value: object) -> object:
    try:
        return value.__module__
    except Exception:  # Proxies such as flask.request raise what they like.
        return None


def _abridge(names: list[str]) -> str:
    shown = ", ".join(sorted(names)[:_MOST_NAMES_SHOWN]) or "nothing"
    hidden = len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {hidden} more" if hidden > 0 else shown
