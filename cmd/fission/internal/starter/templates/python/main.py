from flask import request


def main() -> dict[str, str]:
    """Answers each request. Try it with ?name=Ada"""
    name = request.args.get("name", "world")
    print("greeting", name)
    return {"message": f"Hello, {name}!"}
