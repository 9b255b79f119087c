miscue: 1
name: a thread sees a session before it has an owner
setup: flock .. make -s -C .. build/publish
run: ../build/publish
points:
  takes_ownership: {function: Registry::take_ownership}
  attaches: {function: Registry::attach}
order: [takes_ownership.reached, attaches, takes_ownership]
bug:
  shows: {stdout: it is stale}
