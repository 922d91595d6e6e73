"""The least that starting a Python runtime can cost: its imports, and one reply on an inherited socket."""

import socket

# Flask imports nearly all that the runtime uses of the standard library.
for name in ("flask", "queue"):
    __import__(name)

listener = socket.socket(fileno=3)
listener.setblocking(True)
while True:
    connection, _ = listener.accept()
    with connection:
        connection.recv(4096)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 6\r\n\r\nhello\n")
