// Light for surfaces that have no lightmap, or none yet: the preview's lit points, blurred into a
// lattice for each of the six sides that a surface can face.
import {
  Box3,
  Data3DTexture,
  DataUtils,
  HalfFloatType,
  type IUniform,
  LinearFilter,
  Vector3,
} from "three";

import type { Triple } from "../api/types";
import { Lattice } from "./fields/lattice";

/** Position, normal and light. */
const POINT_FLOATS = 9;
const MOST_CELLS = 40;
const CELL_IN_SPACINGS = 2.2;
/** The weight of a side's mean in every cell, which lights what no point is near. */
const FILL = 0.02;
/** For each side, with no points at all: a lamp overhead. */
const PLAIN = [0.32, 0.22, 0.5, 0.12, 0.38, 0.18];

export const ROUGH_LIGHT_GLSL = `
uniform highp sampler3D roughLight;
uniform vec3 roughFirst, roughCounts;
uniform float roughSpacing, roughUnit;
vec3 roughLightAt(vec3 place, vec3 normal) {
  vec3 at = clamp((place - roughFirst) / roughSpacing, vec3(0.0), roughCounts - 1.0) + 0.5;
  vec4 sum = vec4(0.0);
  for (int axis = 0; axis < 3; axis++) {
    float side = float(2 * axis) + (normal[axis] < 0.0 ? 1.0 : 0.0);
    vec3 uvw = vec3(at.xy, (at.z + side * roughCounts.z) / 6.0) / roughCounts;
    sum += normal[axis] * normal[axis] * texture(roughLight, uvw);
  }
  return roughUnit * sum.rgb / sum.a;
}`;

/** Adds light, weighted, and its weight. */
function add(sums: Float32Array, cell: number, light: number[], weight: number): void {
  for (let i = 0; i < 4; i++) {
    sums[4 * cell + i] = (sums[4 * cell + i] ?? 0) + weight * (light[i] ?? 1);
  }
}

/** `points` cover `area` evenly, from `origin`. They are stored exposed, to fit in halves. */
export function roughLight(
  points: Float32Array,
  origin: Vector3,
  area: number,
  exposure: number,
): Record<string, IUniform> {
  const count = points.length / POINT_FLOATS;
  const rows = Array.from({ length: count }, (_, i) => ({
    place: new Vector3().fromArray(points, POINT_FLOATS * i).add(origin),
    normal: [...points.subarray(POINT_FLOATS * i + 3, POINT_FLOATS * i + 6)],
    light: [6, 7, 8].map((k) => Math.min(exposure * (points[POINT_FLOATS * i + k] || 0), 50)),
  }));
  const box = new Box3().setFromPoints(count ? rows.map(({ place }) => place) : [origin]);
  const size = box.getSize(new Vector3()).toArray();
  const spacing =
    Math.max(CELL_IN_SPACINGS * Math.sqrt(area / (count || 1)), Math.max(...size) / MOST_CELLS) ||
    1;
  const counts = size.map((length) => Math.ceil(length / spacing) + 1) as Triple;
  const lattice = new Lattice(counts, box.min.toArray(), [spacing, spacing, spacing]);

  const sums = new Float32Array(4 * 6 * lattice.count);
  const means = new Float32Array(4 * 6);
  PLAIN.forEach((grey, side) => add(means, side, [grey, grey, grey], 1));
  for (const { place, normal, light } of rows) {
    const corners = lattice.around(place);
    normal.forEach((along, axis) => {
      const side = 2 * axis + Number(along < 0);
      add(means, side, light, along * along);
      for (const [cell, weight] of corners) {
        add(sums, side * lattice.count + cell, light, weight * along * along);
      }
    });
  }
  const halves = new Uint16Array(sums.length).map((_, i) => {
    const mean = 4 * Math.floor(i / (4 * lattice.count));
    const filling = (FILL * (means[mean + (i % 4)] ?? 0)) / (means[mean + 3] ?? 1);
    return DataUtils.toHalfFloat(Math.min((sums[i] ?? 0) + filling, 60_000));
  });

  const texture = new Data3DTexture(halves, counts[0], counts[1], 6 * counts[2]);
  texture.type = HalfFloatType;
  texture.minFilter = texture.magFilter = LinearFilter;
  texture.needsUpdate = true;
  return {
    roughLight: { value: texture },
    roughFirst: { value: box.min },
    roughCounts: { value: new Vector3(...counts) },
    roughSpacing: { value: spacing },
    roughUnit: { value: 1 / exposure },
  };
}
