"""What both functions of the package share."""

PRICES: dict[str, int] = {"tea": 3, "cake": 5}
