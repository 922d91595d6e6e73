"""The function behind TestPythonReturnForms. Each call returns the next form."""

import datetime
import sqlite3
import sys

database = sqlite3.connect(":memory:")


async def awaited():
    return "awaited"


forms = [
    lambda: "é",
    lambda: b"bytes",
    lambda: {"b": 1, "a": datetime.date(2020, 1, 2)},
    lambda: [1],
    lambda: ("made", 201),
    lambda: ("a,b", {"Content-Type": "text/csv"}),
    lambda: ("tea", "418 Teapot", [("X-List", "1"), ("X-List", "2")]),
    lambda: ("dropped", 204),
    lambda: (part for part in ["a", "", b"b"]),
    awaited,
    lambda: None,
    lambda: ("split", {"X-A": "b\r\nX-C: d"}),
    sys.exit,
    lambda: str(database.execute("select 7").fetchone()[0]),
]


def main():
    return forms.pop(0)()
