run: echo one & echo two; wait
points: {one: {call: write, data: one}, two: {call: write, data: two}}
order: [two, one]
expect: {order: forced, stdout: {is: "two\none\n"}}
