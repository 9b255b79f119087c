miscue: 1
name: an undo is confirmed after the user's next message
run: node chat.js
agents:
  agent:
    serve:
      - when: {method: undo}
        do:
          - hold: undo_confirmed
          - reply: {messages: [hello]}
      - when: {method: send}
        do:
          - capture: {text: {json: params.text}}
          - reply: {messages: [hello, "${text}"]}
          - mark: send_confirmed
order: [send_confirmed, undo_confirmed]
expect:
  stdout: "shown: hello, typo."
bug:
  shows: {stdout: "shown: hello."}
