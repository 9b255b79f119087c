# The agent writes more to stderr than a pipe holds, and then answers.
x-outcome: success
params: {dialect: codex-exec, message: Done., bytes: 256KiB}
dialect: ${dialect}
do:
  - flood: {to: stderr, bytes: "${bytes}"}
  - message: ${message}
