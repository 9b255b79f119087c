// Takes orders, and says how many it has.
import { createServer } from "node:http";

let orders = 0;

createServer((request, response) => {
  if (request.method === "POST") orders++;
  request.resume().on("end", () => response.end(String(orders)));
}).listen(Number(process.env.SHOP_SERVER_PORT), "127.0.0.1", () => console.log("listening"));
