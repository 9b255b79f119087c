# The provider answers 401.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - fail: bad_key
