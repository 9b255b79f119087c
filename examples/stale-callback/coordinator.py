"""Keeps each task's checkpoint, which is the branch that has its work, from the callbacks of its runs."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

checkpoints: dict[str, dict[str, Any]] = {}
lock = threading.Lock()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        new = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with lock:
            old = checkpoints.get(new["task"], {"step": -1})
            # The bug: the callback that came last is taken to be the latest.
            if new["step"] > old["step"] or os.environ.get("VARIANT") != "fixed":
                checkpoints[new["task"]] = new
        self.do_GET()

    def do_GET(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(checkpoints).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["COORDINATOR_SERVER_PORT"])), Handler)
    print("listening", flush=True)
    server.serve_forever()
