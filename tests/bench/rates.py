"""Prints each example's natural and forced failure rates, and checks that no forced run differs or leaves anything.

    python3 tests/bench/rates.py [--runs N] [EXAMPLE...]
"""
import argparse
import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PR_SET_CHILD_SUBREAPER = 36
LOAD = 4
UNFORCED_RUNS = 50


@dataclass(frozen=True)
class Setting:
    title: str
    variant: str
    load: int
    forced: bool


SETTINGS = [
    Setting("fails alone", "buggy", 0, False),
    Setting("under load", "buggy", LOAD, False),
    Setting("fails forced", "buggy", 0, True),
    Setting("under load", "buggy", LOAD, True),
    Setting("fix passes", "fixed", 0, True),
    Setting("under load", "fixed", LOAD, True),
]


@dataclass(frozen=True)
class Cell:
    count: int
    runs: int
    seconds: float
    median_run_seconds: float


@dataclass
class Account:
    forced_runs: int = 0
    most_descriptors: int = 0
    has_faults: bool = False

    def complain(self, text: str) -> None:
        print(text, file=sys.stderr)
        self.has_faults = True


def await_counting_descriptors(runner: subprocess.Popen[bytes], account: Account) -> None:
    while True:
        try:
            account.most_descriptors = max(account.most_descriptors, len(os.listdir(f"/proc/{runner.pid}/fd")))
            runner.wait(0.2)
            return
        except subprocess.TimeoutExpired:
            pass


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
        return True
    except ChildProcessError:
        return False


def course_of(evidence: Path) -> str:
    """What must be the same in every run. Once the holds are lifted, the rest may come in any order."""
    run = json.loads(evidence.read_text())["run"]
    in_turn = [step["entry"] for step in run["timeline"]["steps"] if step["kind"] == "entry" and step["mark"] == "ok"]
    return f"{[run['verdict'][key] for key in ('result', 'order', 'bug_shows')]} after {in_turn}"


def measure(example: Path, setting: Setting, runs: int, account: Account) -> Cell:
    # The runs of a hang only wait.
    hangs = setting.variant == "buggy" and "timed_out: true" in (example / "scenario.yaml").read_text()
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as out:
        command = [str(ROOT / "build/bin/miscue"), "run", str(example), "--repeat", str(runs), "--out", out,
                   "-j", "25" if hangs else "8" if setting.load else "2", "--load", str(setting.load)]
        start = time.monotonic()
        with subprocess.Popen(command if setting.forced else [*command, "--unforced"], stdout=subprocess.DEVNULL,
                              env={**os.environ, "VARIANT": setting.variant, "TMPDIR": scratch}) as runner:
            await_counting_descriptors(runner, account)
        seconds = time.monotonic() - start
        where = f"{example.name}, {setting}"
        if has_children() or os.listdir(scratch):
            account.complain(f"{where}: a process or a file was left")
        files = [file for file in Path(out).glob("*/*.json") if file.name != "summary.json"]
        courses = {course_of(file): file for file in files}
        if setting.forced and len(courses) != 1:
            account.complain(f"{where}: the runs differ\n" + "\n".join(file.read_text() for file in courses.values()))
        results = [json.loads(file.read_text())["run"] for file in files]
    account.forced_runs += len(results) if setting.forced else 0
    count = sum(counts(result["verdict"], setting) for result in results)
    return Cell(count, runs, seconds, statistics.median(result["duration_us"] for result in results) / 1e6)


def counts(verdict: dict[str, str], setting: Setting) -> bool:
    if setting.variant == "fixed":
        return verdict["result"] == "pass"
    return bool(verdict["bug_shows"]) and (verdict["order"] == "forced" or not setting.forced)


def sooner(loop: Cell, forced: Cell) -> str:
    """The loop's time for each failure, over that of one forced run. A loop that never failed gives a bound."""
    ratio = loop.seconds / max(loop.count, 1) / forced.median_run_seconds
    return f"{'' if loop.count else 'over '}{ratio:.{0 if ratio >= 10 else 1}f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="twice as many for an example with no Node or Python")
    parser.add_argument("examples", nargs="*")
    options = parser.parse_args()
    # Whatever a runner left would become our child.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    account = Account()
    print("| example |", " | ".join(setting.title for setting in SETTINGS), "| times sooner |")
    print("| --- " * (len(SETTINGS) + 2) + "|")
    for name in options.examples or sorted(file.parent.name for file in ROOT.glob("examples/*/scenario.yaml")):
        example = ROOT / "examples" / name
        runs = options.runs * (1 if any(file.suffix in (".js", ".py") for file in example.iterdir()) else 2)
        cells = [measure(example, setting, runs if setting.forced else UNFORCED_RUNS, account) for setting in SETTINGS]
        texts = [name, *(f"{cell.count}/{cell.runs}" for cell in cells), sooner(loop=cells[1], forced=cells[2])]
        print("|", " | ".join(texts), "|", flush=True)
        if any(cell.count != runs for cell, setting in zip(cells, SETTINGS) if setting.forced):
            account.complain(f"{name}: not every forced run went as it must")
    print(f"\n{account.forced_runs} forced runs. The runner had at most {account.most_descriptors} descriptors open.")
    return int(account.has_faults)


if __name__ == "__main__":
    sys.exit(main())
