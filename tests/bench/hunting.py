"""Prints how soon hunt makes each case fail, beside a plain loop and a loop under stress-ng.

    python3 tests/bench/hunting.py [--limit SECONDS] [FOLDER]

Each case is a folder with a test.sh, which VARIANT=fixed mends.
"""
import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
REPEATS = 20


def miscue(*args: str | Path, variant: str = "buggy") -> Any:
    command = [ROOT / "build/bin/miscue", args[0], "--json", *args[1:]]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, env={**os.environ, "VARIANT": variant}).stdout)


def loop(test: Path, limit: float) -> str:
    """The time to the first failure, and how many runs failed within the limit."""
    start = time.monotonic()
    failures: list[float] = []
    runs = 0
    while time.monotonic() - start < limit:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if subprocess.run([test], capture_output=True, env={**os.environ, "TMPDIR": scratch}).returncode != 0:
                failures.append(time.monotonic() - start)
        runs += 1
    return (f"{failures[0]:.1f} s" if failures else f"over {limit:.0f} s") + f"; {len(failures)} of {runs}"


def loop_under_stress(test: Path, limit: float) -> str:
    with subprocess.Popen(["stress-ng", "--quiet", "--cpu", "4", "--timeout", f"{limit:.0f}"]):
        return loop(test, limit)


def hunt(test: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "race.yaml")
        result = miscue("hunt", "-o", scenario, "--", test)
        if not result["races"]:
            return ["not found"] * 4
        again = miscue("run", scenario, "--repeat", str(REPEATS), "--out", folder)["scenarios"][0]
        fixed = miscue("run", scenario, "--repeat", "3", "-j", "3", "--out", folder, variant="fixed")["scenarios"][0]
        return [f"{result['first_failure_ms'] / 1000:.2f} s", f"{result['duration_ms'] / 1000:.1f} s",
                f"{again['bug_shown']} of {REPEATS}", fixed["verdict"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=10, help="for each loop; 0 leaves the loops out")
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "tests/hunt/cases")
    options = parser.parse_args()
    print("| case | hunt's first failure | confirmed | fails again | with the fix | plain loop | under stress-ng |")
    print("| --- " * 7 + "|")
    for test in sorted(options.folder.resolve().glob("*/test.sh")):
        loops = [peer(test, options.limit) if options.limit else "" for peer in (loop, loop_under_stress)]
        print("|", " | ".join([test.parent.name, *hunt(test), *loops]), "|", flush=True)


if __name__ == "__main__":
    main()
