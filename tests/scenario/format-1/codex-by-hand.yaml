name: the same Codex app server, with no dialect
run: node codex.js
x-accept: &accept
  - capture: {thread: {json: params.threadId}}
  - set: {turn: "${uuid}"}
  - reply: {turn: {id: "${turn}", status: inProgress, items: []}}
agents:
  codex:
    - capture: {url: {arg: --listen}}
    - listen: {ws: "${url}"}
    - warn: "listening on: ws://127.0.0.1:${port}"
    - serve:
        - when: {method: initialize}
          do: [reply: {userAgent: codex}]
        - when: {method: [thread/start, thread/resume]}
          do:
            - capture: {thread: {json: params.threadId, default: "${uuid}"}}
            - reply: {thread: {id: "${thread}"}}
        - {name: turn, when: {method: turn/start}, times: 1, do: [*accept, hold]}
        - {when: {method: turn/start}, times: 1, do: [*accept, die: KILL]}
        - when: {method: turn/start}
          do:
            - *accept
            - emit: {method: item/agentMessage/delta, params: {threadId: "${thread}", delta: Done.}}
            - emit: {method: turn/completed, params: {turn: {id: "${turn}", status: completed}}}
        - when: {method: turn/interrupt}
          do:
            - cancel: turn
            - reply: {}
            - emit: {method: turn/completed, params: {turn: {id: "${turn}", status: interrupted}}}
expect:
  calls: {codex: 2}
  leaks: 0
