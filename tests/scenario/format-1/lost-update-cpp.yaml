miscue: 1
name: two C++ threads lose an update
setup: flock .. make -s -C .. build/counter
run: ../build/counter
points:
  one_reads: {function: Counter::get}
  other_reads: {function: Counter::get, nth: 2}
  first_write: {function: Counter::set}
order: [one_reads, other_reads, first_write]
bug:
  shows: {stdout: "total: 1"}
