miscue: 1
name: a message is sent while the daemon is still starting
run: node dispatch.js
agents:
  daemon:
    - hold: listens
    - say: listening
    - await: {eof: true}
points:
  second_sent: {call: write, data: sent second}
order: [second_sent, listens]
expect:
  received: {daemon: 2}
bug:
  shows:
    received:
      daemon: [{when: first, count: 1}, {when: second, count: 0}]
