// What a form keeps, says and sends.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { launch, randomLetters, until } from "../harness.mjs";
import * as user from "./driver.mjs";

const {
  FILES,
  checkView,
  complaintBeside,
  enter,
  field,
  page,
  press,
  run,
  runCurl,
  see,
  server,
  submit,
  temporaryFile,
} = user;
const complaints = () => page.locator(".complaint:not(:empty), .notice.error").count();
const jobCount = async () => (await server.json("/v1/jobs?limit=1000")).jobs.length;

await checkView("an example, Clear and a restored run can each be undone", "search", async () => {
  const expectOurs = async () =>
    assert.deepEqual(
      [
        await field("Query").inputValue(),
        await field("Largest E-value").inputValue(),
        await page.locator(".chip strong").innerText(),
      ],
      ["MYOWNLETTERS", "1e-9", "clean.fa"],
    );
  await enter({ Query: "MYOWNLETTERS", "Largest E-value": "1e-9" });
  await user.chooseFile("Database", join(FILES, "clean.fa"));
  await user.loadExample(1);
  await user.loadExample(0);
  await run();
  await press("Edit and run again");
  assert.equal(await field("Query").inputValue(), user.example("pax6"));
  await press("Undo");
  await expectOurs();
  await press("Clear");
  assert.equal(await field("Query").inputValue(), "");
  await press("Undo");
  await expectOurs();
});

await checkView(
  "an error stands beside its field in the page's words, and goes when it is mended",
  "search",
  async () => {
    await submit();
    assert.match(await complaintBeside("Query"), /empty/);
    await enter({ Query: "ACGTACGT", Database: ">one\nACGT?ACGT" });
    await submit();
    assert.match(await complaintBeside("Database"), /\?/);
    assert.equal(await field("Database").inputValue(), ">one\nACGT?ACGT");
    await user.unfold();
    await enter({ Database: "ACGTACGT", "Gap open": "1", "Gap extend": "5" });
    await user.unfold();
    await submit();
    assert.match(await complaintBeside("Gap extend"), /“Gap open”/);
    assert.ok(await user.hasFocus(field("Gap extend")));
    await field("Gap open").fill("9");
    assert.equal(await complaints(), 0);
  },
);

await checkView("no refusal or warning that a form can cause has the API's words", "search", async () => {
  const messages = await page.evaluate(async () => {
    const [{ KINDS, optionsOf }, { inPlainWords }] = await Promise.all([
      import("./web/kinds.js"),
      import("./web/words.js"),
    ]);
    const [dna, protein, bodies] = ["ACGTTGCAAGGCTA", "MKWVLEHQPF", '[{"mass":1,"position":[0,0,0]}]'];
    const pair = { query: dna, target: dna };
    const valid = {
      ...{ search: pair, align: pair, gapmis: pair, match: { patterns: "ACGT", target: dna } },
      ...{ pcr: { primers: `pair ${dna} ${dna}`, target: dna }, nbody: { bodies, steps: "1", dt: "1" } },
    };
    const aligning = [
      ...[{ gap_open: "1", gap_extend: "5" }, { match: "1" }, { match: "1", mismatch: "-1", matrix: "PAM30" }],
      ...[{ matrix: "BLOSUM62" }, { target: protein, translate: "none" }, { target: protein, translate: "target" }],
      ...[
        { query: protein, target: protein, strand: "both" },
        { query: protein, alphabet: "dna" },
      ],
      ...[{ target: "", target_dataset: "absent" }, { query: ">a\n>b\nAC\n>b\nAC" }],
    ];
    const odd = {
      search: [
        ...aligning,
        ...[{ mode: "global", max_evalue: "1" }, { mode: "global", iterations: "2" }, { inclusion_evalue: "1" }],
        ...[
          { target: protein, iterations: "2" },
          { detail: "score", min_identity: "50" },
          { mode: "global", circular: "true" },
        ],
        ...[{ target: `>t\n${dna}\n`.repeat(501) }, { mode: "semiglobal", target: `>t\n${dna}\n`.repeat(11) }],
        ...[
          { query: "", query_alignment: ">a\nACGT\n>b\nAC" },
          { gap_open: "0", gap_extend: "0" },
        ],
      ],
      align: [...aligning, { pairing: "zip", query: ">a\nAC\n>b\nAC" }, { query: "AC", target: protein }],
      gapmis: [{ target: "AC" }, { target: "AC", pairing: "best" }, { target: protein }],
      match: [
        ...[{ max_mismatches: "4" }, { max_edits: "4" }, { fixed_start: "3", fixed_end: "3", max_mismatches: "1" }],
        ...[
          { algorithm: "quick-search", max_mismatches: "1" },
          { target: protein, patterns: "A-x(1,3)-C", max_edits: "1" },
        ],
        ...[
          { patterns: "EFIL" },
          { target: "", text: `>a\n${dna}` },
          { target: "", text: "a b", max_edits: "1", patterns: "a" },
        ],
      ],
      pcr: [
        { primers: "pair,AC,AC" },
        { min_size: "9000" },
        { target: protein },
        { primers: dna },
        { max_amplicons: "0", target: `${dna}TAGCCTTGCAACGT` },
      ],
      nbody: [
        { dt: "" },
        { bodies: "[" },
        { bodies: bodies.replace("1", "-1") },
        { bodies: bodies.replace("}]", `},${bodies.slice(1)}`) },
        { steps: "99000000", sample_every: "1" },
      ],
    };
    const said = [];
    for (const kind of KINDS) {
      const boxes = optionsOf(kind).filter(({ control }) => control === "text");
      const typos = boxes.flatMap(({ name }) => ["x", "-1"].map((value) => ({ [name]: value })));
      for (const change of [...typos, ...odd[kind.name]]) {
        const body = new FormData();
        for (const [name, value] of Object.entries({ ...valid[kind.name], ...change })) body.append(name, value);
        const reply = await (await fetch(`v1/${kind.name}`, { method: "POST", body })).json();
        said.push(...(reply.warnings ?? [reply.detail]).map((text) => inPlainWords(text, kind)));
      }
    }
    return said;
  });
  assert.ok(messages.length > 100);
  assert.deepEqual(
    messages.filter((text) => /\b[a-z]+_[a-z]+|[Ii]terations|\bdt\b|\w\[\d|\/v1\b|Bearer|--[a-z]|[a-z]=/.test(text)),
    [],
  );
});

await checkView("the server knows each matrix and genetic code that a form offers", "align", async () => {
  const offered = (label) => field(label).evaluate((list) => [...list.options].map(({ value }) => value).slice(1));
  const { matrices } = await server.json("/v1/matrices");
  assert.deepEqual((await offered("Matrix")).sort(), matrices.map(({ name }) => name).sort());
  for (const code of await offered("Genetic code"))
    await server.post("/v1/align", { query: "ATGAAATGGGTTCTGGAA", target: "MKWVLE", genetic_code: Number(code) });
});

await checkView(
  "a slow submit makes one job, and does not pull the user back from another screen",
  "align",
  async () => {
    await enter({ Query: "ACGTACGT", Target: "ACGTACGT" });
    const before = await jobCount();
    await page.locator(".job-form .primary").dblclick({ delay: 60 });
    await user.result();
    assert.equal(await jobCount(), before + 1);

    await user.goTo("Align");
    const release = await user.holdRequests("POST", "**/v1/jobs");
    await page.locator(".job-form .primary").dblclick();
    await field("Query").press("Control+Enter");
    await user.goTo("Match");
    await field("Patterns").fill("GATC");
    release();
    await see("Your Align job has started");
    assert.deepEqual([page.url().split("#")[1], await user.hasFocus(field("Patterns"))], ["/match", true]);
    assert.equal(await jobCount(), before + 2);
    await page.getByRole("link", { name: "Open it" }).click();
    assert.equal(await user.result(), "1 alignment");
  },
);

await checkView(
  "Copy as curl repeats the run: odd text, a long paste, two files of one name, a link",
  "align",
  async () => {
    const expectSameRun = async (options) => {
      const fromForm = await runCurl(options);
      await run();
      const { results } = await user.shownResult();
      assert.deepEqual([fromForm.results, (await runCurl(options)).results], [results, results]);
      return results;
    };
    await field("Query").fill(`>it's "$(odd)" \`x\`; a=@b\n${randomLetters(80, 1)}`);
    await user.chooseFile("Target", join(FILES, "gzip.fa.gz"));
    await expectSameRun({ cwd: FILES });

    await press("Edit and run again");
    await press("Remove gzip.fa.gz from Target");
    await user.paste("Target", `>END\n${randomLetters(300_000, 2)}`);
    const [{ target_length: length }] = await expectSameRun();
    assert.equal(length, 300_000);
    const results = (await user.shownResult()).results;
    await user.visit((await user.copied("Copy link")).split("#/")[1]);
    await user.result();
    assert.deepEqual((await runCurl()).results, results);
    await page.evaluate(() => localStorage.clear());
    assert.deepEqual((await runCurl()).results, results);
    await see("It fetches this result");

    await user.goTo("Align");
    const twins = ["ACGTACGTAC", "ACGTTCGTAC"].map((letters, at) =>
      temporaryFile("same.fa", `>twin${at}\n${letters}\n`),
    );
    await user.chooseFile("Query", twins[0]);
    await user.chooseFile("Target", twins[1]);
    const [{ query, target }] = await expectSameRun({ cwd: dirname(twins[0]) });
    assert.deepEqual([query, target], ["twin0", "twin1"]);
    // Later the page knows only their one name, and the command must not guess.
    await page.reload();
    await user.result();
    const command = await user.copied("Copy as curl");
    assert.notEqual((await launch("sh", ["-c", command], { cwd: dirname(twins[0]) }).ended).status, 0);
    assert.equal((await runCurl({ env: { QUERY_FILE: twins[0], TARGET_FILE: twins[1] } })).results[0].target, "twin1");
  },
);

await checkView("a header full of HTML stays text, under a strict policy", "search", async () => {
  const id = "<img/src=x/onerror=document.title=1>";
  const description = '</td><script>document.title=2</script><b style="color:red">&amp;</b>';
  const fasta = `>${id} ${description}\n${randomLetters(60, 2)}\n`.repeat(2);
  const expectOnlyText = async () => {
    assert.ok((await user.mainText()).includes(id));
    assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
    assert.match(await page.title(), /alignd$/);
  };
  await run({ Query: fasta, Database: fasta });
  assert.equal(await page.locator(".description").innerText(), `${description} · 60 letters`);
  await page.locator(".notice.warning").first().waitFor();
  await user.radio("Multiple alignment").check();
  await expectOnlyText();

  await user.goTo("Match");
  await user.chooseFile("Target", temporaryFile(id.replaceAll("/", " "), fasta));
  await run({ Patterns: fasta, Topology: ["Circular"] });
  await expectOnlyText();
  await user.goTo("Jobs");
  await see(id);
  await expectOnlyText();

  const policy = (await fetch(server.url, { method: "HEAD" })).headers.get("Content-Security-Policy");
  assert.match(policy, /^default-src 'none'; script-src 'self';/);
  assert.doesNotMatch(policy, /unsafe|\*|data:/);
  assert.deepEqual(user.mishaps, []);
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b></b>")),
    /TrustedHTML|Sink type/,
  );
  await until("the browser's report", () => user.mishaps.pop());
  assert.equal((await fetch(`${server.url}/web/..%2F..%2Fopenapi.yaml`, { method: "HEAD" })).status, 404);
});
