# The agent is killed halfway through a line.
x-outcome: failure
params: {dialect: codex-exec, message: Done.}
dialect: ${dialect}
do:
  - partial_write: {message: "${message}", at: 50%, then: die}
