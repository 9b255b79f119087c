import subprocess
from collections.abc import Callable

from miscue.fixture import Fixture


def test_drives_a_fake_agent(miscue: Callable[[str], Fixture]) -> None:
    run = miscue("agents: {helper: [hold: thinks, say: done]}")
    call = subprocess.Popen("helper", stdout=subprocess.PIPE)
    run.wait("thinks")
    run.release("thinks")
    assert call.communicate()[0] == b"done\n"
