# The first turn drops, and later ones succeed.
x-outcome: either
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
calls:
  - times: 1
    do: [stream_drop]
do:
  - message: ${message}
