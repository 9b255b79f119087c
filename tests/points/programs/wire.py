"""Both ends of the link "api" in one process, so that a test of it is a straight list of steps."""

import os
import select
import socket
import struct

UPGRADE = b"GET /live HTTP/1.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n"
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"

# A link that is given a path has Unix sockets on both sides.
is_unix = "API_SERVER_PORT" not in os.environ
if is_unix:
    listener = socket.create_server(os.environ["MISCUE_TMP"] + "/server.sock", family=socket.AF_UNIX)
else:
    listener = socket.create_server(("127.0.0.1", int(os.environ["API_SERVER_PORT"])))


def dial() -> socket.socket:
    client = socket.socket(socket.AF_UNIX if is_unix else socket.AF_INET)
    client.connect(os.environ["API_SOCKET"] if is_unix else ("127.0.0.1", int(os.environ["API_PORT"])))
    return client


def accept() -> socket.socket:
    return listener.accept()[0]


def pair() -> tuple[socket.socket, socket.socket]:
    return dial(), accept()


def gets(end: socket.socket, wanted: bytes) -> None:
    got = b""
    while len(got) < len(wanted) and (more := end.recv(len(wanted) - len(got))):
        got += more
    assert got == wanted, got[:300]


def passes(sender: socket.socket, receiver: socket.socket, data: bytes) -> None:
    sender.sendall(data)
    gets(receiver, data)


def rest(end: socket.socket) -> bytes:
    """All that still comes, and b"RESET" if it ends in one."""
    got = b""
    try:
        while more := end.recv(65536):
            got += more
    except ConnectionResetError:
        got += b"RESET"
    return got


def first_readable(*ends: socket.socket) -> list[socket.socket]:
    return select.select(ends, [], [])[0]


def post(path: str, body: bytes = b"") -> bytes:
    return b"POST %s HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (path.encode(), len(body), body)


def answer(body: bytes, status: int = 200) -> bytes:
    return b"HTTP/1.1 %d Whatever\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def frame(data: bytes, first: int = 0x81, mask: bytes = b"") -> bytes:
    masked = 0x80 if mask else 0
    size = bytes([masked | len(data)]) if len(data) < 126 else struct.pack(">BQ", masked | 127, len(data))
    return bytes([first]) + size + mask + (bytes(b ^ mask[i % 4] for i, b in enumerate(data)) if mask else data)


def websocket() -> tuple[socket.socket, socket.socket]:
    client, server = pair()
    passes(client, server, UPGRADE)
    passes(server, client, SWITCH)
    return client, server
