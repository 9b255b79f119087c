miscue: 1
name: a session is seen before it has an owner
setup: flock .. make -s -C .. build/attach
run: ../build/attach
agents:
  sessiond:
    - capture: {folder: {arg: --folder}}
    - delayed_ownership:
        announce:
          - write_file: {path: "${folder}/alias", text: main}
          - write_file: {path: "${folder}/identity", text: "${uuid}"}
        hold: takes_ownership
        claim: {pidfile: "${folder}/owner"}
points:
  looks_for_owner: {call: stat, path: session/owner}
  goes_on: {call: write, fd: 1, exe: attach}
order:
  - [takes_ownership.reached, looks_for_owner, takes_ownership, goes_on]
bug:
  shows: {stdout: it is stale}
