"""What every client's test program does: see clients_test.cpp."""

import asyncio
import sys
import threading

import miscue
from miscue import aio


def say(name: str) -> None:
    with miscue.around(name):
        sys.stdout.write(name.split()[0] + "\n")


async def say_later(name: str) -> None:
    async with aio.around(name):
        print(name.split()[0])


async def with_tasks() -> None:
    await asyncio.gather(say_later('left "é"'), say_later("right"))
    await aio.point("joined")
    await aio.hold("held")


def with_threads() -> None:
    left = threading.Thread(target=say, args=['left "é"'])
    left.start()
    say("right")
    left.join()
    miscue.point("joined")
    miscue.hold("held")


if sys.argv[1] == "tasks":
    asyncio.run(with_tasks())
else:
    with_threads()
print("released")
