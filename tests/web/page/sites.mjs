// Match and PCR.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { randomLetters } from "../harness.mjs";
import * as user from "./driver.mjs";

const { GENOME, checkView, example, field, page, press, radio, reverseComplement, run, see, table } = user;
const isChecked = (name) => radio(name).and(page.locator(":checked")).waitFor();

await checkView("every download of GATC in E. coli is whole, and the genome is read as DNA", "match", async () => {
  await user.chooseFile("Target", GENOME);
  await isChecked("DNA");
  assert.equal(await run({ Patterns: "GATC" }), "39,714 matches of 1 pattern");
  assert.equal((await table("patterns"))[0].Places, "19,857");
  await user.expectWholeDownloads();

  await user.openJob({ kind: "match", patterns: ["A"], target: "AAAA", max_positions: 2 });
  await see("These are the first 2 of 4");
  await press("Download");
  await see("The downloads hold only those listed");
});

await checkView(
  "the kind of target follows the content, and a choice that contradicts it must be confirmed",
  "match",
  async () => {
    assert.equal(await run({ Patterns: "cat", Target: "Music at night\n\nwakes the cat" }), "1 match of 1 pattern");
    assert.deepEqual(
      (await table("matches")).map((row) => [row.Start, row.End]),
      [["27", "29"]],
    );
    await press("Edit and run again");
    await isChecked("Plain text");
    await field("Patterns").fill("GAATTC");
    await field("Target").fill("");
    await user.paste("Target", gunzipSync(readFileSync(GENOME)).toString());
    await isChecked("DNA");
    await radio("Plain text").check();
    await see("This looks like DNA, not plain text");
    await user.submit();
    await see("Say which is right before you go on");
    await press("Read it as DNA");
    assert.equal(await run(), "1,456 matches of 1 pattern");

    await user.goTo("Match");
    await press("Remove Pasted text from Target");
    await user.enter({ Patterns: "CAT", Target: ">mostly glycine and alanine\nGGAAGGAAGGCATGGAAGG" });
    await isChecked("DNA");
    await radio("Protein").check();
    await press("Keep protein");
    assert.equal(await run(), "1 match of 1 pattern");
    await see("Kind of target: Protein");

    const cases = [
      ...[
        "Music at",
        "THE CAT SAT ON THE MAT",
        "cat\ndog\nbird",
        "> quoted words in a mail\n> and then some more of them\nwell, I do not agree",
      ].map((text) => [text, "text"]),
      ...["GAATTC", "acgtacgtnn", "  1 acgtacgtac gtacgtacgt\n 21 acg", ">r\nACGURYKMACGUACGU", example("lambda")].map(
        (text) => [text, "dna"],
      ),
      ...["MKVLAAGIW", example("hba"), example("hba").toLowerCase(), "MVLSPADKTN VKAAWGKVGA HAGE"].map((text) => [
        text,
        "protein",
      ]),
      [readFileSync(join(user.FILES, "../cases/circular.gb"), "utf8"), "dna"],
      [gunzipSync(readFileSync(join(user.FILES, "reads.fq.gz"))).toString(), "dna"],
    ];
    const found = await page.evaluate(
      async (texts) => texts.map((await import("./web/content-type.js")).typeOfText),
      cases.map(([text]) => text),
    );
    cases.forEach(([text, type], at) => assert.equal(found[at], type, text.slice(0, 40)));
  },
);

await checkView("matches take edits, fixed ends and motifs, and are mapped where they lie", "match", async () => {
  await user.loadExample();
  await run();
  // Lambda has five EcoRI sites, the first at 21,226; a palindrome counts on both strands.
  assert.deepEqual(Object.values((await table("patterns"))[0]).slice(0, 3), ["EcoRI", "10", "5"]);
  assert.equal((await table("matches"))[0].Start, "21,226");
  assert.match(await page.locator(".track .forward").first().getAttribute("d"), /^M438 [^M]+(M[^M]+){4}$/);
  assert.equal(await page.locator(".circle").count(), 0);

  const guide = "GACGTTACCGGATTCAGCTA";
  const sites = [`${guide.slice(0, 9)}T${guide.slice(9)}TGG`, `${guide}TGA`];
  await press("Edit and run again");
  const target = sites.map((site, at) => randomLetters(50, at + 1) + site).join("");
  await run({
    Patterns: `${guide}NGG`,
    Target: target,
    "Differences allowed": "1",
    "A difference is": ["A mismatch or a gap"],
    "Fixed end": "3",
  });
  assert.deepEqual(
    (await table("matches")).map((row) => [row.Start, row.Edits, row.CIGAR]),
    [["51", "1", "9=1D14="]],
  );
  await press("Edit and run again");
  assert.equal(await field("A difference is").inputValue(), "edits");
  await press("Clear");
  await run({ Patterns: "N-{P}-[ST]-{P}", Target: ">one\nMKNPSAELNGTW\n>two\nNASLLLLNQTEF" });
  assert.deepEqual(
    (await table("matches")).map((row) => `${row.Target} ${row.Start}`),
    ["one 9", "two 1", "two 8"],
  );
  await see("NQTE");
  await field("Target on the map").selectOption({ label: "one (1)" });
  await user.heading("Along one");
});

await checkView("a plasmid gets a circular map, with a site across its origin", "match", async () => {
  const letters = `TTC${"A".repeat(247)}GGATCC${"A".repeat(741)}GAA`;
  const entry = `LOCUS       pTest 1000 bp DNA circular SYN 01-JAN-2020\nORIGIN\n        1 ${letters}\n//\n`;
  await run({ Patterns: "EcoRI GAATTC\nBamHI GGATCC", Target: entry });
  assert.deepEqual((await page.locator(".circle .place").allTextContents()).sort(), ["BamHI 251", "EcoRI 998"]);
  const middles = await page
    .locator(".ring")
    .evaluateAll((rings) =>
      rings
        .map((ring) => ring.getBBox())
        .map(({ x, y, width, height }) => Math.atan2(x + width / 2, -y - height / 2) / (2 * Math.PI)),
    );
  assert.ok(Math.abs(middles[0]) < 0.003 && Math.abs(middles[1] - 0.253) < 0.003, String(middles));
  assert.equal((await table("matches"))[0].End, "past the origin 3");
  await radio("Linear").check();
  assert.equal(await page.locator(".circle").count(), 0);

  await user.store("plasmid", entry);
  for (const enterTarget of [() => field("Target").fill(letters), () => user.pickDataset("Target", "plasmid")]) {
    await press("Edit and run again");
    await enterTarget();
    await run({ Patterns: "TGAANNCT", Topology: ["Circular"] });
    await see("TGAATTCT");
    assert.deepEqual(
      (await table("matches")).map((row) => [row.Start, row.Strand]),
      [["997", "−"]],
    );
  }
});

await checkView("a PCR screen shows each pair's products, their sizes and their letters", "pcr", async () => {
  const template = randomLetters(3000, 9);
  const pair = (start, end) =>
    `${template.slice(start, start + 20)},${reverseComplement(template.slice(end - 20, end))}`;
  const primers = `short,${pair(100, 300)}\nlong,${pair(1000, 2500)}\nabsent,${randomLetters(20, 10)},${randomLetters(20, 11)}`;
  assert.equal(await run({ Primers: primers, Template: template }), "2 products of 3 primer pairs");
  assert.deepEqual(
    (await table("primer pairs")).map((row) => `${row["Primer pair"]} ${row.Products} ${row.Sizes}`),
    ["short 1 200", "long 1 1,500", "absent 0 –"],
  );
  const heights = await page.locator(".gel .band").evaluateAll((bands) => bands.map((band) => band.getBBox().y));
  assert.ok(heights[0] > heights[1] && heights[2] === 0, String(heights));
  await user.rows("primer pairs").nth(1).click();
  assert.equal(await page.locator(".sequence").innerText(), template.slice(1000, 2500));
  assert.equal(user.parseFasta(await user.copied("Copy as FASTA"))[0].letters, template.slice(1000, 2500));
  await user.expectWholeDownloads();
});
