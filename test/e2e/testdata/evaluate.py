"""Answers with the value of the expression that is posted to it."""

import subprocess

import flask


def sh(script: str) -> str:
    return subprocess.run(script, shell=True, capture_output=True, text=True).stdout


def main() -> str:
    modules = {name: __import__(name) for name in ("flask", "os", "random", "sys", "tempfile")}
    return str(eval(flask.request.get_data(), {"sh": sh, **modules}))
