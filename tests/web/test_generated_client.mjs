#!/usr/bin/env node
// openapi.yaml as a server hands it out passes Redocly's linter, and a client generated from it works.
import assert from "node:assert/strict";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, check, installNodePackages, output, startServer, temporaryFolder } from "./harness.mjs";

const here = join(ROOT, "tests/web");
const cwd = temporaryFolder();
const env = { REDOCLY_TELEMETRY: "off", REDOCLY_SUPPRESS_UPDATE_NOTICE: "true" };
const tool = (name, ...args) => output(join(here, "node_modules/.bin", name), args, { cwd, env });

installNodePackages();
const server = await startServer();
writeFileSync(join(cwd, "openapi.yaml"), await server.text("/openapi.yaml"));

await check("the contract passes the linter", () =>
  tool("redocly", "lint", "--config", join(here, "redocly.yaml"), "--format", "stylish", "openapi.yaml"),
);

await check("a generated client compiles, and runs a search and a stored job", async () => {
  copyFileSync(join(here, "generated-client.ts"), join(cwd, "client.ts"));
  await tool("openapi-ts", "--input", "./openapi.yaml", "--output", "api");
  await tool("tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "commonjs", "client.ts");
  const client = await import(pathToFileURL(join(cwd, "client.js")));

  const targets = [
    { id: "far", sequence: "TTTTTTTT" },
    { id: "near", sequence: "CCGATTACAGCC" },
  ];
  assert.deepEqual(await client.search(server.url, "GATTACAG", targets), { target: "near", score: 16, cigar: "8=" });
  assert.deepEqual(await client.search(server.url, "GAT?", targets), { code: "invalid", pointer: "/query" });
  assert.deepEqual(await client.alignAsStoredJob(server.url, "GATTACA", ">a\nGATTACA\n>b\nGATCACA\n"), [14, 9]);
});

await server.stop();
