"""Reads the request, which takes Flask."""

from flask import request


def main() -> str:
    return f"Flask greets {request.args['name']}"
