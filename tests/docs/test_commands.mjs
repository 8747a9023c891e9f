#!/usr/bin/env node
// Runs the commands of the README and the tutorial against a real server, each page in an empty directory.
//
// A fenced block tagged sh, python or js is run. A text block right after it is what it prints: each of those lines
// must appear, in order, where "..." stands for anything and runs of white space are alike. A console block is not run,
// but the make targets that it names must exist.
import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { BUILD, ROOT, check, launch, output, startServer, temporaryFolder, until } from "../web/harness.mjs";

const INTERPRETERS = {
  sh: ["block.sh", "sh", "-e"],
  python: ["block.py", "python3"],
  js: ["block.mjs", process.execPath],
};
const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const withoutCode = (text) => text.replace(/^```[^]*?^```|`[^`\n]*`/gm, "");

function blocksOf(page) {
  const text = read(page);
  return [...text.matchAll(/^```(\w*)\n([^]*?)^```\n(?:\s*```text\n([^]*?)^```\n)?/gm)].map((found) => ({
    language: found[1],
    code: found[2],
    printed: found[3] ?? "",
    line: text.slice(0, found.index).split("\n").length,
  }));
}

function expectLines(actual, expected) {
  const squeeze = (text) => text.split("\n").map((line) => line.replace(/\s+/g, " ").trim());
  const lines = squeeze(actual);
  let next = 0;
  for (const line of squeeze(expected).filter((text) => text !== "" && text !== "...")) {
    const pieces = line.split("...").map((piece) => piece.trim().replace(/[^\w ]/g, "\\$&"));
    next = lines.findIndex((text, index) => index >= next && new RegExp(`^${pieces.join(".*")}$`).test(text)) + 1;
    assert.ok(next > 0, `the line "${line}" is missing from:\n${actual.slice(0, 4000)}`);
  }
}

function runIn(cwd, server, language, code) {
  const [script, program, ...flags] = INTERPRETERS[language];
  writeFileSync(join(cwd, script), code.replace(/(127\.0\.0\.1|localhost):8080/g, `127.0.0.1:${server.port}`));
  const env = { ALIGND_URL: server.url, PATH: `${BUILD}:${process.env.PATH}` };
  return output(program, [...flags, script], { cwd, env });
}

async function checkCommands(page, server) {
  const cwd = temporaryFolder();
  const blocks = blocksOf(page).filter(({ language }) => language in INTERPRETERS);
  symlinkSync(BUILD, join(cwd, "build"));
  await check(`${page} has commands`, () => assert.ok(blocks.length > 0));
  for (const { language, code, printed, line } of blocks) {
    await check(`${page}:${line} runs and prints what it says`, async () => {
      const actual = await runIn(cwd, server, language, code);
      assert.doesNotMatch(actual, /"status": ?[45]\d\d/); // curl succeeds whatever the server answers.
      expectLines(actual, printed);
    });
  }
}

/** A finding is a line, other than a comment, that names a record of the command's last input. */
function expectFinding(command, printed, cwd) {
  const name = [...command.matchAll(/ (?:@(\w+)|(\w+)\.fa)/g)].at(-1).slice(1).join("");
  const ids = readFileSync(join(cwd, `${name}.fa`), "utf8").match(/(?<=^>)\S+/gm);
  const isFinding = command.includes(" dataset put ")
    ? (line) => line.split("\t")[2] === String(ids.length)
    : (line) => !/^[#@]/.test(line) && ids.some((id) => line.includes(id));
  assert.ok(printed.split("\n").some(isFinding), `${command} found nothing:\n${printed.slice(0, 2000)}`);
}

/** The server that `make run` starts, with its example dataset. */
async function startExample() {
  const folder = temporaryFolder();
  const env = { ALIGND_LISTEN: "127.0.0.1:0", ALIGND_DATA_DIR: join(folder, "data") };
  symlinkSync(join(BUILD, "alignd"), join(folder, "alignd"));
  const run = launch("sh", [join(ROOT, "server/scripts/run-example.sh"), join(folder, "alignd")], { env });
  const [, url, port] = await until("the example", () => {
    assert.equal(run.status, undefined, run.stderr);
    return /web page is at (http:\S+:(\d+))/.exec(run.stdout);
  });
  return { url, port, stop: () => (run.child.kill("SIGTERM"), run.ended) };
}

const example = await startExample();
await checkCommands("README.md", example).finally(example.stop);

const server = await startServer();
await checkCommands("docs/tutorial.md", server);

await check("docs/migrating.md: each command of the table finds something", async () => {
  const cwd = temporaryFolder();
  const examples = { a: "hbb", b: "hba", db: "hba", dna: "nu1", genome: "lambda", primers: "nu1-reads" };
  writeFileSync(join(cwd, "primers.txt"), "nu1 CTCTGAAAAGAAAGGAAACG GAGATCTGCCTCGCTGGCCTG\n");
  for (const [name, example] of Object.entries({ ...examples, proteins: "pax6" }))
    symlinkSync(join(ROOT, `api/web/example-${example}.fasta`), join(cwd, `${name}.fa`));
  const commands = read("docs/migrating.md").match(/(?<=\| `)alignctl [^`]+/g);
  assert.ok(commands.length > 5);
  for (const command of commands) expectFinding(command, await runIn(cwd, server, "sh", command), cwd);
});
await server.stop();

await check("the make targets and files that the pages name exist", async () => {
  const database = await output("make", ["--print-data-base", "--dry-run", "clean"], { cwd: ROOT });
  for (const page of PAGES) {
    for (const [, target] of read(page).matchAll(/(?:^|`|sudo |&& )make (?:-\S+ )*([a-z][a-z-]*)(?=[\s`])/gm))
      assert.ok(database.includes(`\n${target}:`), `${page}: make ${target}`);
    for (const [, path] of withoutCode(read(page)).matchAll(/\]\(([^:)#]+)(?:#[^)]*)?\)/g))
      assert.ok(existsSync(join(ROOT, dirname(page), path)), `${page}: ${path}`);
  }
});
