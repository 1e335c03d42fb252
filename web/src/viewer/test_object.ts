// A ball that is lit as a game would light a character: by a field, and by a light with a shadow map.
import {
  DataArrayTexture,
  FloatType,
  IcosahedronGeometry,
  Matrix4,
  Mesh,
  RedFormat,
  ShaderMaterial,
} from "three";

import type { ShadowLight } from "../api/types";
import { decodeExr } from "../images/picture";
import { BASES, type Field, FIELD_GLSL } from "./fields/field";
import type { Fetch } from "./preview";
import { DISPLAY_GLSL, type Exposure } from "./shading";

export interface Shadow {
  light: ShadowLight;
  /** A layer for each face. */
  depths: DataArrayTexture;
}

export interface Finish {
  ambient: boolean;
  diffuse: boolean;
  specular: boolean;
  smooth: boolean;
  /** Times the map's own. */
  bias: number;
  /** Texels on each side of the middle one. */
  pcf: number;
}

const VERTEX = `
varying vec3 place, facing;
void main() {
  place = (modelMatrix * vec4(position, 1.0)).xyz;
  facing = position;
  gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
}`;

const FRAGMENT = `
varying vec3 place, facing;
uniform vec3 terms[TERMS], shares;
uniform bool smoothed;
${DISPLAY_GLSL}${FIELD_GLSL}

#ifdef SHADOW
uniform highp sampler2DArray depths;
uniform mat4 matrices[6];
uniform vec3 lightPosition, lightDirection, intensity;
uniform vec2 cone;
uniform float bias;
uniform int pcf;

int faceOf(vec3 away) {
  vec3 size = abs(away);
  int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
  return 2 * axis + (away[axis] < 0.0 ? 1 : 0);
}

float visibility(float cosine) {
  ivec3 size = textureSize(depths, 0);
  int face = size.z == 6 ? faceOf(place - lightPosition) : 0;
  vec4 p = matrices[face] * vec4(place, 1.0);
  vec2 uv = p.xy / p.w;
  if (size.z == 1 && (p.w <= 0.0 || uv != clamp(uv, 0.0, 1.0))) return 1.0;
  float depth = min(p.z, 1.0) - bias * p.w / max(cosine, 0.1), lit = 0.0;
  for (int y = -pcf; y <= pcf; y++) {
    for (int x = -pcf; x <= pcf; x++) {
      ivec2 texel = clamp(ivec2(uv * vec2(size.xy)) + ivec2(x, y), ivec2(0), size.xy - 1);
      lit += step(depth, texelFetch(depths, ivec3(texel, face), 0).r);
    }
  }
  return lit / float((2 * pcf + 1) * (2 * pcf + 1));
}
#endif

float highlight(vec3 normal, vec3 towards) {
  vec3 halfway = normalize(towards + normalize(cameraPosition - place));
  return pow(max(dot(normal, halfway), 0.0), 60.0) * smoothstep(0.0, 0.1, dot(normal, towards));
}

void main() {
  vec3 normal = normalize(smoothed ? facing : cross(dFdx(place), dFdy(place)));
#ifdef SHADOW
  vec3 arriving = intensity / 3.14159;
#ifdef SUN
  vec3 towards = -lightDirection;
#else
  vec3 towards = normalize(lightPosition - place);
  float within = clamp((dot(-towards, lightDirection) - cone.y) / max(cone.x - cone.y, 1e-4), 0.0, 1.0);
  arriving *= within * within / pow(distance(lightPosition, place), 2.0);
#endif
  float cosine = max(dot(normal, towards), 0.0);
  // The field may hold this light too, but not on the side that is turned from it.
  vec3 ambient = seen(normal - 2.0 * cosine * towards);
  vec3 light = linearLight(shares.x * ambient) +
    arriving * visibility(cosine) * (shares.y * cosine + shares.z * 2.0 * highlight(normal, towards));
#else
  vec3 way = brightestWay(), towards = dot(way, way) > 0.0 ? normalize(way) : vec3(0.0, 1.0, 0.0);
  vec3 ambient = max(seen(-towards), 0.0);
  vec3 light = linearLight(shares.x * ambient + shares.y * (seen(normal) - ambient) +
    shares.z * max(seen(towards) - ambient, 0.0) * highlight(normal, towards));
#endif
  // A thin rim tells it from the level and the probes.
  float rim = 1.0 - smoothstep(0.2, 0.28, dot(normalize(facing), normalize(cameraPosition - place)));
  gl_FragColor = vec4(mix(display(0.7 * light), vec3(1.0, 0.68, 0.13), rim), 1.0);
}`;

/** With no field: a display value. */
const PLAIN_AMBIENT = [0.3, 0.3, 0.3, 0, 0, 0, 0, 1, 0];

export async function loadShadow(fetch: Fetch, light: ShadowLight): Promise<Shadow> {
  const { size, faces } = light;
  const data = new Float32Array(size * size * faces.length);
  let filled = 0;
  for (const picture of await Promise.all(faces.map(({ exr }) => fetch(exr).then(decodeExr)))) {
    for (let i = 0; i < size * size; i++) data[filled++] = picture.data[4 * i] ?? 1;
  }
  const depths = new DataArrayTexture(data, size, size, faces.length);
  Object.assign(depths, { format: RedFormat, type: FloatType, needsUpdate: true });
  return { light, depths };
}

export class TestObject {
  readonly mesh = new Mesh(
    new IcosahedronGeometry(1, 5),
    new ShaderMaterial({ vertexShader: VERTEX, fragmentShader: FRAGMENT }),
  );

  /** `jobExposure` sets the plain ambient light. */
  constructor(
    private readonly exposure: Exposure,
    private readonly jobExposure: number,
  ) {}

  /** Call it after moving the mesh, too. A shadow's light replaces all but the field's ambient. */
  light(field: Field | undefined, shadow: Shadow | undefined, finish: Finish): void {
    const { material, position } = this.mesh;
    const light = shadow?.light;
    const defines = {
      TERMS: BASES[field?.basis ?? "lamp"],
      SHADOW: !!light,
      SUN: light?.projection === "orthographic",
    };
    if (JSON.stringify(defines) !== JSON.stringify(material.defines)) {
      Object.assign(material, { defines, needsUpdate: true });
    }
    const values = {
      unit: field?.unit ?? 1 / this.jobExposure,
      terms: Float32Array.from(field?.sample(position) ?? PLAIN_AMBIENT),
      shares: [finish.ambient, finish.diffuse, finish.specular].map(Number),
      smoothed: finish.smooth,
      depths: shadow?.depths,
      matrices: [0, 1, 2, 3, 4, 5].map((face) => {
        const matrix = light?.faces[face]?.matrix;
        return matrix ? new Matrix4().fromArray(matrix) : new Matrix4();
      }),
      lightPosition: light?.position,
      lightDirection: light?.direction,
      intensity: light?.intensity,
      cone: [light?.cos_inner ?? -2, light?.cos_outer ?? -3],
      bias: finish.bias * (light?.bias ?? 0),
      pcf: finish.pcf,
    };
    material.uniforms.exposure = this.exposure;
    for (const [name, value] of Object.entries(values)) material.uniforms[name] = { value };
  }
}
