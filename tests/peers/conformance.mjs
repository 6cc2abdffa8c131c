// Usage: node conformance.mjs URL SCENARIO
// Runs one server scenario of the MCP conformance suite. The suite asks for Node 22 only because it
// imports fs.globSync, which no server scenario calls; so an older Node is given that name.
import { File } from "node:buffer";
import fs from "node:fs";
import { register } from "node:module";

const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

if (!fs.globSync) {
  const patched = asModule(`export * from "node:fs"; export { default } from "node:fs";
    export function globSync() { throw new Error("fs.globSync needs Node 22"); }`);
  register(asModule(`export const resolve = (name, context, next) =>
    next(name === "fs" ? ${JSON.stringify(patched)} : name, context);`));
}
globalThis.File ??= File; // Its HTTP client expects this global, which Node 18 lacks.

const [url, scenario] = process.argv.slice(2);
process.argv.splice(2, Infinity, "server", "--url", url, "--scenario", scenario);
await import("./node_modules/@modelcontextprotocol/conformance/dist/index.js");
