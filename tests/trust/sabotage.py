"""Kills one process of a run at a random moment, and runs on disks of every small size. Prints what came of it.

    python3 tests/trust/sabotage.py [--kills N]

The disks are tmpfs mounts, which need user namespaces.
"""
import argparse
import ctypes
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
MISCUE = shutil.which("miscue") or str(HERE.parents[1] / "build/bin/miscue")
RUN = [MISCUE, "run", str(HERE / "sabotaged.yaml")]
PR_SET_CHILD_SUBREAPER = 36
PATIENCE = 20
VERDICTS = {0: "pass", 1: "fail", 2: "error", 3: "missed"}


def descendants(pid: int) -> list[int]:
    try:
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(word) for file in lists for word in file.read_text().split()]
    except OSError:
        return []
    return [one for child in children for one in (child, *descendants(child))]


def kill_below(root: int, pid: int) -> None:
    """The id may have gone to a stranger, so it must still be listed once it has been opened."""
    try:
        handle = os.pidfd_open(pid)
    except OSError:
        return
    try:
        if pid in descendants(root):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
    except ProcessLookupError:
        pass
    os.close(handle)


def await_all_children() -> None:
    """Whatever a run leaves becomes our child. The alarm ends this script if one stays."""
    signal.alarm(PATIENCE)
    try:
        while True:
            os.wait()
    except ChildProcessError:
        signal.alarm(0)


def faults_after(folder: Path) -> list[str]:
    faults = [f"left {file}" for file in (folder / "tmp").iterdir()]
    for evidence in (folder / "out").glob("*/*.json"):
        report = subprocess.run([MISCUE, "report", evidence.parent], capture_output=True, text=True)
        if report.returncode not in VERDICTS or not (report.stdout or "did not finish" in report.stderr):
            faults.append(f"cannot read {evidence}: {report.stderr}")
    return faults


def run_in(folder: Path, delay: float | None = None) -> tuple[str, list[str]]:
    """How the run ended, and what is wrong afterwards."""
    (folder / "tmp").mkdir()
    victim = "nobody"
    with subprocess.Popen([*RUN, "--out", folder / "out"], env={**os.environ, "TMPDIR": str(folder / "tmp")},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as runner:
        if delay is not None:
            time.sleep(delay)
            below = descendants(runner.pid)
            victim = random.choice(["the runner", "the keeper", "another process"][:len(below) + 1])
            pid = {"the runner": [runner.pid], "the keeper": below[:1]}.get(victim, below[1:])
            kill_below(os.getpid(), random.choice(pid))
        status = runner.wait(PATIENCE)
    await_all_children()
    if victim == "the runner" and status != -signal.SIGKILL:
        victim = "too late"
    is_fine = status in VERDICTS or victim == "the runner"
    faults = faults_after(folder) + ([] if is_fine else [f"status {status}"])
    return f"{victim}: {VERDICTS.get(status, 'killed')}", faults


def try_kills(count: int) -> list[tuple[str, list[str]]]:
    def once(delay: float | None) -> tuple[str, list[str]]:
        with tempfile.TemporaryDirectory() as folder:
            return run_in(Path(folder), delay)

    def time_undisturbed() -> float:
        start = time.monotonic()
        outcome, _ = once(None)
        assert outcome == "nobody: fail", outcome
        return time.monotonic() - start

    usual = min(time_undisturbed() for _ in range(10))
    return [once(random.uniform(0, usual)) for _ in range(count)]


def try_disks() -> list[tuple[str, list[str]]]:
    """Each limit grows until the run's evidence fits too."""
    results = []
    for option, step in (("nr_inodes", 1), ("size", 4096)):
        limit, fits = 2 * step, False
        while not fits:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run(["mount", "-t", "tmpfs", "-o", f"{option}={limit}", "none", folder], check=True)
                outcome, faults = run_in(Path(folder))
                fits = outcome.endswith("fail") and len(list(Path(folder).glob("out/*/*.json"))) > 1
                subprocess.run(["umount", folder], check=True)
            results.append((outcome.replace("nobody", "a small disk"), faults))
            limit += step
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=3000)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.inside:
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", sys.executable, *sys.argv, "--inside"])
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    results = try_kills(options.kills) + try_disks()
    for outcome, count in sorted(Counter(outcome for outcome, _ in results).items()):
        print(f"{count:6} {outcome}")
    faults = [f"{outcome}: {fault}" for outcome, found in results for fault in found]
    print("\n".join(faults) or "Nothing hung or was left, and all evidence can be read.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
