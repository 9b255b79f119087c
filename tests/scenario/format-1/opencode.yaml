name: an OpenCode server listens on the port in its arguments, and holds one turn
run: node opencode.js
agents:
  opencode:
    dialect: opencode-serve
    calls:
      - {when: {stdin: Think}, do: [hold]}
      - {do: [tool: {command: ls}, message: Done.]}
expect:
  received:
    opencode: [{when: {method: POST, path: /session/*/abort}, count: 1}]
