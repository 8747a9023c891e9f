// One server and one browser tab, and the few things that a user does there.
import assert from "node:assert/strict";
import { readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FIREFOX_DOWNLOADS, IS_FIREFOX, launchBrowser } from "../browser.mjs";
import { PATIENCE_MILLISECONDS, ROOT, check, output, startServer, temporaryFolder, until } from "../harness.mjs";

export const FILES = join(ROOT, "tests/data/files");
export const GENOME = "/usr/share/doc/bowtie/examples/genomes/NC_008253.fna.gz";
export const AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY";
export const WIDE = { width: 1280, height: 800 };

export const server = await startServer();
const browser = await launchBrowser();
export const context = await browser.newContext({
  viewport: WIDE,
  ...(!IS_FIREFOX && { permissions: ["clipboard-read", "clipboard-write"] }),
});
context.setDefaultTimeout(PATIENCE_MILLISECONDS);
export const page = await context.newPage();

/** Script errors, breaches of the policy, and requests to other places. Each check requires that there were none. */
export const mishaps = [];
page.on("pageerror", (error) => mishaps.push(String(error)));
page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && mishaps.push(message.text()));
page.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || mishaps.push(request.url()));

export async function finish() {
  await browser.close();
  await server.stop();
  process.exit();
}

/** Loads the page anew. */
export async function visit(view, url = server.url) {
  await page.goto("about:blank");
  await page.goto(`${url}/#/${view}`);
}

export function checkView(name, view, body) {
  return check(name, async () => {
    mishaps.length = 0;
    if (view) await visit(view);
    try {
      await body();
    } catch (error) {
      console.log(
        `# The page says: ${JSON.stringify((await page.locator("body").innerText()).slice(0, 600))} ${mishaps}`,
      );
      throw error;
    } finally {
      for (const { name } of (await server.json("/v1/datasets")).datasets) await forget(name);
      await page.unrouteAll({ behavior: "ignoreErrors" });
      if (page.viewportSize().width !== WIDE.width) await page.setViewportSize(WIDE);
    }
    assert.deepEqual(mishaps, []);
  });
}

// Sequences.

export const example = (name) => readFileSync(join(ROOT, `api/web/example-${name}.fasta`), "utf8");
export const fasta = (records) =>
  Object.entries(records)
    .map(([title, letters]) => `>${title}\n${letters}\n`)
    .join("");
export const parseFasta = (text) =>
  `\n${text}`
    .split("\n>")
    .slice(1)
    .map((record) => ({ title: record.split("\n")[0], letters: record.split("\n").slice(1).join("") }));
export const reverseComplement = (letters) =>
  Array.from(letters, (base) => "TGCA"["ACGT".indexOf(base)])
    .reverse()
    .join("");

export function temporaryFile(name, content) {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
}

// Looking.

export function field(label) {
  const control = page.getByLabel(label, { exact: true });
  const replaceText = (box, text) => void (box.focus(), box.select(), document.execCommand("insertText", false, text));
  // In Firefox, Playwright would press a key for each letter of a genome.
  if (IS_FIREFOX) control.fill = (text) => control.waitFor().then(() => control.evaluate(replaceText, text));
  return control;
}

export const radio = (name) => page.getByRole("radio", { name, exact: true });
export const heading = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
export const see = (text) => page.getByText(text).filter({ visible: true }).first().waitFor();
export const rows = (table) => page.getByRole("table", { name: table }).locator("tbody tr");
export const mainText = () => page.locator("main").innerText();
export const shownJob = () => `/v1/jobs/${page.url().split("/").at(-1)}`;
export const shownResult = () => server.json(`${shownJob()}/result`);
export const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);
export const numbersIn = (text) => text.match(/\d[\d,]*/g)?.map((digits) => Number(digits.replaceAll(",", ""))) ?? [];

/** The rows on a table's page, as objects with its columns' titles. */
export async function table(name) {
  await rows(name).first().waitFor();
  return rows(name).evaluateAll((all) =>
    all.map((row) => Object.fromEntries([...row.cells].map((cell) => [cell.dataset.title, cell.textContent.trim()]))),
  );
}

/** The figures above the first alignment, by name. */
export const figures = () =>
  page
    .locator(".figures")
    .first()
    .evaluate((list) =>
      Object.fromEntries([...list.children].map((pair) => [...pair.children].map((part) => part.textContent))),
    );

/** The lines of the alignments as they are drawn: each {first, letters, last}. */
export async function drawnAlignment() {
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

export async function complaintBeside(label) {
  const id = await field(label).getAttribute("aria-describedby");
  return until("a complaint", () => page.locator(`#${id}`).innerText());
}

// Doing.

export const press = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
export const submit = () => page.locator(".job-form .primary").click();
export const unfold = () => page.getByText("More options").click();
export const goTo = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const answer = (name) => press(name, page.getByRole("dialog"));

/** Types into boxes and chooses from lists, by label. */
export async function enter(values) {
  for (const [label, value] of Object.entries(values))
    await (typeof value === "string" ? field(label).fill(value) : field(label).selectOption({ label: value[0] }));
}

/** Resolves to the result's headline. */
export async function result() {
  const outcome = page.locator(".job:has(.menu):not(:has(.waiting)), .complaint:not(:empty), .notice.error").first();
  assert.equal(await outcome.evaluate((element) => element.matches(".job") || element.textContent), true);
  return page.locator("h1").innerText();
}

export async function run(values = {}) {
  await enter(values);
  await submit();
  return result();
}

export async function loadExample(index = 0) {
  const button = page.getByRole("region", { name: "Examples" }).getByRole("button").nth(index);
  await button.click();
  await see(`Example: ${await button.innerText()}`);
}

/** Resolves to the id of a job that a program has made, once it has ended. */
export async function finishedJob(fields) {
  const { id } = await server.post("/v1/jobs", fields);
  await until("the job", async () => (await server.json(`/v1/jobs/${id}?wait=30`)).finished);
  return id;
}

/** Takes a job's id, or the fields of a new one. */
export async function openJob(job) {
  const id = typeof job === "string" ? job : await finishedJob(job);
  await page.evaluate((hash) => (location.hash = hash), `#/jobs/${id}`);
  await until("the job's screen", () =>
    page.evaluate((wanted) => document.querySelector(".job")?.dataset.job === wanted, id),
  );
  return result();
}

export const store = (name, body, on = server) => on.text(`/v1/datasets/${name}`, { method: "PUT", body });
export const forget = (name) => server.text(`/v1/datasets/${name}`, { method: "DELETE" });

export async function chooseFile(label, path) {
  const button = page.getByRole("button", { name: `Choose file: ${label}` });
  await button.locator("+ input").setInputFiles(path);
}

export async function pickDataset(label, name) {
  await press(`Dataset: ${label}`);
  await page
    .locator(".menu-panel")
    .getByRole("button", { name: new RegExp(`^${name} `) })
    .click();
}

export async function paste(label, text) {
  await page.evaluate((content) => navigator.clipboard.writeText(content), text);
  await field(label).press("ControlOrMeta+v");
}

/** Presses a button that copies, and resolves to what it copied. */
export async function copied(name) {
  await page.evaluate(() => navigator.clipboard.writeText("nothing"));
  await press(name);
  return until("the clipboard", async () =>
    (await page.evaluate(() => navigator.clipboard.readText())).replace(/^nothing$/, ""),
  );
}

/** Runs the command of "Copy as curl", by default in an empty folder, and resolves to its JSON. */
export async function runCurl({ cwd = temporaryFolder(), env } = {}) {
  return JSON.parse(await output("sh", [temporaryFile("command", await copied("Copy as curl"))], { cwd, env }));
}

async function savedByFirefox(act) {
  const files = () => readdirSync(FIREFOX_DOWNLOADS).map((name) => join(FIREFOX_DOWNLOADS, name));
  for (const file of files()) rmSync(file);
  await act();
  // Until it is whole, it is empty and has a ".part" beside it.
  return until(
    "a download",
    () => files().length === 1 && !files()[0].endsWith(".part") && readFileSync(files()[0], "utf8"),
  );
}

/** Resolves to the text of the file that `act` has the browser save. */
export async function saved(act) {
  if (IS_FIREFOX) return savedByFirefox(act);
  const [file] = await Promise.all([page.waitForEvent("download"), act()]);
  return readFileSync(await file.path(), "utf8");
}

export async function download(name, menu = "Download") {
  await page.getByRole("button", { name: menu }).click();
  return saved(() => page.locator(".menu-panel strong").getByText(name, { exact: true }).click());
}

const lines = (text) => text.split("\n").filter((line) => line && !/^[#@]/.test(line));
const times = (pattern) => (text) => text.match(pattern)?.length ?? 0;
/** How many hits, alignments, matches or products a download holds, by its format. */
const COUNTERS = {
  tsv: (text, kind) =>
    lines(text).filter((line) => !/\t0\tfalse\tNA/.test(line)).length - Number(!/search|align/.test(kind)),
  bed: (text) => lines(text).length,
  fasta: times(/^>/gm),
  "blast-text": times(/^ Score = /gm),
  pair: times(/^# Score: /gm),
  "blast-xml": times(/<Hsp>/g),
  a3m: times(/^>\S+\/\d+-\d+/gm),
  stockholm: times(/^\S+\/\d+-\d+ /gm),
  sam: (text) => lines(text).filter((line) => line.split("\t")[1] !== "4").length,
  paf: (text) => lines(text).length,
  json(text) {
    const { results } = JSON.parse(text);
    return (results.bodies ?? results.flatMap((entry) => entry.hits ?? entry.matches ?? entry.amplicons ?? entry))
      .length;
  },
};

/** Saves each download in the menu, which must have every format of the job, and holds it to the headline's count. */
export async function expectWholeDownloads(from = server) {
  const [count] = numbersIn(await result());
  const { kind, formats } = await from.json(shownJob());
  await press("Download");
  const offered = await page
    .locator(".menu-panel a")
    .evaluateAll((links) =>
      links.map((link) => [new URL(link.href).searchParams.get("format"), link.querySelector("strong").textContent]),
    );
  assert.deepEqual(offered.map(([format]) => format).sort(), formats.sort());
  assert.equal(await page.locator(".menu-panel .notice").count(), 0);
  await page.keyboard.press("Escape");
  for (const [format, name] of offered) {
    const text = await download(name);
    // VCF has differences, not alignments.
    if (format === "vcf") assert.equal(text, await from.text(`${shownJob()}/result?format=vcf`));
    else assert.equal(COUNTERS[format](text, kind), count, name);
  }
}

/** Holds back the requests that fit, until the function that this resolves to is called. */
export async function holdRequests(method, pattern) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(pattern, async (route) => {
    if (route.request().method() === method) await released;
    await route.continue();
  });
  return release;
}
