"""Stops through sys.monitoring, from Python 3.12 on. Only the code objects with a place in them get any events."""
import sys

from _miscue_stops import Stops, end, functions_from, nested_in, visits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from _miscue_keeper import Place

monitoring: "Any" = getattr(sys, "monitoring")
EVENTS = monitoring.events
# PEP 669 gives the other ids to debuggers, coverage, profilers and optimisers.
TOOL = 4 if monitoring.get_tool(4) is None else 3

# By id, since two code objects can be equal. Each is kept, so that its id stays its own.
watched: "dict[int, tuple[CodeType, Stops]]" = {}


def watch_exceptions() -> None:
    """This event can be had only for all code at once."""
    if visits and not monitoring.get_events(TOOL):
        monitoring.set_events(TOOL, EVENTS.PY_UNWIND)


def on_start(code: "CodeType", _offset: int) -> None:
    watched[id(code)][1].begin(sys._getframe(1))
    watch_exceptions()


def on_instruction(code: "CodeType", offset: int) -> object:
    stops = watched[id(code)][1]
    if offset not in stops.steps:
        return monitoring.DISABLE
    if visits or offset in stops.entries:
        stops.step(sys._getframe(1), offset)
        watch_exceptions()
    return None


def on_end(_code: "CodeType", _offset: int, _value: object) -> None:
    if visits:
        end(sys._getframe(1))


def stop_in(path: str, module: "CodeType | None", places: "list[Place]") -> None:
    codes = [module] if module else [function.__code__ for function in functions_from(path)]
    for code in codes:
        codes.extend(inner for _, inner in nested_in(code))
        stops = Stops(code, places)
        if stops:
            watched[id(code)] = code, stops
            # If coverage turns off the last LINE event of an instruction, CPython skips its INSTRUCTION event once.
            steps = EVENTS.INSTRUCTION | EVENTS.LINE if stops.entries else 0
            monitoring.set_local_events(TOOL, code, EVENTS.PY_START | EVENTS.PY_RETURN | steps)


monitoring.use_tool_id(TOOL, "miscue")
monitoring.register_callback(TOOL, EVENTS.PY_START, on_start)
monitoring.register_callback(TOOL, EVENTS.LINE, lambda _code, _line: None)
monitoring.register_callback(TOOL, EVENTS.INSTRUCTION, on_instruction)
monitoring.register_callback(TOOL, EVENTS.PY_RETURN, on_end)
monitoring.register_callback(TOOL, EVENTS.PY_UNWIND, on_end)
