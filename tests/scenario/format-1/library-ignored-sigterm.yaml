# The turn ends, but the agent stays and ignores SIGTERM.
x-outcome: either
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
do:
  - on_signal: {TERM: ignore}
  - message: ${message}
  - finish
  - hold: {optional: true}
