miscue: 1
name: a form is submitted again while its first request is out
run: node form.js
services:
  server: {run: node server.js, ready: {stdout: listening}}
links:
  shop: {}
points:
  first_response: {link: shop, on: response, method: POST, path: /orders}
  second_press: {}
order: [first_response.reached, second_press, first_response]
expect:
  stdout: "orders: 1"
bug:
  shows: {stdout: "orders: 2"}
