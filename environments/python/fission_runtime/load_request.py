"""The body of a load request. Its variables may be secrets, so no error quotes any of it."""

from __future__ import annotations

import json
from typing import NamedTuple


class LoadRequest(NamedTuple):
    code_path: str
    entry_point: str
    variables: dict[str, str]


def _is_text(value: object) -> bool:
    """JSON can also carry NUL, and half of a surrogate pair."""
    return isinstance(value, str) and "\0" not in value and value.encode(errors="replace").decode() == value


def read_load_request(body: bytes) -> LoadRequest:
    """Raises ValueError for a request that is of no use."""
    try:
        sent = dict(json.loads(body))
        variables = dict(sent.get("variables") or {})
    except (TypeError, ValueError, RecursionError):
        raise ValueError("it is not JSON of the right shape") from None
    if not sent.get("filepath"):
        raise ValueError("filepath is missing")
    for name, value in variables.items():
        if not _is_text(name) or not name or "=" in name or not _is_text(value):
            raise ValueError(
                f"the variable {json.dumps(name)} cannot be set: "
                'it needs a name without "=", and text without NUL; deliver binary data as a file'
            )
    # Version 1 has no entry points.
    entry_point = "" if sent.get("envVersion") == 1 else str(sent.get("functionName") or "")
    return LoadRequest(str(sent["filepath"]), entry_point, variables)
