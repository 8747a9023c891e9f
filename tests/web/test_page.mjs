#!/usr/bin/env node
// The web page in headless Chromium, against a real server.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "./browser.mjs";
import * as harness from "./harness.mjs";

const { ENDLESS_JOB, PATIENCE_MILLISECONDS, ROOT, check, output, randomLetters, startServer, until } = harness;
const FILES = join(ROOT, "tests/data/files");
const example = (name) => readFileSync(join(ROOT, `api/web/example-${name}.fasta`), "utf8");
const reverseComplement = (letters) =>
  [...letters]
    .reverse()
    .map((base) => "TGCA"["ACGT".indexOf(base)])
    .join("");

const server = await startServer();
const browser = await launchBrowser();
const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
context.setDefaultTimeout(PATIENCE_MILLISECONDS);
const page = await context.newPage();

/** Script errors, breaches of the policy, and requests to other places. Each check requires that there were none. */
const mishaps = [];
page.on("pageerror", (error) => mishaps.push(String(error)));
page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && mishaps.push(message.text()));
page.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || mishaps.push(request.url()));

function checkView(name, view, body, url = server.url) {
  return check(name, async () => {
    mishaps.length = 0;
    await page.goto("about:blank");
    await page.goto(`${url}/#/${view}`);
    await body();
    assert.deepEqual(mishaps, []);
  });
}

const field = (label) => page.getByLabel(label, { exact: true });
const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const heading = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
const submit = () => page.locator(".job-form .primary").click();
const rows = (table) => page.getByRole("table", { name: table }).locator("tbody tr");
const cells = (row) => row.locator("td").allInnerTexts();
const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
const shownJob = () => `/v1/jobs/${page.url().split("/").at(-1)}`;
const shownResult = () => server.json(`${shownJob()}/result`);
const unfold = () => page.getByText("More options").click();

async function chooseFile(label, file) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(`Choose file: ${label}`)]);
  await chooser.setFiles(file);
}

async function paste(label, text) {
  await page.evaluate((content) => navigator.clipboard.writeText(content), text);
  await field(label).press("ControlOrMeta+v");
}

async function complaintBeside(label) {
  const id = await field(label).getAttribute("aria-describedby");
  return until("a complaint", () => page.locator(`#${id}`).innerText());
}

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByLabel(`Download ${name}`).click()]);
  return readFileSync(await file.path(), "utf8");
}

/** The lines of the alignment as they are drawn: each {first, letters, last}. */
async function drawnAlignment() {
  await page.locator(".block").first().waitFor();
  const lines = await page.locator(".block .letters").evaluateAll((elements) =>
    elements.map((element) => ({
      first: Number(element.previousSibling.textContent),
      letters: element.textContent.replace(/\d+$/, ""),
      last: Number(element.lastChild.textContent),
    })),
  );
  return { query: lines.filter((_, index) => index % 2 === 0), target: lines.filter((_, index) => index % 2 === 1) };
}

await checkView("pasted sequences are searched, and the hits sort, page and open", "search", async () => {
  await paste("Query", example("pax6"));
  await paste("Database", example("pax-relatives"));
  await submit();
  await heading("21 hits");
  const { hits } = (await shownResult()).results[0];
  assert.match(
    (await cells(rows("hits").first())).join("|"),
    new RegExp(`^${hits[0].target} .*\\|${hits[0].score}\\|`),
  );

  const [axis, bar] = await Promise.all([".ruler", ".bar"].map((name) => page.locator(name).first().boundingBox()));
  assert.ok(Math.abs(((bar.x + bar.width - axis.x) / axis.width) * 422 - hits[0].query_end) < 1);
  assert.equal(await page.locator(".bar").count(), 21);

  await press("Score");
  await press("Score");
  assert.equal(Number((await cells(rows("hits").first()))[1]), hits.at(-1).score);
  await press("Next hits");
  await page.getByText("9–16 of 21 hits").waitFor();
  await field("Filter hits").fill("pax-4");
  await rows("hits").click();
  await heading("PAX6_HUMAN against PAX4_HUMAN");
  const drawn = await drawnAlignment();
  const hit = hits.find(({ target }) => target === "PAX4_HUMAN");
  for (const side of ["query", "target"]) {
    assert.equal(drawn[side].map(({ letters }) => letters).join(""), hit[`aligned_${side}`]);
    assert.deepEqual([drawn[side][0].first, drawn[side].at(-1).last], [hit[`${side}_start`], hit[`${side}_end`]]);
  }
  assert.equal((await page.locator(".letters .same").allInnerTexts()).join("").length, 2 * hit.identities);
});

await checkView("each line's positions name its letters, on the minus strand and across gaps", "search", async () => {
  const target = randomLetters(600, 5);
  const query = `CCCC${reverseComplement(`${target.slice(100, 250)}${target.slice(259, 400)}TTT${target.slice(400, 480)}`)}`;
  await field("Query").fill(query);
  await field("Database").fill(target);
  await submit();
  const drawn = await drawnAlignment();
  assert.ok(drawn.query.length > 2 && drawn.query.some(({ letters }) => letters.includes("-")));
  for (const { first, letters, last } of drawn.query)
    assert.equal(letters.replaceAll("-", ""), reverseComplement(query.slice(last - 1, first)));
  for (const { first, letters, last } of drawn.target)
    assert.equal(letters.replaceAll("-", ""), target.slice(first - 1, last));
});

await checkView("a result downloads in every format, and its link and curl command repeat it", "align", async () => {
  await field("Query").fill(`>it's "$(odd)" \`x\`; a=@b\n${randomLetters(80, 1)}`);
  await chooseFile("Target", join(FILES, "gzip.fa.gz"));
  await page.getByRole("radio", { name: "Global", exact: true }).check();
  await submit();
  await heading("3 alignments");
  const { results } = await shownResult();
  assert.equal(results[0].query_end, 80);
  assert.deepEqual(JSON.parse(await download("JSON")).results, results);
  for (const name of ["TSV", "SAM", "Pair"])
    assert.equal(await download(name), await server.text(`${shownJob()}/result?format=${name.toLowerCase()}`));

  await press("Copy as curl");
  await page.getByText("Copied the command").waitFor();
  assert.deepEqual(JSON.parse(await output("sh", ["-c", await clipboard()], { cwd: FILES })).results, results);

  await press("Copy link");
  await page.getByText("Copied the link").waitFor();
  const link = await clipboard();
  await page.goto("about:blank");
  await page.goto(link);
  await heading("3 alignments");
});

await checkView("a dataset is uploaded, searched with a dropped file, and deleted", "datasets", async () => {
  await heading("No datasets yet");
  await chooseFile("Dataset", join(FILES, "refused/truncated.fa.gz"));
  await submit();
  assert.match(await page.locator(".notice.error").innerText(), /gzip/i);
  await chooseFile("Dataset", join(FILES, "reads.fq.gz"));
  await field("Name").fill("no good");
  await submit();
  assert.match(await complaintBeside("Name"), /name/);
  await field("Name").fill("reads");
  await submit();
  assert.deepEqual(
    (await cells(await until("a row", async () => (await rows("datasets").count()) && rows("datasets")))).slice(0, 3),
    ["reads", "DNA", "3"],
  );

  await page.getByRole("link", { name: "Search" }).click();
  await field("Stored dataset: Database").selectOption("reads");
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "dropped.fa"));
      return transfer;
    },
    readFileSync(join(FILES, "clean.fa"), "utf8"),
  );
  await field("Query").dispatchEvent("drop", { dataTransfer });
  await submit();
  await heading("9 hits for 3 queries");

  await page.getByRole("link", { name: "Datasets" }).click();
  await press("Delete reads");
  await press("Delete", page.getByRole("dialog"));
  await heading("No datasets yet");
});

await checkView("an error appears beside its field, which unfolds, and nothing typed is lost", "search", async () => {
  await submit();
  assert.match(await complaintBeside("Query"), /empty/);
  await field("Query").fill("ACGTACGT");
  await field("Database").fill(">one\nACGT?ACGT");
  await submit();
  assert.match(await complaintBeside("Database"), /\?/);
  assert.equal(await field("Database").inputValue(), ">one\nACGT?ACGT");
  await field("Database").fill("ACGTACGT");
  await unfold();
  await field("Gap open").fill("-4");
  await unfold();
  await submit();
  assert.match(await complaintBeside("Gap open"), /gap_open/);
  assert.ok(await field("Gap open").evaluate((input) => input === document.activeElement));
  await page.goto(`${server.url}/#/search/absent`);
  await heading("No such job");
});

await checkView("a job is cancelled from its own panel and from the list", "nbody", async () => {
  await field("Bodies").fill(JSON.stringify(ENDLESS_JOB.bodies));
  await field("Steps").fill(String(ENDLESS_JOB.steps));
  await unfold();
  await field("Steps between samples").fill("");
  await field("Softening").fill("1");
  await submit();
  await heading("Running");
  await press("Cancel");
  await heading("Cancelled");
  assert.equal((await server.json(shownJob())).state, "cancelled");

  const { id } = await server.post("/v1/jobs", { kind: "nbody", ...ENDLESS_JOB });
  const row = rows("jobs").filter({ hasText: id });
  await page.getByRole("link", { name: "Jobs" }).click();
  await row.getByRole("progressbar").waitFor();
  await press(`Cancel job ${id}`);
  await row.getByText("cancelled").waitFor();
  await press(`Delete job ${id}`);
  await press("Delete", page.getByRole("dialog"));
  await row.waitFor({ state: "detached" });
});

await checkView("a header full of HTML stays text, under a strict policy", "search", async () => {
  const id = "<img/src=x/onerror=document.title=1>";
  const description = '</td><script>document.title=2</script><b style="color:red">&amp;</b>';
  const fasta = `>${id} ${description}\n${randomLetters(60, 2)}\n`.repeat(2);
  const expectOnlyText = async () => {
    assert.equal(await page.locator("main :is(img, script, b)").count(), 0);
    assert.match(await page.title(), /alignd/);
  };
  await field("Query").fill(fasta);
  await field("Database").fill(fasta);
  await submit();
  await heading(`${id} against ${id}`);
  assert.equal(await page.locator(".description").innerText(), description);
  await page.locator(".notice.warning").first().waitFor();
  await expectOnlyText();

  await page.getByRole("link", { name: "Match" }).click();
  await field("Patterns").fill(fasta);
  await chooseFile("Target", { name: id.replaceAll("/", " "), mimeType: "text/html", buffer: Buffer.from(fasta) });
  await submit();
  await heading(`Matches along ${id}`);
  await expectOnlyText();

  const policy = (await fetch(server.url, { method: "HEAD" })).headers.get("Content-Security-Policy");
  assert.match(policy, /^default-src 'none'; script-src 'self';/);
  assert.doesNotMatch(policy, /unsafe|\*|data:/);
  assert.deepEqual(mishaps, []);
  await assert.rejects(
    page.evaluate(() => (document.body.innerHTML = "<b></b>")),
    /TrustedHTML/,
  );
  await until("the browser's report", () => mishaps.pop());
  assert.equal((await fetch(`${server.url}/web/..%2F..%2Fopenapi.yaml`, { method: "HEAD" })).status, 404);
});

await checkView("matches are mapped where they lie, and text keeps its byte positions", "match", async () => {
  await press("Example");
  await heading("Matches of EcoRI");
  // Lambda has five EcoRI sites, the first at 21,226; a palindrome counts on both strands.
  assert.deepEqual((await cells(rows("patterns").first())).slice(0, 2), ["EcoRI", "10"]);
  assert.equal((await cells(rows("matches").first()))[1], "21,226");
  assert.match(await page.locator(".track .forward").first().getAttribute("d"), /^M438 1v-1(M\d+ 1v-1){4}$/);
  assert.match(await download("BED"), /\t21225\t21231\t/);

  await field("Patterns").fill("two");
  await field("Target").fill("one\n\nTwo");
  await unfold();
  await field("The target is plain text, not sequences").check();
  await field("Ignore case in plain text").check();
  await submit();
  await heading("1 match of 1 pattern");
  assert.deepEqual((await cells(rows("matches"))).slice(1, 3), ["6", "8"]);
});

await checkView("every example runs, and no view is wider than a phone", "search", async () => {
  const views = { Search: ".block", Align: ".block", GapMis: ".block", Match: ".track", "N-body": ".orbits circle" };
  await page.setViewportSize({ width: 360, height: 740 });
  for (const name of [...Object.keys(views), "Datasets", "Jobs"]) {
    await page.getByRole("navigation").getByRole("link", { name }).click();
    await heading(name);
    if (views[name]) await press("Example");
    await page
      .locator(views[name] ?? ":is(.empty, td):visible")
      .first()
      .waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
  }
  await page.setViewportSize({ width: 1280, height: 720 });
});

await checkView("a search can be run and read with the keyboard alone", "search", async () => {
  const tabTo = async (locator) => {
    for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
      assert.ok(presses < 40, "Tab never gets there");
      await page.keyboard.press("Tab");
    }
  };
  const letters = randomLetters(40, 3);
  await tabTo(field("Query"));
  await page.keyboard.insertText(letters);
  await tabTo(field("Database"));
  await page.keyboard.insertText(`>whole\n${letters}\n>half\n${letters.slice(20)}`);
  await page.keyboard.press("Control+Enter");
  await heading("query1 against whole");
  await tabTo(rows("hits").first());
  await page.keyboard.press("ArrowDown");
  await heading("query1 against half");
});

/** Runs `body`, and requires that the page stays small. Under `make bench-page`, its thread must do little, too. */
async function expectLight(what, body) {
  const session = await context.newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const read = async () =>
    Object.fromEntries((await session.send("Performance.getMetrics")).metrics.map(({ name, value }) => [name, value]));
  const before = await read();
  await body();
  const seconds = (await read()).TaskDuration - before.TaskDuration;
  const elements = await page.locator("*").count();
  console.log(`# ${what}: ${seconds.toFixed(2)} s on the page's thread, ${elements} elements`);
  assert.ok(elements < 5000, what);
  if (process.env.MOST_PAGE_SECONDS) assert.ok(seconds < Number(process.env.MOST_PAGE_SECONDS), what);
  await session.detach();
}

async function openFinished(fields) {
  const { id } = await server.post("/v1/jobs", fields);
  await until("the job", async () => (await server.json(`/v1/jobs/${id}?wait=30`)).finished);
  return () => page.evaluate((hash) => (location.hash = hash), `#/jobs/${id}`);
}

await checkView("10,000 hits do not freeze the page", "search", async () => {
  const query = randomLetters(200, 7);
  const target = Array.from({ length: 10_000 }, (_, index) => query.slice(index % 90) + randomLetters(20, index + 1));
  const open = await openFinished({ kind: "search", query, target, top: 10_000, detail: "full" });
  await expectLight("10,000 hits shown, sorted and filtered", async () => {
    await open();
    await heading("10,000 hits");
    await press("Target");
    await press("Target");
    assert.equal((await cells(rows("hits").first()))[0].trim(), "target10000");
    await field("Filter hits").fill("target777");
    await page.getByText("1–8 of 11 hits").waitFor();
  });
});

await checkView("a 100,000-column alignment does not freeze the page", "align", async () => {
  // A gap makes the columns, so that the server has few cells to fill.
  const target = randomLetters(100_000, 8);
  const query = target.slice(0, 1500) + target.slice(-1500);
  const open = await openFinished({ kind: "align", mode: "global", query, target, detail: "full" });
  await expectLight("100,000 columns shown and paged", async () => {
    await open();
    await page.getByText(/^1–[\d,]+ of 100,000 columns$/).waitFor();
    await press("Next columns");
    const { width } = await page.locator(".strip").boundingBox();
    await page.locator(".strip").click({ position: { x: width - 2, y: 10 } });
    const drawn = await drawnAlignment();
    assert.deepEqual([drawn.query.at(-1).last, drawn.target.at(-1).last], [3000, 100_000]);
  });
});

await checkView("results that are empty, bare or too large have something to show", "jobs", async () => {
  const pair = { query: "AAAAAAAA", target: "CCCCCCCC" };
  const { bodies } = ENDLESS_JOB;
  const cases = [
    [{ kind: "search", ...pair }, "Nothing scored well enough"],
    [{ kind: "search", ...pair, target: "AAAA", detail: "score" }, "query1 against target1"],
    [{ kind: "align", ...pair, detail: "full" }, "No stretch of these two scores above zero."],
    [{ kind: "align", ...pair, mode: "global" }, "8X"],
    [{ kind: "gapmis", ...pair, target: "AA", pairing: "best" }, "No alignments"],
    [{ kind: "match", patterns: ["AA"], target: "AAAA" }, "3 matches of 1 pattern"],
    [{ kind: "nbody", bodies: bodies.slice(0, 1), dt: 1, steps: 1 }, "1 body"],
    [{ kind: "vector-add", a: [1], b: [2] }, "The page has no picture for vector-add."],
    [{ kind: "align", query: Array(400).fill("ACGT"), target: Array(800).fill("ACGT") }, "Too large to show"],
  ];
  for (const [fields, text] of cases) {
    await (
      await openFinished(fields)
    )();
    await page.getByText(text, { exact: true }).waitFor();
    await page.getByLabel("Download JSON").waitFor();
  }
});

await checkView("a pasted genome does not freeze the page", "match", async () => {
  await field("Patterns").fill("GAATTC");
  await paste("Target", `>genome\n${`GAATTC${"A".repeat(54)}\n`.repeat(50_000)}`);
  await page.getByText("pasted-target.txt").waitFor();
  await submit();
  await heading("100,000 matches of 1 pattern");
});

await server.stop();
const keys = join(server.folder, "keys");
writeFileSync(keys, "tester:a-secret-for-this-test\n");
const guarded = await startServer({ flags: ["--api-keys-file", keys] });

async function useKey() {
  await page.getByText("This server needs a key.").waitFor();
  await field("Key").fill("wrong");
  await press("Use this key");
  await page.getByText("The server does not know this key.").waitFor();
  await field("Key").fill("a-secret-for-this-test");
  await press("Use this key");
  await press("Example");
  await heading("1 alignment");
  assert.match(await download("TSV"), /^HBB_HUMAN\tHBA_HUMAN\t/);
  await press("Copy as curl");
  await page.getByText("Copied the command").waitFor();
  assert.doesNotMatch(await clipboard(), /a-secret/);
  const env = { ALIGND_API_KEY: "a-secret-for-this-test" };
  assert.equal(JSON.parse(await output("sh", ["-c", await clipboard()], { env })).kind, "align");

  await guarded.stop();
  await submit();
  assert.match(await page.locator(".notice.error").innerText(), /cannot be reached/);
}
await checkView("a key is asked for and used, and a lost server is reported", "align", useKey, guarded.url);

await browser.close();
process.exit();
