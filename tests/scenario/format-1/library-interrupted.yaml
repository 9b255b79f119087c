# The agent gets SIGINT in the middle of its turn.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - run: kill -INT "$pid"
  - hold: {optional: true}
