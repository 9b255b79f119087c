miscue: 1
name: a click comes just after the end of a drag
run: node test.js
home: private
browser: true
points:
  guard_ends: {}
  clicks: {}
order: [guard_ends.reached, clicks]
patience: 20s
expect:
  stdout: the card opened
bug:
  shows: {stdout: the click was swallowed}
