# Never run. It has every kind of map and every choice of words, in each setting that changes what the parser offers there.
run: program
home: private
isolate: network
services:
  server: {run: server, ready: {port: 80}}
links:
  api: {to: 80, protocol: http}
agents:
  agent:
    dialect: codex-exec
    calls:
      - when: {args: {regex: a}, env: {A: {absent: true}}}
        do:
          - write: {text: a, to: stdout}
          - flood: {bytes: 1, to: stdout}
          - close: stdin
          - write_file: {path: a}
          - hold: {name: held}
          - mark: {name: marked}
          - partial_write: {text: ab, then: stop}
          - stream_drop: {how: close}
          - stream_drop: reset
          - delayed_ownership: {delay: 1s, claim: {lock: a}}
          - capture: {A: {arg: 1}}
          - check: {args: a}
          - await: {eof: true}
          - await: {key: enter}
          - terminal: raw
          - message: {deltas: [a], phase: commentary}
          - subagent: {prompt: a, do: []}
          - finish: {usage: {input_tokens: 1}}
          - session: {store: true}
          - tool: {command: a}
          - fail: bad_key
          - spawn: {do: []}
          - repeat: {times: 1, do: []}
          - each: {in: A, do: []}
          - listen: {http: 0}
          - connect: {ws: "ws://127.0.0.1:80"}
    serve:
      - when: {method: GET}
        do: [respond: {status: 200}]
servers:
  model:
    do:
      - fail: overloaded
      - fail: {status: 500}
      - tool: {name: a}
points:
  opens: {call: open, mode: read, inject: {delay: 1s}}
  picks: {line: a.go, code: select, inject: {case: 1}}
  sends: {link: api, on: message, from: client, inject: drop}
  asks: {link: api, inject: {cut: 1}}
order: [opens, {kill: {process: a}}]
expect:
  order: forced
  calls: {agent: [count: 1]}
  received: {model: [{when: {method: GET}, count: 1}]}
bug:
  shows: {exit: 1}
