name: a Codex app server holds one turn, answers an interrupt, and dies once
run: node codex.js
agents:
  codex:
    dialect: codex-app-server
    calls:
      - {times: 1, do: [hold]}
      - {times: 1, do: [die: KILL]}
      - {do: [message: Done.]}
expect:
  calls: {codex: 2}
  received:
    codex: [{when: {method: turn/interrupt}, count: 1}, {when: {method: turn/start}, count: 3}]
  leaks: 0
