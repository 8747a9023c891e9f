// A headless browser: Chromium, or with BROWSER=firefox an ordinary Firefox. $CHROMIUM or $FIREFOX may name the program.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installNodePackages, temporaryFolder } from "./harness.mjs";

export const IS_FIREFOX = process.env.BROWSER === "firefox";
/** Playwright cannot take a download from Firefox, so it saves them here. */
export const FIREFOX_DOWNLOADS = IS_FIREFOX && temporaryFolder();

function findProgram(variable, names) {
  const candidates = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const program = process.env[variable] ?? candidates.find(existsSync);
  assert.ok(program, `no ${names[0]} is on PATH; install one, or name it in ${variable}`);
  return program;
}

export async function launchBrowser() {
  installNodePackages();
  // This Firefox is driven through WebDriver BiDi, and so needs no build of Playwright's own.
  const { chromium, _bidiFirefox: firefox } = (await import("playwright-core")).default;
  // Each is also kept from looking up any host on its own account.
  if (IS_FIREFOX)
    return firefox.launch({
      executablePath: findProgram("FIREFOX", ["firefox", "firefox-esr"]),
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "browser.download.dir": FIREFOX_DOWNLOADS,
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": false,
        "dom.events.testing.asyncClipboard": true,
      },
    });
  return chromium.launch({
    executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
    args: [
      ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
