// A job's own screen, and the list of jobs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { ENDLESS_JOB } from "../harness.mjs";
import * as user from "./driver.mjs";

const { checkView, field, heading, page, press, see, server } = user;
const formState = () =>
  page
    .locator(".job-form")
    .evaluate((form) =>
      [...form.querySelectorAll("textarea, select, input:not([type=file]), .chip strong")].map((control) =>
        /radio|checkbox/.test(control.type) ? control.checked : (control.value ?? control.textContent),
      ),
    );

await checkView(
  "a result and its row say what was run on what, and the form comes back after a reload",
  null,
  async () => {
    await user.store("relatives", user.example("pax-relatives"));
    await user.visit("search");
    await user.pickDataset("Database", "relatives");
    await user.unfold();
    await user.enter({
      Query: user.example("pax6"),
      "Largest E-value": "0.001",
      Matrix: ["NCBI-BLOSUM80"],
      "Least identity, %": "45.5",
      "Biased composition": ["Do not correct"],
    });
    const state = await formState();
    await user.run();
    assert.equal(await page.locator("form").count(), 0);
    await page.reload();
    await user.result();
    const settings = [
      /Largest E-value: 0.001/,
      /Matrix: NCBI-BLOSUM80/,
      /Least identity, %: 45.5/,
      /Biased composition: Do not correct/,
    ];
    const summary = await field("What was run").innerText();
    for (const words of [
      /Query\s+PAX6_HUMAN\s+1 sequence, 422 letters/,
      /Database\s+relatives\s.*21 sequences/,
      ...settings,
    ])
      assert.match(summary, words);
    await press("Edit and run again");
    await see("Filled in from the run of");
    assert.deepEqual(await formState(), state);
    await user.goTo("Jobs");
    const row = await page.getByRole("listitem").first().innerText();
    for (const words of [/PAX6_HUMAN against relatives/, ...settings]) assert.match(row, words);

    await user.goTo("Align");
    await user.chooseFile("Query", join(user.FILES, "clean.fa"));
    await user.run({ Target: "ACGTACGT" });
    await page.reload();
    await press("Edit and run again");
    await see(/That run had clean.fa.*enter them again/);
    assert.equal(await field("Target").inputValue(), "ACGTACGT");
  },
);

await checkView("a job is cancelled from its own screen and from the list, and deleted", "nbody", async () => {
  await user.unfold();
  await user.enter({ Bodies: JSON.stringify(ENDLESS_JOB.bodies), Steps: String(ENDLESS_JOB.steps), Softening: "1" });
  await user.submit();
  await heading("In progress");
  await press("Cancel");
  await heading("Cancelled");
  assert.equal((await server.json(user.shownJob())).state, "cancelled");

  const { id } = await server.post("/v1/jobs", { kind: "nbody", ...ENDLESS_JOB });
  const row = page.locator(`li[data-job^="${id}"]`);
  await user.goTo("Jobs");
  await row.getByRole("progressbar").waitFor();
  await press("Cancel 500 bodies", row);
  await row.getByText("cancelled").waitFor();
  await press("Delete 500 bodies", row);
  await user.answer("Delete");
  await row.waitFor({ state: "detached" });
  await user.visit(`nbody/${id}`);
  await heading("No such job");
});

await checkView("results that are empty, bare or failed have something to show", "jobs", async () => {
  const pair = { query: "AAAAAAAA", target: "CCCCCCCC" };
  const cases = [
    [{ kind: "search", ...pair }, "No hits for this query"],
    [{ kind: "search", ...pair, target: pair.query, detail: "score" }, "query1 against target1"],
    [{ kind: "search", query: ["AAAAAAAA", "ACGTTGCA"], target: pair.query }, "8="],
    [{ kind: "align", ...pair, detail: "full" }, "No stretch of these two scores above zero."],
    [{ kind: "align", ...pair, mode: "overlap", target: ["C", "G"], detail: "full" }, "No stretch of these two"],
    [{ kind: "align", ...pair, mode: "global", target: ["C", "G"], detail: "score" }, "2 alignments"],
    [{ kind: "gapmis", ...pair, target: "AA", pairing: "best" }, "No alignments"],
    [{ kind: "match", patterns: ["AA"], target: "AAAA" }, "None are listed"],
    [{ kind: "match", patterns: ['"]}\\', "é["], text: 'a "]}\\ é[', max_positions: 9 }, "2 matches of 2 patterns"],
    [{ kind: "pcr", primers: "GATTACAGGC,CCGTTAGCAT", target: pair.query }, "No products of 1 primer pair"],
    [{ kind: "nbody", bodies: ENDLESS_JOB.bodies.slice(0, 1), dt: 1, steps: 1 }, "1 body"],
    [{ kind: "vector-add", a: [1], b: [2] }, "Download the result to see it."],
  ];
  for (const [fields, text] of cases) {
    await user.openJob(fields);
    await see(text);
    assert.doesNotMatch(await user.mainText(), /undefined|NaN|null/);
  }
  const meeting = [-1, 1].map((side) => ({ mass: 0, position: [side, 0, 0], velocity: [-side, 0, 0] }));
  const { id } = await server.post("/v1/jobs", { kind: "nbody", bodies: meeting, dt: 1, steps: 2 });
  await user.visit(`nbody/${id}`);
  await heading("Failed");
  assert.match(await page.locator(".notice.error").innerText(), /“Softening”/);
});
