// A field's points as shaded spheres or cubes. Each is one vertex, and its shape is traced in the
// fragment shader, so that a hundred thousand stay light.
import {
  BufferGeometry,
  InterleavedBuffer,
  InterleavedBufferAttribute,
  Points,
  type Ray,
  ShaderMaterial,
  Vector3,
  Vector4,
} from "three";

import { BASES, type Field, FIELD_GLSL } from "./fields/field";
import { DISPLAY_GLSL, type Exposure } from "./shading";

function vertexShader(terms: number[]): string {
  return `
attribute vec3 ${terms.map((i) => `term${i}`).join()};
flat varying vec3 terms[TERMS], sight;
flat varying float chosen;
uniform float radius, height, selected;
void main() {
  ${terms.map((i) => `terms[${i}] = term${i};`).join(" ")}
  chosen = float(gl_VertexID) == selected ? 1.0 : 0.0;
  vec4 seen = modelViewMatrix * vec4(position, 1.0);
  sight = normalize(transpose(mat3(viewMatrix)) * seen.xyz);
  gl_PointSize = (1.0 + 0.4 * chosen) * radius * height * projectionMatrix[1][1] / -seen.z;
  // Its depth is that of its near side. One that would fill the view is left out.
  seen.xyz -= radius * normalize(seen.xyz);
  gl_Position = gl_PointSize < 0.13 * height ? projectionMatrix * seen : vec4(2.0, 2.0, 2.0, 1.0);
}`;
}

const FRAGMENT = `
flat varying vec3 terms[TERMS], sight;
flat varying float chosen;
${DISPLAY_GLSL}${FIELD_GLSL}
void main() {
  vec2 at = (2.0 * gl_PointCoord - 1.0) * (1.0 + 0.4 * chosen);
  vec3 right = normalize(cross(sight, vec3(viewMatrix[0][1], viewMatrix[1][1], viewMatrix[2][1])));
  vec3 start = right * at.x - cross(right, sight) * at.y;
#if TERMS == 6
  vec3 inverted = 1.0 / (sight + 1e-9), middle = -start * inverted, reach = 0.577 * abs(inverted);
  vec3 enter = middle - reach, leave = middle + reach;
  float depth = max(enter.x, max(enter.y, enter.z));
  bool hit = depth <= min(leave.x, min(leave.y, leave.z));
  vec3 normal = -sign(sight) * step(depth, enter);
#else
  bool hit = dot(at, at) <= 1.0;
  vec3 normal = start - sight * sqrt(max(1.0 - dot(at, at), 0.0));
#endif
  if (!hit && (chosen == 0.0 || abs(length(at) - 1.27) > 0.13)) discard;
  // A sphere is lit like the wall behind it, so it gets a dark outline.
  float outline = TERMS == 6 || dot(at, at) < 0.8 ? 1.0 : 0.6;
  gl_FragColor = vec4(hit ? outline * display(0.7 * linearLight(seen(normal))) : vec3(1.0, 0.68, 0.13), 1.0);
}`;

export class Markers {
  readonly points: Points;
  private readonly selected = { value: -1 };

  /** `indices` are the field's points to show. */
  constructor(
    private readonly field: Field,
    private readonly indices: number[],
    private readonly radius: number,
    exposure: Exposure,
  ) {
    const terms = Array.from({ length: BASES[field.basis] }, (_, i) => i);
    const stride = 3 + 3 * terms.length;
    const rows = new Float32Array(stride * indices.length);
    indices.forEach((index, row) => {
      field.position(index).toArray(rows, stride * row);
      rows.set(field.light(index), stride * row + 3);
    });
    const buffer = new InterleavedBuffer(rows, stride);
    const geometry = new BufferGeometry();
    ["position", ...terms.map((i) => `term${i}`)].forEach((name, i) =>
      geometry.setAttribute(name, new InterleavedBufferAttribute(buffer, 3, 3 * i)),
    );
    const height = { value: 1 };
    const material = new ShaderMaterial({
      vertexShader: vertexShader(terms),
      fragmentShader: FRAGMENT,
      defines: { TERMS: terms.length },
      uniforms: {
        exposure,
        height,
        selected: this.selected,
        radius: { value: radius },
        unit: { value: field.unit },
      },
    });
    this.points = new Points(geometry, material);
    this.points.frustumCulled = false;
    this.points.onBeforeRender = (renderer) => {
      height.value = renderer.getCurrentViewport(new Vector4()).w;
    };
  }

  select(index: number | null): void {
    this.selected.value = this.indices.indexOf(index ?? -1);
  }

  /** The first point that a ray meets within `reach`, or else the one that it passes closest. */
  pick(ray: Ray, reach: number): number | null {
    const nearMiss = 0.02;
    let [best, bestRank]: [number | null, number] = [null, Infinity];
    for (const index of this.indices) {
      const place = this.field.position(index);
      const depth = new Vector3().subVectors(place, ray.origin).dot(ray.direction);
      if (depth < 0 || depth - this.radius > reach) continue;
      const angle = (ray.distanceToPoint(place) - this.radius) / depth;
      const rank = angle <= 0 ? -1 / depth : angle;
      if (angle < nearMiss && rank < bestRank) [best, bestRank] = [index, rank];
    }
    return best;
  }
}
