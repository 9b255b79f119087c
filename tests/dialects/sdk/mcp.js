// Drives the program given as the argument through the real SDK, on stdio or, given a second argument, over HTTP.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [command, overHttp] = process.argv.slice(2);
const server = overHttp ? spawn(command, ["--http"]) : undefined;
const transport = server
  ? new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${Number((await once(server.stdout, "data"))[0])}/mcp`))
  : new StdioClientTransport({ command });
const client = new Client({ name: "test", version: "1" });
await client.connect(transport);
/** @type {(q: string, options?: object) => ReturnType<Client["callTool"]>} */
const search = (q, options) => client.callTool({ name: "search", arguments: { q } }, undefined, options);

assert.deepEqual((await client.listTools()).tools, [{ name: "search", description: "Finds.", inputSchema: { type: "object" } }]);
await assert.rejects(client.callTool({ name: "other" }), { code: -32602 });

/** @type {unknown[]} */
const news = [];
const found = await search("locks", { onprogress: (/** @type {{message?: string}} */ { message }) => news.push(message) });
assert.deepEqual([news, found], [["Looking."], { content: [{ type: "text", text: "Café locks." }] }]);
assert.deepEqual(await search("nothing"), { content: [{ type: "text", text: "No such page." }], isError: true });

const cancel = new AbortController();
const slow = search("slow", { signal: cancel.signal });
await promisify(execFile)("miscue", ["wait", "searching"]);
cancel.abort();
await assert.rejects(slow);
await client.ping();

if (server) await assert.rejects(search("busy"), { code: 429 });
else await assert.rejects(search("drop"), /Connection closed/);
await client.close();
server?.kill();
