"""A server tells its port before it listens on it. The fix listens first."""

import os
import socket
import time

from_server, to_client = os.pipe()
if os.fork() == 0:
    server = socket.socket()
    server.bind(("127.0.0.1", 0))
    if os.environ.get("VARIANT") == "fixed":
        server.listen()
    os.write(to_client, b"%d" % server.getsockname()[1])
    server.listen()
    server.accept()
    os._exit(0)

port = int(os.read(from_server, 16))
time.sleep(0.02)
socket.create_connection(("127.0.0.1", port))
os.wait()
