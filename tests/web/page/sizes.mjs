// Very large results. The page must stay small; under `make bench-page` it must be quick, too.
import assert from "node:assert/strict";
import { IS_FIREFOX } from "../browser.mjs";
import { randomLetters } from "../harness.mjs";
import * as user from "./driver.mjs";

const { AMINO_ACIDS, checkView, field, heading, page, press, see } = user;
const MOST_ELEMENTS = 20_000;
const IS_TIMED = process.env.MOST_PAUSE_SECONDS !== undefined;

/** Runs `body`, while a timer in the page notes the longest time for which it could not run. */
async function expectLight(what, body) {
  await page.evaluate(() => {
    let last = performance.now();
    window.longestPause = 0;
    setInterval(() => {
      window.longestPause = Math.max(window.longestPause, performance.now() - last);
      last = performance.now();
    }, 10);
  });
  await body();
  const [seconds, elements] = await page.evaluate(() => [
    window.longestPause / 1000,
    document.querySelectorAll("*").length,
  ]);
  console.log(
    `# ${what}: longest pause ${seconds.toFixed(2)} s, ${elements} elements${IS_FIREFOX ? ", in Firefox" : ""}`,
  );
  assert.ok(elements < MOST_ELEMENTS, what);
  if (IS_TIMED) assert.ok(seconds < Number(process.env.MOST_PAUSE_SECONDS), what);
}

await checkView("500 queries with 500 hits each do not freeze the page", "search", async () => {
  // Only the benchmark has proteins of a usual length, which make the result 320 MB.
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
  await expectLight("250,000 hits read, sorted, filtered and stacked", async () => {
    const headline = await user.openJob({ kind: "search", query: records("q"), target: records("t"), detail: "full" });
    assert.equal(headline, "250,000 hits for 500 queries");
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
  });
  assert.equal((await user.download("Table")).split("\n").length - 1, 250_000);
});

await checkView("a 100,000-column alignment does not freeze the page", "align", async () => {
  // A gap makes the columns, so that the server has few cells to fill.
  const target = randomLetters(100_000, 8);
  const query = target.slice(0, 1500) + target.slice(-1500);
  await expectLight("100,000 columns shown and paged", async () => {
    await user.openJob({ kind: "align", mode: "global", query, target, detail: "full" });
    await see(/^1–[\d,]+ of 100,000 columns$/);
    await press("Next columns");
    await field("Place in the alignment").press("End");
    const drawn = await user.drawnAlignment();
    assert.deepEqual([drawn.query.at(-1).last, drawn.target.at(-1).last], [3000, 100_000]);
  });
});

await checkView("more matches or pairs than it can list do not freeze the page, and it says so", "jobs", async () => {
  await expectLight("300,000 matches and 250,500 pairs", async () => {
    const text = "a".repeat(300_000) + "b";
    assert.equal(
      await user.openJob({ kind: "match", patterns: ["a", "b"], text, max_positions: "all" }),
      "300,001 matches of 2 patterns",
    );
    await see("These are the first 250,000 of 300,000. The downloads have all.");
    await user.rows("patterns").last().click();
    assert.equal((await user.table("matches"))[0].Start, "300,001");
    const pairs = { kind: "align", query: Array(500).fill("ACGT"), target: Array(501).fill("ACGT"), detail: "score" };
    assert.equal(await user.openJob(pairs), "Too large to show");
  });
});
