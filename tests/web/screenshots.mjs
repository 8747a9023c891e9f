// Saves a picture of every screen, wide and narrow, light and dark: node tests/web/screenshots.mjs FOLDER [SCREEN...]
// The screen "readme" is docs/images/search.png.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "./browser.mjs";
import { ENDLESS_JOB, PATIENCE_MILLISECONDS, ROOT, startServer, temporaryFolder } from "./harness.mjs";

const [folder, ...wanted] = process.argv.slice(2);
const SIZES = { wide: { width: 1280, height: 860 }, narrow: { width: 375, height: 740 } };
const KEY = "a-secret-for-pictures";

const keys = join(temporaryFolder(), "keys");
writeFileSync(keys, `lab:${KEY}\nguest:another-secret-for-pictures\n`);
const server = await startServer({ flags: ["--api-keys-file", keys], key: KEY });
const browser = await launchBrowser();
const page = await browser.newPage();
page.setDefaultTimeout(PATIENCE_MILLISECONDS);
page.on("pageerror", console.error);
await page.addInitScript((key) => location.host && sessionStorage.setItem("alignd-api-key", key), KEY);

const example = (name) => readFileSync(join(ROOT, `api/web/example-${name}.fasta`), "utf8");
const press = (name) => page.getByRole("button", { name }).first().click();
const shown = (selector) => page.locator(selector).first().waitFor();

async function open(view) {
  await page.goto("about:blank");
  await page.goto(`${server.url}/#/${view}`);
  await page.getByText("Key: lab").waitFor();
}

async function fillForm(view, index, values = {}) {
  await open(view);
  await page.getByRole("region", { name: "Examples" }).getByRole("button").nth(index).click();
  await page.getByText("Example:").waitFor();
  if (Object.keys(values).length > 0) await page.getByText("More options").click();
  for (const [name, value] of Object.entries(values)) await page.locator(`[name=${name}]`).fill(value);
}

async function run(view, index, values) {
  await fillForm(view, index, values);
  await page.locator(".job-form .primary").click();
  await shown(".job .part");
}

const SCREENS = {
  "search-form": () => open("search"),
  "search-options": () =>
    fillForm("search", 0, { gap_open: "x" })
      .then(() => press("Search"))
      .then(() => shown(".complaint:not(:empty)")),
  search: () => run("search", 0),
  "search-queries": () => run("search", 1, { max_targets: "12" }),
  "search-chance": () => run("search", 0, { max_evalue: "10", query: example("hba") + example("hbb") }),
  "search-genes": () => run("search", 2),
  "search-copies": () => run("search", 2, { query: example("lambda-proteins"), target: example("lambda") }),
  "search-multiple": () =>
    run("search", 0, { iterations: "3" }).then(() => page.getByRole("radio", { name: "Multiple" }).check()),
  "search-download": () => run("search", 0).then(() => press("Download")),
  "search-columns": () =>
    run("search", 0)
      .then(() => press("Download"))
      .then(() => press("Choose columns")),
  "align-form": () => fillForm("align", 1),
  align: () => run("align", 1),
  "align-reads": () => run("align", 2),
  "gapmis-form": () => fillForm("gapmis", 0),
  gapmis: () => run("gapmis", 0, { max_gap: "3" }).then(() => page.locator("tbody tr").nth(1).click()),
  "match-form": () => fillForm("match", 0).then(() => page.getByRole("radio", { name: "Plain text" }).check()),
  match: () => run("match", 0),
  "match-circle": () => run("match", 1),
  "match-motifs": () => run("match", 2),
  "pcr-form": () => fillForm("pcr", 0),
  pcr: () => run("pcr", 0),
  "nbody-form": () => fillForm("nbody", 0),
  nbody: () => run("nbody", 0),
  "nbody-coarse": () => run("nbody", 0, { steps: "500000", sample_every: "537" }),
  running: async () => {
    const { id } = await server.post("/v1/jobs", { kind: "nbody", ...ENDLESS_JOB });
    await open(`nbody/${id}`);
    await shown("progress");
    return () => server.text(`/v1/jobs/${id}/cancel`, { method: "POST" });
  },
  datasets: () => open("datasets").then(() => shown("td")),
  key: () => open("datasets").then(() => press("Key:")),
  jobs: () => open("jobs").then(() => shown("li, .empty:visible")),
};

async function save(name) {
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: join(folder, `${name}-${size}-${colorScheme}.png`),
        fullPage: true,
        animations: "disabled",
      });
    }
  }
  await page.setViewportSize(SIZES.wide);
}

async function saveForReadme() {
  await page.emulateMedia({ colorScheme: "light" });
  await run("search", 0);
  await page.getByRole("row", { name: "PAX2" }).click();
  await page.mouse.move(0, 0);
  const { y, height } = await page
    .locator(".block")
    .nth(1)
    .evaluate((block) => {
      scrollTo(0, 0);
      return block.getBoundingClientRect().toJSON();
    });
  const clip = { x: 0, y: 0, width: SIZES.wide.width, height: y + height + 10 };
  await page.screenshot({ path: join(folder, "readme.png"), fullPage: true, clip });
}

await server.text("/v1/datasets/lambda?circular=true&readers=all", { method: "PUT", body: example("lambda") });
await server.text("/v1/datasets/pax-relatives?readers=guest", { method: "PUT", body: example("pax-relatives") });
await page.setViewportSize(SIZES.wide);
for (const name of wanted.length > 0 ? wanted : [...Object.keys(SCREENS), "readme"]) {
  if (name === "readme") await saveForReadme();
  else {
    const end = await SCREENS[name]();
    await save(name);
    await end?.();
  }
}
await browser.close();
await server.stop();
