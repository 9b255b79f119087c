// Hands a session to another owner. It tells every WebSocket of that first, and then answers the request.
import { createHash } from "node:crypto";
import { createServer } from "node:http";

/** @type {import("node:stream").Duplex[]} */
const sockets = [];

const server = createServer((request, response) => {
  const owner = new URL(request.url ?? "", "http://localhost").searchParams.get("to");
  const update = Buffer.from(JSON.stringify({ type: "owner", owner }));
  for (const socket of sockets) socket.write(Buffer.concat([Buffer.of(0x81, update.length), update]));
  response.end(JSON.stringify({ owner }));
});

server.on("upgrade", (request, socket) => {
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash("sha1").update(key).digest("base64");
  socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n");
  socket.write(`Sec-WebSocket-Accept: ${accept}\r\n\r\n`);
  sockets.push(socket.on("error", () => {}));
});

server.listen(Number(process.env.API_SERVER_PORT), "127.0.0.1", () => console.log("listening"));
