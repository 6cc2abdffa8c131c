// Usage: node client.mjs legacy|modern URL|COMMAND... < calls.json
// Makes each {name, arguments} call with an MCP SDK's own client, leaves, and prints what it saw.
import { readFileSync } from "node:fs";

const [era, where, ...args] = process.argv.slice(2);

async function load() {
  const modules = era === "modern"
    ? ["client", "client/stdio"]
    : ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"];
  const loaded = await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)));
  return Object.assign({}, ...loaded);
}

const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await load();
const overHttp = where.startsWith("http://");
const transport = overHttp
  ? new StreamableHTTPClientTransport(new URL(where))
  : new StdioClientTransport({ command: where, args, env: process.env });
const client = new Client({ name: "deskproof-tests", version: "1" },
  era === "modern" ? { versionNegotiation: { mode: "auto" } } : {});

await client.connect(transport);
const seen = {
  version: client.getNegotiatedProtocolVersion?.(),
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  results: [],
};
for (const call of JSON.parse(readFileSync(0, "utf8"))) {
  seen.results.push(await client.callTool(call).catch((error) => ({ thrown: error.code })));
}
if (overHttp && era === "legacy") await transport.terminateSession();
await client.close();
console.log(JSON.stringify(seen));
