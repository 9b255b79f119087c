# The turn ends with one message.
x-outcome: success
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
do:
  - message: ${message}
