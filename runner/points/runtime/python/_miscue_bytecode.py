"""Adds calls to the bytecode of Python 3.10 and 3.11, whose formats no longer change. They are described in CPython's
Objects/lnotab_notes.txt, Objects/locations.md and Objects/exception_handling_notes.txt."""
import dis
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, Callable, Iterator

    Hook = Callable[[], None]
    Position = tuple[Any, Any, Any, Any]

HAS_TABLES = sys.version_info >= (3, 11)
NOWHERE = (None, None, None, None)
# The interpreter expects each of these right after the instruction that the compiler put before it.
INSEPARABLE = ("CACHE", "PRECALL", "CALL", "RESUME", "YIELD_VALUE", "YIELD_FROM", "SEND")


class Instruction:
    def __init__(self, name: str, arg: int = 0, position: "Position" = NOWHERE) -> None:
        self.name, self.arg, self.position = name, arg, position
        self.target: Instruction | None = None
        # Where an exception goes, and the stack's depth there with the flag "lasti".
        self.handler: tuple[Instruction, int] | None = None
        # Both in units of two bytes, with any EXTENDED_ARG.
        self.start = 0
        self.size = 1


def decode(code: "Any") -> "dict[int, list[Instruction]]":
    """For the offset of each instruction, an empty one that jumps lead to, and then itself."""
    positions = (list(code.co_positions()) if HAS_TABLES else
                 [(line, None, None, None) for start, end, line in code.co_lines() for _ in range(start, end, 2)])
    groups: dict[int, list[Instruction]] = {}
    targets = {}
    start = arg = 0
    for offset in range(0, len(code.co_code), 2):
        operation, arg = code.co_code[offset], arg << 8 | code.co_code[offset + 1]
        if operation == dis.EXTENDED_ARG:
            continue
        groups[start] = [Instruction(""), Instruction(dis.opname[operation], arg, positions[offset // 2])]
        if operation in dis.hasjabs:
            targets[start] = 2 * arg
        elif operation in dis.hasjrel:
            targets[start] = offset + 2 + (-2 * arg if "BACKWARD" in dis.opname[operation] else 2 * arg)
        start, arg = offset + 2, 0
    for offset, target in targets.items():
        groups[offset][1].target = groups[target][0]
    for entry in getattr(dis.Bytecode(code), "exception_entries", ()):
        for offset in groups.keys() & range(entry.start, entry.end, 2):
            groups[offset][1].handler = groups[entry.target][0], entry.depth << 1 | entry.lasti
    return groups


def lay_out(instructions: "list[Instruction]") -> None:
    """A jump that grows moves the others, so this goes on until none does."""
    has_grown = True
    while has_grown:
        start = 0
        for one in instructions:
            one.start, one.size = start, one.size if one.name else 0
            start += one.size
        has_grown = False
        for one in instructions:
            if one.target:
                is_absolute = dis.opmap[one.name] in dis.hasjabs
                one.arg = one.target.start if is_absolute else abs(one.target.start - one.start - one.size)
            if one.arg >> 8 * one.size:
                one.size += 1
                has_grown = True


def line_table(instructions: "list[Instruction]", line: int) -> "Iterator[int]":
    for one in instructions:
        step = -128 if one.position[0] is None else one.position[0] - line
        while one.position[0] is not None and abs(step) > 127:
            part = max(-127, min(step, 127))
            yield from (0, part & 255)
            step -= part
        yield from (2 * one.size, step & 255)
        line = line if one.position[0] is None else one.position[0]


def location_table(instructions: "list[Instruction]", line: int) -> "Iterator[int]":
    for one in instructions:
        first, last, column, end = one.position
        yield 128 | (15 if first is None else 14) << 3 | one.size - 1
        if first is None:
            continue
        step = abs(first - line) << 1 | (first < line)
        for number in (step, (last or first) - first, *(0 if at is None else at + 1 for at in (column, end))):
            while number >= 64:
                yield 64 | number & 63
                number >>= 6
            yield number
        line = first


def exception_table(instructions: "list[Instruction]") -> "Iterator[int]":
    for one in instructions:
        numbers = (one.start, one.size, one.handler[0].start, one.handler[1]) if one.handler else ()
        for index, number in enumerate(numbers):
            shifts = range(max(number.bit_length() - 1, 0) // 6 * 6, -1, -6)
            for shift in shifts:
                yield (128 if index == 0 and shift == shifts[0] else 0) | (64 if shift else 0) | number >> shift & 63


def with_calls(code: "CodeType", start: int, on_start: "Hook", steps: "dict[int, Hook]", on_end: "Hook") -> "CodeType":
    """Calls `on_start` once at the offset `start`, each of `steps` before the instruction at its offset, and `on_end`
    when the function returns or an exception leaves it. Each call has the line of the instruction after it."""
    constants = list(code.co_consts)

    def call(hook: "Hook", like: Instruction) -> "list[Instruction]":
        constants.append(hook)
        names = (["PUSH_NULL", "LOAD_CONST", "PRECALL", "CACHE", "CALL", *["CACHE"] * 4] if HAS_TABLES else
                 ["LOAD_CONST", "CALL_FUNCTION"])
        added = [Instruction(name, len(constants) - 1 if name == "LOAD_CONST" else 0, like.position)
                 for name in [*names, "POP_TOP"]]
        for one in added:
            one.handler = like.handler
        return added

    last_resort = Instruction("")
    instructions: list[Instruction] = []
    for offset, (label, own) in decode(code).items():
        if HAS_TABLES and offset >= start:
            own.handler = own.handler or (last_resort, 1)
        if offset == start and not HAS_TABLES:
            instructions.append(Instruction("SETUP_FINALLY", 0, own.position))
            instructions[-1].target = last_resort
        instructions += [*(call(on_start, own) if offset == start else ()), label]
        if offset in steps and own.name not in INSEPARABLE:
            instructions += call(steps[offset], own)
        if own.name == "RETURN_VALUE":
            instructions += call(on_end, own) + ([] if HAS_TABLES else [Instruction("POP_BLOCK", 0, own.position)])
        instructions.append(own)
    instructions += [last_resort, *call(on_end, last_resort), Instruction("RERAISE", 1)]

    lay_out(instructions)
    real = [one for one in instructions if one.name]
    units = [(dis.EXTENDED_ARG if byte else dis.opmap[one.name], one.arg >> 8 * byte & 255)
             for one in real for byte in reversed(range(one.size))]
    changes: dict[str, Any] = {"co_linetable": bytes(
        (location_table if HAS_TABLES else line_table)(real, code.co_firstlineno))}
    if HAS_TABLES:
        changes["co_exceptiontable"] = bytes(exception_table(real))
    # In 3.10 a handler starts with six values on the stack.
    return code.replace(co_code=bytes(byte for unit in units for byte in unit), co_consts=tuple(constants),
                        co_stacksize=code.co_stacksize + 8, **changes)
