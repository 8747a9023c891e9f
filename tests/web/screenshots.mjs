// Saves a picture of every view, wide and narrow, light and dark: node tests/web/screenshots.mjs FOLDER
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "./browser.mjs";
import { ROOT, startServer } from "./harness.mjs";

const [folder, ...wanted] = process.argv.slice(2);
const SIZES = { wide: { width: 1280, height: 860 }, narrow: { width: 375, height: 740 } };
const RESULTS = { search: ".block", align: ".block", gapmis: ".block", match: ".track", nbody: ".orbits" };

const server = await startServer();
const browser = await launchBrowser();
const page = await browser.newPage();
page.on("pageerror", console.error);

async function save(name) {
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(folder, `${name}-${size}-${colorScheme}.png`), fullPage: true });
    }
  }
}

await page.goto(server.url);
await save("empty");
for (const name of ["lambda", "pax-relatives"])
  await server.text(`/v1/datasets/${name}`, {
    method: "PUT",
    body: readFileSync(join(ROOT, `api/web/example-${name}.fasta`)),
  });
for (const view of wanted.length > 0 ? wanted : [...Object.keys(RESULTS), "datasets", "jobs"]) {
  await page.goto(`${server.url}/#/${view}`);
  await page.locator(`nav [aria-current][href="#/${view}"]`).waitFor();
  if (RESULTS[view]) await page.getByRole("button", { name: "Example" }).click();
  await page
    .locator(RESULTS[view] ?? "td")
    .first()
    .waitFor();
  await save(view);
}
await browser.close();
await server.stop();
