"""The system calls by which a fork moves into its sandbox. Linux only."""

from __future__ import annotations

import ctypes
import os

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)
_functions = {name: _libc[name] for name in ("setns", "prctl", "capset", "syscall")}
_CapabilityHeader = ctypes.c_uint32 * 2
# The effective, permitted and inheritable sets: their low halves, and then their high ones.
_CapabilitySets = ctypes.c_uint32 * 6


def enter_namespace(descriptor: int) -> None:
    _call("setns", descriptor, 0)


def change_root(descriptor: int) -> None:
    os.fchdir(descriptor)
    os.chroot(".")


def drop_privileges(kept: int) -> None:
    """Leaves no capabilities but those kept, and no way to gain any."""
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("capset", _CapabilityHeader(_CAPABILITY_VERSION_3, 0), _CapabilitySets(kept, kept))


def restrict(call_number: int, ruleset: int, flags: int) -> None:
    """Applies a Landlock ruleset."""
    _call("syscall", call_number, ruleset, flags)


def _call(name: str, *arguments: object) -> None:
    words = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    if _functions[name](*words) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
