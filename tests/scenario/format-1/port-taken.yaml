miscue: 1
name: another process takes the port that a test picked
run: python3 serve.py "$MISCUE_TMP/port"
env: {LC_ALL: C}
agents:
  neighbour:
    - capture: {port: {stdin: '(\d+)'}}
    - delayed_ownership: {delay: 0ms, claim: {port: "${port}"}}
    - spawn: {do: [sleep: 5m], detach: true}
points:
  port_named: {call: write, path: port}
order:
  - port_named
  - run: '"$MISCUE_BIN/neighbour" < "$MISCUE_TMP/port" || echo the port is in use'
  - port_named.returned
bug:
  shows: {stderr: Address already in use}
