// What all of the viewer's shaders share: how light becomes a colour on the screen.
import type { Triple } from "../api/types";

/** An exposure, and the soft curve to white that the thumbnail has too. */
export const DISPLAY_GLSL = `
uniform float exposure;
vec3 display(vec3 light) {
  return pow(1.0 - exp(-1.5 * exposure * max(light, 0.0)), vec3(1.0 / 2.2));
}`;

export function display(light: Triple, exposure: number): Triple {
  return light.map((value) => (1 - Math.exp(-1.5 * exposure * value)) ** (1 / 2.2)) as Triple;
}

/** The one uniform that every material of a view holds. */
export interface Exposure {
  value: number;
}
