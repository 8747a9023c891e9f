#!/usr/bin/env node
// Biopython and BioPerl, unchanged, against a real server on loopback. What they read is compared with its own table.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD, ROOT, check, launch, output, startServer, temporaryFolder } from "../web/harness.mjs";

const KEY = "a-secret-for-this-test";
const cwd = temporaryFolder();
const example = (name) => readFileSync(join(ROOT, `api/web/example-${name}.fasta`), "utf8");
const lettersOf = (fasta) => fasta.replace(/^>.*$|\s/gm, "");

function file(name, content) {
  writeFileSync(join(cwd, name), content);
  return join(cwd, name);
}

const server = await startServer({ flags: ["--api-keys-file", file("keys", `tester:${KEY}\n`)], key: KEY });
const CGI = `${server.url}/blast/Blast.cgi`;
const alignctl = (...args) =>
  output(join(BUILD, "alignctl"), args, { env: { ALIGND_URL: server.url, ALIGND_API_KEY: KEY } });
const qblast = (...args) => ["/usr/bin/python3", [join(ROOT, "tests/client/qblast.py"), CGI, ...args]];
const remoteBlast = (...args) => [
  "perl",
  [join(ROOT, "tests/client/remote_blast.pl"), CGI.replace("//", `//blast:${KEY}@`), ...args],
];

// The start of lambda's gene Nu1, reversed and with a codon left out; and a relative of its protein.
const gene = lettersOf(example("lambda")).slice(190, 520);
const reversed = [...(gene.slice(0, 150) + gene.slice(153))].reverse().map((base) => "TGCA"["ACGT".indexOf(base)]);
const NU1 = "MEVNKKQLADIFGASIRTIQNWQEQGMPVLRGGGKGNEVLYDSAAVIKWYAERDAEIENEKLRREVEELRQASEADLQPGTIEYERHRLTRAQADAQELKNARDS";
const TITLE = "nu1 Status=WAITING <b>&amp;</b>";
const dna = file("dna.fa", `>dna\n${reversed.join("")}\n`);
await server.text("/v1/datasets/lambda", { method: "PUT", body: example("lambda") });
await server.text("/v1/datasets/proteins", { method: "PUT", body: `${example("pax-relatives")}>${TITLE}\n${NU1}\n` });

const PROGRAMS = [
  ["blastp", "proteins", file("pax6.fa", example("pax6")), "none"],
  ["blastn", "lambda", dna, "none"],
  ["blastx", "proteins", dna, "query"],
  ["tblastn", "lambda", file("nu1.fa", `>protein\n${NU1.replace("GGG", "GG")}\n`), "target"],
  ["tblastx", "lambda", dna, "both"],
];

/** The same search through the server's own API. Ranges are from low to high. */
async function ownRows([program, database, query, translate]) {
  const columns = "qseqid sseqid qstart qend sstart send nident qseq sseq evalue";
  const options = ["--translate", translate, "--max-evalue", "1e-3", "--columns", columns];
  const scoring = program === "blastn" ? ["--preset", "blast"] : [];
  const table = await alignctl("search", query, `@${database}`, ...options, ...scoring);
  assert.notEqual(table, "");
  return table
    .trimEnd()
    .split("\n")
    .map((line) => {
      const [id, hit, qstart, qend, sstart, send, identities, qseq, sseq, evalue] = line.split("\t");
      const ranges = [[qstart, qend].map(Number), [sstart, send].map(Number)];
      const range = ranges.flatMap((ends) => [Math.min(...ends), Math.max(...ends)]);
      const isReversed = ranges.map(([start, end]) => start > end);
      return { id, hit, range, isReversed, identities: Number(identities), lines: [qseq, sseq], evalue };
    });
}

for (const search of PROGRAMS) {
  const [program, database, query] = search;

  await check(`${program}: both clients read the server's own alignments`, async () => {
    const expected = await ownRows(search);
    const [python, { rows }] = await Promise.all(
      [qblast(KEY, program, database, query, "expect=1e-3"), remoteBlast(program, database, query)].map(
        async (command) => JSON.parse(await output(...command)),
      ),
    );
    assert.deepEqual(
      python.rows,
      expected.map(({ id, hit, range, identities, lines }) => [id, hit, ...range, identities, ...lines]),
    );
    if (program === "blastx") assert.deepEqual(python.titles, [TITLE]);
    const compared = ({ hit, range, identities, lines }) => ({ hit, range, identities, lines });
    assert.deepEqual(rows.map(compared), expected.map(compared));
    rows.forEach(({ strands, evalue }, index) => {
      assert.deepEqual([strands[0] < 0, strands[1] < 0], expected[index].isReversed);
      assert.ok(Math.abs(evalue - expected[index].evalue) <= 0.06 * evalue);
    });
  });
}

await check("the text lists and aligns as many targets as BioPerl asks for", async () => {
  const [program, database, query] = PROGRAMS[0];
  const command = remoteBlast(program, database, query, "-descriptions=3", "-alignments=2");
  const { hits, rows } = JSON.parse(await output(...command));
  assert.equal(hits.length, 3);
  assert.deepEqual([...new Set(rows.map(({ hit }) => hit))], hits.slice(0, 2));
});

await check("each client tells its user why a search was refused", async () => {
  const [program, database, query] = PROGRAMS[0];
  const cases = [
    [qblast(KEY, program, database, query, "entrez_query=mouse"), /ValueError: .*ENTREZ_QUERY is "mouse"/],
    [qblast("wrong", program, database, query), /HTTP Error 401/],
    [remoteBlast(program, "nr", query), /no dataset "nr"/],
  ];
  for (const [command, words] of cases) {
    const run = await launch(...command).ended;
    assert.notEqual(run.status, 0);
    assert.match(run.stderr, words);
  }
});

await server.stop();
