miscue: 1
name: a gate is released before its waiter has registered
setup: flock .. make -s -C .. build/lost_release
run: ../build/lost_release
points:
  registers: {}
  releases: {}
order: [registers.reached, releases, registers]
bug:
  shows: {stderr: the waiter was never released}
