"""Has an agent work on each task in a git repository, and then goes on with those that the coordinator has as open."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.request import ProxyHandler, build_opener

TASKS = ["docs", "parser"]


def git(*args: str) -> None:
    subprocess.run(["git", "-c", "user.name=pipeline", "-c", "user.email=pipeline@localhost", *args], check=True)


def coordinator(callback: dict[str, Any] | None = None) -> dict[str, Any]:
    body = json.dumps(callback).encode() if callback else None
    with build_opener(ProxyHandler({})).open(f"{os.environ['COORDINATOR_URL']}/checkpoints", body) as response:
        return dict(json.load(response))


def work_on(task: str, branch: str, step: int) -> None:
    """Callbacks go in the background, so that a slow coordinator does not keep the agent waiting."""
    with ThreadPoolExecutor() as background:
        background.submit(coordinator, {"task": task, "step": step + 1, "state": "started", "branch": branch})
        git("checkout", "-q", "-B", f"work/{task}", branch)
        state = subprocess.run(["agent", task], check=True, capture_output=True, text=True).stdout.strip()
        git("add", "-A")
        git("commit", "-q", "--allow-empty", "-m", f"{task}: {state}")
        background.submit(coordinator, {"task": task, "step": step + 2, "state": state, "branch": f"work/{task}"})


def main() -> None:
    os.chdir(sys.argv[1])
    git("init", "-q", "-b", "main")
    git("commit", "-q", "--allow-empty", "-m", "start")
    for task in TASKS:
        work_on(task, "main", 0)
    for task, checkpoint in coordinator().items():
        if checkpoint["state"] != "finished":
            print(f"{task} goes on from {checkpoint['branch']}")
            work_on(task, checkpoint["branch"], checkpoint["step"])


if __name__ == "__main__":
    main()
