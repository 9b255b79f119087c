"""Keeps results back while the event loop runs on."""
import asyncio
import collections
import contextvars
import functools
import threading
import weakref

from _miscue_keeper import Conversation, Place, on_hold, reach, who_am_i

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

# A chain of tasks takes a turn of the loop for each link, and a busy loop never runs out of work.
MOST_TURNS = 20

# The calls whose next result is sure to come from outside the loop.
outstanding: "weakref.WeakSet[Call]" = weakref.WeakSet()
# The visits whose results have been delivered, with their loops.
delivered: "dict[Conversation, asyncio.AbstractEventLoop]" = {}
# For each thread, the places of the delivery that it is making. A future that this completes is no second one.
being_delivered: "dict[int, list[Place]]" = {}


class Call:
    """Something that was started from the lines of some places, and that will have one result or several."""

    def __init__(self, loop: asyncio.AbstractEventLoop, places: "list[Place]", kind: str = "") -> None:
        self.loop, self.places, self.who = loop, places, (*who_am_i(), kind)
        self.announced: tuple[Conversation | None, bool] | None = None

    def announce(self) -> "tuple[Conversation | None, bool]":
        """Tells the keeper of the next result, once."""
        counted = being_delivered.get(threading.get_ident(), [])
        places = [place for place in self.places if place.is_wanted and place not in counted]
        self.announced = self.announced or (reach(places, self.who) if places else (None, False))
        return self.announced


def announce_outstanding() -> None:
    """A loop whose thread is held cannot learn that a result is ready. The program cannot tell such a result from one
    that is kept back, so each counts as having been reached."""
    for call in list(outstanding):
        if call.loop is asyncio._get_running_loop():
            call.announce()


class Lane:
    """Deliveries that must keep their order, such as the chunks of one stream, or all timers."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = weakref.proxy(loop)
        self.queue: collections.deque[tuple[Call | None, Callable[[], object]]] = collections.deque()
        self.is_busy = False

    def push(self, call: "Call | None", deliver: "Callable[[], object]") -> None:
        """With no call, the delivery is no point and only waits for its turn."""
        context = contextvars.copy_context()
        self.queue.append((call, lambda: context.run(self.deliver, call, deliver)))
        if not self.is_busy:
            self.advance()

    @staticmethod
    def deliver(call: "Call | None", deliver: "Callable[[], object]") -> None:
        outer = being_delivered.get(threading.get_ident(), [])
        being_delivered[threading.get_ident()] = outer + (call.places if call else [])
        try:
            deliver()
        finally:
            being_delivered[threading.get_ident()] = outer

    def advance(self) -> None:
        self.is_busy = bool(self.queue)
        if not self.queue:
            return
        call, deliver = self.queue.popleft()
        visit, is_held = call.announce() if call else (None, False)
        if call:
            call.announced = None
        if visit:
            self.when_told(visit, is_held, functools.partial(self.run, visit, deliver))
            return
        self.is_busy = bool(self.queue)
        if self.queue:
            self.loop.call_soon(self.advance)
        deliver()

    def when_told(self, visit: Conversation, must_wait: bool, then: "Callable[[], None]") -> None:
        def on_readable() -> None:
            self.loop.remove_reader(visit.socket.fileno())
            visit.hear()
            then()
        if must_wait:
            self.loop.add_reader(visit.socket.fileno(), on_readable)
        else:
            then()

    def run(self, visit: Conversation, deliver: "Callable[[], object]") -> None:
        visit.say("runs")
        delivered[visit] = asyncio.get_running_loop()
        self.loop.call_soon(self.settle, visit, MOST_TURNS)
        deliver()

    def settle(self, visit: Conversation, turns: int) -> None:
        """Waits until the code that the delivery woke has run to its next wait."""
        def go_on() -> None:
            visit.socket.close()
            self.advance()
        if self.loop._ready and turns > 0:
            self.loop.call_soon(self.settle, visit, turns - 1)
            return
        del delivered[visit]
        visit.say("done")
        self.when_told(visit, bool(visit.hear()), go_on)


def settle_all(loop: asyncio.AbstractEventLoop) -> None:
    """The loop is being closed."""
    for visit in [visit for visit, own in delivered.items() if own is loop]:
        del delivered[visit]
        visit.say("done")
        visit.hear_all()


on_hold.append(announce_outstanding)
