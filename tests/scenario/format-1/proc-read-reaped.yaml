miscue: 1
name: a process is reaped between the open and the read of its /proc entry
setup: flock .. make -s -C .. build/scan
run: ../build/scan
env: {LC_ALL: C}
agents:
  decoy:
    - on_signal: {TERM: ignore}
    - run: sleep 300 &
    - mark: decoy_ready
    - say: ready
    - sleep: 5m
points:
  reads: {call: read, path: /proc/*/stat, exe: scan}
  reaps: {call: wait, exe: scan}
order: [decoy_ready, reads.reached, {kill: decoy_ready, signal: KILL}, reaps, reads]
bug:
  shows: {stderr: No such process, leaks: 1}
