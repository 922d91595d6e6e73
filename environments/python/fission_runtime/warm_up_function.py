"""The function that is loaded during the warm-up."""


def main() -> str:
    return "warm\n"
