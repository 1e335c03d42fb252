#!/usr/bin/env node
// One person's visit, in order: each step goes on from the page that the last one left.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { drop, Farm, launchChromium } from "./support.mjs";

const ROOM = new URL("../../examples/room.glb", import.meta.url);
const MARKUP = "<img src=x onerror=alert(1)> é &amp;.glb";
const SIZE = 256;

const browser = await launchChromium();
const farm = new Farm();
const page = await browser.newPage();
page.setDefaultTimeout(20_000);
await farm.startServer();
after(async () => {
  await browser.close();
  await farm.close();
});

const errors = [];
const requests = [];
page.on("pageerror", (error) => errors.push(error.message));
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
page.on("request", (request) => requests.push(request.url()));

const shown = page.getByRole("article");
const button = (name) => page.getByRole("button", { name, exact: true });
const reaches = (state) => shown.locator(`.badge.${state}`).waitFor();
const newestJob = async () => (await farm.get("jobs")).jobs[0];

/** Chromium itself logs each failed request, which some steps cause on purpose. */
function expectFailedRequests() {
  for (const text of errors.splice(0)) assert.match(text, /^Failed to load resource/);
}

async function bake(name, content) {
  await page.locator("input[type=file]").setInputFiles({ name, mimeType: "", buffer: content });
  await button("Bake").click();
  await shown.getByRole("heading", { name }).waitFor();
}

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(name).click()]);
  return { name: file.suggestedFilename(), content: readFileSync(await file.path()) };
}

test("a wrong token is refused and the right one logs in", async () => {
  const response = await page.goto(farm.url);
  assert.match(response.headers()["content-security-policy"], /'self'/);
  await page.getByLabel("Token").fill("wrong");
  await button("Log in").click();
  await page.getByText("does not know that token").waitFor();
  await page.getByLabel("Token").fill(farm.token);
  await button("Log in").click();
  await page.getByText("Nothing has been baked yet").waitFor();
  expectFailedRequests();
});

test("the login link works and its token leaves the address", async () => {
  await button("Log out").click();
  await page.goto("about:blank");
  await page.goto(`${farm.url}#token=${farm.token}`);
  await page.getByText("Nothing has been baked yet").waitFor();
  assert.equal(await page.evaluate(() => location.href), farm.url);
});

test("a job can be cancelled and deleted", async () => {
  await bake("unwanted.glb", readFileSync(ROOM));
  await button("Cancel").click();
  await reaches("cancelled");
  page.once("dialog", (dialog) => dialog.accept());
  await button("Delete").click();
  await page.getByText("Nothing has been baked yet").waitFor();
  assert.equal(await newestJob(), undefined);
});

test("a dropped folder becomes a job, and markup in a name stays text", async () => {
  const level = join(farm.folder, "level");
  mkdirSync(level);
  copyFileSync(ROOM, join(level, MARKUP));
  const settings = {
    outputs: ["lightmap", "probes"],
    lightmap: { size: SIZE },
    lightgrid: { width: 16, height: 16 },
  };
  writeFileSync(join(level, "job.json"), JSON.stringify(settings));
  const lights = [{ type: "point", position: [0, 2, 0], intensity: 0.1 }];
  writeFileSync(join(level, "lamps.JSON"), `\uFEFF${JSON.stringify({ lights })}\r\n`);
  await drop(page, level);
  assert.equal(await page.getByLabel("Use of lamps.JSON").inputValue(), "lights");
  await page.getByRole("checkbox", { name: "probes", checked: true }).uncheck();
  await page.getByRole("checkbox", { name: "lightgrid" }).check();
  await page.getByRole("radio", { name: "draft" }).check();
  await button("Bake").click();
  await reaches("queued");
  assert.equal(await shown.getByRole("heading").textContent(), MARKUP);
  await page.getByRole("link", { name: MARKUP }).waitFor();
  assert.equal(await page.locator("img[src=x]").count(), 0);
});

test("progress shows after a restart of the server, with no reload", async () => {
  assert.deepEqual(errors, []);
  await farm.killServer();
  await page.getByText("Reconnecting").waitFor();
  const reconnected = page.waitForResponse(/\/events$/);
  await farm.startServer();
  await reconnected;
  await page.getByText("Reconnecting").waitFor({ state: "hidden" });
  expectFailedRequests();

  const texts = await shown.evaluateHandle((job) => {
    const seen = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => seen.push(job.innerText)).observe(job, options);
    return seen;
  });
  farm.startWorker();
  await shown.locator(".badge.succeeded, .badge.failed").waitFor({ timeout: 180_000 });
  assert.equal((await newestJob()).error, null);
  assert.match((await texts.jsonValue()).join("\n"), /Baking cell \d+ \/ 256/);
});

test("the lightmap shows light and shade", async () => {
  const image = shown.getByRole("img", { name: "lightmap_0.png" });
  const { width, greens } = await image.evaluate(async (picture) => {
    await picture.decode();
    const side = picture.naturalWidth;
    const context = new OffscreenCanvas(side, side).getContext("2d");
    context.drawImage(picture, 0, 0);
    const { data } = context.getImageData(0, 0, side, side);
    return { width: side, greens: [...data].filter((_, index) => index % 4 === 1) };
  });
  assert.equal(width, SIZE);
  const share = (holds) => greens.filter(holds).length / greens.length;
  assert.ok(share((green) => green > 180) > 0.01, "sunlit texels");
  assert.ok(share((green) => green > 10 && green < 120) > 0.05, "texels in the shade");
});

test("downloads are the job's artifacts, baked as the form chose", async () => {
  const { artifacts } = await newestJob();
  const grid = await download("Download lightgrid.dat");
  assert.equal(grid.name, "lightgrid.dat");
  assert.equal(
    createHash("sha256").update(grid.content).digest("hex"),
    artifacts.find(({ name }) => name === grid.name).sha256,
  );
  const { settings } = JSON.parse((await download("Download manifest.json")).content);
  assert.deepEqual([settings.quality, settings.outputs], ["draft", ["lightmap", "lightgrid"]]);
  const zip = await download("Download all as zip");
  assert.equal(zip.content.toString("latin1", 0, 2), "PK");
  for (const { name } of artifacts) assert.ok(zip.content.includes(name), name);
});

test("a failed job shows its message", async () => {
  await bake("cut off.glb", readFileSync(ROOM).subarray(0, 1000));
  await reaches("failed");
  const message = await shown.getByRole("alert").textContent();
  assert.equal(message, (await newestJob()).error.message);
  assert.match(message, /cut off\.glb/);
});

test("the page fits a phone", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  await page.getByRole("link", { name: "All jobs" }).click();
  await button("Bake").waitFor();
  assert.equal(await width(), 360);
  await page.getByRole("link", { name: MARKUP }).click();
  await shown.getByRole("img").waitFor();
  assert.equal(await width(), 360);
});

test("nothing went wrong, went elsewhere or put the token in a URL", () => {
  assert.deepEqual(errors, []);
  for (const url of requests) {
    assert.ok(url.replace(/^blob:/, "").startsWith(farm.url), url);
    assert.ok(!url.includes(farm.token), url);
  }
});
