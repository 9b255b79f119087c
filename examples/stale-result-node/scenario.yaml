miscue: 1
name: an earlier read ends last, and replaces a later one
run: node --test viewer.test.js
points:
  old: {await: viewer.test.js, code: const first}
  new: {await: viewer.test.js, code: const second}
order: [new, old]
bug:
  shows: {stdout: the viewer went back}
