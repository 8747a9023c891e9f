#!/usr/bin/env node
// alignctl against a real server. What it prints is compared with the API's own answer to the same request.
import assert from "node:assert/strict";
import { closeSync, copyFileSync, openSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as harness from "../web/harness.mjs";

const { BUILD, ENDLESS_JOB, ROOT, check, launch, output, randomLetters, startServer, temporaryFolder, until } = harness;
const ALIGNCTL = join(BUILD, "alignctl");
const FILES = join(ROOT, "tests/data/files");
const CLEAN = join(FILES, "clean.fa");
const KEY = "a-secret-for-this-test";
const OTHER_KEY = "another-secret-for-it";
const sequences = readFileSync(CLEAN, "utf8");
const cwd = temporaryFolder();

function file(name, content) {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

const flags = ["--api-keys-file", file("keys", `tester:${KEY}\nada:${OTHER_KEY}\n`)];
let server = await startServer({ flags, key: KEY });
const env = { ALIGND_URL: server.url, ALIGND_API_KEY: KEY };
const start = (args, options) => launch(ALIGNCTL, args, { cwd, env, ...options });
const alignctl = (args, options) => output(ALIGNCTL, args, { cwd, env, ...options });
const asOptions = (fields) => Object.entries(fields).map(([name, value]) => `--${name.replaceAll("_", "-")}=${value}`);
const direct = (path, fields) => server.text(`/v1/${path}`, { method: "POST", body: JSON.stringify(fields) });
const jobs = async () => (await server.json("/v1/jobs")).jobs;
const runningJob = () => until("a running job", async () => (await jobs()).find(({ state }) => state === "running"));

const { bodies, ...endlessFields } = ENDLESS_JOB;
const ENDLESS = ["nbody", file("many.json", JSON.stringify(bodies)), ...asOptions(endlessFields)];

async function startAgain(...more) {
  server = await startServer({ flags: [...flags, ...more], key: KEY, port: server.port, folder: server.folder });
}

async function expectFailure(args, status, words, options) {
  const run = await start(args, options).ended;
  assert.equal(run.status, status, `${args.join(" ")}: ${run.stderr}`);
  assert.match(run.stderr, words);
  assert.equal(run.stdout, "");
  return run;
}

await check("each kind prints what the API answers, and leaves no job behind", async () => {
  const pair = { query: sequences, target: sequences };
  const twoBodies = bodies.slice(0, 2);
  const cases = [
    ["search", pair, { top: 2, min_score: 15, max_evalue: 100, hits_per_target: 2 }, ["tsv", "sam", "pair"]],
    ["align", pair, { mode: "global", free_ends: ["query_end", "target_end"], match: 1, mismatch: -1.5 }, ["tsv"]],
    ["align", pair, { pairing: "zip", strand: "both", matrix: "EDNAFULL", gap_open: 9, gap_extend: 0.25 }, ["pair"]],
    ["gapmis", pair, { pairing: "best", max_gap: 3, preset: "blast" }, ["tsv"]],
    ["match", { patterns: ["GAATTC"], target: sequences }, { max_mismatches: 1, max_positions: 9 }, ["tsv", "bed"]],
    ["nbody", { bodies: twoBodies }, { dt: 0.01, steps: 4, integrator: "single-step", sample_every: 2 }, ["tsv"]],
    ["vector-add", { a: [1, 2], b: [30, 40] }, {}, ["tsv"]],
  ];
  for (const [kind, inputs, fields, formats] of cases) {
    const asText = (name, value) =>
      name === "patterns" || typeof value === "string" ? `${value}` : JSON.stringify(value);
    const files = Object.entries(inputs).map(([name, value]) => file(name, asText(name, value)));
    const args = [kind, ...files, ...asOptions(fields)];
    const request = { ...inputs, ...fields };
    assert.deepEqual(
      JSON.parse(await alignctl([...args, "--json"])).results,
      JSON.parse(await direct(kind, request)).results,
    );
    for (const format of formats) {
      const expected = await direct(`${kind}?format=${format}`, request);
      assert.notEqual(expected, "");
      assert.equal(await alignctl(format === "tsv" ? args : [...args, "--format", format]), expected);
    }
  }
  assert.deepEqual(await jobs(), []);
});

await check("a format that the job cannot give is refused with the server's own reason", async () => {
  const [protein, gene] = ["prot", "cds"].map((name) => join(ROOT, `tests/data/cases/${name}.fa`));
  for (const [format, reason, ...rest] of [
    ["sam", /sam cannot hold a translated alignment/, protein, gene],
    ["vcf", /vcf cannot hold a translated alignment/, protein, gene],
    ["vcf", /vcf is for DNA/, protein, protein],
    ["vcf", /vcf needs detail cigar or full/, gene, gene, "--detail=score"],
    ["blast-xml", /blast-xml needs E-values/, gene, gene, "--mode=global"],
  ])
    await expectFailure(["search", ...rest, `--format=${format}`], 1, reason);
});

await check("an input may be a file of any name, gzip, a pipe, a redirection or a dataset", async () => {
  const expected = await alignctl(["search", CLEAN, CLEAN]);
  const oddName = 'a "b";type=c,\nd é.fa';
  const gzip = readFileSync(join(FILES, "gzip.fa.gz"));
  const descriptor = openSync(CLEAN);
  copyFileSync(CLEAN, join(cwd, oddName));
  await alignctl(["dataset", "put", "three", "-"], { input: gzip });
  assert.equal(await alignctl(["search", oddName, join(FILES, "gzip.fa.gz")]), expected);
  assert.equal(await alignctl(["search", "-", "@three"], { input: gzip }), expected);
  assert.equal(await alignctl(["search", "@three", "-"], { stdio: [descriptor, "pipe", "pipe"] }), expected);
  assert.equal(await output("bash", ["-c", '"$0" search <(cat "$1") <(cat "$1")', ALIGNCTL, CLEAN], { env }), expected);
  closeSync(descriptor);
  await alignctl(["dataset", "put", "again", CLEAN]);
  const doubled = await alignctl(["search", CLEAN, file("doubled.fa", sequences + sequences)]);
  for (const targets of [["@three", "@again"], ["@three,again"]])
    assert.equal(await alignctl(["search", CLEAN, ...targets]), doubled);
  await expectFailure(["search", CLEAN, "@three", CLEAN], 2, /each be a dataset/);
  await alignctl(["dataset", "rm", "@three", "again"]);
});

await check("patterns on the command line, raw text, a matrix file, and the last of two options", async () => {
  const counts = async (args) =>
    JSON.parse(await alignctl(["match", "--json", ...args])).results.map(({ count }) => count);
  const words = ["--pattern", "the", "--pattern", "@a b", "--text"];
  const text = file("text", "The cat, the hat\0, @a b\n");
  assert.deepEqual(await counts([...words, text]), [1, 1]);
  await alignctl(["dataset", "put", "words", text, "--type", "text"]);
  assert.deepEqual(await counts([...words, "--ignore-case", "@words"]), [2, 1]);
  await alignctl(["dataset", "rm", "words"]);

  const matrix = file("matrix", "  A  C  G  T\nA 7 -1 -1 -1\nC -1 7 -1 -1\nG -1 -1 7 -1\nT -1 -1 -1 7\n");
  const four = file("four", "ACGT");
  const args = ["align", four, four, "--json", "--matrix", "PAM30", "--matrix-file", matrix];
  assert.equal(JSON.parse(await alignctl(args)).results[0].score, 28);
});

await check("a large file is streamed, not loaded", async () => {
  const large = file("large.fa", `>large\n${`${randomLetters(1 << 16, 1)}\n`.repeat(1024)}`);
  const limited = (...args) => output("prlimit", ["--data=32000000", ALIGNCTL, ...args], { env });
  assert.equal(JSON.parse(await limited("dataset", "put", "large", large, "--json")).letters, 1 << 26);
  assert.equal(
    await limited("match", "--pattern", "ACGTAC", large),
    await limited("match", "--pattern", "ACGTAC", "@large"),
  );
  await alignctl(["dataset", "rm", "large"]);
});

await check("datasets, jobs and devices are listed and removed", async () => {
  assert.match(await alignctl(["dataset", "put", "three", CLEAN]), /^name\t.*\nthree\tdna\t3\t\d+\t[0-9a-f]{64}\n$/);
  assert.deepEqual(
    JSON.parse(await alignctl(["dataset", "list", "--json"])),
    (await server.json("/v1/datasets")).datasets,
  );
  await expectFailure(["dataset", "rm", "absent", "three"], 1, /absent/);
  assert.equal(await alignctl(["dataset", "list"]), "name\ttype\tsequences\tletters\tsha256\n");
  assert.match(await alignctl(["devices"]), /^index\t.*\n0\t[^\t]+\t(cpu|gpu)\t\d+\t\d+\t\w+\n/);

  const id = (await alignctl(["align", CLEAN, CLEAN, "--detach"])).trim();
  assert.equal(await alignctl(["job", "result", id]), await alignctl(["align", CLEAN, CLEAN]));
  assert.match(await alignctl(["job", "get", id]), new RegExp(`^${id}\talign\tsucceeded\t1`, "m"));
  const ids = [id];
  while ((await server.json("/v1/jobs")).next === null) {
    ids.push((await server.post("/v1/jobs", { kind: "vector-add", a: [1], b: [2] })).id);
    await server.json(`/v1/jobs/${ids.at(-1)}?wait=30`);
  }
  assert.deepEqual(
    JSON.parse(await alignctl(["job", "list", "--json"]))
      .map((job) => job.id)
      .sort(),
    ids.sort(),
  );
  await alignctl(["job", "rm", ...ids]);
  assert.deepEqual(await jobs(), []);
});

await check("a dataset is shared, kept from being replaced, and made of circles", async () => {
  const other = { env: { ...env, ALIGND_API_KEY: OTHER_KEY } };
  const isSeen = async () => (await alignctl(["dataset", "list"], other)).includes("\nring\t");
  const ring = file("ring.fa", ">ring\nTTCACGTGAA\n");
  await alignctl(["dataset", "put", "ring", ring, "--no-replace"]);
  assert.equal(await isSeen(), false);
  for (const readers of ["all", "", "ada,tester", ""]) {
    await alignctl(["dataset", "share", "@ring", "--readers", readers]);
    assert.equal(await isSeen(), readers !== "");
  }
  await expectFailure(["dataset", "share", "ring"], 2, /--readers/);
  await expectFailure(["dataset", "put", "ring", CLEAN, "--no-replace"], 1, /ring/);
  await expectFailure(["dataset", "get", "ring", "ring:8-3"], 1, /no circle/);
  await alignctl(["dataset", "put", "ring", ring, "--circular", "--readers", "ada"]);
  assert.equal(await alignctl(["dataset", "get", "ring", "ring:8-3"], other), ">ring:8-3\nGAATTC\n");
  await alignctl(["dataset", "rm", "ring"]);
});

await check("sequences are fetched by id, from a list, or all", async () => {
  const records = [">sp|P1|ONE first\nMEEL\n", ">two\nMFFL\n"];
  const get = (args, input) => start(["dataset", "get", "@some", ...args], { input }).ended;
  await alignctl(["dataset", "put", "some", "-"], { input: records.join("") });
  assert.equal((await get([])).stdout, records.join(""));
  assert.equal((await get(["two", "--ids", "-"], "\ufeffP1\r\n\r\n two")).stdout, records[1] + records.join(""));
  const none = await get(["--ids", "-"], "");
  assert.deepEqual([none.status, none.stdout], [0, ""]);

  const absent = [...Array(20).keys()].map((number) => `absent${number}`);
  await expectFailure(["dataset", "get", "some", "two", ...absent], 1, new RegExp(absent.join("\n.*")));
  const partial = await get(["three", "two", "--skip-missing"]);
  assert.deepEqual([partial.status, partial.stdout], [0, records[1]]);
  assert.match(partial.stderr, /^alignctl: warning: .*"three"/);
  await alignctl(["dataset", "rm", "some"]);
});

await check("--columns and --outfmt choose as BLAST's -outfmt does", async () => {
  const cases = [
    [["--outfmt", "6 std qcovs"], "tsv&columns=std,qcovs"],
    [["--columns", "sseqid stitle", "--header"], "tsv&columns=sseqid,stitle&header=true"],
    [["--json", "--outfmt", "6"], "tsv"],
    [["--outfmt", "0"], "blast-text"],
    [["--outfmt", "5"], "blast-xml"],
    [["--outfmt", "17"], "sam"],
  ];
  for (const [args, query] of cases)
    assert.equal(
      await alignctl(["search", CLEAN, CLEAN, ...args]),
      await direct(`search?format=${query}`, { query: sequences, target: sequences }),
    );
  await expectFailure(["search", CLEAN, CLEAN, "--outfmt", "5 std"], 1, /columns goes with format tsv/);
  await expectFailure(["match", "--pattern", "ACG", CLEAN, "--columns", "std"], 1, /columns/);
  assert.deepEqual(await jobs(), []);
});

await check("a format's own warnings arrive, once, and BED has every match", async () => {
  const args = ["match", "--pattern", "A", "--strand", "forward", file("as.fa", ">a\nAACGTAA\n"), "--format", "bed"];
  const [whole, cut] = [await start(args).ended, await start([...args, "--max-positions", "1"]).ended];
  assert.deepEqual([whole.stdout.match(/\n/g).length, whole.stderr], [4, ""]);
  assert.match(cut.stderr, /^alignctl: warning: .*max_positions.*\n$/);
});

await check("bad input exits with 1 and names the cause", async () => {
  for (const name of readdirSync(join(FILES, "refused")))
    await expectFailure(["search", CLEAN, join(FILES, "refused", name)], 1, /^alignctl: target(?!: target).{20}/);
  await expectFailure(["search", "absent.fa", CLEAN], 1, /cannot read absent.fa: No such file/);
  await expectFailure(["search", cwd, CLEAN], 1, /Is a directory/);
  await expectFailure(["search", CLEAN, "@absent"], 1, /absent/);
  await expectFailure(["search", CLEAN, CLEAN, "--top", "many"], 1, /top/);
  await expectFailure(["search", CLEAN, CLEAN, "--format", "bed"], 1, /"bed".*json, tsv/);
  await expectFailure(["dataset", "put", "../a?b", CLEAN], 1, /name/);
  await expectFailure(["job", "get", "absent"], 1, /job/);
  assert.deepEqual(await jobs(), []);
});

await check("a mistake on the command line exits with 2", async () => {
  await expectFailure([], 2, /give a command/);
  await expectFailure(["dataset"], 2, /no such command/);
  await expectFailure(["search", CLEAN], 2, /usage: alignctl search QUERY TARGET/);
  await expectFailure(["search", "-", "-"], 2, /only one input/);
  await expectFailure(["align", CLEAN, CLEAN, "--top", "1"], 2, /--top is not an option of `align`/);
  await expectFailure(["devices", "--nonsense"], 2, /nonsense/);
  await expectFailure(["match", CLEAN], 2, /--pattern/);
  await expectFailure(["devices", "--retries", "-1"], 2, /whole number/);
});

await check("a wrong key exits with 4, a wrong address with 3, and a full disk with 6", async () => {
  await expectFailure(["devices"], 4, /ALIGND_API_KEY/, { env: { ALIGND_URL: server.url } });
  await expectFailure(["search", CLEAN, CLEAN], 4, /key/, { env: { ...env, ALIGND_API_KEY: "wrong" } });
  await expectFailure(["devices", "--url", server.url.replace("http", "ftp")], 3, /cannot reach/);
  const full = openSync("/dev/full", "w");
  const { stderr } = await expectFailure(["align", CLEAN, CLEAN], 6, /No space/, { stdio: ["ignore", full, "pipe"] });
  closeSync(full);
  const id = /alignctl job result (\S+)/.exec(stderr)[1];
  assert.match(await alignctl(["job", "result", id]), /^seq1\tseq1\t/);
  await alignctl(["job", "rm", id]);
});

await check("warnings go to standard error, without a file's control characters", async () => {
  const twice = file("twice.fa", ">a\x1b[2Jb\nACGTACGT\n>a\x1b[2Jb\nACGTACGT\n");
  const run = await start(["align", twice, CLEAN]).ended;
  assert.equal(run.status, 0);
  assert.match(run.stderr, /^alignctl: warning: /);
  assert.ok(!run.stderr.includes("\x1b"));
  assert.equal((await start(["align", twice, CLEAN, "--quiet"]).ended).stderr, "");
});

await check("a reader that leaves early ends it quietly, and the job goes", async () => {
  const many = file(
    "many.fa",
    Array.from({ length: 100 }, (_, index) => `>s${index}\n${randomLetters(30, index + 1)}\n`).join(""),
  );
  const script = '"$0" align "$1" "$1" | head -1; echo "${PIPESTATUS[0]}"';
  const run = await launch("bash", ["-c", script, ALIGNCTL, many], { env }).ended;
  assert.match(run.stdout, /^s0\ts0\t.*\n141\n$/);
  assert.equal(run.stderr, "");
  assert.deepEqual(await jobs(), []);
});

await check("Ctrl-C and SIGTERM cancel the job", async () => {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    const run = start(ENDLESS);
    const { id } = await runningJob();
    run.child.kill(signal);
    assert.equal((await run.ended).signal, signal);
    assert.equal(run.stderr, `alignctl: cancelled job ${id}\n`);
    assert.equal((await server.json(`/v1/jobs/${id}?wait=30`)).state, "cancelled");
  }
});

await check("a terminal gets a progress bar, and a job that someone cancels exits with 5", async () => {
  const command = [ALIGNCTL, ...ENDLESS].map((word) => `'${word}'`).join(" ");
  const run = launch("script", ["--quiet", "--return", "--command", command, "/dev/null"], { env });
  await until("the bar", () => /running +\[[# ]+\] +\d+%/.test(run.stdout));
  await alignctl(["job", "cancel", (await runningJob()).id]);
  assert.equal((await run.ended).status, 5);
  assert.match(run.stdout, /was cancelled/);
});

await check("a busy server is asked again when it says, with a pipe's content too", async () => {
  const expected = await alignctl(["align", CLEAN, CLEAN]);
  await server.stop();
  await startAgain("--max-waiting-jobs", "1");
  const blocker = (await alignctl([...ENDLESS, "--detach"])).trim();
  const refusal = await fetch(`${server.url}/v1/jobs`, {
    method: "POST",
    headers: { Authorization: `Bearer ${KEY}` },
    body: JSON.stringify({ kind: "align", query: sequences, target: sequences }),
  });
  assert.equal(refusal.status, 429);
  await expectFailure(["align", CLEAN, CLEAN, "--retries", "0"], 3, /^alignctl: /);
  const run = start(["align", "-", CLEAN], { input: sequences });
  await until("a refusal", () => run.stderr);
  assert.match(run.stderr, new RegExp(`busy; trying again in ${refusal.headers.get("Retry-After")} s`));
  await alignctl(["job", "cancel", blocker]);
  assert.equal((await run.ended).status, 0, run.stderr);
  assert.equal(run.stdout, expected);
});

await check("a stopped server exits with 3, and a job is followed through a restart", async () => {
  const run = start(ENDLESS);
  const { id } = await runningJob();
  await server.stop();
  await expectFailure(["devices"], 3, /cannot reach/);
  await until("a retry", () => run.stderr.includes("trying again"));
  await startAgain();
  await alignctl(["job", "cancel", id]);
  assert.equal((await run.ended).status, 5, run.stderr);
});

await server.stop();

await check("a server's own certificate is refused, unless --ca-file names it", async () => {
  const identity = [
    "-subj",
    "/CN=test",
    "-addext",
    "subjectAltName=IP:127.0.0.1",
    "-keyout",
    "key.pem",
    "-out",
    "cert.pem",
  ];
  await output("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...identity], { cwd });
  const settings = ["--listen=127.0.0.1:0", "--data-dir=data", "--tls-cert=cert.pem", "--tls-key=key.pem"];
  const secure = launch(join(BUILD, "alignd"), settings, { cwd });
  try {
    const [url] = await until("the server to listen", () => /https:\/\/127\.0\.0\.1:\d+/.exec(secure.stderr));
    await expectFailure(["dataset", "list", "--url", url], 3, /certificate/);
    assert.match(await alignctl(["dataset", "list", "--url", url, "--ca-file", "cert.pem"]), /^name\t/);
  } finally {
    secure.child.kill("SIGTERM");
    await secure.ended;
  }
});
