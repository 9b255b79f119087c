miscue: 1
name: an answer overtakes the update that was sent before it
run: node client.js
services:
  server: {run: node server.js, ready: {stdout: listening}}
links:
  api: {}
points:
  answer: {link: api, on: response, path: /handover}
  update: {link: api, on: message, from: server, json: {type: owner}}
  acts: {call: write, data: writing to}
order: [update.reached, answer, acts, update]
expect:
  stdout: writing to bob
bug:
  shows: {stdout: writing to alice}
