// A headless browser: Chromium, or with BROWSER=firefox an ordinary Firefox. $CHROMIUM or $FIREFOX may name the program.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installNodePackages } from "./harness.mjs";

export const IS_FIREFOX = process.env.BROWSER === "firefox";

function findProgram(variable, names) {
  const candidates = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const program = process.env[variable] ?? candidates.find(existsSync);
  assert.ok(program, `no ${names[0]} is on PATH; install one, or name it in ${variable}`);
  return program;
}

export async function launchBrowser() {
  installNodePackages();
  const { chromium, firefox } = await import("playwright-core");
  // Each is also kept from looking up any host on its own account.
  if (IS_FIREFOX)
    return firefox.launch({
      channel: "moz-firefox",
      executablePath: findProgram("FIREFOX", ["firefox", "firefox-esr"]),
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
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
