#!/usr/bin/env node
// Times the dashboard with many jobs, a large level, its probes and a light grid.
//   BAKEFARM_SCENES=FOLDER make bench-web [BENCH_FLAGS='--jobs 500 --size 512']
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

import { Farm, firstScripts, launchChromium, skip } from "../web/support.mjs";

const PAGE_JOBS = 24;
const SENDERS = 8;

const { values: options } = parseArgs({
  options: {
    jobs: { type: "string", default: "10000" },
    size: { type: "string", default: "2048" },
  },
});
if (!process.env.BAKEFARM_SCENES) skip("set BAKEFARM_SCENES to the folder that holds bench/");
const scene = (name) => [name, readFileSync(join(process.env.BAKEFARM_SCENES, "bench", name))];

function report(name, figure, target, unit, remark = "") {
  const verdict = figure <= target ? "ok" : "MISSED";
  if (figure > target) process.exitCode = 1;
  const shown = `${figure.toFixed(unit === "s" ? 2 : 1)} ${unit}`.padStart(9);
  console.log(
    `${name.padEnd(44)}${shown}  target ${`${target} ${unit}`.padEnd(7)} ${verdict}  ${remark}`,
  );
}

/** Cancelled, so that no worker takes them. */
async function addOldJobs(farm, count) {
  let next = 0;
  const send = async () => {
    while (next < count) {
      const { id } = await farm.submit({ scene: [`level ${next++}.glb`, "no scene"] });
      await (await farm.request(`jobs/${id}/cancel`, { method: "POST" })).text();
    }
  };
  await Promise.all(Array.from({ length: SENDERS }, send));
}

/** Until the canvas has drawn what is loaded. Reading it back waits for the GPU. */
async function drawn(page) {
  await page.waitForFunction(
    () => document.querySelector("canvas") && !document.querySelector("[aria-busy=true]"),
  );
  await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(document.querySelector("canvas"), 0, 0);
    context.getImageData(0, 0, 1, 1);
  });
}

async function measure(farm, page, level) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(
      ({ name }) => name === "TaskDuration",
    ).value;
  const time = async (name, target, step) => {
    const [before, start] = [await busy(), performance.now()];
    await step();
    const seconds = (performance.now() - start) / 1000;
    report(
      name,
      seconds,
      target,
      "s",
      `(the page's thread: ${((await busy()) - before).toFixed(2)} s)`,
    );
  };
  const go = (path) => page.evaluate((hash) => (location.hash = hash), path);
  const show = (name, path, target, ready = ".segments") =>
    time(name, target, async () => {
      await go(`#/jobs/${level.id}${path}`);
      await page.locator(`.viewer ${ready}`).first().waitFor({ state: "attached" });
      await drawn(page);
    });

  await time(`The list of ${options.jobs} jobs, with thumbnails`, 1, async () => {
    await page.goto(`${farm.url}#token=${farm.token}`);
    await page.waitForFunction(
      (n) => document.querySelectorAll(".jobs img").length === n,
      PAGE_JOBS,
    );
  });
  await time("A search that finds the oldest", 0.3, async () => {
    await go("#/?search=level 0.");
    await page.waitForFunction(() => document.querySelector(".jobs a")?.text === "level 0.glb");
  });
  await show(`zdm2 with a page of ${options.size}`, "", 3, "input[type=checkbox]");
  await show("Its probes, one layer", "?show=probes", 1, "[aria-label=Probes]");
  await time("Its probes, all", 1.5, async () => {
    await page.getByLabel("Layer").fill("-1");
    await drawn(page);
  });
  await show("A light grid of 256 x 256", "?show=grid", 1.5, "[aria-label='Light grid']");
  await time("A click on a cell", 0.5, async () => {
    const { x, y, width, height } = await page.locator("canvas").boundingBox();
    await page.mouse.click(x + width / 3, y + 0.6 * height);
    await drawn(page);
  });
  await show("The page in the image view", "/images", 1.5, ".readout");
}

const farm = new Farm({ quiet: true });
const browser = await launchChromium();
try {
  await farm.startServer();
  const sent = (await firstScripts(farm)).reduce((sum, script) => sum + script.sent, 0);
  report("The list's scripts, compressed", sent / 1000, 100, "kB");

  await addOldJobs(farm, options.jobs - PAGE_JOBS);
  farm.startWorker();
  for (let i = 1; i < PAGE_JOBS; i++) {
    await farm.bake({ scene: scene("cornell.glb"), quality: "draft", "lightmap.size": "64" });
  }
  const level = await farm.bake({
    scene: scene("zdm2.glb"),
    outputs: "lightmap,probes,lightgrid",
    quality: "draft",
    "lightmap.size": options.size,
    "sky.color": "0.4,0.5,0.7",
  });
  const { stages } = level.timings;
  const preview = stages.find(({ name }) => name === "live-preview").baker_seconds;
  const all = stages.reduce((sum, stage) => sum + stage.baker_seconds, 0);
  report(
    "The live preview's share of zdm2's bake",
    (100 * preview) / all,
    2,
    "%",
    `(${preview} s)`,
  );

  const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
  page.setDefaultTimeout(120_000);
  await measure(farm, page, level);
} finally {
  await browser.close();
  await farm.close();
}
