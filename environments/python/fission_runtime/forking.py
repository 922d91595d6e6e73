"""Makes runtimes by forking one that has done its imports. Linux only.

The parent sees nothing of any function: it is sent a socket, and forks a keeper. The keeper reads an
order from that socket, forks the runtime into the sandbox that the order names, and reports how it ends.
The other side is the bundle's package internal/sandbox.
"""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import signal
import socket
import sys
from binascii import a2b_base64
from collections.abc import Iterator
from typing import Any, NoReturn

from .confinement import change_root, drop_privileges, enter_namespace, restrict

_MOST_DESCRIPTORS = 64
# The standard three, the control socket and the lifeline.
_OWN_DESCRIPTORS = 5


def fork_on_request(control_descriptor: int) -> None:
    """Returns in each new runtime, and never in the parent."""
    # The listing has a descriptor too.
    if len(os.listdir("/proc/self/task")) > 1 or len(os.listdir("/proc/self/fd")) > _OWN_DESCRIPTORS + 1:
        sys.exit("Python runtime: the interpreter has started a thread or opened a file, which forks must not share")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then collects the keepers.
    with socket.socket(fileno=control_descriptor) as control:
        while True:
            _, links, _, _ = socket.recv_fds(control, 1, 1)
            if not links:
                sys.exit()
            if os.fork() == 0:
                break
            os.close(links[0])
    _fork_runtime(socket.socket(fileno=links[0]))


def _fork_runtime(link: socket.socket) -> None:
    with _reporting_failure(link):
        os.setpgid(0, 0)  # It outlives the parent, and that one's group.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        _, descriptors, _, _ = socket.recv_fds(link, 1, _MOST_DESCRIPTORS)
        with link.makefile("rb") as stream:
            order = json.loads(stream.readline())
        for index in order["Namespaces"] or ():
            enter_namespace(descriptors[index])
        if runtime := os.fork():
            _keep(runtime, link, descriptors[order["Tether"]])
        _move_in(order, descriptors)
        _report(link, PID=os.getpid())
    link.close()
    _keep_only(descriptors[: order["Files"]])


def _move_in(order: dict[str, Any], descriptors: list[int]) -> None:
    os.setpgid(0, order["Group"])
    tether = descriptors[order["Tether"]]
    fcntl.fcntl(tether, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(tether, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(tether, fcntl.F_SETFL, os.O_ASYNC)
    if order["Root"]:
        change_root(descriptors[order["Root"]])
    if order["Root"] or order["Ruleset"]:
        drop_privileges(order["Capabilities"])
    if order["Ruleset"]:
        restrict(order["RestrictCall"], descriptors[order["Ruleset"]], order["RestrictFlags"])
    os.chdir(a2b_base64(order["WorkDir"]))
    for variable in order["Variables"] or ():
        name, _, value = a2b_base64(variable).partition(b"=")
        os.environb[name] = value


def _keep_only(descriptors: list[int]) -> None:
    """Renumbers these from 0, and closes all others."""
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, len(descriptors)) for descriptor in descriptors]
    for number, copy in enumerate(copies):
        os.dup2(copy, number)
    os.closerange(len(descriptors), 2 * _MOST_DESCRIPTORS)


def _keep(runtime: int, link: socket.socket, tether: int) -> NoReturn:
    for descriptor in set(range(_MOST_DESCRIPTORS)) - {link.fileno(), tether}:
        os.closerange(descriptor, descriptor + 1)
    _, status = os.waitpid(runtime, 0)
    with contextlib.suppress(OSError):  # It seldom has a group of its own.
        os.killpg(runtime, signal.SIGKILL)
    _report(link, Ended=True, Status=status)
    os._exit(0)


@contextlib.contextmanager
def _reporting_failure(link: socket.socket) -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # A fork that is not wholly confined must not go on.
        try:
            _report(link, Error=f"{type(error).__name__}: {error}")
        finally:
            os._exit(1)


def _report(link: socket.socket, **fields: object) -> None:
    link.sendall(json.dumps(fields).encode() + b"\n")
