#!/usr/bin/env node
// The 3D view and the image view, on a small level, behind a proxy under a path of its own.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";

import { assertAccessible, canvasPixels, drop, grey, settled, share, visit } from "./visit.mjs";
import { SHEET, yard } from "./yard.mjs";

const PREFIX = "/tools/farm";
const SUN = { name: "Sun", type: "sun", direction: [0, -1, 0], intensity: Math.PI };
const BULB = { name: "Bulb", type: "point", position: [0, 5, -2], intensity: 60 };
const SPOT = { ...BULB, name: "Spot", type: "spot", inner_angle: 50, outer_angle: 60 };

const { farm, page, errors, requests } = await visit({ width: 640, height: 900 });
farm.startWorker();

const proxy = createServer((asked, answer) => {
  if (!asked.url.startsWith(`${PREFIX}/`)) return answer.writeHead(404).end();
  const options = { method: asked.method, headers: asked.headers };
  const passed = request(farm.url + asked.url.slice(PREFIX.length + 1), options, (given) =>
    given.pipe(answer.writeHead(given.statusCode, given.headers)),
  );
  asked.pipe(passed).on("error", () => answer.destroy());
}).listen(0, "127.0.0.1");
await once(proxy, "listening");
after(() => {
  proxy.close();
  proxy.closeAllConnections();
});
const site = `http://127.0.0.1:${proxy.address().port}${PREFIX}/`;

function bakeYard(lights, settings) {
  return farm.bake({
    scene: ["yard.gltf", yard()],
    lights: ["lights.json", JSON.stringify({ lights })],
    settings: JSON.stringify({
      quality: "draft",
      bounces: 1,
      "lightmap.size": 128,
      "probes.density": 16,
      "lightgrid.width": 8,
      "lightgrid.height": 8,
      ...settings,
    }),
  });
}

const sunny = await bakeYard([SUN], {
  outputs: "lightmap,ao,probes,volume,lightgrid",
  "volume.density": 16,
  "sky.color": 0.05,
});
const view = await (await farm.request(`jobs/${sunny.id}/previews/view.json`)).json();
await page.goto(`${site}#token=${farm.token}`);

async function open(job, rest = "") {
  await page.goto(`${site}#/`);
  await page.getByRole("list", { name: "Jobs" }).waitFor();
  await page.goto(`${site}#/jobs/${job.id}${rest}`);
  await settled(page);
}

/** Where the first view shows a point, in shares of the canvas. */
function project({ width, height }, point) {
  const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
  const unit = (a) => a.map((value) => value / Math.hypot(...a));
  const [x, y, z] = unit(view.target.map((value, i) => value - view.eye[i]));
  const [right, up] = [unit([-z, 0, x]), unit([-x * y, x * x + z * z, -z * y])];
  const seen = point.map((value, i) => value - view.eye[i]);
  const scale = 0.5 / 0.55 / dot(seen, [x, y, z]);
  return [0.5 + (scale * dot(seen, right) * height) / width, 0.5 - scale * dot(seen, up)];
}

async function colorsAt(...points) {
  const { box, at } = await canvasPixels(page);
  return points.map((point) => at(...project(box, point)));
}

async function pointerAt(point) {
  const box = await page.locator("canvas").boundingBox();
  const [x, y] = project(box, point);
  return [box.x + x * box.width, box.y + y * box.height];
}

async function type(label, value) {
  await page.getByLabel(label, { exact: true }).fill(String(value));
  await page.keyboard.press("Enter");
}

/** The brightness of the test object's upper side, with its middle there. */
async function objectAt([x, y, z]) {
  for (const [label, value] of Object.entries({ X: x, Y: y, Z: z, Radius: 0.4 })) {
    await type(label, value);
  }
  return grey((await colorsAt([x, y + 0.3, z]))[0]);
}

const [OPEN, SHADED, ROOF] = [
  [2, 0, 1],
  [-1, 0, -1.4],
  [-1.5, 2.05, -2],
];

test("the level shows its light, its colours and each mode", async () => {
  await open(sunny);
  const [sunlit, shaded, roof, mat] = await colorsAt(OPEN, SHADED, ROOF, [-1.5, 0.05, 2.5]);
  assert.ok(mat[2] > 100 && mat[0] < 10 && requests.some((url) => url.endsWith(".wasm")), `${mat}`);
  const expected = 255 * (1 - Math.exp(-1.5 * view.exposure * 0.7 * 1.05)) ** (1 / 2.2);
  assert.ok(Math.abs(grey(sunlit) - expected) < 4, `${sunlit} for ${expected}`);
  assert.ok(grey(shaded) < 0.4 * expected, `${shaded}`);
  assert.ok(roof[0] > 2 * roof[1], `${roof}`);

  const inMode = async (name) => {
    await page.getByRole("radio", { name }).check();
    return colorsAt(OPEN, SHADED, ROOF);
  };
  const light = await inMode("Light only");
  assert.ok(Math.abs(light[2][0] - light[2][1]) < 4 && grey(light[1]) < 0.4 * grey(light[0]));
  assert.ok((await inMode("AO")).every((color) => grey(color) > 240));
  const [density] = await inMode("Texel density");
  assert.ok(density[1] > 1.2 * density[0] && density[1] > 1.2 * density[2], `${density}`);
  const charts = await inMode("Charts");
  assert.deepEqual(charts[0], charts[1]);
  assert.notDeepEqual(charts[0], charts[2]);
  assert.match(page.url(), /mode=charts/);

  await inMode("Lit");
  await page.getByLabel("Exposure").fill("-3");
  assert.ok(grey((await colorsAt(OPEN))[0]) < 0.55 * expected);
  await page.getByLabel("Exposure").fill("0");
});

test("the keyboard moves the camera, and a warning frames its mesh", async () => {
  const first = (await canvasPixels(page)).all;
  const moved = async () =>
    share(
      (await canvasPixels(page)).all,
      (color, i) => Math.abs(grey(color) - grey(first[i])) > 20,
    );
  await page.locator("canvas").press("w", { delay: 100 });
  assert.ok((await moved()) > 0.002);
  await page.getByRole("button", { name: "Back to the first view" }).click();
  assert.equal(await moved(), 0);

  await page.getByRole("button", { name: SHEET }).click();
  assert.equal(await page.locator("b").count(), 0);
  const { all } = await canvasPixels(page);
  assert.ok(share(all, ([red, green, blue]) => red > 110 && green > 50 && blue < 40) > 0.001);
  assert.ok((await moved()) > 0.1);
});

test("a click on a cube gives the bytes of its cell", async () => {
  await open(sunny, "?show=grid");
  const file = await farm.artifact(sunny, "lightgrid.dat");
  const { corner, extent } = JSON.parse(await farm.artifact(sunny, "manifest.json")).lightgrid;
  const [x, z] = [3, 1];
  const middle = [
    corner[0] + ((x + 0.5) * extent[0]) / 8,
    1,
    -corner[1] - ((z + 0.5) * extent[1]) / 8,
  ];
  await page.mouse.click(...(await pointerAt(middle)));
  assert.equal(await page.getByLabel("Cell").inputValue(), String(8 * z + x));
  const [blue, green, red] = file.subarray(32 + 24 * (8 * z + x) + 8);
  const up = page.locator(".pairs div", { hasText: "+Y" }).locator("dd");
  assert.equal(await up.textContent(), `${red}  ${green}  ${blue}`);
  assert.ok(red > 200);
  const height = page.locator(".pairs div", { hasText: "Position" }).locator("dd");
  assert.equal((await height.textContent()).split("  ")[1], "1");
});

test("each kind of probe lights the test object, which can be dragged", async () => {
  await page.getByRole("checkbox", { name: "Light grid" }).uncheck();
  await page.getByRole("checkbox", { name: "Test object" }).check();
  for (const source of ["Probes", "Volume", "Light grid"]) {
    await page.getByLabel("Lit by").selectOption(source);
    const [shaded, lit] = [await objectAt([-1, 0.5, -1.5]), await objectAt([2, 0.5, 1])];
    assert.ok(shaded < 0.8 * lit, `${source}: ${shaded} and ${lit}`);
  }
  await assertAccessible(page);
  await page.locator("canvas").scrollIntoViewIfNeeded();
  await page.mouse.move(...(await pointerAt([2, 0.5, 1])));
  await page.mouse.down();
  await page.mouse.move(...(await pointerAt([1, 0.5, 2])), { steps: 2 });
  await page.mouse.up();
  for (const [label, value] of Object.entries({ X: 1, Y: 0.5, Z: 2 })) {
    const shown = await page.getByLabel(label, { exact: true }).inputValue();
    assert.ok(Math.abs(shown - value) < 0.1, `${label} is ${shown}`);
  }
});

test("the test object is darker in a baked shadow than beside it", async (context) => {
  const job = await bakeYard([SUN, BULB, SPOT], { outputs: "shadowmap", "shadowmap.size": 128 });
  await open(job, "?object=on");
  for (const light of ["Sun", "Bulb", "Spot"]) {
    await page.getByLabel("Shadow map").selectOption(light);
    // Both are as far from the lamps.
    const [shaded, lit] = [await objectAt([-1, 0.5, -1.5]), await objectAt([1, 0.5, -1.5])];
    context.diagnostic(`${light}: ${shaded.toFixed()} in the shadow, ${lit.toFixed()} beside it`);
    assert.ok(shaded < 0.6 * lit, `${light}: ${shaded} and ${lit}`);
  }
});

test("the image view gives a texel's value, and wipes to another job's", async () => {
  const dim = await bakeYard([{ ...SUN, intensity: Math.PI / 4 }], { "sky.color": 0 });
  await open(sunny, "/images");
  await page.getByLabel("Compare with").selectOption(dim.id);
  await page.getByLabel("Wipe").fill("1");
  const { box, all, at } = await canvasPixels(page);
  const white = all.flatMap((color, i) => (grey(color) > 200 ? [i] : []));
  const pixel = white[white.length >> 1] + 3 * Math.round(box.width);
  const [x, y] = [(pixel % Math.round(box.width)) / box.width, pixel / box.width / box.height];
  await page.mouse.move(box.x + x * box.width + 1, box.y + y * box.height);
  const values = (await page.locator(".readout data").textContent()).match(/[\d.]+/g).map(Number);
  assert.ok(Math.abs(values[0] - 1.05) < 0.03 && Math.abs(values[3] - 0.25) < 0.01, `${values}`);
  await page.getByLabel("Wipe").fill("0");
  const wiped = grey((await canvasPixels(page)).at(x + 0.002, y)) / grey(at(x + 0.002, y));
  assert.ok(Math.abs(wiped - (0.25 / 1.05) ** (1 / 2.2)) < 0.03, `${wiped}`);
  await assertAccessible(page);
});

test("a dropped .probe or .dat is shown, and a broken one is named", async () => {
  const dropped = async (name, content) => {
    writeFileSync(join(farm.folder, name), content);
    await drop(page, join(farm.folder, name));
    await page.getByRole("heading", { name }).waitFor();
  };
  for (const [name, artifact] of [
    ["old.PROBE", "scene.probe"],
    ["é.dat", "lightgrid.dat"],
  ]) {
    const content = await farm.artifact(sunny, artifact);
    await dropped(name, content);
    await page.locator(".panel").waitFor();
    assert.ok(share((await canvasPixels(page)).all, (color) => grey(color) > 80) > 0.002, name);
    await dropped(`cut ${name}`, content.subarray(0, -1));
    assert.equal(
      await page.getByRole("alert").textContent(),
      `cut ${name} cannot be opened. It is cut off.`,
    );
  }
});

test("nothing went wrong or left the proxy's path", () => {
  assert.deepEqual(errors, []);
  for (const url of requests) assert.ok(url.startsWith(site) || url.startsWith("blob:"), url);
});
