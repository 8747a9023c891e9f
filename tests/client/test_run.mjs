#!/usr/bin/env node
// `alignd run` and `alignd pack`. What a run prints is compared with what alignctl gets from a real server.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import * as harness from "../web/harness.mjs";

const { BUILD, ENDLESS_JOB, ROOT, check, launch, output, randomLetters, startServer, temporaryFolder, until } = harness;
const ALIGND = join(BUILD, "alignd");
const FILES = join(ROOT, "tests/data/files");
const CLEAN = join(FILES, "clean.fa");
const example = (name) => join(ROOT, `api/web/example-${name}.fasta`);
const cwd = temporaryFolder();

function file(name, content) {
  fs.writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

// Kernels stay in the usual cache; the marks of checked databases go to one of this test's own.
const usualCache = process.env.XDG_CACHE_HOME || join(process.env.HOME, ".cache");
const env = { POCL_CACHE_DIR: process.env.POCL_CACHE_DIR || join(usualCache, "pocl/kcache"), XDG_CACHE_HOME: cwd };
const start = (args, options) => launch(ALIGND, args, { cwd, env, ...options });
const alignd = (args, options) => output(ALIGND, args, { cwd, env, ...options });

async function expectFailure(args, status, words, options) {
  const run = await start(args, options).ended;
  assert.equal(run.status, status, `${args.join(" ")}: ${run.stderr}`);
  assert.match(run.stderr, words);
  assert.equal(run.stdout, "");
}

const ADD = ["run", "vector-add", file("a.json", "[1,2]"), file("b.json", "[30,40]")];
const { bodies, ...endlessFields } = ENDLESS_JOB;
const ENDLESS = [
  ...["run", "nbody", file("many.json", JSON.stringify(bodies))],
  ...Object.entries(endlessFields).map(([name, value]) => `--${name}=${value}`),
];
const twice = file("twice.fa", ">a\x1b[2J\u009b2Jb\nACGTACGTAC\n>a\x1b[2J\u009b2Jb\nACGTACGTAC\n");
// One of these sequences is large, so that its pages can be told from the program's own.
const large = file("large.fa", `>large\n${`${randomLetters(1 << 16, 1)}\n`.repeat(512)}>small\nGAATTC\n`);

const server = await startServer();

await check("each kind prints what the server gives, warnings included", async () => {
  const cases = [
    ["search", example("pax6"), example("pax-relatives")],
    ["search", CLEAN, CLEAN, "--format", "sam"],
    ["search", CLEAN, CLEAN, "--outfmt", "6 sseqid qseqid length", "--header"],
    ["align", twice, CLEAN, "--mode", "global", "--format", "pair"],
    ["gapmis", CLEAN, CLEAN, "--max-gap", "3", "--pairing", "best"],
    ["match", example("enzymes"), example("lambda"), "--format", "bed", "--max-positions", "2"],
    ["match", "--pattern", "seq", "--text", CLEAN],
    ["pcr", file("primers.tsv", "start\tGGGCGGCGACCTCGCGGGTT\tGACGAAGAAGAACGGAAACG\n"), example("lambda")],
    ["nbody", file("two.json", JSON.stringify(bodies.slice(0, 2))), "--dt", "0.01", "--steps", "4"],
    ADD.slice(1),
  ];
  const kinds = (await alignd(["--help"])).match(/(?<=^ {2}run )\S+/gm);
  assert.deepEqual(new Set(cases.map(([kind]) => kind)), new Set(kinds));
  for (const args of cases) {
    const served = await launch(join(BUILD, "alignctl"), [...args, "--url", server.url]).ended;
    const run = await start(["run", ...args]).ended;
    assert.equal(run.status, 0, run.stderr);
    assert.notEqual(run.stdout, "");
    assert.equal(run.stdout, served.stdout);
    assert.equal(run.stderr, served.stderr.replaceAll("alignctl:", "alignd:"));
  }
  const request = { query: fs.readFileSync(CLEAN, "utf8"), target: fs.readFileSync(CLEAN, "utf8") };
  const withoutStats = (result) => ({ ...result, stats: null });
  assert.deepEqual(
    withoutStats(JSON.parse(await alignd(["run", "search", CLEAN, CLEAN, "--json"]))),
    withoutStats(await server.post("/v1/search", request)),
  );
});

await server.stop();

await check("an input may be gzip, a pipe or a packed database", async () => {
  const expected = await alignd(["run", "search", CLEAN, CLEAN]);
  const gzip = fs.readFileSync(join(FILES, "gzip.fa.gz"));
  await alignd(["pack", "-", "clean.db"], { input: gzip });
  assert.equal(await alignd(["run", "search", "-", "clean.db"], { input: gzip }), expected);
  assert.equal(await alignd(["run", "search", "clean.db", join(FILES, "gzip.fa.gz")]), expected);
  await alignd(["pack", file("words", "ALIGNSET the cat, the hat ALIGNPAK"), "words.db", "--type", "text"]);
  for (const text of ["words", "words.db"])
    assert.match(await alignd(["run", "match", "--pattern", "the", "--text", text]), /^the\t2\b/m);
});

await check("several packed databases are searched as their concatenation", async () => {
  const names = ["pax-relatives", "pax6", "hba"];
  const whole = file("whole.fa", names.map((name) => fs.readFileSync(example(name), "utf8")).join(""));
  const search = ["run", "search", example("pax6")];
  const databases = names.map((name) => `${name}, packed`);
  for (const name of names) await alignd(["pack", example(name), `${name}, packed`]);
  assert.equal(await alignd([...search, ...databases]), await alignd([...search, whole]));
  assert.equal(await alignd([...search, ...databases, "--top=1", "--columns=dataset"]), "pax6, packed\n");
  await expectFailure([...search, databases[0], whole], 1, /each come from `alignd pack`.*whole\.fa/);
  await expectFailure([...search, databases[0], "absent"], 1, /cannot read absent/);
  await expectFailure(["run", "align", whole, ...databases], 2, /usage/);
});

await check("eight runs share one read-only database, and map it", async () => {
  const folder = join(cwd, "read-only");
  fs.mkdirSync(folder);
  await alignd(["pack", large, join(folder, "large.db")]);
  fs.chmodSync(join(folder, "large.db"), 0o444);
  fs.chmodSync(folder, 0o555);
  const args = ["run", "match", "--pattern", "GAATTC", "--max-job-memory", "16M"];
  const runs = await Promise.all(Array.from({ length: 8 }, () => alignd([...args, join(folder, "large.db")])));
  assert.deepEqual(new Set(runs), new Set([await alignd(["run", "match", "--pattern", "GAATTC", large])]));
  assert.deepEqual(fs.readdirSync(folder), ["large.db"]);
  await expectFailure([...args, large], 1, /--max-job-memory.*alignd pack/);

  const slow = start(["run", "search", example("lambda"), join(folder, "large.db")]);
  const proc = (name) => fs.readFileSync(`/proc/${slow.child.pid}/${name}`, "utf8");
  await until("the mapping", () => / r--s .*large\.db$/m.test(proc("maps")));
  slow.child.kill("SIGTERM");
  await slow.ended;
  fs.chmodSync(folder, 0o755);
});

await check("damage anywhere in a database is found, also after a run has checked it", async () => {
  const path = join(cwd, "damaged.db");
  await alignd(["pack", CLEAN, path]);
  const whole = fs.readFileSync(path);
  const args = ["run", "match", "--pattern", "ACG", path];
  const marks = () => fs.readdirSync(join(cwd, "alignd/checked")).length;
  await sleep(2100); // A file that has only just changed gets no mark.
  const before = marks();
  await alignd(args);
  assert.equal(marks(), before + 1);

  const { atime, mtime } = fs.statSync(path);
  const ends = [...Array(12).keys()].flatMap((offset) => [offset, whole.length - 1 - offset]);
  for (const offset of [4100, ...ends, ...Array.from({ length: whole.length / 61 }, (_, index) => index * 61)]) {
    const damaged = Buffer.from(whole);
    damaged[offset] ^= 2;
    fs.writeFileSync(path, damaged);
    fs.utimesSync(path, atime, mtime);
    await expectFailure(args, 1, /damaged\.db cannot be used: .*alignd pack/);
  }
  for (const content of [whole.subarray(0, 20), whole.subarray(0, -1), Buffer.concat([whole, whole])]) {
    fs.writeFileSync(path, content);
    await expectFailure(args, 1, /cut short|too long/);
  }
  fs.writeFileSync(path, Buffer.concat([whole.subarray(0, -16), Buffer.from([9]), whole.subarray(-15)]));
  await expectFailure(args, 1, /format version 9/);
});

await check("pack leaves a whole database or nothing, and overwrites no other file", async () => {
  const folder = temporaryFolder();
  const out = join(folder, "out.db");
  for (const name of fs.readdirSync(join(FILES, "refused")))
    await expectFailure(["pack", join(FILES, "refused", name), out], 1, /^alignd: .{30}/);
  await expectFailure(["pack", CLEAN, join(folder, "absent/out.db")], 6, /cannot write .*out\.db: No such file/);
  await expectFailure(["pack", CLEAN, out, "--type", "rna"], 2, /dna, protein or text/);
  await expectFailure(["pack", example("hba"), out, "--type", "dna"], 1, /letter/);
  await expectFailure(["pack", CLEAN, twice], 2, /no packed database/);
  const full = await launch("prlimit", ["--fsize=100000", ALIGND, "pack", large, out]).ended;
  assert.deepEqual([full.status, full.stderr], [6, `alignd: cannot write ${out}: File too large\n`]);

  await output("mkfifo", ["fifo"], { cwd });
  const writer = fs.openSync(join(cwd, "fifo"), "r+");
  const stalled = start(["pack", "fifo", out]);
  await until("a draft", () => fs.readdirSync(folder).length > 0);
  await until("pack to end", () => (stalled.child.kill("SIGINT"), stalled.signal === "SIGINT"));
  fs.closeSync(writer);
  assert.deepEqual(fs.readdirSync(folder), []);

  assert.match((await start(["pack", twice, out]).ended).stderr, /^alignd: warning: /);
  await alignd(["pack", file("new.fa", ">new\nACGT\n"), out]);
  assert.deepEqual(fs.readdirSync(folder), ["out.db"]);
  assert.ok(fs.statSync(out).mtimeMs >= fs.statSync(join(cwd, "new.fa")).mtimeMs);
  await expectFailure(["pack", out, out], 1, /packed already/);
});

await check("mistakes get alignctl's exit statuses", async () => {
  await expectFailure(["run", "search", "absent.fa", CLEAN], 1, /cannot read absent.fa: No such file/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--top", "many"], 1, /top must be/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--format", "bed"], 1, /"bed".*json, tsv/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--columns", "std nonsense"], 1, /no column "nonsense"/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--max-query-length", "5"], 1, /max_query_length/);
  await expectFailure(["run", "vector-add", CLEAN, CLEAN], 1, /a is not JSON/);
  await expectFailure(["run"], 2, /no such command/);
  await expectFailure(["run", "search", CLEAN], 2, /usage: alignd run search QUERY TARGET/);
  await expectFailure(["run", "search", CLEAN, "@name"], 2, /packed database/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--max-ev", "1"], 2, /no option --max-ev;/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--max-evalue="], 2, /empty/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--top"], 2, /--top needs a value/);
  await expectFailure(["run", "search", CLEAN, CLEAN, "--outfmt", "7"], 2, /--header/);
  await expectFailure([...ADD, "--threads", "0"], 2, /--threads is "0"/);
  await expectFailure([...ADD, "--devices", "fpga"], 2, /all, cpu, gpu/);
  const full = fs.openSync("/dev/full", "w");
  await expectFailure(ADD, 6, /No space/, { stdio: ["ignore", full, "pipe"] });
  fs.closeSync(full);
});

await check("a switch is turned on and off in each usual way", async () => {
  const count = async (...more) =>
    JSON.parse(await alignd(["run", "match", "--pattern", ">SEQ", "--json", "--text", ...more, "--", CLEAN])).results[0]
      .count;
  for (const on of [["--ignore-case"], ["--ignore-case", "true"]]) assert.equal(await count(...on), 3);
  for (const off of [["--no-ignore-case"], ["--ignore-case=no"], ["--ignore-case", "false"]])
    assert.equal(await count("--ignore-case", ...off), 0);
});

await check("without a device or a folder for kernels it says what to do", async () => {
  const nothing = { POCL_CACHE_DIR: "", XDG_CACHE_HOME: "", HOME: CLEAN, TMPDIR: CLEAN };
  await expectFailure(ADD, 3, /no OpenCL device.*install POCL/, {
    env: { ...env, OCL_ICD_VENDORS: temporaryFolder() },
  });
  await expectFailure(ADD, 3, /clean\.fa\/\.cache.*set POCL_CACHE_DIR/, { env: nothing });
  await expectFailure(ADD, 3, /set POCL_CACHE_DIR/, { env: { POCL_CACHE_DIR: CLEAN } });
  const cramped = await launch("prlimit", ["--fsize=1000", ALIGND, ...ADD], { env }).ended;
  assert.equal(cramped.status, 3);
  assert.match(cramped.stderr, /room.*set POCL_CACHE_DIR/);

  const TMPDIR = temporaryFolder();
  const homeless = await start(ADD, { env: { ...nothing, TMPDIR } }).ended;
  assert.equal(homeless.stdout, await alignd(ADD));
  assert.match(homeless.stderr, /^alignd: warning: cannot keep compiled kernels.*set POCL_CACHE_DIR/);
  // It started from an empty cache, so these are all the kernels that it built.
  const own = join(TMPDIR, `alignd-${process.geteuid()}`);
  const built = (await output("find", [own, "-name", "*.so", "-printf", "%f\n"])).trim().split("\n");
  assert.deepEqual(new Set(built), new Set(["vector_add.so"]));
  fs.chmodSync(own, 0o777);
  await expectFailure(ADD, 3, /not yours alone/, { env: { ...nothing, TMPDIR } });
});

const onTerminal = (args) => {
  const command = `echo $$; exec ${[ALIGND, ...args].map((word) => `'${word}'`).join(" ")}`;
  return launch("script", ["--quiet", "--return", "--command", command, "/dev/null"], { env });
};

await check("a terminal gets a progress bar, and Ctrl-C stops the run", async () => {
  const run = onTerminal(ENDLESS);
  await until("the bar", () => /running +\[[# ]+\] +\d+%/.test(run.stdout));
  process.kill(parseInt(run.stdout), "SIGINT");
  assert.equal((await run.ended).status, 130);
  assert.ok(run.stdout.endsWith("\r\x1b[K"));
});

await check("control characters in ids reach no terminal", async () => {
  for (const format of ["tsv", "json", "sam", "pair"]) {
    const { stdout, status } = await onTerminal(["run", "align", twice, CLEAN, "--format", format]).ended;
    assert.equal(status, 0);
    assert.match(stdout, /warning: .*2Jb/);
    assert.doesNotMatch(stdout.replaceAll("\x1b[K", ""), /[^\P{Cc}\t\r\n]/u);
  }
});

await check("a reader that leaves early ends it quietly", async () => {
  const many = Array.from({ length: 100 }, (_, index) => `>s${index}\n${randomLetters(30, index + 1)}\n`).join("");
  const script = '"$0" run align "$1" "$1" | head -1; echo "${PIPESTATUS[0]}"';
  const run = await launch("bash", ["-c", script, ALIGND, file("many.fa", many)], { env }).ended;
  assert.match(run.stdout, /^s0\ts0\t.*\n141\n$/);
  assert.equal(run.stderr, "");
});

await check("the Snakemake rules of the manual run", async () => {
  const folder = temporaryFolder();
  const [, rules] = /```snakemake\n([^]*?)```/.exec(fs.readFileSync(join(ROOT, "docs/without-a-server.md"), "utf8"));
  fs.writeFileSync(join(folder, "Snakefile"), rules);
  fs.writeFileSync(join(folder, "proteins.fasta.gz"), gzipSync(fs.readFileSync(example("pax-relatives"))));
  fs.mkdirSync(join(folder, "queries"));
  for (const name of ["pax6", "hba"]) fs.copyFileSync(example(name), join(folder, `queries/${name}.fasta`));
  await output("snakemake", ["--cores", "2"], { cwd: folder, env: { ...env, PATH: `${BUILD}:${process.env.PATH}` } });
  assert.match(fs.readFileSync(join(folder, "hits/pax6.tsv"), "utf8"), /^PAX6_HUMAN\tPAX7_HUMAN\t/m);
  assert.equal(
    fs.readFileSync(join(folder, "hits/hba.tsv"), "utf8"),
    await alignd(["run", "search", example("hba"), example("pax-relatives"), "--max-evalue", "1e-5"]),
  );
});
