"""A test that starts a server on a free port, which it names in a file for its clients."""

import os
import socket
import sys
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def start_server(port_file: Path) -> socket.socket:
    if os.environ.get("VARIANT") == "fixed":
        server = socket.create_server(("127.0.0.1", 0))
        port_file.write_text(str(server.getsockname()[1]))
        return server
    port = free_port()
    port_file.write_text(str(port))
    return socket.create_server(("127.0.0.1", port))


def main(port_file: Path) -> None:
    with start_server(port_file) as server:
        with socket.create_connection(("127.0.0.1", int(port_file.read_text()))):
            server.accept()[0].close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
