"""Runs an agent for each task, reads its one line of result, and stops it."""

import os
import select
import signal
import subprocess
import sys
import threading

SILENCE_SECONDS = 1.0


def buggy(task: str) -> bytes:
    agent = subprocess.Popen(["agent", task], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert agent.stdout
    line = agent.stdout.readline()
    agent.terminate()
    agent.wait()
    agent.kill()
    return line


def fixed(task: str) -> bytes:
    agent = subprocess.Popen(["agent", task], stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
    assert agent.stdout and agent.stderr
    out, err, exited = agent.stdout.fileno(), agent.stderr.fileno(), os.pidfd_open(agent.pid)
    line = b""
    while not line.endswith(b"\n"):
        # An agent may think for long, but not in the middle of a line.
        ready, _, _ = select.select([out, err, exited], [], [], SILENCE_SECONDS if line else None)
        if out in ready and (more := os.read(out, 4096)):
            line += more
        elif not (err in ready and os.read(err, 65536)):
            break
    # Until the agent is reaped, its id cannot be another group's.
    os.killpg(agent.pid, signal.SIGKILL)
    agent.wait()
    return line


def supervise(task: str) -> None:
    line = (fixed if os.environ.get("VARIANT") == "fixed" else buggy)(task)
    result = line.decode().strip() if line.endswith(b"\n") else "no result"
    os.write(sys.stdout.fileno(), f"{task}: {result}\n".encode())


if __name__ == "__main__":
    for name in sys.argv[1:]:
        threading.Thread(target=supervise, args=(name,)).start()
