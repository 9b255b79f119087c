"""Finds the I/O, timers, children and workers that asyncio starts from the lines of "await" points.

Only what comes from outside the loop may be late. Callbacks that are ready keep their order, and so a lock, an event,
a queue or a task is never held, and a timer that is held keeps all later timers behind it.
"""
import asyncio
import functools
import os
import sys
import weakref

from _miscue_deliveries import Call, Lane, outstanding, settle_all

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, Callable, Iterator

    from _miscue_keeper import Place

ASYNCIO = os.path.dirname(asyncio.__file__)
# The files that take a result from the kernel, and those that make a future only to wait for one.
POLLERS = {f"{ASYNCIO}/{name}.py" for name in ("selector_events", "unix_events", "sslproto", "base_subprocess")}
WAITERS = POLLERS | {f"{ASYNCIO}/{name}.py" for name in ("streams", "futures")}
PRIMITIVES = {f"{ASYNCIO}/{name}.py" for name in ("locks", "queues", "tasks", "taskgroups", "base_events")}

# The callbacks of a protocol that are deliveries, and those that only keep their place among them.
DELIVERIES = ("data_received", "datagram_received", "pipe_data_received", "eof_received", "process_exited")
ENDINGS = ("connection_lost", "pipe_connection_lost")

places_by_file: "dict[str, dict[int, Place]]" = {}
# The places on the stack that created each task.
origins: "weakref.WeakKeyDictionary[Any, list[Place]]" = weakref.WeakKeyDictionary()
timer_lanes: "weakref.WeakKeyDictionary[Any, Lane]" = weakref.WeakKeyDictionary()
# By the timer's id, since timers that are due together are equal.
timer_calls: "dict[int, Call]" = {}
run_handle: "Any" = getattr(asyncio.Handle, "_run")


def frames() -> "Iterator[FrameType]":
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back


def places_here() -> "list[Place]":
    """The innermost first. What started the loop itself did not start all that happens in it."""
    found = []
    for frame in frames():
        if frame.f_code is run_handle.__code__:
            break
        if frame.f_code.co_filename in places_by_file:
            found.append(places_by_file[frame.f_code.co_filename].get(frame.f_lineno))
    task = asyncio._get_running_loop() and asyncio.current_task()
    found += origins.get(task, []) if task else []
    return [place for place in dict.fromkeys(found) if place and place.is_wanted]


class Future(asyncio.Future):  # type: ignore[type-arg]
    """One that is completed only in its turn. Until then it can still be cancelled, as a slow one could."""

    call: Call
    is_from_thread = False
    is_completing = False

    def complete(self, finish: "Callable[[], None]") -> None:
        if self.is_completing:
            return
        outstanding.discard(self.call)
        is_polled = any(frame.f_code.co_filename in POLLERS or frame.f_code is Lane.deliver.__code__
                        for frame in frames())
        if self.done() or not (self.is_from_thread or self.call.announced or is_polled):
            finish()
            return
        self.is_completing = True
        Lane(self.get_loop()).push(self.call, lambda: self.done() or finish())

    def set_result(self, result: object) -> None:
        self.complete(functools.partial(super().set_result, result))

    def set_exception(self, exception: "Any") -> None:
        self.complete(functools.partial(super().set_exception, exception))

    def cancel(self, msg: object = None) -> bool:
        drop(self.call, is_queued=self.is_completing)
        return super().cancel(msg)


def drop(call: Call, is_queued: bool) -> None:
    """The program no longer wants the result. If the keeper has heard of it, it is delivered to nobody."""
    outstanding.discard(call)
    if call.announced and not is_queued:
        Lane(call.loop).push(call, lambda: None)


def wrap(owner: type, name: str) -> "Callable[[Any], None]":
    """The function that this decorates gets the method's original before its arguments."""
    def replace(wrapper: "Any") -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def method(*args: object, **options: object) -> object:
            return wrapper(original, *args, **options)
        setattr(owner, name, method)
    return replace


@wrap(asyncio.BaseEventLoop, "create_future")
def create_future(original: "Any", loop: "Any") -> object:
    maker = sys._getframe(2).f_code.co_filename
    places = [] if maker in PRIMITIVES else places_here()
    if not places:
        return original(loop)
    future = Future(loop=loop)
    future.call = Call(loop, places)
    future.is_from_thread = maker.endswith("/futures.py")
    if maker in WAITERS:
        outstanding.add(future.call)
    return future


@wrap(asyncio.BaseEventLoop, "create_task")
def create_task(original: "Any", *args: object, **options: object) -> object:
    task = original(*args, **options)
    if places := places_here():
        origins[task] = places
    return task


@wrap(asyncio.BaseEventLoop, "call_at")
def call_at(original: "Any", loop: "Any", *args: object, **options: object) -> object:
    timer = original(loop, *args, **options)
    if places := places_here():
        timer_calls[id(timer)] = Call(loop, places, "timer")
        outstanding.add(timer_calls[id(timer)])
        weakref.finalize(timer, functools.partial(timer_calls.pop, id(timer), None))
        setattr(asyncio.TimerHandle, "_run", run_timer)
    return timer


def run_timer(timer: "Any") -> None:
    call = timer_calls.pop(id(timer), None)
    outstanding.discard(call)  # type: ignore[arg-type]
    if timer._loop not in timer_lanes:
        timer_lanes[timer._loop] = Lane(timer._loop)
    timer_lanes[timer._loop].push(call, lambda: timer.cancelled() or run_handle(timer))


@wrap(asyncio.TimerHandle, "cancel")
def cancel_timer(original: "Any", timer: "Any") -> None:
    if id(timer) in timer_calls:
        drop(timer_calls.pop(id(timer)), is_queued=False)
    original(timer)


@wrap(asyncio.BaseEventLoop, "close")
def close(original: "Any", loop: "Any") -> None:
    settle_all(loop)
    original(loop)


def gate_protocol(protocol: "Any", call: Call) -> None:
    lane = Lane(call.loop)
    transports: "list[Any]" = []

    def gate(name: str, receive: "Any") -> "Any":
        def deliver(*args: object) -> None:
            if name == "connection_made":
                transports.append(args[0])
            # The transport has been told to stay open, since the answer was not known in time.
            if not receive(*args) and name == "eof_received":
                transports[0].close()

        def arrive(*args: object) -> bool:
            if name == "eof_received" or name in ENDINGS:
                outstanding.discard(call)
            lane.push(call if name in DELIVERIES else None, functools.partial(deliver, *args))
            return True
        return arrive

    for name in ("connection_made", *DELIVERIES, *ENDINGS) if hasattr(protocol, "__dict__") else ():
        if hasattr(protocol, name):
            setattr(protocol, name, gate(name, getattr(protocol, name)))
            outstanding.add(call)


def open_stream(original: "Any", loop: "Any", protocol_factory: "Any", *args: object, **options: object) -> object:
    places = places_here()

    def make_protocol() -> object:
        protocol = protocol_factory()
        gate_protocol(protocol, Call(loop, places))
        return protocol
    return original(loop, make_protocol if places else protocol_factory, *args, **options)


for opener in ("create_connection", "create_unix_connection", "create_server", "create_unix_server", "subprocess_exec",
               "subprocess_shell", "create_datagram_endpoint", "connect_read_pipe"):
    wrap(asyncio.SelectorEventLoop, opener)(open_stream)


def watch(path: str, places: "list[Place]") -> None:
    places_by_file[path] = {line: place for place in places for line in place.lines}
