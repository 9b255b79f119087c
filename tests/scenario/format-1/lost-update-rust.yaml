miscue: 1
name: two Rust threads lose an update
setup: flock .. make -s -C .. build/account
run: ../build/account
points:
  one_reads: {function: Account::balance}
  other_reads: {function: Account::balance, nth: 2}
  first_write: {function: Account::set_balance}
order: [one_reads, other_reads, first_write]
bug:
  shows: {stderr: a payment was lost}
