# The agent answers, and leaves a child that keeps its stdout open.
x-outcome: either
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
do:
  - spawn: {do: [sleep: 1h]}
  - message: ${message}
