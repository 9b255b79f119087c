# Every model stream ends before its response is complete.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - fail: early_end
