# A character of the answer comes in two reads.
x-outcome: success
params: {dialect: codex-exec, message: Café ready.}
dialect: ${dialect}
do:
  - partial_write: {message: "${message}", at: mid-char}
