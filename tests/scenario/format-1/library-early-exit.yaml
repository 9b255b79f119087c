# The agent exits before it reads its stdin.
x-outcome: failure
# It is the same in every dialect, and speaks none, since a dialect would first read the prompt.
params: {dialect: codex-exec, message: not logged in}
do:
  - warn: ${message}
  - exit: 1
