// Reading a search's result.
import assert from "node:assert/strict";
import { randomLetters, until } from "../harness.mjs";
import * as user from "./driver.mjs";

const {
  AMINO_ACIDS,
  checkView,
  example,
  fasta,
  field,
  heading,
  page,
  press,
  reverseComplement,
  rows,
  run,
  see,
  table,
} = user;
const protein = (length, seed) => randomLetters(length, seed, AMINO_ACIDS);
const CODONS = "GCT TGT GAT GAA TTT GGT CAT ATT AAA CTG ATG AAT CCG CAG CGT TCT ACC GTT TGG TAT".split(" ");
const gene = (letters) => Array.from(letters, (letter) => CODONS[AMINO_ACIDS.indexOf(letter)]).join("");

/** The positions that a diagram's bars stand for, by measuring them against its ruler. */
async function expectBars(diagram, bars, length, expected) {
  const drawn = await page.locator(diagram).evaluate((element, selector) => {
    const axis = element.querySelector(".ruler").getBoundingClientRect();
    const edges = (bar) => [bar.getBoundingClientRect().left, bar.getBoundingClientRect().right];
    return [...element.querySelectorAll(selector)].map((bar) => edges(bar).map((x) => (x - axis.left) / axis.width));
  }, bars);
  const found = drawn.sort((a, b) => a[0] - b[0]).flat();
  const wanted = expected
    .toSorted((a, b) => a[0] - b[0])
    .flatMap(([start, end]) => [(start - 1) / length, end / length]);
  assert.equal(found.length, wanted.length);
  found.forEach((share, at) => assert.ok(Math.abs(share - wanted[at]) < 0.002, `${found} for ${wanted}`));
}

await checkView(
  "a search lists each query, and shows the chosen one's targets with all their hits",
  "search",
  async () => {
    const [first, second] = [protein(60, 1), protein(70, 2)];
    const target = fasta({
      "swapped two domains in the other order": second + protein(40, 3) + first,
      "single one domain": protein(20, 4) + first,
    });
    const query = fasta({ both: first + protein(30, 5) + second, lonely: protein(80, 6), tail: second });
    assert.equal(await run({ Query: query, Database: target }), "4 hits for 3 queries");
    assert.deepEqual(
      (await table("queries")).map((row) => [row.Query, row["Best hit"].split(" ")[0], row.Targets]),
      [
        ["both", "swapped", "2"],
        ["lonely", "No", "0"],
        ["tail", "swapped", "1"],
      ],
    );
    const hits = (await user.shownResult()).results[0].hits.filter((hit) => hit.target === "swapped");
    const covered = hits.reduce((sum, hit) => sum + hit.query_end - hit.query_start + 1, 0);
    const [best] = await table("targets");
    assert.deepEqual(
      [best.Target, best.Hits, best["Query cover"]],
      ["swapped two domains in the other order", "2", `${((covered / 160) * 100).toFixed(1)}%`],
    );
    await expectBars(
      ".by-target",
      ".selected .bar",
      160,
      hits.map((hit) => [hit.query_start, hit.query_end]),
    );
    assert.equal(await page.locator(".by-target .lane").count(), 2);
    const drawn = await user.drawnAlignment();
    for (const side of ["query", "target"])
      assert.equal(
        drawn[side].map(({ letters }) => letters).join(""),
        hits.map((hit) => hit[`aligned_${side}`]).join(""),
      );
    assert.equal(
      (await page.locator(".letters .same").allInnerTexts()).join("").length,
      2 * (hits[0].identities + hits[1].identities),
    );
    await page.locator(".by-target .bar").last().click();
    await heading("both against single");
    await press("Next query");
    await heading("No hits for this query");
    await user.expectWholeDownloads();
  },
);

await checkView(
  "a filter, an order or a page leaves nothing of another query or target on the screen",
  "search",
  async () => {
    await user.loadExample(1);
    await run();
    const expectShown = async (query, target) => {
      await heading(`${query} against ${target}`);
      assert.equal(await page.locator(".query h2").innerText(), query);
      assert.equal(await page.locator(".by-target .lane-name.selected").innerText(), target);
      assert.match(
        await page.getByRole("table", { name: "targets" }).locator("[aria-current=true]").innerText(),
        new RegExp(target),
      );
    };
    await field("Filter queries").fill("pax4");
    await expectShown("PAX4_HUMAN", "PAX4_HUMAN");
    await field("Filter targets").fill("pax-7");
    await expectShown("PAX4_HUMAN", "PAX7_HUMAN");
    assert.deepEqual(await page.locator(".by-target .lane-name").allInnerTexts(), ["PAX7_HUMAN"]);
    await field("Filter targets").fill("absent");
    assert.equal(await page.locator(".bar, .block").count(), 0);
    await field("Filter targets").fill("");
    await press("Next targets");
    await expectShown("PAX4_HUMAN", (await table("targets"))[0].Target.split(" ")[0]);
    await press("Bits");
    await press("Bits");
    const bits = (await table("targets")).map((row) => Number(row.Bits));
    assert.deepEqual(
      bits,
      bits.toSorted((a, b) => a - b),
    );
    await expectShown("PAX4_HUMAN", await page.locator("[aria-label=targets] [aria-current=true] strong").innerText());
    await field("Filter queries").fill("absent");
    assert.equal(await page.locator(".bar, .block, [aria-label=targets]").count(), 0);
  },
);

await checkView("chance hits look different, and a cut list says so and gives the rest", "search", async () => {
  await user.loadExample();
  const [all] = user.numbersIn(await run());
  assert.equal(await page.locator(".chance, .by-chance, .notice").count(), 0);
  await press("Edit and run again");
  await user.unfold();
  await run({ "Targets for each query": "3" });
  await see(/This list is cut at \d+ hits in 3 targets/);
  // Only a search of many megabases does not look beyond its full list.
  const body = (await user.server.text(`${user.shownJob()}/result`)).replace('"truncated":true', '"truncated":null');
  await page.route(`**${user.shownJob()}/result`, (route) => route.fulfill({ body }));
  await page.reload();
  await see(/This list is full at .* There may be more/);
  await press("Get the rest");
  await heading(`${all} hits`);
  assert.equal(await page.locator(".notice").count(), 0);

  await press("Edit and run again");
  await run({ "Largest E-value": "10", Database: example("pax-relatives").split("\n>")[0] + `\n${example("hba")}` });
  assert.deepEqual(
    (await table("targets")).map((row) => row["E-value"].startsWith("chance")),
    [false, true],
  );
  const looks = (selector, property) =>
    page
      .locator(selector)
      .evaluateAll((all, name) => [all[0], all.at(-1)].map((one) => getComputedStyle(one)[name]), property);
  assert.deepEqual(await looks("[aria-label=targets] tbody tr", "fontStyle"), ["normal", "italic"]);
  assert.deepEqual(
    (await looks(".by-target .bar:last-child", "backgroundImage")).map((image) => image !== "none"),
    [false, true],
  );

  // No E-values, and the default of ten hits among equals.
  const read = randomLetters(30, 1);
  assert.equal(
    await user.openJob({
      kind: "search",
      mode: "semiglobal",
      query: read,
      target: [...Array(14).fill(read), randomLetters(30, 2)],
    }),
    "10 hits",
  );
  await press("Get the rest");
  await see("Its letters are not in this browser");
  assert.equal(
    await run({ Query: read, Database: `>t\n${read}\n`.repeat(14) + `>other\n${randomLetters(30, 2)}` }),
    "14 hits",
  );
});

await checkView(
  "each line's positions name its letters, on the minus strand, across gaps and round a circle",
  "search",
  async () => {
    const target = randomLetters(600, 5);
    const query = `CCCC${reverseComplement(`${target.slice(400, 550)}${target.slice(559)}${target.slice(0, 100)}TTT${target.slice(100, 180)}`)}`;
    await user.unfold();
    assert.equal(await run({ Query: query, Database: target, Topology: ["Circular"] }), "1 hit");
    const drawn = await user.drawnAlignment();
    assert.ok(drawn.query.length > 2 && drawn.query.some(({ letters }) => letters.includes("-")));
    for (const { first, letters, last } of drawn.query)
      assert.equal(letters.replaceAll("-", ""), reverseComplement(query.slice(last - 1, first)));
    for (const { first, letters, last } of drawn.target)
      assert.equal(letters.replaceAll("-", ""), (target + target).slice(first - 1, last + (last < first ? 600 : 0)));
    assert.equal(await page.locator(".copies .bar").count(), 2);
  },
);

await checkView("a translated search shows genes along a contig, and copies along a genome", "search", async () => {
  const [left, right] = [protein(150, 7), protein(200, 811)];
  const contig = [
    randomLetters(300, 1),
    gene(left),
    randomLetters(301, 2),
    reverseComplement(gene(right)),
    randomLetters(200, 3),
    gene(left),
  ].join("");
  const proteins = fasta({ left, right, cousin: left.slice(0, 70) + "WW" + left.slice(72) });
  const expectCodons = async (side) => {
    for (const { first, letters, last } of (await user.drawnAlignment())[side])
      assert.equal(
        gene(letters),
        first < last ? contig.slice(first - 1, last) : reverseComplement(contig.slice(last - 1, first)),
      );
  };
  await user.enter({ Query: `>contig\n${contig}`, Database: proteins });
  await see("like blastx");
  await run();
  await expectBars(".genes", ".bar", contig.length, [
    [301, 750],
    [1052, 1651],
    [1852, 2301],
  ]);
  assert.deepEqual((await page.locator(".gene-name").allInnerTexts()).sort(), ["left", "left", "right"]);
  assert.equal(await page.locator(".gene:has(.leftward)").innerText(), "right");
  await heading("contig against right");
  await expectCodons("query");
  await user.radio("Multiple alignment").check();
  await see("The hits at 1,052–1,651 of the query");
  assert.match(await page.locator(".sheet").first().innerText(), new RegExp(`1651 +1621 [^]*${right.slice(0, 60)}`));
  await user.radio("Pairwise").check();

  await press("Edit and run again");
  await run({ Query: fasta({ left, right }), Database: `>genome\n${contig}` });
  await expectBars(".copies", ".bar", contig.length, [
    [301, 750],
    [1852, 2301],
  ]);
  await expectCodons("target");
  await press("Next query");
  await expectCodons("target");
  assert.match(await page.locator(".copies").innerText(), /Reverse/);
});

await checkView(
  "rounds find more, hits stack into a coloured alignment, and that is a query in turn",
  "search",
  async () => {
    const query = protein(90, 11);
    // Each generation changes another third of the letters, so the last has none of the query's.
    const changed = (thirds) =>
      Array.from(query, (letter, at) => (at % 3 < thirds ? protein(90, 12)[at] : letter)).join("");
    const inserted = `${query.slice(10, 40)}WWW${query.slice(40, 60)}${query.slice(64)}`;
    await run({
      Query: `>q\n${query}`,
      Database: fasta({ near: changed(1), far: changed(2), remote: changed(3), inserted }),
      Rounds: "4",
    });
    await see(/converged in round \d/);
    const listed = await table("targets");
    assert.ok(Number(listed.find((row) => row.Target === "remote").Round) > 1);
    await user.radio("Multiple alignment").check();
    await page.locator(".residues").first().waitFor();
    const lines = await page
      .locator(".residues")
      .evaluateAll((all) => all.map((line) => [line.previousSibling.textContent, line.textContent]));
    const stacked = Object.fromEntries(lines);
    const first = query.indexOf(stacked.q);
    assert.ok(first >= 0 && stacked.q.length > 80 && changed(1).includes(stacked.near.trim()));
    assert.equal(stacked.inserted, `${" ".repeat(10)}${query.slice(10, 60)}----${query.slice(64)}`.slice(first));
    assert.match(await page.locator(".residues .inserted").getAttribute("title"), /^3 letters.*WWW/);
    assert.match((await page.locator(".residues .basic").allInnerTexts()).join(""), /^[KR]+$/);
    await field("Filter targets").fill("absent");
    assert.equal(await page.locator(".residues").count(), 0);
    await field("Filter targets").fill("");
    await field("Pick far").check();
    await until("the picked alone", async () => (await page.locator(".residues").count()) === 2);
    await user.radio("Pairwise").check();

    const alignment = await user.download("Stockholm");
    await press("Edit and run again");
    await user.radio("One multiple alignment").check();
    assert.equal(
      await run({ Query: alignment, Database: fasta({ remote: changed(3), other: protein(90, 13) }), Rounds: "" }),
      "1 hit",
    );
    await see("Query alignment");
    await press("Edit and run again");
    assert.ok(await user.radio("One multiple alignment").isChecked());
    assert.equal(await field("Query").inputValue(), alignment);
  },
);

await checkView("picked hits download as FASTA, and columns can be chosen", null, async () => {
  const read = randomLetters(80, 21);
  const records = { "plus one": randomLetters(30, 22) + read, "minus two": reverseComplement(read.slice(5)) + "ACGT" };
  await user.store("left", fasta(records));
  await user.store("right", fasta({ "third three": read.slice(20) }));
  await user.visit("search");
  await field("Query").fill(read);
  await user.pickDataset("Database", "left");
  await user.pickDataset("Database", "right");
  assert.equal(await run(), "3 hits");
  assert.deepEqual(
    (await table("targets")).map((row) => row.Dataset),
    ["left", "left", "right"],
  );
  await user.expectWholeDownloads();
  await field("Pick all listed targets").check();
  assert.deepEqual(
    user.parseFasta(await user.download("Aligned parts", "FASTA of 3")),
    user.parseFasta(await user.download("FASTA")),
  );
  await field("Pick plus").uncheck();
  const wanted = user.parseFasta(fasta({ "minus two": records["minus two"], "third three": read.slice(20) }));
  assert.deepEqual(user.parseFasta(await user.download("Whole sequences", "FASTA of 2")), wanted);

  await press("Columns");
  await page.getByRole("checkbox", { name: "Target length" }).check();
  await page.getByRole("checkbox", { name: "Identity" }).uncheck();
  const [row] = await table("targets");
  assert.deepEqual([row["Target length"], row.Identity], ["110", undefined]);
  await press("Download");
  await page.getByText("Choose columns…").click();
  for (const box of await page
    .getByRole("dialog")
    .getByRole("checkbox", { checked: false })
    .all()
    .then((all) => all.reverse()))
    await box.check();
  const [header, ...lines] = (await user.saved(() => user.answer("Download"))).trim().split("\n");
  assert.deepEqual([lines.length, lines[0].split("\t")[header.split("\t").indexOf("stitle")]], [3, "one"]);

  // The same name and length with other letters: what was searched is gone.
  await user.store("right", fasta({ "third three": randomLetters(60, 23) }));
  await page.getByRole("button", { name: "FASTA of 2" }).click();
  await page.getByText("Whole sequences", { exact: true }).click();
  await see("Whole sequences need the database");

  await press("Edit and run again");
  await press("Clear");
  await run({ Query: read, Database: fasta(records) });
  await rows("targets").nth(1).press(" ");
  assert.deepEqual(user.parseFasta(await user.download("Whole sequences", "FASTA of 1")), wanted.slice(0, 1));
});
