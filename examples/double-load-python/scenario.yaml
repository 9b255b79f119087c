miscue: 1
name: two threads both load a key
run: python3 -B test_cache.py
points:
  checks: {line: test_cache.py, code: if key not in}
  loads: {function: Cache.load, same_thread: checks}
  other_checks: {line: test_cache.py, code: if key not in, other_thread: checks}
  other_returns: {line: test_cache.py, code: return self.values, other_thread: checks}
order: [loads.reached, other_checks, other_returns, loads]
bug:
  shows: {stderr: "is not <object object"}
