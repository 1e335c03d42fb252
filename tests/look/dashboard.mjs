#!/usr/bin/env node
// Bakes the example room and takes the manual's picture of the dashboard.
//   BAKEFARM_BUILD=build/plain tests/look/dashboard.mjs docs/dashboard.jpg
import { readFileSync } from "node:fs";

import { Farm, launchChromium } from "../web/support.mjs";

const example = (name) => [name, readFileSync(new URL(`../../examples/${name}`, import.meta.url))];

const farm = new Farm({ quiet: true });
const browser = await launchChromium();
try {
  await farm.startServer();
  farm.startWorker();
  const job = await farm.bake({
    scene: example("room.glb"),
    settings: example("room.json"),
    outputs: "lightmap,volume,shadowmap",
    "volume.density": "11",
    "shadowmap.lights": "Sun",
    label: "branch=main",
  });
  const page = await browser.newPage({
    viewport: { width: 1400, height: 860 },
    colorScheme: "dark",
  });
  await page.goto(`${farm.url}#token=${farm.token}`);
  await page.goto(`${farm.url}#/jobs/${job.id}?object=on`);
  await page.getByLabel("Bias").waitFor();
  for (const [label, value] of Object.entries({ X: -0.2, Y: 0.8, Z: -0.25, Radius: 0.2 })) {
    await page.getByLabel(label, { exact: true }).fill(String(value));
  }
  await page.getByRole("heading", { level: 1 }).click();
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
  await page.screenshot({ path: process.argv[2], quality: 80 });
} finally {
  await browser.close();
  await farm.close();
}
