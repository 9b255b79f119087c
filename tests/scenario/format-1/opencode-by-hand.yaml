name: the same OpenCode server, with no dialect
run: node opencode.js
x-idle: &idle
  broadcast: {type: session.idle, properties: {sessionID: ses_1}}
agents:
  opencode:
    - capture: {address: {arg: --port}}
    - listen: {http: "${address}"}
    - say: opencode server listening on http://127.0.0.1:${port}
    - serve:
        - when: {path: /event}
          do:
            - respond: {events: true}
            - emit: {type: server.connected, properties: {}}
        - when: {method: POST, path: /session}
          do:
            - capture: {title: {json: title}}
            - respond: {json: {id: ses_1, title: "${title}"}}
        - when: {path: /session/*/message, body: Think}
          do:
            - broadcast: {type: session.status, properties: {sessionID: ses_1, status: {type: busy}}}
            - hold: aborted
            - *idle
            - respond: {json: {info: {error: {name: MessageAbortedError}}, parts: []}}
        - when: {path: /session/*/message}
          do:
            - *idle
            - respond: {json: {info: {role: assistant}, parts: [{type: text, text: Done.}]}}
        - when: {path: /session/*/abort}
          do: [release: aborted, respond: {json: true}]
