// Hands a session over, and then writes to its owner. It learns who that is from a WebSocket.
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";

const fixed = process.env.VARIANT === "fixed";
let owner = "alice";

const headers = { Connection: "Upgrade", Upgrade: "websocket", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==" };
const [, socket] = await once(request(`${process.env.API_URL}/updates`, { headers }).end(), "upgrade");
// Each update is one short frame, with two bytes in front.
const updated = once(socket, "data").then(([frame]) => ({ owner } = JSON.parse(frame.subarray(2))));

const [response] = await once(request(`${process.env.API_URL}/handover?to=bob`, { method: "POST" }).end(), "response");
const answer = /** @type {{owner: string}} */ (await json(response));
// The bug: the update was sent first, so it is taken to have come first.
if (fixed) owner = answer.owner;
console.log(`writing to ${owner}`);

await updated;
socket.destroy();
