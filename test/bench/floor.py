"""The least that a cold start can cost: a started server that imports a file on its first real request."""

import importlib.util
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


def call_function() -> str:
    spec = importlib.util.spec_from_file_location("function", sys.argv[1])
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return str(module.main())


class Handler(BaseHTTPRequestHandler):
    wbufsize = -1  # The reply is one write.

    def do_GET(self) -> None:
        body = ("ok" if self.path == "/healthz" else call_function()).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


sys.dont_write_bytecode = True  # Each start is the file's first.
server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
