miscue: 1
name: a late callback moves a checkpoint backwards
run: python3 pipeline.py "$MISCUE_TMP"
env: {GIT_CONFIG_GLOBAL: /dev/null}
services:
  coordinator: {run: python3 coordinator.py, ready: {stdout: listening}}
links:
  coordinator: {}
agents:
  agent:
    calls:
      - when: {args: docs}
        do:
          - write_file: {path: docs.md, text: all of it}
          - say: finished
      - when: {args: parser}
        times: 1
        do:
          - write_file: {path: parser.py, text: the first half}
          - say: partial
      - do:
          - check: {files: {parser.py: the first half}}
          - say: finished
points:
  docs_started: {link: coordinator, json: {task: docs, state: started}}
  docs_finished: {link: coordinator, on: response, json: {docs.state: finished}}
  parser_started: {link: coordinator, json: {task: parser, state: started}}
  parser_saved: {link: coordinator, on: response, json: {parser.state: partial}}
order: [docs_finished, docs_started, parser_saved, parser_started]
expect:
  stdout: parser goes on from work/parser
  calls:
    agent: [{when: {args: docs}, count: 1}, {when: {args: parser}, count: 2}]
bug:
  shows: {stdout: [docs goes on from main, parser goes on from main]}
