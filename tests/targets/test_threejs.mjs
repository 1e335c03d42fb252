#!/usr/bin/env node
// Renders a download in Chromium with the manual's own page, and decodes KTX2 with three.js.
import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

import { launchChromium } from "../web/support.mjs";
import * as yard from "./yard.mjs";

const WEB = fileURLToPath(new URL("../../web", import.meta.url));

const browser = await launchChromium();
const folder = yard.temporaryFolder();
const page = await browser.newPage({ viewport: { width: yard.PIXELS, height: yard.PIXELS } });
const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (line) => line.type() === "error" && complaints.push(line.text()));

// No request leaves the browser.
await page.route("**", (route) => {
  const path = decodeURIComponent(new URL(route.request().url()).pathname);
  const body = yard.documented("threejs.md", "html").replace(
    /<\/script>\n$/,
    `renderer.setAnimationLoop(null);
     window.example = { THREE, renderer, scene, camera, level };$&`,
  );
  if (path === "/") return route.fulfill({ body, contentType: "text/html" });
  return route.fulfill({ path: join(path.startsWith("/node_modules/") ? WEB : folder, path) });
});

/** Runs `change` on the example in the page, and gives the picture. */
async function render(change = () => {}, argument = null) {
  const example = await page.waitForFunction(() => window.example);
  await example.evaluate(change, argument);
  const pixels = await example.evaluate(({ renderer, scene, camera }) => {
    renderer.render(scene, camera);
    const { width, height } = renderer.domElement;
    const context = new OffscreenCanvas(width, height).getContext("2d");
    context.drawImage(renderer.domElement, 0, 0);
    return [...context.getImageData(0, 0, width, height).data];
  });
  assert.deepEqual(complaints, []);
  return pixels;
}

/** The largest difference between a KTX2 page and its EXR times `unit`, in the format's steps. */
async function compareKtx2(manifest, unit, level = "level") {
  const example = await page.waitForFunction(() => window.example);
  const pairs = manifest.target.pages.map((own, i) => ({
    ...own,
    exr: manifest.lightmap.pages[i].lightmap.exr,
  }));
  return example.evaluate(
    async ({ THREE, renderer }, { pairs, unit, level }) => {
      const { KTX2Loader } = await import("three/addons/loaders/KTX2Loader.js");
      const { EXRLoader } = await import("three/addons/loaders/EXRLoader.js");
      const ktx2 = new KTX2Loader().detectSupport(renderer);
      let worst = 0;
      for (const { file, exr, intensity } of pairs) {
        const map = await ktx2.loadAsync(`${level}/${file}`);
        const source = await new EXRLoader()
          .setDataType(THREE.FloatType)
          .loadAsync(`${level}/${exr}`);
        // The GPU unpacks the texels. EXRLoader turns the rows over, and so does this camera.
        const { width, height } = map.image;
        const target = new THREE.WebGLRenderTarget(width, height, { type: THREE.FloatType });
        const material = new THREE.MeshBasicMaterial({ map, side: THREE.DoubleSide });
        renderer.setRenderTarget(target);
        renderer.render(
          new THREE.Mesh(new THREE.PlaneGeometry(2, 2), material),
          new THREE.OrthographicCamera(-1, 1, -1, 1, -1, 1),
        );
        renderer.setRenderTarget(null);
        const got = new Float32Array(4 * width * height);
        renderer.readRenderTargetPixels(target, 0, 0, width, height, got);
        for (let at = 0; at < got.length; at += 4) {
          const wanted = source.image.data.slice(at, at + 3).map((value) => value * unit);
          const step = Math.max(...wanted, 1e-30) / 256;
          for (const [c, value] of wanted.entries()) {
            worst = Math.max(worst, Math.abs(got[at + c] * intensity - value) / step);
          }
        }
      }
      return worst;
    },
    { pairs, unit, level },
  );
}

await test("three.js", async (suite) => {
  const manifest = yard.bakeYard(folder, {
    target: "threejs",
    preview: true,
    output_name: "Y é",
    // Probes lie at the centres of pixels.
    "volume.min": "-3.71875,0.25,-3.71875",
    "volume.max": "3.78125,2.75,3.78125",
    "volume.density": 6,
  });
  await page.goto("http://localhost/");

  await suite.test("a light that is not baked shines on top", async (t) => {
    t.diagnostic(yard.assertYard(await render(), { live: true, tiles: yard.DIFFUSE_TILES }));
  });

  await suite.test("lit patches and shadows are as predicted", async (t) => {
    const pixels = await render(
      ({ scene }) => void (scene.getObjectByName("Live").visible = false),
    );
    t.diagnostic(yard.assertYard(pixels));
  });

  await suite.test("the volume lights moving objects, in the sun and in the shade", async (t) => {
    const spots = [
      { at: [3.15, -0.6], shaded: false },
      { at: [0.65, -3.1], shaded: true },
    ];
    const pixels = await render(({ THREE, scene }, places) => {
      const geometry = new THREE.PlaneGeometry(0.1, 0.1).rotateX(-Math.PI / 2);
      const material = new THREE.MeshLambertMaterial({ color: new THREE.Color(0.5, 0.5, 0.5) });
      for (const { at } of places) {
        scene.add(
          new THREE.Mesh(geometry, material).translateX(at[0]).translateY(1).translateZ(at[1]),
        );
      }
    }, spots);
    for (const { at, shaded } of spots) {
      const light = 0.5 * yard.EXPOSURE * yard.white({ shaded });
      t.diagnostic(`error ${yard.assertSpot(pixels, at, [light, light, light]).toFixed(3)}`);
    }
  });

  await suite.test("ambient light and the environment do not count twice", async () => {
    const pixels = await render(({ THREE, scene }) => {
      const sky = new THREE.DataTexture(new Uint8Array(4 * 64 * 32).fill(50), 64, 32);
      sky.mapping = THREE.EquirectangularReflectionMapping;
      sky.needsUpdate = true;
      scene.environment = sky;
      scene.add(new THREE.AmbientLight(0xffffff, 0.3));
    });
    yard.assertYard(pixels, { tiles: yard.DIFFUSE_TILES });
  });

  await suite.test("KTX2 pages hold pi times the EXR", async (t) => {
    const worst = await compareKtx2(manifest, Math.PI);
    t.diagnostic(`largest error ${worst.toFixed(2)} steps`);
    assert.ok(worst <= 0.51);
  });

  await suite.test("the 3D KTX2 has the sun on the sides that face up", async () => {
    const example = await page.waitForFunction(() => window.example);
    const { size, words } = await example.evaluate(async ({ renderer }, file) => {
      const { KTX2Loader } = await import("three/addons/loaders/KTX2Loader.js");
      const { image } = await new KTX2Loader().detectSupport(renderer).loadAsync(`level/${file}`);
      return { size: [image.width, image.height, image.depth], words: [...image.data] };
    }, manifest.volume.cubes);
    const [nx, ny, nz] = manifest.volume.counts;
    assert.deepEqual(size, [nx, 2 * ny, 3 * nz]);
    // The probe at x = 3.1, z = -0.6 is in the open.
    const word = words[nx - 1 + nx * 2 * ny * (nz + 2)];
    const red = (word & 511) * 2 ** ((word >>> 27) - 24);
    assert.ok(Math.abs(red / yard.white({}) - 1) < 0.02, `${red}`);
  });

  await suite.test("Bevy's pages hold the EXR, even past the format's range", async () => {
    const settings = { target: "bevy", outputs: "lightmap", "lights.scale": 1000 };
    const bright = yard.bakeYard(folder, settings);
    assert.ok(bright.target.pages[0].intensity > 1);
    assert.ok((await compareKtx2(bright, 1)) <= 0.51);
    await yard.assertValid(join(folder, "level/scene.glb"));
  });

  await suite.test("the preview is lit in a stock loader", async (t) => {
    const pixels = await render(async (example, file) => {
      const { GLTFLoader } = await import("three/addons/loaders/GLTFLoader.js");
      example.scene = (await new GLTFLoader().loadAsync(`level/${file}`)).scene;
    }, manifest.preview.file);
    t.diagnostic(yard.assertYard(pixels));
  });
});

await browser.close();
rmSync(folder, { recursive: true });
