miscue: 1
name: a test reads a task's result once, too early
setup: flock .. make -s -C .. build/read_once
run: ../build/read_once
points:
  test_reads: {call: open, path: result, mode: read}
  task_writes: {call: open, path: result, mode: create}
order: [test_reads, task_writes]
bug:
  shows: {stderr: no result yet}
