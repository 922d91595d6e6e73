"""Two functions in one package. They read the request through Flask."""

from catalogue import PRICES
from flask import abort, request


def price() -> dict[str, int]:
    """Answers GET /prices/{item}."""
    item = request.headers["X-Fission-Params-Item"]
    if item not in PRICES:
        abort(404)
    return {item: PRICES[item]}


def order() -> tuple[dict[str, int], int]:
    """Answers POST /orders, whose body is a JSON list of items."""
    items = request.get_json()
    if not isinstance(items, list) or not all(str(item) in PRICES for item in items):
        abort(400)
    return {"total": sum(PRICES[item] for item in items)}, 201
