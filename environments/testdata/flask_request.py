"""The function behind TestFlask. The path picks the behaviour."""

import flask
from flask import current_app, request

current_app.logger.info("imported")


def main():
    behaviours = {
        "/json": lambda: request.get_json(),
        "/form": lambda: request.form["a"] + request.args["b"],
        "/caller": lambda: f"{request.remote_addr} {request.scheme}",
        "/headers": lambda: {name: value for name, value in request.headers if name.startswith("X-")},
        "/template": lambda: flask.render_template("page.html", name="<b>"),
        "/response": lambda: flask.Response("made", 201, mimetype="text/csv"),
        "/abort": lambda: flask.abort(flask.make_response("no", 403)),
        "/context": lambda: flask.stream_with_context(request.path for _ in range(2)),
    }
    return behaviours.get(request.path, lambda: request.path)()
