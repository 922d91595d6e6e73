"""The smallest Python function. It needs no Flask, since it does not read the request."""


def main() -> str:
    return "Hello from Python!\n"
