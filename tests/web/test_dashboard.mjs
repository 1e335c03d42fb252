#!/usr/bin/env node
// One person's visit, in order: each step goes on from the page that the last one left.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { assertAccessible, canvasPixels, drop, grey, share, visit } from "./visit.mjs";

const ROOM = new URL("../../examples/room.glb", import.meta.url);
const MARKUP = `<img src=x onerror=alert(1)> é &amp; it's;.glb`;

const { farm, page, errors, requests } = await visit({ width: 920, height: 600 });
const level = join(farm.folder, "level");
const button = (name) => page.getByRole("button", { name, exact: true });
const anchor = (name) => page.getByRole("link", { name, exact: true });
const reaches = (state) => page.locator(`.heading .badge.${state}`).waitFor();
const newestJob = async () => (await farm.get("jobs")).jobs[0];

/** Chromium itself logs each failed request, which some steps cause on purpose. */
function expectFailedRequests() {
  for (const text of errors.splice(0)) assert.match(text, /^Failed to load resource/);
}

async function bake(name, buffer) {
  await anchor("New bake").click();
  await page.getByLabel("Choose files").setInputFiles({ name, mimeType: "", buffer });
  await button("Bake").click();
  await page.getByRole("heading", { name }).waitFor();
}

async function download(name) {
  const click = page.getByRole("button", { name }).click();
  const [file] = await Promise.all([page.waitForEvent("download"), click]);
  return { name: file.suggestedFilename(), content: readFileSync(await file.path()) };
}

test("a wrong token is refused and the right one logs in", async () => {
  await page.goto(farm.url);
  await page.getByLabel("Token").fill("wrong");
  await button("Log in").click();
  await page.getByText("does not know that token").waitFor();
  await assertAccessible(page);
  await page.getByLabel("Token").fill(farm.token);
  await page.keyboard.press("Enter");
  await page.getByText("Nothing has been baked yet").waitFor();
  expectFailedRequests();
});

test("the login link works and its token leaves the address", async () => {
  await button("Log out").click();
  await page.goto("about:blank");
  await page.goto(`${farm.url}#token=${farm.token}`);
  await page.getByText("Nothing has been baked yet").waitFor();
  assert.equal(await page.evaluate(() => location.href), farm.url);
  assert.ok(!requests.some((url) => /viewer/.test(url)), "the viewer loads on demand");
});

test("a job can be paused, hurried, cancelled, retried and deleted", async () => {
  await bake("unwanted.glb", readFileSync(ROOM));
  await button("Pause").click();
  await reaches("paused");
  await page.getByLabel("Priority").selectOption("High priority");
  await button("Resume").click();
  await reaches("queued");
  assert.equal((await newestJob()).priority, 10);
  await button("Cancel").click();
  await reaches("cancelled");
  await button("Retry").click();
  await reaches("queued");
  await button("Cancel").click();
  await button("Delete this job").click();
  await button("Delete").click();
  await page.getByText("Nothing has been baked yet").waitFor();
  assert.equal(await newestJob(), undefined);
  expectFailedRequests();
});

test("a dropped folder fills the form", async () => {
  mkdirSync(join(level, "more"), { recursive: true });
  copyFileSync(ROOM, join(level, MARKUP));
  const settings = { outputs: ["lightmap", "probes"], lightmap: { size: 192 }, "sky.color": 1 };
  writeFileSync(join(level, "job.json"), JSON.stringify(settings));
  const lights = [{ type: "point", position: [0, 2, 0], intensity: 0.1 }];
  writeFileSync(join(level, "lamps.JSON"), `\uFEFF${JSON.stringify({ lights })}\r\n`);
  writeFileSync(join(level, "more", "a, b.txt"), "notes");
  await drop(page, level);
  assert.equal(await page.getByLabel("Use of lamps.JSON").inputValue(), "lights");
  await page.getByRole("checkbox", { name: "Probes", checked: true }).uncheck();
  await page.getByRole("checkbox", { name: "Light grid" }).check();
  await page.getByRole("radio", { name: "Draft" }).check();
  await page.getByLabel("Find a setting").fill("bounces");
  await page.getByLabel("bounces", { exact: true }).fill("99");
  await button("Bake").click();
  assert.match(await page.getByRole("alert").textContent(), /bounces.*64/);
  expectFailedRequests();
  await page.getByLabel("bounces", { exact: true }).fill("2");
  await assertAccessible(page);
});

test("the curl command makes the same job as the form, and markup in a name stays text", async () => {
  await page.getByRole("radio", { name: "curl" }).check();
  const command = await page.getByLabel("The command").textContent();
  const env = { ...process.env, BAKEFARM_TOKEN: farm.token };
  const { stdout } = await promisify(execFile)("sh", ["-c", command], { cwd: level, env });
  const { id } = JSON.parse(stdout);
  await button("Bake").click();
  await reaches("queued");
  for (const part of ["settings", "files"]) {
    assert.deepEqual(
      await farm.get(`jobs/${(await newestJob()).id}/${part}`),
      await farm.get(`jobs/${id}/${part}`),
    );
  }
  await farm.request(`jobs/${id}`, { method: "DELETE" });
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), MARKUP);
  assert.equal(await page.locator("img[src=x]").count(), 0);
});

test("ten tabs follow a job through one stream", async () => {
  const tabs = [];
  for (let i = 0; i < 9; i++) {
    const opening = page.evaluate(() => void open(`${location.href}/inputs`));
    tabs.push((await Promise.all([page.waitForEvent("popup"), opening]))[0]);
    await tabs[i].getByText("lamps.JSON").waitFor();
  }
  await button("Pause").click();
  for (const tab of tabs) {
    await tab.locator(".badge.paused").waitFor();
    await tab.close();
  }
  await button("Resume").click();
  await reaches("queued");
});

test("after a restart of the server, the cell count rises with no reload", async () => {
  assert.deepEqual(errors, []);
  await farm.killServer();
  await page.getByText("Reconnecting").waitFor();
  await farm.startServer();
  await page.getByText("Reconnecting").waitFor({ state: "hidden" });
  expectFailedRequests();

  const texts = await page.getByRole("main").evaluateHandle((main) => {
    const seen = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => seen.push(main.textContent)).observe(main, options);
    return seen;
  });
  // On one thread the bake is slow enough to watch, and it waits for its first look to be seen.
  const { id } = await newestJob();
  farm.startWorker("--threads", "1");
  while (!(await farm.get(`jobs/${id}`)).previews.length) await page.waitForTimeout(10);
  await farm.request(`jobs/${id}/pause`, { method: "POST" });
  await page.getByText("First look: still baking").waitFor();
  const { all } = await canvasPixels(page);
  assert.ok(share(all, ([red, , blue]) => red > 60 && red > 1.5 * blue) > 0.1, "the red wall");
  await assertAccessible(page);
  await button("Resume").click();

  await page.locator(".badge.succeeded, .badge.failed").waitFor({ timeout: 180_000 });
  assert.equal((await newestJob()).error, null);
  const seen = (await texts.jsonValue()).join("\n");
  const cells = [...seen.matchAll(/Baking cell (\d+) \/ 65536/g)].map(([, done]) => Number(done));
  assert.ok(cells.at(-1) > cells[0], `counts: ${cells}`);
});

test("the finished level is on the canvas", async () => {
  await page.getByRole("radio", { name: "Charts" }).waitFor();
  const { all } = await canvasPixels(page);
  assert.ok(share(all, (color) => grey(color) > 200) > 0.01, "sunlit");
  assert.ok(share(all, (color) => grey(color) > 20 && grey(color) < 130) > 0.3, "in the shade");
  assert.ok(share(all, ([red, , blue]) => red > 60 && red > 1.5 * blue) > 0.1, "the red wall");
  assert.ok(share(all, ([red, green]) => green > 50 && green > 1.3 * red) > 0.02, "the teal wall");
  const { stages } = await farm.get(`jobs/${(await newestJob()).id}/stages`);
  const chunks = stages.reduce((sum, stage) => sum + stage.chunks, 0);
  await page.waitForFunction(
    (n) => document.querySelectorAll(".chunks .done").length === n,
    chunks,
  );
  await assertAccessible(page);
});

test("downloads are the job's artifacts, baked as the form chose", async () => {
  const { artifacts } = await newestJob();
  const grid = await download("lightgrid.dat");
  assert.equal(grid.name, "lightgrid.dat");
  assert.equal(
    createHash("sha256").update(grid.content).digest("hex"),
    artifacts.find(({ name }) => name === grid.name).sha256,
  );
  const { settings } = JSON.parse((await download("manifest.json")).content);
  assert.deepEqual([settings.quality, settings.outputs], ["draft", ["lightmap", "lightgrid"]]);
  const zip = await download("Download all");
  for (const { name } of artifacts) assert.ok(zip.content.includes(name), name);
  assert.ok(!zip.content.includes("thumbnail"));
});

test("baking again sends no file, and keeps the other settings", async () => {
  const first = await newestJob();
  await anchor("Bake again with changes").click();
  await page.getByRole("checkbox", { name: "Light grid", checked: true }).uncheck();
  const [request] = await Promise.all([page.waitForRequest(/jobs$/), button("Bake").click()]);
  assert.ok((await request.headerValue("content-length")) < 4000);
  await reaches("succeeded");
  const second = await newestJob();
  const light = ({ artifacts }) => artifacts.find(({ name }) => name === "lightmap_0.exr").sha256;
  assert.notEqual(second.id, first.id);
  assert.equal(light(second), light(first));
  assert.ok(!second.artifacts.some(({ name }) => name === "lightgrid.dat"));
});

test("a failed job shows its message", async () => {
  await bake("cut off.glb", readFileSync(ROOM).subarray(0, 1000));
  await reaches("failed");
  const message = await page.getByRole("alert").textContent();
  assert.equal(message, (await newestJob()).error.message);
  assert.match(message, /cut off\.glb/);
  await page
    .getByLabel("Log", { exact: true })
    .getByText(/failed/i)
    .waitFor();
});

test("the list has thumbnails, and is searched, filtered, paged and live", async () => {
  const rows = page.getByRole("list", { name: "Jobs" }).getByRole("listitem");
  const listed = (count) =>
    page.waitForFunction((n) => document.querySelectorAll(".jobs li").length === n, count);
  await anchor("Jobs").click();
  await listed(3);
  await rows
    .last()
    .locator("img")
    .evaluate((picture) => picture.decode());
  await assertAccessible(page);
  await page.getByRole("radio", { name: "Failed" }).check();
  await listed(1);
  await page.getByRole("radio", { name: "All" }).check();
  await page.getByLabel("Search by name").fill("<IMG");
  await listed(2);
  await page.reload();
  await listed(2);
  await page.getByLabel("Search by name").fill("many");
  await page.getByText("No job matches").waitFor();
  for (let i = 0; i < 25; i++) await farm.submit({ scene: [`many ${i}.glb`, "no scene"] });
  await anchor("many 24.glb").waitFor();
  await anchor("Older").click();
  await anchor("many 0.glb").waitFor();
  await listed(1);
});

test("the farm's page has the worker, and makes and revokes tokens, whose names stay text", async () => {
  const [markup, name] = ["<b>ci</b> & é?", "ci@studio"];
  await anchor("Farm").click();
  await page
    .getByLabel("Workers")
    .getByText(/\d+ chunks/)
    .waitFor();
  await page.getByLabel("The new token's name").fill(markup);
  await button("Create token").click();
  assert.ok((await page.getByRole("alert").textContent()).includes(markup));
  assert.equal(await page.locator("b").count(), 0);
  expectFailedRequests();
  await page.getByLabel("The new token's name").fill(name);
  await button("Create token").click();
  const token = await page.getByLabel("The new token", { exact: true }).textContent();
  const whoami = () =>
    fetch(`${farm.url}api/v1/whoami`, { headers: { Authorization: `Bearer ${token}` } });
  assert.equal((await (await whoami()).json()).name, name);
  await page.getByRole("cell", { name, exact: true }).waitFor();
  await assertAccessible(page);
  await button(`Revoke ${name}`).click();
  await button("Revoke").click();
  await page.getByRole("cell", { name, exact: true }).waitFor({ state: "detached" });
  assert.equal((await whoami()).status, 401);
});

test("every page fits a phone", async () => {
  await page.setViewportSize({ width: 360, height: 740 });
  const { id } = (await farm.get("jobs?state=succeeded")).jobs[0];
  for (const [path, ready] of [
    ["farm", "table"],
    ["?state=succeeded", ".jobs"],
    [`new?from=${id}`, ".uploads"],
    [`jobs/${id}/images`, ".readout"],
  ]) {
    await page.goto(`${farm.url}#/${path}`);
    await page.locator(ready).first().waitFor();
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, path);
  }
});

test("nothing went wrong, went elsewhere or put the token in a URL", () => {
  assert.deepEqual(errors, []);
  for (const url of requests) {
    assert.ok(url.replace(/^blob:/, "").startsWith(farm.url), url);
    assert.ok(!url.includes(farm.token), url);
  }
});
