# The model stream drops, and a retry succeeds.
x-outcome: success
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
do:
  - stream_drop: {recover: true}
  - message: ${message}
