// A small level: a grey floor, a red roof over part of it, and a sheet with a faulty triangle.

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
  return JSON.stringify({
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
    bufferViews: arrays.map(({ length }, buffer) => ({ buffer, byteLength: length })),
    buffers: arrays.map((bytes) => ({
      byteLength: bytes.length,
      uri: `data:application/octet-stream;base64,${bytes.toString("base64")}`,
    })),
  });
}
