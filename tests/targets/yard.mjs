// A level whose look is known in closed form, seen from above: tiles under a sun and a sky. High
// plates, out of sight, each shade one quarter of a tile, so that a flip or a swap shows.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const PIXELS = 128;
const HALF_VIEW = 4;
const PLATE_HEIGHT = 40;

// Far from 1, so that nothing looks right without the exposure.
const SUN = 4000;
const SKY = 200;
const LIVE_SUN = 600;
export const EXPOSURE = 0.001;
const GLOW = 150;

// One pixel of sRGB (188, 255, 137).
export const TEXTURE =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGPY878TAAS/AkV5g4v2AAAAAElFTkSuQmCC";

const MATERIALS = [
  { albedo: [0.7, 0.5, 0.3] },
  { albedo: [0.5, 0.8, 0.25], factor: [1, 0.8, 1], baseColorTexture: { index: 0 } },
  { albedo: [0.4, 0.4, 0.6], factor: [0.8, 0.4, 0.6], tinted: true, glow: GLOW, metallicFactor: 1 },
];

// Each is 2 m wide. `shaded` is the sign of x and z in its shaded quarter.
export const TILES = [
  { name: "Tile", mesh: 0, at: [-2.5, -2.5], shaded: [-1, -1] },
  { name: "Tile", mesh: 0, at: [0, -2.5], shaded: [1, -1] },
  { name: "Tuile.é/1", mesh: 0, at: [2.5, -2.5], shaded: [-1, 1] },
  { name: "Textured-col", mesh: 1, at: [-2.5, 0], shaded: [1, -1] },
  { mesh: 2, at: [0, 0], shaded: [-1, 1] },
  { instanced: true, mesh: 0, at: [-2.5, 2.5], shaded: [1, 1] },
  { instanced: true, mesh: 0, at: [0, 2.5], shaded: [-1, -1] },
  { instanced: true, mesh: 0, at: [2.5, 2.5], shaded: [1, -1] },
];
export const DIFFUSE_TILES = TILES.filter((tile) => !MATERIALS[tile.mesh].metallicFactor);

function yard() {
  const copies = TILES.filter((tile) => tile.instanced);
  const corners = [-1, -1, -1, 1, 1, 1, -1, -1, 1, 1, 1, -1];
  const arrays = [
    [0, 2, 4, 6, 8, 10].flatMap((i) => [corners[i], 0, corners[i + 1]]),
    Array(6).fill([0, 1, 0]).flat(),
    copies.flatMap(({ at }) => [at[0], 0, at[1]]),
    Array(6).fill([0.5, 1, 1]).flat(),
    corners,
  ];
  const data = Buffer.from(new Float32Array(arrays.flat()).buffer);
  const nodes = [
    ...TILES.filter((tile) => !tile.instanced).map(({ name, mesh, at }) => ({
      name,
      mesh,
      translation: [at[0], 0, at[1]],
    })),
    { mesh: 0, extensions: { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 2 } } } },
    ...TILES.map(({ at, shaded }) => ({
      mesh: 0,
      translation: [at[0] + shaded[0] * 0.6, PLATE_HEIGHT, at[1] + shaded[1] * 0.6],
      scale: [0.6, 1, 0.6],
      extras: { lightmap: false },
    })),
  ];
  const down = [-Math.SQRT1_2, 0, 0, Math.SQRT1_2];
  const sun = (light) => ({ rotation: down, extensions: { KHR_lights_punctual: { light } } });
  nodes.push({ name: "Baked", ...sun(0) }, { name: "Live", ...sun(1), extras: { bake: "none" } });
  nodes.push({ name: "Camera", camera: 0, translation: [0, 10, 0], rotation: down });
  const view = { xmag: HALF_VIEW, ymag: HALF_VIEW, znear: 1, zfar: 20 };
  return {
    asset: { version: "2.0" },
    extensionsUsed: [
      "KHR_lights_punctual",
      "EXT_mesh_gpu_instancing",
      "KHR_materials_emissive_strength",
    ],
    extensions: {
      KHR_lights_punctual: {
        lights: [SUN, LIVE_SUN].map((intensity) => ({ type: "directional", intensity })),
      },
    },
    scene: 0,
    scenes: [{ nodes: nodes.map((_, i) => i) }],
    nodes,
    cameras: [{ type: "orthographic", orthographic: view }],
    meshes: MATERIALS.map(({ tinted }, material) => ({
      primitives: [
        { attributes: { POSITION: 0, NORMAL: 1, TEXCOORD_0: 4, COLOR_0: tinted && 3 }, material },
      ],
    })),
    materials: MATERIALS.map(({ albedo, factor, glow, baseColorTexture, metallicFactor }, i) => ({
      name: `Material ${i}`,
      pbrMetallicRoughness: {
        baseColorFactor: [...(factor ?? albedo), 1],
        metallicFactor: metallicFactor ?? 0,
        baseColorTexture,
      },
      emissiveFactor: glow && [1, 1, 1],
      extensions: glow && { KHR_materials_emissive_strength: { emissiveStrength: glow } },
    })),
    textures: [{ source: 0 }],
    images: [{ uri: `data:image/png;base64,${TEXTURE}` }],
    accessors: arrays.map((values, i) => ({
      bufferView: 0,
      byteOffset: 4 * arrays.slice(0, i).flat().length,
      componentType: 5126,
      ...(i < 4 ? { type: "VEC3", count: values.length / 3 } : { type: "VEC2", count: 6 }),
      ...(i === 0 && { min: [-1, 0, -1], max: [1, 0, 1] }),
    })),
    bufferViews: [{ buffer: 0, byteLength: data.length }],
    buffers: [
      {
        byteLength: data.length,
        uri: `data:application/octet-stream;base64,${data.toString("base64")}`,
      },
    ],
  };
}

export const temporaryFolder = () => mkdtempSync(join(tmpdir(), "bakefarm-target-"));

/** Gives the manifest. */
export function bake(scene, folder, settings) {
  const options = Object.entries(settings).flatMap((pair) => ["--set", pair.join("=")]);
  const program = join(process.env.BAKEFARM_BUILD, "bakefarm");
  const env = { ...process.env, BAKEFARM_SERVER: undefined };
  execFileSync(program, ["bake", scene, "-o", folder, ...options], { env, stdio: "pipe" });
  return JSON.parse(readFileSync(join(folder, "manifest.json")));
}

/** Bakes the yard into `folder`/level, on several pages. */
export function bakeYard(folder, settings) {
  writeFileSync(join(folder, "yard.gltf"), JSON.stringify(yard()));
  const manifest = bake(join(folder, "yard.gltf"), join(folder, "level"), {
    quality: "draft",
    bounces: 0,
    exposure: EXPOSURE,
    "sky.color": SKY,
    "lightmap.size": 48,
    "lightmap.texels_per_meter": 9,
    ...settings,
  });
  assert.ok(manifest.lightmap.pages.length > 1);
  return manifest;
}

/** The radiance of a white floor. */
export const white = ({ shaded = false, live = false }) =>
  SKY + ((shaded ? 0 : SUN) + (live ? LIVE_SUN : 0)) / Math.PI;

const toByte = (light) =>
  255 * Math.min(light < 0.0031308 ? 12.92 * light : 1.055 * light ** (1 / 2.4) - 0.055, 1);

/** `pixels` are RGBA from the top row. Gives the largest error, as a share of the pixel's value. */
export function assertSpot(pixels, [x, z], light) {
  const [column, row] = [x, z].map((place) => Math.floor(((place / HALF_VIEW + 1) * PIXELS) / 2));
  const got = pixels.slice(4 * (row * PIXELS + column)).slice(0, 3);
  const wanted = light.map(toByte);
  const error = Math.max(...got.map((byte, c) => Math.abs(byte / wanted[c] - 1)));
  assert.ok(error <= 0.05, `(${x}, ${z}) is ${got}, not ${wanted.map(Math.round)}`);
  return error;
}

/** Checks each quarter of each tile, and gives the largest error. */
export function assertYard(pixels, { live = false, tiles = TILES, exposure = EXPOSURE } = {}) {
  const errors = tiles.flatMap(({ mesh, at, shaded }) =>
    [0, 1, 2, 3].map((quarter) => {
      const side = [quarter & 1 ? 1 : -1, quarter & 2 ? 1 : -1];
      const light = white({ shaded: `${side}` === `${shaded}`, live });
      const { albedo, glow = 0 } = MATERIALS[mesh];
      const place = at.map((middle, axis) => middle + side[axis] / 2);
      const color = albedo.map((share) => (share * light + glow) * exposure);
      return assertSpot(pixels, place, color);
    }),
  );
  return `largest error ${(100 * Math.max(...errors)).toFixed(1)} %`;
}

export async function assertValid(glb) {
  const validator = createRequire(new URL("../../web/", import.meta.url))("gltf-validator");
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(glb)));
  assert.deepEqual(
    issues.messages.filter((message) => message.severity === 0),
    [],
  );
}

/** The first block of code in that language on a page of the manual. */
export function documented(page, language) {
  const text = readFileSync(new URL(`../../docs/${page}`, import.meta.url), "utf8");
  return text.split(`\`\`\`${language}\n`)[1].split("```")[0];
}
