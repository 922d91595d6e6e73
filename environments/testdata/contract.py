"""The function behind TestContract. The query's "do" picks the behaviour."""

import logging
import os
import sys
import time

from flask import request


def wait_at(gate):
    sys.stderr.write(f"waiting at {gate}\n")
    while not os.path.exists(gate):
        time.sleep(0.005)
    return "released"


def talk(gate):
    print(gate, "begins")
    wait_at(gate)
    logging.getLogger("talk").warning("%s goes on\n%s ends", gate, gate)
    return "released"


def stream(gate):
    yield "first\n"
    wait_at(gate)
    yield "second\n"


def endless():
    while True:
        yield "more\n"
        time.sleep(0.005)


def broken():
    yield "first\n"
    raise RuntimeError("broken stream")


def fail():
    raise RuntimeError("out of luck")


def main():
    behaviours = {
        "count": lambda: str(sum(map(len, iter(lambda: request.stream.read(65536), b"")))),
        "fail": fail,
        "wait": lambda: wait_at(request.args["gate"]),
        "talk": lambda: talk(request.args["gate"]),
        "stream": lambda: stream(request.args["gate"]),
        "endless": endless,
        "break": broken,
        None: lambda: f"{request.method} {request.environ['RAW_URI']}",
    }
    return behaviours[request.args.get("do")]()
