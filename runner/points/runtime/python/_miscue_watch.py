"""Waits for the program to run a file of a watched name. The rest of the adapter is loaded only then.

Whatever loads a file, be it import, pytest or the interpreter itself, raises the audit event "exec" with the file's
code just before that runs. By then any cache of it has been written, so no cache ever has our changes.
"""
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable


def start(folder: str, load: "Callable[[str], None]") -> None:
    with open(folder + "/watch", "rb") as watch:
        names = set(os.fsdecode(watch.read()).split("\n"))

    def is_watched(path: str) -> bool:
        return path.endswith(".py") and path.rpartition("/")[2] in names

    def prepare(path: str, code: "CodeType | None") -> None:
        load("_miscue_keeper")
        sys.modules["_miscue_keeper"].prepare(folder, load, "/listing" in names, path, code)

    def on_audit(event: str, args: "tuple[Any, ...]") -> None:
        if event == "exec" and is_watched(getattr(args[0], "co_filename", "")):
            prepare(args[0].co_filename, args[0])

    for module in list(sys.modules.values()):
        if is_watched(vars(module).get("__file__") or ""):
            prepare(vars(module)["__file__"], None)
    sys.addaudithook(on_audit)
    os.makedirs(folder + "/loaded", exist_ok=True)
