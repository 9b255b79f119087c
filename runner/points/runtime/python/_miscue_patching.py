"""Stops in Python 3.10 and 3.11. Their sys.settrace slows all code, and has room for only one tool, which is often
coverage. So each function with a place in it gets calls added to its bytecode. Only the top level of a file cannot be
replaced once it is about to run, and is traced for as long as it does."""
import ctypes
import sys

from _miscue_bytecode import with_calls
from _miscue_stops import Stops, end, functions_from, nested_in, visits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    from _miscue_keeper import Place

# By id. Each is kept, so that its id stays its own.
patched_modules: "dict[int, CodeType]" = {}


def on_end() -> None:
    if visits:
        end(sys._getframe(1))


def patched(code: "CodeType", places: "list[Place]") -> "CodeType":
    constants = list(code.co_consts)
    for index, inner in nested_in(code):
        constants[index] = patched(inner, places)
    if any(constants[index] is not inner for index, inner in nested_in(code)):
        code = code.replace(co_consts=tuple(constants))
    stops = Stops(code, places)
    if not stops:
        return code

    def on_start() -> None:
        stops.begin(sys._getframe(1))

    def step_at(offset: int) -> "Callable[[], None]":
        entered = stops.entries.get(offset, ())

        def on_step() -> None:
            if visits or (entered and entered[0].is_wanted) or len(entered) > 1:
                stops.step(sys._getframe(1), offset)
        return on_step

    return with_calls(code, stops.start, on_start, {offset: step_at(offset) for offset in stops.steps}, on_end)


def replace_item(items: "tuple[object, ...]", index: int, value: object) -> None:
    """What PyTuple_SET_ITEM does. The old item keeps its reference."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    address = id(items) + tuple.__basicsize__ + index * tuple.__itemsize__
    ctypes.c_void_p.from_address(address).value = id(value)


def trace_top_level(module: "CodeType", stops: Stops) -> None:
    """Passes every event on to the tracer that was there, if any."""
    theirs: Any = sys.gettrace()

    def on_call(frame: "FrameType", event: str, arg: object) -> "Any":
        their_local = theirs(frame, event, arg) if theirs else None
        if sys.gettrace() is not on_call:
            sys.settrace(on_call)  # Coverage's tracer puts itself back whenever it is called like this.

        def on_event(frame: "FrameType", event: str, arg: object) -> "Any":
            nonlocal their_local
            if their_local:
                their_local = their_local(frame, event, arg) or their_local
            if event == "line":
                stops.step(frame, frame.f_lasti)
            elif event == "return":
                end(frame)
                sys.settrace(theirs)
            return on_event

        return on_event if frame.f_code is module else their_local

    sys.settrace(on_call)


def stop_in(path: str, module: "CodeType | None", places: "list[Place]") -> None:
    if module is None:
        for function in functions_from(path):
            function.__code__ = patched(function.__code__, places)
        return
    if id(module) not in patched_modules:
        patched_modules[id(module)] = module
        for index, inner in list(nested_in(module)):
            replace_item(module.co_consts, index, patched(inner, places))
    stops = Stops(module, places)
    if stops:
        trace_top_level(module, stops)
