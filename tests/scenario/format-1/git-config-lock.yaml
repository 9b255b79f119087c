miscue: 1
name: two git commands want .git/config at once
home: private
env: {LC_ALL: C}
setup:
  - git init -q -b main "$MISCUE_TMP"
  - git -C "$MISCUE_TMP" -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m start
run: ./branches.sh "$MISCUE_TMP"
points:
  one_locks: {call: open, path: .git/config.lock}
  other_locks: {call: open, path: .git/config.lock, other_than: one_locks}
order: [one_locks, other_locks, one_locks.returned]
bug:
  shows: {stderr: could not lock config file}
