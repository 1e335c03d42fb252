// A small level: a grey floor, a red roof over part of it, a sheet with a faulty triangle, and a
// blue mat that is compressed with Draco and has no lightmap.

import { readFileSync } from "node:fs";

const DRACO_QUAD = readFileSync(new URL("../scene/data/quad.drc", import.meta.url));

export const SHEET = "<b onclick=x>sheet</b> é";

/** Faces along u x v. */
function quad(corner, u, v) {
  return [0, 1, 3, 0, 3, 2].flatMap((n) =>
    corner.map((c, i) => c + (n & 1) * u[i] + (n >> 1) * v[i]),
  );
}

function level(x, y, z, width, depth, up = true) {
  const sides = [
    [0, 0, depth],
    [width, 0, 0],
  ];
  return quad([x, y, z], ...(up ? sides : sides.reverse()));
}

/** As a .gltf file. The roof covers X from -3 to 0 and Z from -3 to -1, at a height of 2. */
export function yard() {
  const parts = [
    ["floor", [0.7, 0.7, 0.7], level(-4, 0, -4, 8, 8)],
    ["roof", [0.7, 0.05, 0.05], [...level(-3, 2.05, -3, 3, 2), ...level(-3, 2, -3, 3, 2, false)]],
    [SHEET, [0.7, 0.7, 0.7], [...level(5, 0, -2, 3, 3), ...level(5, 0, -2, 0, 0)]],
  ];
  const arrays = parts.map(([, , points]) => Buffer.from(new Float32Array(points).buffer));
  const bounds = (points, pick) =>
    [0, 1, 2].map((axis) => Math.fround(pick(...points.filter((_, i) => i % 3 === axis))));
  const scene = {
    asset: { version: "2.0" },
    scenes: [{ nodes: parts.map((_, i) => i) }],
    nodes: parts.map(([name], mesh) => ({ name, mesh })),
    meshes: parts.map((_, i) => ({ primitives: [{ attributes: { POSITION: i }, material: i }] })),
    materials: parts.map(([, color]) => ({
      pbrMetallicRoughness: { baseColorFactor: [...color, 1] },
    })),
    accessors: parts.map(([, , points], bufferView) => ({
      bufferView,
      componentType: 5126,
      type: "VEC3",
      count: points.length / 3,
      min: bounds(points, Math.min),
      max: bounds(points, Math.max),
    })),
  };
  addMat(scene, arrays);
  return JSON.stringify({
    ...scene,
    bufferViews: arrays.map(({ length }, buffer) => ({ buffer, byteLength: length })),
    buffers: arrays.map((bytes) => ({
      byteLength: bytes.length,
      uri: `data:application/octet-stream;base64,${bytes.toString("base64")}`,
    })),
  });
}

/** It covers X from -2 to -1 and Z from 2 to 3. */
function addMat(scene, arrays) {
  const add = (list, item) => list.push(item) - 1;
  const draco = { bufferView: add(arrays, DRACO_QUAD), attributes: { POSITION: 0 } };
  const corners = { componentType: 5126, type: "VEC3", count: 4, min: [0, 0, 0], max: [1, 0, 1] };
  const primitive = {
    attributes: { POSITION: add(scene.accessors, corners) },
    indices: add(scene.accessors, { componentType: 5123, type: "SCALAR", count: 6 }),
    material: add(scene.materials, { pbrMetallicRoughness: { baseColorFactor: [0, 0, 0.7, 1] } }),
    extensions: { KHR_draco_mesh_compression: draco },
  };
  const mesh = add(scene.meshes, { primitives: [primitive] });
  const node = { mesh, translation: [-2, 0.05, 2], extras: { lightmap: false } };
  scene.scenes[0].nodes.push(add(scene.nodes, node));
  scene.extensionsUsed = scene.extensionsRequired = ["KHR_draco_mesh_compression"];
}
