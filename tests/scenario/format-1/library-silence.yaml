# The turn starts, and nothing more comes.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - hold
