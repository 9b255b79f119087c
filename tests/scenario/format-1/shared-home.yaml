miscue: 1
name: one test removes HOME while another is using it
setup: flock .. make -s -C .. build/shared_home
run: ../build/shared_home
points:
  sets_up: {function: set_home}
  other_starts: {call: thread, nth: 2}
  removes: {function: remove_home}
  uses: {function: config_path, thread: with_home}
order: [sets_up, other_starts, removes, uses]
bug:
  shows: {stderr: HOME has gone}
