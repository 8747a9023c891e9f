// The page with a keyboard alone, and on narrow screens.
import assert from "node:assert/strict";
import { randomLetters } from "../harness.mjs";
import * as user from "./driver.mjs";

const { checkView, field, heading, page, rows } = user;
const { keyboard } = page;
const button = (name) => page.getByRole("button", { name }).first();

async function tabTo(locator, key = "Tab") {
  const target = await locator.elementHandle();
  for (let presses = 0; !(await user.hasFocus(target)); presses++) {
    assert.ok(presses < 60, `${key} never gets to ${locator}`);
    await keyboard.press(key);
  }
}

async function type(...keys) {
  for (const key of keys) await keyboard.press(key);
}

await checkView("a search can be run, read, saved and edited with the keyboard alone", null, async () => {
  const letters = randomLetters(60, 3);
  await user.store("keyed", user.fasta({ whole: letters, half: letters.slice(30) }));
  await user.visit("search");
  await tabTo(field("Query"));
  await keyboard.insertText(user.fasta({ first: letters, second: letters.slice(5) }));
  await tabTo(button("Dataset: Database"));
  await type("Enter", "ArrowDown", "Enter", "Control+Enter");
  await heading("first against whole");
  await tabTo(rows("queries").first());
  await type("ArrowDown");
  await tabTo(rows("targets").first());
  await type("End", " ");
  await heading("second against half");
  await tabTo(button("FASTA of 1"), "Shift+Tab");
  await type("Enter", "ArrowDown");
  assert.match(await user.saved(() => type("Enter")), /^>half\n/);
  assert.ok(await user.hasFocus(button("FASTA of 1")));
  await tabTo(user.radio("Pairwise"));
  await type("ArrowRight");
  await heading("second with the picked targets");
  await tabTo(button("Download"), "Shift+Tab");
  await type("Enter", "ArrowDown", "ArrowDown", "Enter");
  await heading("Columns of the table");
  await type("Escape");
  assert.ok(await user.hasFocus(button("Download")));
  await type("Shift+Tab", "Enter");
  await user.see("Filled in from the run of");
});

/** What a screen owes to anyone, as a list of its faults. */
function audit() {
  const faults = [];
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());
  const nameOf = (element) => element.ariaLabel || element.labels?.[0]?.textContent || element.textContent;
  for (const control of visible("a, button, input, select, textarea, summary")) {
    // A row's box is ticked with the space bar on its row.
    if (control.tabIndex < 0 && !control.closest("tr[tabindex]")) faults.push(`Tab skips ${control.outerHTML}`);
    if (!nameOf(control).trim()) faults.push(`no name on ${control.outerHTML}`);
  }
  for (const body of visible("tbody:has([tabindex])"))
    if (body.querySelectorAll("[tabindex='0']").length !== 1)
      faults.push(`no way into ${body.parentElement.ariaLabel}`);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("it scrolls sideways");
  for (const part of visible("td, .letters, .residues, nav a, .job-head button, .menu-panel"))
    if (part.getBoundingClientRect().right > innerWidth + 1 || part.getBoundingClientRect().left < 0)
      faults.push(`cut off: ${part.textContent.slice(0, 30)}`);
  if (visible("td").length !== document.querySelectorAll("td").length) faults.push("a cell is hidden");
  for (const subject of visible(".subject"))
    if (subject.offsetWidth < 230) faults.push(`no room for ${subject.textContent}`);
  return faults;
}

await checkView(
  "every screen fits a phone and a small laptop, loses no cell, and has named controls that Tab reaches",
  "search",
  async () => {
    const expectSound = async (what, widths) => {
      for (const width of widths) {
        await page.setViewportSize({ width, height: 740 });
        await page.evaluate(
          () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
        );
        assert.deepEqual(await page.evaluate(audit), [], `${what} at ${width}`);
      }
    };
    await page.setViewportSize({ width: 360, height: 740 });
    for (const name of ["Search", "Align", "GapMis", "Match", "PCR", "N-body"]) {
      await user.goTo(name);
      await heading(name);
      await user.unfold();
      await expectSound(`the form of ${name}`, [360]);
      const examples = await page.getByRole("region", { name: "Examples" }).getByRole("button").count();
      for (let index = 0; index < examples; index++) {
        await user.goTo(name);
        await user.loadExample(index);
        assert.match(await user.run(), /^[1-9]/);
        assert.ok((await page.locator("h1").boundingBox()).y < 200, "the result opens in view");
        await expectSound(`example ${index} of ${name}`, name === "Search" ? [1024, 360] : [360]);
      }
    }

    // The widest table that there is: long ids and descriptions, several hits in a target, frames and long positions.
    const read = randomLetters(300, 4);
    const id = "gi|110640213|ref|NC_008253.1|";
    const target = `>${id} Escherichia coli 536, complete genome\n${randomLetters(20_000, 5)}${user.reverseComplement(read)}AA${read}`;
    await user.openJob({ kind: "search", query: [{ id: `${id}query`, sequence: read }, read], target, detail: "full" });
    await expectSound("long names", [1280, 1024, 360]);
    assert.match(await rows("targets").innerText(), /complete genome[^]*[+−][^]*20,\d+–20,\d+/);
    await user.radio("Multiple alignment").check();
    await user.press("Download");
    await expectSound("a multiple alignment under a menu", [1024, 360]);
    await user.store("a-rather-long-name-of-a-dataset-that-someone-chose", ">a\nACGT\n");
    for (const name of ["Datasets", "Jobs"]) {
      await user.goTo(name);
      await page.locator("td, li").first().waitFor();
      await expectSound(name, [360]);
    }
  },
);
