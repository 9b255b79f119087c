"""Prints each example's natural and forced failure rates, and checks that no forced run differs or leaves anything.

    python3 tests/bench/rates.py [--runs N] [EXAMPLE...]
"""
import argparse
import ctypes
import json
import os
import select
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
ENOUGH_FAILURES = 5
LONGEST_LOOP_SECONDS = 30


@dataclass(frozen=True)
class Setting:
    title: str
    variant: str
    load: int
    forced: bool


FORCED = Setting("fails forced", "buggy", 0, True)
SETTINGS = [
    Setting("fails alone", "buggy", 0, False),
    Setting("under load", "buggy", LOAD, False),
    FORCED,
    Setting("under load", "buggy", LOAD, True),
    Setting("fix passes", "fixed", 0, True),
    Setting("under load", "fixed", LOAD, True),
]


@dataclass(frozen=True)
class Cell:
    count: int
    runs: int
    seconds: float


@dataclass
class Account:
    forced_runs: int = 0
    most_descriptors: int = 0
    has_faults: bool = False

    def complain(self, text: str) -> None:
        print(text, file=sys.stderr)
        self.has_faults = True


def await_counting_descriptors(runner: subprocess.Popen[bytes], account: Account) -> None:
    # Popen.wait with a time limit polls, which would round a short run's time up.
    ended = os.pidfd_open(runner.pid)
    while not select.select([ended], [], [], 0.2)[0]:
        account.most_descriptors = max(account.most_descriptors, len(os.listdir(f"/proc/{runner.pid}/fd")))
    os.close(ended)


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
        verdicts = [json.loads(file.read_text())["run"]["verdict"] for file in files]
    account.forced_runs += len(verdicts) if setting.forced else 0
    return Cell(sum(counts(verdict, setting) for verdict in verdicts), runs, seconds)


def counts(verdict: dict[str, str], setting: Setting) -> bool:
    if setting.variant == "fixed":
        return verdict["result"] == "pass"
    return bool(verdict["bug_shows"]) and (verdict["order"] == "forced" or not setting.forced)


def loop(example: Path, setting: Setting, account: Account) -> Cell:
    """Unforced runs. Under load they go on until there are enough failures to give a rate."""
    cell = measure(example, setting, UNFORCED_RUNS, account)
    while setting.load and cell.count < ENOUGH_FAILURES and cell.seconds < LONGEST_LOOP_SECONDS:
        more = measure(example, setting, UNFORCED_RUNS, account)
        cell = Cell(cell.count + more.count, cell.runs + more.runs, cell.seconds + more.seconds)
    return cell


def sooner(example: Path, looped: Cell, account: Account) -> str:
    """The loop's time for each failure, over that of one forced run. A loop that never failed gives a bound."""
    forced = statistics.median(measure(example, FORCED, 1, account).seconds for _ in range(3))
    ratio = looped.seconds / max(looped.count, 1) / forced
    return f"{'' if looped.count else 'over '}{ratio:.{0 if ratio >= 10 else 1}f}"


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
        cells = [measure(example, setting, runs, account) if setting.forced else loop(example, setting, account)
                 for setting in SETTINGS]
        texts = [name, *(f"{cell.count}/{cell.runs}" for cell in cells), sooner(example, cells[1], account)]
        print("|", " | ".join(texts), "|", flush=True)
        if any(cell.count != runs for cell, setting in zip(cells, SETTINGS) if setting.forced):
            account.complain(f"{name}: not every forced run went as it must")
    print(f"\n{account.forced_runs} forced runs. The runner had at most {account.most_descriptors} descriptors open.")
    return int(account.has_faults)


if __name__ == "__main__":
    sys.exit(main())
