"""Starts miscue's adapter in every Python that has this folder on PYTHONPATH, and then the sitecustomize that this
one hides. A Python that is too old for the adapter must still be able to run this file."""
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))


def load(name):  # type: (str) -> None
    """Imports one of the adapter's modules under a file name that coverage tools pass over."""
    if name in sys.modules:
        return
    module = sys.modules[name] = type(sys)(name)
    with open(os.path.join(FOLDER, name + ".py"), "rb") as source:
        exec(compile(source.read(), "<miscue>", "exec"), vars(module))


def start():  # type: () -> None
    sys.path[:] = [folder for folder in sys.path if folder != FOLDER]
    if sys.version_info >= (3, 10) and sys.implementation.name == "cpython":
        load("_miscue_watch")
        sys.modules["_miscue_watch"].start(FOLDER, load)
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        sys.modules["sitecustomize"] = ours
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise


start()
