// What the JavaScript tests share: named checks, temporary folders, programs, and a real server on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = resolve(ROOT, process.env.ALIGND_BUILD ?? "build");

/** Generous, since tests share their machine: it only keeps a hang from lasting for ever. */
export const PATIENCE_MILLISECONDS = 90_000;

// Neither a developer's own settings nor their proxy may send a test to another server.
for (const name of Object.keys(process.env)) if (/^ALIGND_|_proxy$/i.test(name)) delete process.env[name];

const children = new Set();
const folders = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGTERM");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** Runs one check, unless the command line names others by a part of their names. */
export async function check(name, body) {
  const wanted = process.argv.slice(2);
  if (wanted.length > 0 && !wanted.some((part) => name.includes(part))) return;
  try {
    await body();
    console.log(`ok - ${name}`);
  } catch (error) {
    console.log(`not ok - ${name}\n${(error.stack ?? JSON.stringify(error)).replace(/^/gm, "# ")}`);
    process.exitCode = 1;
  }
}

export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "alignd-test-")));
  return folders.at(-1);
}

export function installNodePackages() {
  execFileSync("sh", [join(ROOT, "tests/web/packages.sh")], { stdio: "inherit" });
}

/** Resolves to the first truthy value of `probe`. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MILLISECONDS; Date.now() < deadline; await sleep(50)) {
    const value = await probe();
    if (value) return value;
  }
  assert.fail(`gave up waiting for ${what}`);
}

/** Starts a program. `stdout` and `stderr` grow as it runs; `ended` resolves to the same object, with its status. */
export function launch(program, args, { input = "", env = {}, ...options } = {}) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, ...options });
  const run = { child, stdout: "", stderr: "" };
  children.add(child);
  for (const name of ["stdout", "stderr"]) child[name]?.setEncoding("utf8").on("data", (text) => (run[name] += text));
  child.stdin?.on("error", () => {}).end(input);
  run.ended = new Promise((done, fail) => {
    child.on("error", fail).on("close", (status, signal) => {
      children.delete(child);
      done(Object.assign(run, { status, signal }));
    });
  });
  return run;
}

/** Runs a program that must succeed, and resolves to its standard output. */
export async function output(program, args, options) {
  const run = await launch(program, args, options).ended;
  assert.equal(run.status, 0, `${program} ${args.join(" ")}\n${run.stdout.slice(-3000)}${run.stderr.slice(-3000)}`);
  return run.stdout;
}

export async function startServer({ flags = [], key, program = join(BUILD, "alignd"), port = 0, folder } = {}) {
  folder ??= temporaryFolder();
  const log = join(folder, "log");
  const run = launch(program, ["--listen", `127.0.0.1:${port}`, "--data-dir", join(folder, "data"), ...flags], {
    cwd: folder,
    stdio: ["ignore", "ignore", openSync(log, "w")],
  });
  const whileAlive = (probe) => () => {
    assert.equal(run.status, undefined, `the server ended:\n${readFileSync(log, "utf8")}`);
    return probe();
  };
  const [url, listening] = await until(
    "the server to listen",
    whileAlive(() => /http:\/\/127\.0\.0\.1:(\d+)/.exec(readFileSync(log, "utf8"))),
  );
  const server = {
    url,
    folder,
    port: Number(listening),
    /** Requires success, and resolves to the reply's text. */
    async text(path, options = {}) {
      const headers = { Connection: "close", ...(key && { Authorization: `Bearer ${key}` }) };
      const reply = await fetch(url + path, { headers, ...options });
      const text = await reply.text();
      assert.ok(reply.ok, `${path}: ${reply.status} ${text}`);
      return text;
    },
    json: async (path, options) => JSON.parse(await server.text(path, options)),
    post: (path, fields) => server.json(path, { method: "POST", body: JSON.stringify(fields) }),
    async stop() {
      run.child.kill("SIGTERM");
      assert.equal((await run.ended).status, 0, readFileSync(log, "utf8").slice(-3000));
    },
  };
  await until(
    "the server to be ready",
    whileAlive(async () => (await fetch(`${url}/readyz`, { method: "HEAD" })).ok),
  );
  return server;
}

/** The same letters for the same seed. */
export function randomLetters(length, seed, alphabet = "ACGT") {
  let state = seed;
  return Array.from({ length }, () => alphabet[((state = (state * 48271) % 2147483647) >> 8) % alphabet.length]).join(
    "",
  );
}

/** The fields of an N-body job that no machine finishes while a test waits. */
export const ENDLESS_JOB = {
  bodies: Array.from({ length: 500 }, (_, index) => ({ mass: 1, position: [index, 0, 0], velocity: [0, 0, 0] })),
  dt: 0.001,
  steps: 100_000_000,
  softening: 1,
};
