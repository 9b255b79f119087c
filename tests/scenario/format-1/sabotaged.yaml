# For sabotage.py: a run with one of everything, which fails so that it leaves evidence.
setup: touch "$MISCUE_TMP/ready"
servers: {model: [message: hello]}
services: {helper: {run: "echo up; exec sleep 1000", ready: {stdout: up}}}
agents: {fake: [hold: asked, say: done]}
run: |
  cd "$MISCUE_TMP"
  setsid -f sleep 1000
  fake > answer & mkdir first & mkdir second
  wait; ! test -s answer
points: {first: {call: mkdir, path: first}, second: {call: mkdir, path: second}}
order: [asked.reached, second, first, asked]
timeout: 5s
patience: 1s
bug: {shows: {exit: 1}}
expect: {command: test -e "$MISCUE_TMP/ready"}
