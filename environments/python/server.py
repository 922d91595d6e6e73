"""The Python runtime: reads its settings, warms up, and waits for a function."""

import os
import socket
import sys


def listen() -> socket.socket:
    # Popped, because the descriptor is kept from children.
    inherited = os.environ.pop("FISSION_LISTEN_FD", "")
    if inherited:
        listener = socket.socket(fileno=int(inherited))
        listener.set_inheritable(False)
        listener.setblocking(True)
        return listener
    address = ("", int(os.environ.get("RUNTIME_PORT") or 8888))
    if socket.has_dualstack_ipv6():
        return socket.create_server(address, family=socket.AF_INET6, dualstack_ipv6=True, backlog=4096)
    return socket.create_server(address, backlog=4096)


def main() -> None:
    # Not at the top: multiprocessing may import this file again, where these cannot be found.
    from fission_runtime.output import mark_output
    from fission_runtime.runtime import Runtime
    from fission_runtime.wsgi_server import serve

    def new_runtime() -> Runtime:
        return Runtime(os.environ.get("FISSION_CODE_PATH") or "/userfunc/user")

    # A function's own "import server" must not find this file.
    here = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != here]

    if control := os.environ.pop("FISSION_FORK_FD", ""):
        from fission_runtime.forking import fork_on_request

        new_runtime()  # For its imports. Each fork makes its own.
        fork_on_request(int(control))

    try:
        listener = listen()
    except (OSError, ValueError) as error:
        sys.exit(f"Python runtime: cannot listen where FISSION_LISTEN_FD or RUNTIME_PORT says: {error}")
    mark_output()
    serve(listener, new_runtime())


if __name__ == "__main__":
    main()
