# The model stream drops after a tool call, and every retry fails.
x-outcome: failure
params: {dialect: codex-exec}
dialect: ${dialect}
do:
  - tool: {command: ls, output: "README.md\n"}
  - stream_drop
