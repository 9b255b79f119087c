"""The adapter's side of the protocol in docs/architecture.md."""
import _socket
import _thread
import _weakref
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable

socket_path = ""
unused_numbers = iter(range(1, 2**32))
# The number of each living task, by its id, with the reference whose callback removes it.
tasks: "dict[int, tuple[int, object]]" = {}
# Called when the keeper holds the calling thread.
on_hold: "list[Callable[[], None]]" = []


class Place:
    """One line of the answer to "load"."""

    def __init__(self, text: str) -> None:
        self.id, self.kind, line, first, last, _, _, _, self.name = text.split("\t")
        self.line = int(line)
        self.lines = range(int(first), int(last) + 1)
        self.is_wanted = True


class Conversation:
    """One connection. It uses the C module, which no test replaces, and waits without the global lock."""

    def __init__(self, *request: str) -> None:
        self.pid = os.getpid()
        self.socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        self.socket.setblocking(True)
        self.socket.connect_ex(socket_path)
        self.say(*request)

    def say(self, *fields: str) -> None:
        line = "\t".join(field.replace("\t", " ").replace("\n", " ") for field in fields)
        try:
            self.socket.sendall(line.encode("utf-8", "surrogateescape") + b"\n", _socket.MSG_NOSIGNAL)
        except OSError:
            pass  # There is no keeper, and the program goes on without one.

    def hear(self, most: int = 1) -> bytes:
        try:
            return self.socket.recv(most)
        except OSError:
            return b""

    def hear_all(self) -> bytes:
        answer = b"".join(iter(lambda: self.hear(65536), b""))
        self.socket.close()
        return answer


def who_am_i() -> "tuple[str, str, str]":
    """The thread's id, its task's, and a name."""
    asyncio: Any = sys.modules.get("asyncio")
    threading: Any = sys.modules.get("threading")
    thread = str(_thread.get_native_id())
    task = asyncio.current_task() if hasattr(asyncio, "current_task") and asyncio._get_running_loop() else None
    if task is None:
        return thread, "0", threading.current_thread().name if hasattr(threading, "_main_thread") else "MainThread"
    key = id(task)
    if key not in tasks:
        tasks[key] = next(unused_numbers), _weakref.ref(task, lambda _: tasks.pop(key))
    return thread, str(tasks[key][0]), task.get_name()


def reach(places: "list[Place]", who: "tuple[str, ...]") -> "tuple[Conversation | None, bool]":
    """Returns the visit if one of the places makes this a point, and whether it must wait for its turn."""
    visit = Conversation("reach", ",".join(place.id for place in places), *who)
    answer = visit.hear()
    if answer in (b"g", b"w"):
        return visit, answer == b"w"
    visit.socket.close()
    for place in places:
        place.is_wanted = place.is_wanted and answer == b"s"
    return None, False


def prepare(folder: str, load: "Callable[[str], None]", is_listing: bool, path: str,
            code: "CodeType | None") -> None:
    """Asks for the places in a file, and stops at them from now on. With no code, the file has run already."""
    global socket_path
    socket_path = os.path.dirname(folder) + "/socket"
    answer = Conversation("load", os.path.abspath(path)).hear_all().decode()
    places = [Place(line) for line in answer.split("\n")[:-1]]
    stops = [place for place in places if place.kind != "await"]
    awaits = [place for place in places if place.kind == "await"]
    try:
        if stops:
            hooks = "_miscue_monitoring" if sys.version_info >= (3, 12) else "_miscue_patching"
            load("_miscue_stops")
            if sys.version_info < (3, 12):
                load("_miscue_bytecode")
            load(hooks)
            sys.modules[hooks].stop_in(path, code, stops)
        if awaits and (code is None or not is_listing or may_use_asyncio(code)):
            load("_miscue_deliveries")
            load("_miscue_asyncio")
            sys.modules["_miscue_asyncio"].watch(path, awaits)
    except Exception as error:
        Conversation("fail", f"the Python adapter cannot stop in {path}: {error!r}").hear_all()


def may_use_asyncio(code: "CodeType") -> bool:
    """Spares a program that is being traced the import of asyncio, unless it may use that."""
    inner = [value for value in code.co_consts if isinstance(value, type(code))]
    return "asyncio" in sys.modules or "asyncio" in code.co_names or any(map(may_use_asyncio, inner))
