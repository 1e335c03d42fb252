// Light that is baked at points in the air, whichever file it comes from.
import type { Vector3 } from "three";

import type { Triple } from "../../api/types";
import type { Lattice } from "./lattice";

/**
 * How the light at a point is held, as so many colours.
 *   lamp: the indirect light, one lamp's colour, and the direction to it; all display values
 *   cube: what faces +X, -X, +Y, -Y, +Z and -Z gets; display values
 *   harmonics: radiance, in three.js's basis
 */
export const BASES = { lamp: 3, cube: 6, harmonics: 9 };
export type Basis = keyof typeof BASES;

export const SIDES = ["+X", "−X", "+Y", "−Y", "+Z", "−Z"];

export interface Reading {
  name: string;
  text: string;
  /** Display values. */
  color?: Triple;
}

export interface Field {
  /** What one of its points is called. */
  noun: string;
  basis: Basis;
  /** Takes the light, once it is linear, to irradiance / pi. */
  unit: number;
  count: number;
  /** Absent for points that were placed freely. */
  lattice?: Lattice;
  position: (index: number) => Vector3;
  light: (index: number) => ArrayLike<number>;
  /** The light that the game gives an object there. */
  sample: (place: Vector3) => ArrayLike<number>;
  describe: (index: number) => Reading[];
}

/** Needs `vec3 terms[TERMS]`. `seen` is still to go through `linearLight`. */
export const FIELD_GLSL = `
uniform float unit;
float brightness(vec3 color) { return color.r + color.g + color.b; }

#if TERMS == 3
vec3 seen(vec3 n) { return terms[0] + terms[1] * max(dot(n, terms[2]), 0.0); }
vec3 brightestWay() { return terms[2]; }
#elif TERMS == 6
vec3 seen(vec3 n) {
  return n.x * n.x * (n.x < 0.0 ? terms[1] : terms[0]) +
    n.y * n.y * (n.y < 0.0 ? terms[3] : terms[2]) + n.z * n.z * (n.z < 0.0 ? terms[5] : terms[4]);
}
vec3 brightestWay() {
  return vec3(brightness(terms[0] - terms[1]), brightness(terms[2] - terms[3]),
    brightness(terms[4] - terms[5]));
}
#else
// Each band's constant, times that of the clamped cosine, over pi.
vec3 seen(vec3 n) {
  return 0.282095 * terms[0] + 0.325735 * (terms[1] * n.y + terms[2] * n.z + terms[3] * n.x) +
    0.273137 * (terms[4] * n.x * n.y + terms[5] * n.y * n.z + terms[7] * n.x * n.z) +
    0.078848 * terms[6] * (3.0 * n.z * n.z - 1.0) + 0.136569 * terms[8] * (n.x * n.x - n.y * n.y);
}
vec3 brightestWay() {
  return vec3(brightness(terms[3]), brightness(terms[1]), brightness(terms[2]));
}
#endif

vec3 linearLight(vec3 light) {
  return unit * pow(max(light, 0.0), vec3(TERMS == 9 ? 1.0 : 2.2));
}`;
