"""Finds the instructions at which a thread enters and leaves a function or a statement, and holds it there."""
import _thread
import dis
import os
import sys

from _miscue_keeper import Conversation, Place, on_hold, reach, who_am_i

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Iterator

# The points that each frame is inside, the innermost last.
visits: "dict[FrameType, list[tuple[Place, Conversation]]]" = {}
# The threads that are in here, which must not stop again in what this calls.
busy: "set[int]" = set()

# Python 3.12 took the first three into their functions, and a point must count the same in every version.
PARTS_OF_A_STATEMENT = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


class Stops:
    """The places in one code object."""

    def __init__(self, code: "CodeType", places: "list[Place]") -> None:
        self.calls = [place for place in places
                      if place.kind == "function" and (place.name, place.line) == (code.co_name, code.co_firstlineno)]
        self.start = first_own_offset(code)
        self.lines = {offset: line for start, end, line in code.co_lines() if line
                      for offset in range(max(start, self.start), end, 2)}
        self.entries: dict[int, list[Place]] = {}
        present = set() if code.co_name in PARTS_OF_A_STATEMENT else set(self.lines.values())
        lowest, highest = min(present, default=0), max(present, default=0)
        for place in [place for place in places if place.lines.stop > lowest and place.lines.start <= highest]:
            # A lambda further down in the statement is not on the line.
            wanted = [place.line] if code.co_name == "<lambda>" else place.lines
            if place.kind == "line" and not present.isdisjoint(wanted):
                for offset in self.entries_of(place, code.co_code):
                    self.entries.setdefault(offset, []).append(place)
        # Where a thread may come from another line.
        self.steps: set[int] = set()
        if self.entries:
            self.steps.update(offset for offset, line in self.lines.items() if line != self.lines.get(offset - 2))
            self.steps.update(dis.findlabels(code.co_code))  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self.calls or self.entries)

    def entries_of(self, place: Place, instructions: bytes) -> "list[int]":
        """The line comes up again at the end of a `with` or a loop, which is no new visit. But the compiler also
        copies a `finally` block and the test of a `while`, and such copies begin as the first does."""
        starts = []
        was_inside = False
        for offset, line in self.lines.items():
            if line in place.lines and not was_inside:
                starts.append(offset)
            was_inside = line in place.lines
        first = instructions[starts[0]:starts[0] + 2]
        return [offset for offset in starts if instructions[offset:offset + 2] == first]

    def step(self, frame: "FrameType", offset: int) -> None:
        """The frame is about to run this instruction."""
        entered = self.entries.get(offset, ())
        if frame in visits and offset in self.lines:
            place, _ = visits[frame][-1]
            if place.kind == "line" and (self.lines[offset] not in place.lines or place in entered):
                leave(frame)
        for place in entered:
            enter(frame, place)

    def begin(self, frame: "FrameType") -> None:
        for place in self.calls:
            enter(frame, place)


def first_own_offset(code: "CodeType") -> int:
    """Where the instructions begin that run when a function is called, or when a generator is first resumed."""
    operations = code.co_code[::2]
    last_of_prologue = dis.opmap["RESUME" if sys.version_info >= (3, 11) else "GEN_START"]
    if last_of_prologue not in operations:
        return 0
    offset = operations.index(last_of_prologue) + 1
    while sys.version_info >= (3, 11) and operations[offset] == dis.opmap["CACHE"]:
        offset += 1
    return 2 * offset


def enter(frame: "FrameType", place: Place) -> None:
    thread = _thread.get_ident()
    if not place.is_wanted or thread in busy:
        return
    busy.add(thread)
    try:
        visit, is_held = reach([place], who_am_i())
        if visit and is_held:
            hold(visit)
        if visit:
            visits.setdefault(frame, []).append((place, visit))
    finally:
        busy.discard(thread)


def hold(visit: Conversation) -> None:
    for callback in on_hold:
        callback()
    visit.hear()


def leave(frame: "FrameType") -> None:
    _, visit = visits[frame].pop()
    if not visits[frame]:
        del visits[frame]
    # A process that was forked inside the line is not the one that came to it.
    if visit.pid == os.getpid():
        visit.say("done")
        if visit.hear():
            hold(visit)
    visit.socket.close()


def end(frame: "FrameType") -> None:
    """The frame returns, or an exception leaves it."""
    while frame in visits:
        leave(frame)


def nested_in(code: "CodeType") -> "Iterator[tuple[int, CodeType]]":
    return ((index, value) for index, value in enumerate(code.co_consts) if isinstance(value, type(code)))


def functions_from(path: str) -> "list[Any]":
    """Those of a file that ran before the adapter did."""
    import gc
    return [one for one in gc.get_objects() if type(one) is type(end) and one.__code__.co_filename == path]
