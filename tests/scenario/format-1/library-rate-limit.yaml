# The provider answers 429.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - fail: rate_limit
