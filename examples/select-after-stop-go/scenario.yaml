miscue: 1
name: a select takes the stop while a job is waiting
run: go test .
timeout: 2m
points:
  stops: {line: worker_test.go, code: close(stop)}
  picks: {line: worker_test.go, code: select, inject: {case: 2}}
order: [stops, picks]
bug:
  shows: {stdout: a job was dropped}
