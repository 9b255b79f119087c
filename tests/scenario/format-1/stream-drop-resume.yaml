miscue: 1
name: the stream drops after part of the work is done
run: node orchestrate.js "$MISCUE_TMP"
x-notes: &find_notes
  capture: {notes: {stdin: 'to (/.+)'}}
agents:
  codex:
    dialect: codex-exec
    calls:
      - when: {stdin: Audit the storage}
        times: 1
        do:
          - *find_notes
          - write_file: {path: "${notes}", text: "first finding\n"}
          - set: {dropped: "${session}"}
          - stream_drop
      - when: {args: resume}
        do:
          - *find_notes
          - check:
              args: resume ${dropped}
              stdin: Continue
              files: {"${notes}": first finding}
          - write_file: {path: "${notes}", text: "last finding\n", append: true}
          - message: Done.
      - do:
          - *find_notes
          - write_file: {path: "${notes}", text: "last finding\n", append: true}
          - message: Done.
expect:
  stdout: "storage: first finding, last finding"
  calls:
    codex: [{count: 3}, {when: {args: resume}, count: 1}]
bug:
  shows: {stdout: "storage: last finding"}
