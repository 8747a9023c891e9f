#!/usr/bin/env node
// The web page in a headless browser, against a real server. The checks are in page/, and share both.
import { finish } from "./page/driver.mjs";

for (const part of ["search", "pairs", "sites", "forms", "jobs", "datasets", "access", "sizes", "keys"])
  await import(`./page/${part}.mjs`);
await finish();
