// Very large results. The page must stay small; under `make bench-page` it must be quick, too.
import assert from "node:assert/strict";
import { randomLetters } from "../harness.mjs";
import * as user from "./driver.mjs";

const { AMINO_ACIDS, checkView, field, heading, page, press, see } = user;
const MOST_ELEMENTS = 20_000;
const IS_TIMED = process.env.MOST_PAUSE_SECONDS !== undefined;

/** The CPU seconds of each task on the page's thread, during which it cannot answer. Other load does not change them. */
async function taskSeconds(body) {
  const browser = user.context.browser();
  await browser.startTracing(page, { categories: ["toplevel"] });
  await body();
  const { traceEvents: events } = JSON.parse(await browser.stopTracing());
  const threads = new Set(events.filter(({ args }) => args?.name === "CrRendererMain").map(({ tid }) => tid));
  return events
    .filter(({ name, tid }) => name.endsWith("::RunTask") && threads.has(tid))
    .map(({ tdur = 0 }) => tdur / 1e6);
}

async function expectLight(what, body) {
  if (IS_TIMED) {
    const seconds = await taskSeconds(body);
    const [longest, all] = [seconds.reduce((a, b) => Math.max(a, b)), seconds.reduce((a, b) => a + b)];
    console.log(`# ${what}: longest pause ${longest.toFixed(2)} s, of ${all.toFixed(1)} s on the page's thread`);
    assert.ok(longest > 0 && longest < Number(process.env.MOST_PAUSE_SECONDS), what);
  } else await body();
  assert.ok((await page.locator("*").count()) < MOST_ELEMENTS, what);
}

await checkView("500 queries with 500 hits each do not freeze the page", "search", async () => {
  // Only the benchmark has proteins of a usual length, which make the result over 300 MB.
  const length = IS_TIMED ? 300 : 24;
  const family = randomLetters(length, 1, AMINO_ACIDS);
  const member = (index) =>
    family.slice(0, index % length) + AMINO_ACIDS[index % 19] + family.slice((index % length) + 1);
  const records = (name) =>
    Array.from({ length: 500 }, (_, index) => ({
      id: name + index,
      description: "A member of the family",
      sequence: member(index),
    }));
  const job = await user.finishedJob({ kind: "search", query: records("q"), target: records("t"), detail: "full" });
  await expectLight("250,000 hits read, sorted, filtered and stacked", async () => {
    assert.equal(await user.openJob(job), "250,000 hits for 500 queries");
    await press("Query");
    await press("Query");
    await field("Filter queries").fill("q499");
    await heading("q499");
    await press("Target");
    await press("Target");
    assert.match((await user.table("targets"))[0].Target, /^t499 /);
    await field("Pick all listed targets").check();
    await user.radio("Multiple alignment").check();
    await see("The first 40 of 500 hits");
    await page.locator(".sheet").last().waitFor();
  });
  assert.equal((await user.download("Table")).split("\n").length - 1, 250_000);
});

await checkView("a 100,000-column alignment does not freeze the page", "align", async () => {
  // A gap makes the columns, so that the server has few cells to fill.
  const target = randomLetters(100_000, 8);
  const query = target.slice(0, 1500) + target.slice(-1500);
  const job = await user.finishedJob({ kind: "align", mode: "global", query, target, detail: "full" });
  await expectLight("100,000 columns shown and paged", async () => {
    await user.openJob(job);
    await see(/^1–[\d,]+ of 100,000 columns$/);
    await press("Next columns");
    await field("Place in the alignment").press("End");
    const drawn = await user.drawnAlignment();
    assert.deepEqual([drawn.query.at(-1).last, drawn.target.at(-1).last], [3000, 100_000]);
  });
});

await checkView("more matches or pairs than it can list do not freeze the page, and it says so", "jobs", async () => {
  const text = "a".repeat(300_000) + "b";
  const matches = await user.finishedJob({ kind: "match", patterns: ["a", "b"], text, max_positions: "all" });
  const pairs = await user.finishedJob({
    kind: "align",
    query: Array(500).fill("ACGT"),
    target: Array(501).fill("ACGT"),
    detail: "score",
  });
  await expectLight("300,000 matches and 250,500 pairs", async () => {
    assert.equal(await user.openJob(matches), "300,001 matches of 2 patterns");
    await see("These are the first 250,000 of 300,000. The downloads have all.");
    await user.rows("patterns").last().click();
    assert.equal((await user.table("matches"))[0].Start, "300,001");
    assert.equal(await user.openJob(pairs), "Too large to show");
  });
});
