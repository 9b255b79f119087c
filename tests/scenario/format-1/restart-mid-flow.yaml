miscue: 1
name: the server restarts between two turns of a task
services:
  server: node server.js "$MISCUE_TMP/checkpoint.json" "$MISCUE_TMP/report.txt"
run: until grep -qs Build "$MISCUE_TMP/report.txt"; do sleep 0.02; done
agents:
  claude:
    dialect: claude-stream-json
    do: [message: Done.]
points:
  reports_plan: {call: open, path: report.txt, process: server.js}
order: [reports_plan.reached, {restart: server}]
expect:
  files:
    report.txt: {is: "Plan: Done.\nBuild: Done.\n"}
  calls:
    claude: [{when: {stdin: Plan}, count: 1}, {when: {stdin: Build, args: -r}, count: 1}]
bug:
  shows:
    calls:
      claude: [{when: {stdin: Plan}, count: 2}]
