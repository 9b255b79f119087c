"""Tests as a user would write them, some of which must fail: see fixtures_test.cpp."""

import os
import signal
import subprocess
import threading
import unittest
from pathlib import Path

import miscue
from miscue.fixture import Fixture

AGENT = "agents: {helper: [hold: thinks, say: done]}"


class User(unittest.TestCase):
    def test_orders_points(self) -> None:
        said = []

        def say(name: str) -> None:
            with miscue.around(name):
                said.append(name)

        with Fixture("points: {a: {}, b: {}}\norder: [b, a]"):
            other = threading.Thread(target=say, args="b")
            other.start()
            say("a")
            other.join()
        self.assertEqual(said, ["b", "a"])

    def test_drives_a_fake(self) -> None:
        with Fixture(Path("fakes.yaml")) as run:
            call = subprocess.Popen(["helper", "--fast"], stdout=subprocess.PIPE)
            run.wait("thinks")
            self.assertEqual(run.calls("helper")[0]["args"], ["--fast"])
            run.release("thinks")
            self.assertEqual(call.communicate()[0], b"done\n")
        self.assertNotIn("MISCUE_DIR", os.environ)

    def test_leaves_processes(self) -> None:
        run = Fixture(AGENT)
        self.addCleanup(run.close)
        subprocess.run("./leave", check=True)
        run.wait("thinks")

    def test_dies(self) -> None:
        self.test_leaves_processes()
        os.kill(os.getpid(), signal.SIGKILL)

    def test_never_fires(self) -> None:
        self.addCleanup(Fixture(AGENT).close)

    def test_waits_in_vain(self) -> None:
        with Fixture("{}") as run:
            run.wait("nobody", timeout=0.001)

    def test_has_a_bad_scenario(self) -> None:
        Fixture("order: [nobody]")
