// A server with keys, and one that goes away.
import assert from "node:assert/strict";
import { startServer } from "../harness.mjs";
import * as user from "./driver.mjs";

const { answer, checkView, field, page, press, see } = user;
const [FIRST, SECOND] = ["a-secret-for-this-test", "another-secret-for-this-test"];
const flags = ["--api-keys-file", user.temporaryFile("keys", `lab:${FIRST}\nguest:${SECOND}\n`)];
const errors = () => page.locator(".notice.error, .complaint:not(:empty), #connection:not(:empty)");

async function useKey(secret) {
  await field("Key").fill(secret);
  await answer("Use this key");
}

await checkView(
  "a key is asked for, named and changed; datasets are shared; a lost server comes back",
  null,
  async () => {
    let guarded = await startServer({ flags, key: FIRST });
    await user.visit("align", guarded.url);
    await see("This server needs a key.");
    await answer("Cancel");
    await user.enter({ Query: user.example("hbb"), Target: user.example("hba") });
    await user.submit();
    await useKey("wrong");
    await see("The server does not know this key.");
    await answer("Cancel");
    assert.match(await errors().innerText(), /under “API key”/);
    await press("API key");
    await useKey(FIRST);
    await see("Key: lab");
    assert.equal(await errors().count(), 0);

    await user.run();
    await user.expectWholeDownloads(guarded);
    assert.doesNotMatch(await user.copied("Copy as curl"), /secret/);
    assert.equal((await user.runCurl({ env: { ALIGND_API_KEY: FIRST } })).kind, "align");
    const resultAddress = page.url();

    await user.store("private", ">a\nACGT\n", guarded);
    await user.goTo("Datasets");
    await user.chooseFile("Dataset", user.temporaryFile("open.fa", ">a\nACGTACGT\n"));
    await user.radio("Everyone").check();
    await user.submit();
    await see("Stored open");
    await press("Share open");
    await page.getByRole("dialog").getByRole("radio", { name: "Named keys" }).check();
    await page.getByRole("dialog").getByLabel("Names of keys").fill("guest");
    await answer("Save");
    await page.getByRole("cell", { name: "guest" }).waitFor();
    const sharing = async () => (await user.table("datasets")).map((row) => [row.Name, row.Owner, row.Readers].join());
    assert.deepEqual(await sharing(), ["open,lab,guest", "private,lab,Owner alone"]);

    await user.goTo("Align");
    await guarded.stop();
    await user.submit();
    await page.locator("#connection:not(:empty)").waitFor();
    assert.match(await page.locator(".notice.error").innerText(), /cannot be reached/);
    guarded = await startServer({ flags, key: FIRST, port: guarded.port, folder: guarded.folder });
    await errors().first().waitFor({ state: "detached" });
    assert.equal(await field("Query").inputValue(), user.example("hbb"));

    await page.evaluate((address) => (location.href = address), resultAddress);
    await user.result();
    await press("Key: lab");
    await useKey(SECOND);
    await see("Key: guest");
    assert.deepEqual([page.url().split("#")[1], await field("Query").inputValue()], ["/align", ""]);
    assert.doesNotMatch(
      (await user.mainText()) + (await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))),
      /HB[AB]/,
    );
    await user.goTo("Datasets");
    assert.deepEqual(await sharing(), ["open,lab,guest"]);
    assert.equal(await page.getByRole("button", { name: /Delete|Share/ }).count(), 0);
    await page.goto("about:blank");
    await guarded.stop();
  },
);
