"""The body of a load request. Its variables may be secrets, so no error quotes any of it."""

from __future__ import annotations

import json
from typing import NamedTuple


class LoadRequest(NamedTuple):
    code_path: str
    entry_point: str
    variables: dict[str, str]


def read_load_request(body: bytes) -> LoadRequest:
    """Raises ValueError for a request that is of no use."""
    try:
        sent = dict(json.loads(body))
        variables = dict(sent.get("variables") or {})
    except (TypeError, ValueError):
        raise ValueError("it is not JSON of the right shape") from None
    if not sent.get("filepath"):
        raise ValueError("filepath is missing")
    for name, value in variables.items():
        if not name or "=" in name or not isinstance(value, str) or "\0" in name + value:
            raise ValueError(
                f"the variable {json.dumps(name)} cannot be set: "
                'it needs a name without "=", and text without NUL; deliver binary data as a file'
            )
    # Version 1 has no entry points.
    entry_point = "" if sent.get("envVersion") == 1 else str(sent.get("functionName") or "")
    return LoadRequest(str(sent["filepath"]), entry_point, variables)
