"""Two threads ask a cache for the same key."""
import contextlib
import os
import threading
import unittest


class Cache:
    def __init__(self) -> None:
        self.values: dict[str, object] = {}
        self.lock: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
        if os.environ.get("VARIANT") == "fixed":
            self.lock = threading.Lock()

    def get(self, key: str) -> object:
        with self.lock:
            if key not in self.values:
                self.load(key)
            return self.values[key]

    def load(self, key: str) -> None:
        self.values[key] = object()


class CacheTest(unittest.TestCase):
    def test_both_get_one_value(self) -> None:
        cache = Cache()
        got: list[object] = []
        threads = [threading.Thread(target=lambda: got.append(cache.get("key"))) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertIs(got[0], got[1], "the key was loaded twice")


if __name__ == "__main__":
    unittest.main()
