// Headless Chromium: the one that $CHROMIUM names, or the first on PATH.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installNodePackages } from "./harness.mjs";

export async function launchBrowser() {
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  assert.ok(executablePath, "no Chromium is on PATH; install one, or name it in CHROMIUM");
  installNodePackages();
  const { chromium } = await import("playwright-core");
  return chromium.launch({
    executablePath,
    args: [
      ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
      // The browser itself then looks up no host either.
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}
