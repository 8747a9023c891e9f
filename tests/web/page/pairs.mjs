// Align, GapMis and N-body.
import assert from "node:assert/strict";
import { output, randomLetters } from "../harness.mjs";
import * as user from "./driver.mjs";

const { checkView, example, fasta, figures, page, press, radio, run, see, temporaryFile } = user;

async function emboss(program, query, target) {
  const files = [temporaryFile("query.fa", query), temporaryFile("target.fa", target)];
  const text = await output(program, [...files, "-gapopen", "10", "-gapextend", "0.5", "-auto", "-stdout"]);
  const line = (name) => new RegExp(`^# ${name}: +(\\S+)`, "m").exec(text)[1];
  return [Number(line("Score")), ...["Identity", "Gaps"].map(line)];
}

async function shownAsEmboss() {
  const { Score: score, Identical: identical, Gaps: gaps } = await figures();
  return [Number(score.replace(",", "")), ...[identical, gaps].map((share) => share.split(" ")[0])];
}

await checkView(
  "like needle and like water give EMBOSS's score and identity, and needle's overhangs",
  "align",
  async () => {
    const middle = randomLetters(120, 1);
    const pairs = [
      [example("hbb"), example("hba")],
      [`>q\n${"A".repeat(25)}${middle}\n`, `>t\n${middle.slice(0, 60)}GG${middle.slice(60)}${"C".repeat(40)}\n`],
    ];
    for (const [query, target] of pairs) {
      for (const program of ["water", "needle"]) {
        await user.goTo("Align");
        await radio(`Like ${program}`).check();
        await run({ Query: query, Target: target });
        await see(`Task: Like ${program}`);
        assert.deepEqual(await shownAsEmboss(), await emboss(program, query, target));
      }
      const drawn = await user.drawnAlignment();
      const letters = (side) => drawn[side].map((line) => line.letters.replaceAll("-", "")).join("");
      assert.deepEqual(
        [letters("query"), letters("target")],
        [query, target].map((text) => user.parseFasta(text)[0].letters),
      );
    }
    assert.equal((await figures()).Overhangs, "Before: 25 of the query; after: 40 of the target");

    await user.openJob({ kind: "align", query: pairs[1][0], target: pairs[1][1], mode: "overlap", detail: "full" });
    await see("Dots stand for overhanging letters");
    assert.match((await user.drawnAlignment()).query[0].letters, /^·{25}[ACGT]/);
  },
);

await checkView("a task finds reads on both strands, and settings of one's own are no task", "align", async () => {
  const target = randomLetters(400, 2);
  await radio("Find a read").check();
  await run({
    Query: fasta({ plus: target.slice(50, 90), minus: user.reverseComplement(target.slice(200, 240)) }),
    Target: target,
  });
  assert.deepEqual(
    (await user.table("pairs")).map((row) => `${row.Strand} ${row["In target"]}`),
    ["+ 51–90", "− 201–240"],
  );
  await user.expectWholeDownloads();
  await user.field("Filter pairs").fill("absent");
  assert.equal(await page.locator(".block").count(), 0);
  await press("Edit and run again");
  assert.ok(await radio("Find a read").isChecked());
  await user.unfold();
  await user.enter({ "Gap open": "20" });
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
});

await checkView("GapMis states one pair's gap, and that it met its limit", "gapmis", async () => {
  const [start, end] = [`${randomLetters(29, 3)}A`, `A${randomLetters(39, 4)}`];
  const gap = async () => Object.values(await figures()).slice(-3);
  await run({ Query: start + end, Target: `${start}CCCCCCCCCC${end}` });
  assert.deepEqual(await gap(), ["10", "Query: the query has a deletion", "After letter 30"]);
  await see("The gap has met its limit of 10 letters");
  await press("Allow 40");
  await see("Longest gap: 40");
  await user.result();
  assert.equal(await page.locator(".notice").count(), 0);

  await press("Edit and run again");
  await run({
    Query: fasta({ longer: `${start}CCC${end}`, same: start + end }),
    Target: start + end + "TTTTT",
    "Longest gap": "3",
  });
  assert.deepEqual(await gap(), ["3", "Target: the query has an insertion", "After letter 30"]);
  assert.deepEqual(
    (await user.table("pairs")).map((row) => row["Gap length"]),
    ["at limit 3", "0"],
  );
  await user.expectWholeDownloads();
});

await checkView("an orbit of 500,000 steps is a ring, however few its samples", "nbody", async () => {
  const bodies = [
    { mass: 1, position: [0, 0, 0] },
    { mass: 0, position: [1, 0, 0], velocity: [0, 1, 0] },
  ];
  /** What is drawn on the orbit, and well inside it, leaving out the central body. */
  const ink = () =>
    page.locator(".orbits").evaluate((plot) => {
      const canvas = plot.querySelector("canvas");
      const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const trail = plot.querySelectorAll("path")[1];
      const radii = Array.from({ length: 200 }, (_, at) =>
        trail.getPointAtLength((trail.getTotalLength() * at) / 200),
      ).map(({ x, y }) => Math.hypot(x - 400, y - 210) / 186);
      for (let pixel = 0; pixel < width * height; pixel++)
        if (data[4 * pixel + 3])
          radii.push(Math.hypot((pixel % width) - width / 2, pixel / width - height / 2) / (186 * (width / 800)));
      return { ring: radii.filter((r) => r > 0.95).length, inside: radii.filter((r) => r > 0.05 && r <= 0.95).length };
    });
  assert.equal(await run({ Bodies: JSON.stringify(bodies), Steps: "500000" }), "2 bodies");
  const dense = await ink();
  assert.deepEqual([dense.ring > 2000, dense.inside], [true, 0]);
  assert.equal(await page.locator(".notice").count(), 0);
  await press("Edit and run again");
  await user.unfold();
  assert.equal(await user.field("Steps between samples").inputValue(), "");
  await run({ "Steps between samples": "500" });
  await see("they are dots");
  const sparse = await ink();
  assert.deepEqual([sparse.ring > 2000, sparse.inside], [true, 0]);
  await user.expectWholeDownloads();
});
