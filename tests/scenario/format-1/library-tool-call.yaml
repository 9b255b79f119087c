# The agent runs a command, and then answers.
x-outcome: success
params: {dialect: codex-exec, message: Done., command: ls, output: "README.md\n"}
dialect: ${dialect}
do:
  - tool: {command: "${command}", output: "${output}"}
  - message: ${message}
