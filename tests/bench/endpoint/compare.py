"""Starts each server in turn with the same one answer, and prints their medians and ratios."""
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

# Under 20 characters, so that aimock too sends it as one event.
ANSWER = "All done."
PATH = "/v1/chat/completions"
BODY = json.dumps({"model": "small", "stream": True, "messages": [{"role": "user", "content": "Audit the code."}]})
STARTS = 15
LOADS = 5
LOAD = ["--threads", "1", "--connections", "16", "--duration", "5s"]


def ask(port: int) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST", PATH, BODY, {"Content-Type": "application/json"})
    stream = connection.getresponse().read().decode()
    connection.close()
    assert ANSWER in stream and stream.endswith("data: [DONE]\n\n"), stream


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[int, int]]:
    """Gives its pid and its port, once it has answered. miscue journals every request, as it does in a run."""
    with tempfile.TemporaryDirectory() as state:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
                              env={**os.environ, "MISCUE_DIR": state}) as server:
            try:
                assert server.stdout
                port = next(int(url[1]) for line in server.stdout if (url := re.search(r"127.0.0.1:(\d+)", line)))
                ask(port)
                yield server.pid, port
            finally:
                server.kill()


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def requests_a_second(port: int, script: Path) -> float:
    report = subprocess.check_output(["wrk", *LOAD, "--script", script, f"http://127.0.0.1:{port}{PATH}"], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(report.split("Requests/sec:")[1].split()[0])


def measure(miscue: str, folder: Path) -> dict[str, dict[str, list[float]]]:
    (folder / "model.yaml").write_text(f"servers: {{model: [message: {ANSWER}]}}")
    fixtures = folder / "fixtures.json"
    fixtures.write_text(json.dumps({"fixtures": [{"match": {}, "response": {"content": ANSWER}}]}))
    script = folder / "post.lua"
    script.write_text(f'wrk.method = "POST"; wrk.body = [=[{BODY}]=]; wrk.headers["Content-Type"] = "application/json"')
    subprocess.check_call([miscue, "build", folder / "model.yaml", "-o", folder / "model"])
    commands = {
        "miscue": [str(folder / "model")],
        "aimock": ["node", "node_modules/@copilotkit/aimock/dist/cli.js", "--port", "0", "--fixtures", str(fixtures)],
    }

    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for turn in range(STARTS):
        for name, command in commands.items():
            began = time.perf_counter()
            with serving(command) as (pid, port):
                figures["ms from the start to the first answer"][name].append((time.perf_counter() - began) * 1000)
                figures["peak MiB after that answer"][name].append(peak_mib(pid))
                if turn < LOADS:
                    figures["streamed requests a second"][name].append(requests_a_second(port, script))
                    figures["peak MiB under load"][name].append(peak_mib(pid))
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(sys.argv[1], Path(folder))
    print(f"{'':40}{'miscue':>10}{'aimock':>10}{'ratio':>8}")
    for what, samples in figures.items():
        ours, theirs = (statistics.median(samples[name]) for name in ("miscue", "aimock"))
        print(f"{what:40}{ours:10.1f}{theirs:10.1f}{ours / theirs:8.3f}")


if __name__ == "__main__":
    main()
