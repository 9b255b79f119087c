"""A reader takes a file for ready as soon as it exists. The fix writes it under another name first."""

import json
import os
import tempfile
import threading
import time

os.chdir(tempfile.mkdtemp())


def publish() -> None:
    name = "draft" if os.environ.get("VARIANT") == "fixed" else "port.json"
    with open(name, "w") as file:
        json.dump({"port": 80}, file)
    if name == "draft":
        os.rename(name, "port.json")


threading.Thread(target=publish).start()
time.sleep(0.03)
while not os.path.exists("port.json"):
    time.sleep(0.01)
with open("port.json") as ready:
    assert json.load(ready) == {"port": 80}
