miscue: 1
name: four ways for an agent to hang its supervisor
run: python3 supervise.py noisy halting forking stubborn
timeout: 8s
agents:
  agent:
    calls:
      - when: {args: noisy}
        do: [flood: {to: stderr, bytes: 1MiB}, say: done]
      - when: {args: halting}
        do: [partial_write: {text: "done\n", at: 2, hold: true}]
      - when: {args: forking}
        do: [spawn: {do: [sleep: 5m]}, exit: 1]
      - when: {args: stubborn}
        do: [on_signal: {TERM: ignore}, say: done, sleep: 5m]
expect:
  stdout: ["noisy: done", "halting: no result", "forking: no result", "stubborn: done"]
  leaks: 0
bug:
  shows: {timed_out: true, stdout: {is: ""}}
