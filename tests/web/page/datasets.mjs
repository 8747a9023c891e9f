// Storing datasets, and using them in a form.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as user from "./driver.mjs";

const { FILES, checkView, chooseFile, field, page, press, see, server, store, submit, temporaryFile } = user;
const stored = (name) => server.json(`/v1/datasets/${name}`);

await checkView(
  "a dataset is uploaded with its topology, searched with a dropped file, and deleted",
  "datasets",
  async () => {
    await user.heading("No datasets yet");
    await chooseFile("Dataset", join(FILES, "refused/truncated.fa.gz"));
    await submit();
    assert.match(await page.locator(".notice.error").innerText(), /gzip/i);
    await chooseFile("Dataset", join(FILES, "reads.fq.gz"));
    assert.equal(await page.locator(".notice.error").count(), 0);
    assert.equal(await field("Name").inputValue(), "reads");
    await field("Name").fill("no good");
    await submit();
    assert.match(await user.complaintBeside("Name"), /letters, digits/);
    await user.enter({ Name: "rings", Topology: ["Circular"] });
    await submit();
    assert.deepEqual(Object.values((await user.table("datasets"))[0]).slice(0, 4), ["rings", "DNA", "Circular", "3"]);
    assert.equal(await field("Topology").inputValue(), "");

    await user.goTo("Search");
    await user.pickDataset("Database", "rings");
    await field("Query").evaluate(
      (area, text) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "dropped.fa"));
        area.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      },
      readFileSync(join(FILES, "clean.fa"), "utf8"),
    );
    assert.match(await user.run(), /hits for 3 queries/);

    await user.goTo("Datasets");
    await press("Delete rings");
    await user.answer("Delete");
    await user.heading("No datasets yet");
  },
);

await checkView(
  "an upload asks before it replaces a dataset, even one stored while it was on its way",
  "datasets",
  async () => {
    await user.heading("No datasets yet");
    await store("taken", ">theirs\nACGT\n");
    await field("Name").fill("taken");
    await chooseFile("Dataset", temporaryFile("other-name.fa", ">ours\nACGTACGTAC\n"));
    assert.equal(await field("Name").inputValue(), "taken");
    await submit();
    await user.heading("Replace taken?");
    await user.answer("Cancel");
    await see("other-name.fa");

    const release = await user.holdRequests("PUT", "**/v1/datasets/*");
    await field("Name").fill("raced");
    await Promise.all([page.waitForRequest((request) => request.method() === "PUT"), submit()]);
    await store("raced", ">theirs\nACGT\n");
    release();
    await user.heading("Replace raced?");
    assert.deepEqual([(await stored("taken")).letters, (await stored("raced")).letters], [4, 4]);
    await user.answer("Replace");
    await see("Stored raced: 1 DNA sequence, 10 letters");
  },
);

await checkView("each upload has its own bar, and a type does not stick to the next file", "datasets", async () => {
  const release = await user.holdRequests("PUT", "**/v1/datasets/second*");
  await chooseFile("Dataset", temporaryFile("second.txt", "Music at night wakes the cat.\n"));
  await submit();
  await page.locator("[data-upload=second] progress").waitFor();
  await chooseFile("Dataset", temporaryFile("first.fa", ">genome\nGAATTCGAATTCGAATTCGAATTC\n"));
  await submit();
  await see("Stored first");
  assert.ok(await page.locator("[data-upload=second] progress").isVisible());
  release();
  await see("Stored second");
  assert.deepEqual([(await stored("first")).type, (await stored("second")).type], ["dna", "text"]);

  await chooseFile("Dataset", temporaryFile("third.fa", ">genome\nGAATTCGAATTCGAATTCGAATTC\n"));
  await user.radio("Plain text").check();
  await submit();
  await see("Say which is right before you go on");
});

await checkView("a picked dataset shows what is stored now", null, async () => {
  await store("changing", ">a\nACGT\n");
  await user.visit("match");
  await user.pickDataset("Target", "changing");
  await see("1 DNA sequence, 4 letters");
  await store("changing?type=text", "plain words");
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await see("11 bytes of text");
  assert.equal(await user.run({ Patterns: "words" }), "1 match of 1 pattern");
  await user.forget("changing");
  await user.goTo("Match");
  await see("No longer stored");
  await submit();
  assert.match(await user.complaintBeside("Target"), /deleted/);
});
