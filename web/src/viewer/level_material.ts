// How a surface of the level is drawn, in each of the viewer's modes.
import {
  Color,
  type IUniform,
  type MeshPhysicalMaterial,
  ShaderMaterial,
  type Texture,
} from "three";

import { ROUGH_LIGHT_GLSL } from "./rough_light";
import { DISPLAY_GLSL } from "./shading";

export type Mode = "lit" | "light" | "ao" | "density" | "charts";

/** The images of one page of the atlas. */
export interface Page {
  light?: Texture;
  /** Takes a texel of `light` to irradiance / pi. */
  unit: number;
  /** `light` is as League reads it, with the sun's visibility in alpha. */
  league: boolean;
  ao?: Texture;
}

/** What is read of a glTF material. */
export type Paint = Partial<
  Pick<
    MeshPhysicalMaterial,
    | "color"
    | "map"
    | "emissive"
    | "emissiveIntensity"
    | "emissiveMap"
    | "opacity"
    | "transparent"
    | "alphaTest"
    | "transmission"
    | "side"
  >
>;

const VARYINGS = `
varying vec3 place, facing;
varying vec2 texelAt, albedoAt, emissionAt;
// On a triangle's edge, a pixel's middle may be outside it, and so in another chart.
centroid varying vec2 pageUv;
varying vec4 tinted;
flat varying float chartSeed;`;

const VERTEX = `${VARYINGS}
attribute vec2 lightUv, albedoUv, emissionUv;
attribute vec4 tint, region;
attribute float chart;
uniform mat3 albedoTransform, emissionTransform;
void main() {
  vec4 local = instanceMatrix * vec4(position, 1.0);
  place = (modelMatrix * local).xyz;
#ifdef LEAGUE
  facing = transpose(inverse(mat3(modelMatrix * instanceMatrix))) * normal;
#endif
  pageUv = texelAt = lightUv * region.xy + region.zw;
  albedoAt = (albedoTransform * vec3(albedoUv, 1.0)).xy;
  emissionAt = (emissionTransform * vec3(emissionUv, 1.0)).xy;
  tinted = tint;
  chartSeed = chart + 7.3 * region.z + 3.1 * region.w;
  gl_Position = projectionMatrix * (modelViewMatrix * local);
}`;

const FRAGMENT = `${VARYINGS}${DISPLAY_GLSL}${ROUGH_LIGHT_GLSL}
uniform sampler2D albedoMap, emissionMap, lightMap, aoMap;
uniform vec3 albedo, emission, sunColor, sunDirection;
uniform float opacity, alphaCutoff, lightUnit, colorScale, pageSize, meanDensity;

vec3 lightHere(vec3 face) {
#if defined(LEAGUE)
  vec4 texel = texture(lightMap, pageUv);
  vec3 normal = dot(facing, facing) > 0.0 ? normalize(facing) : face;
  vec3 sun = sunColor * max(dot(normal, sunDirection), 0.0) * texel.a;
  return lightUnit * pow(texel.rgb * colorScale + sun, vec3(2.2));
#elif defined(LIGHT_MAP)
  return lightUnit * texture(lightMap, pageUv).rgb;
#else
  return roughLightAt(place, face);
#endif
}

// Blue at a quarter of the mean, green at the mean and red at four times it, under a grid of
// texels, and one of 16 texels.
vec3 densityColor(float area) {
  vec2 texel = texelAt * pageSize, across = dFdx(texel), down = dFdy(texel);
  float density = sqrt(abs(across.x * down.y - across.y * down.x) / area);
  float heat = clamp(log2(density / meanDensity + 1e-9) / 2.0, -1.0, 1.0);
  vec3 extreme = heat < 0.0 ? vec3(0.23, 0.45, 0.92) : vec3(0.93, 0.33, 0.24);
  float checker = mod(floor(texel.x) + floor(texel.y), 2.0) - 0.5;
  float visible = 1.0 - smoothstep(0.25, 0.7, max(length(across), length(down)));
  float block = mod(floor(texel.x / 16.0) + floor(texel.y / 16.0), 2.0) - 0.5;
  return mix(vec3(0.55, 0.8, 0.6), extreme, abs(heat)) * (1.0 + 0.16 * checker * visible + 0.1 * block);
}

void main() {
  vec3 spanned = cross(dFdx(place), dFdy(place)), face = normalize(spanned);
  vec4 base = vec4(albedo, opacity) * tinted;
#ifdef ALBEDO_MAP
  base *= texture(albedoMap, albedoAt);
#endif
  float relief = 0.72 + 0.28 * dot(face, vec3(0.36, 0.8, 0.48));
  vec3 color = vec3(0.4 * relief);
#if defined(MODE_lit)
  vec3 glow = emission;
#ifdef EMISSION_MAP
  glow *= texture(emissionMap, emissionAt).rgb;
#endif
  color = display(base.rgb * lightHere(face) + glow);
#elif defined(MODE_light)
  color = display(0.6 * lightHere(face));
#elif defined(MODE_ao) && defined(AO_MAP)
  color = texture(aoMap, pageUv).rrr;
#elif defined(MODE_density) && defined(ON_PAGE)
  color = relief * densityColor(length(spanned));
#elif defined(MODE_charts) && defined(ON_PAGE)
  color = relief * (0.62 + 0.3 * cos(6.2832 * (fract(chartSeed) + vec3(0.0, 0.33, 0.67))));
#endif
#ifdef CUT_OUT
  if (base.a < alphaCutoff) discard;
#endif
#ifdef SHEER
  gl_FragColor = vec4(color, base.a);
#else
  gl_FragColor = vec4(color, 1.0);
#endif
}`;

function transformOf(map: Texture | null | undefined): IUniform {
  map?.updateMatrix();
  return { value: map?.matrix ?? [1, 0, 0, 0, 1, 0, 0, 0, 1] };
}

/** For an InstancedMesh. `shared` are the uniforms that the whole level has in common. */
export function levelMaterial(
  paint: Paint,
  page: Page | undefined,
  shared: Record<string, IUniform>,
): ShaderMaterial {
  const { map, emissiveMap, transmission = 0, alphaTest = 0 } = paint;
  const transparent = !!paint.transparent || transmission > 0;
  const emission = (paint.emissive ?? new Color(0)).clone();
  const material = new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    transparent,
    depthWrite: !transparent,
    side: paint.side ?? 0,
    defines: {
      ALBEDO_MAP: !!map,
      EMISSION_MAP: !!emissiveMap,
      CUT_OUT: alphaTest > 0,
      SHEER: transparent,
      ON_PAGE: !!page,
      LIGHT_MAP: !!page?.light,
      LEAGUE: !!page?.league,
      AO_MAP: !!page?.ao,
    },
    uniforms: {
      ...shared,
      albedo: { value: paint.color ?? new Color(1, 1, 1) },
      albedoMap: { value: map },
      albedoTransform: transformOf(map),
      emission: { value: emission.multiplyScalar(paint.emissiveIntensity ?? 1) },
      emissionMap: { value: emissiveMap },
      emissionTransform: transformOf(emissiveMap),
      opacity: { value: (paint.opacity ?? 1) * (1 - 0.9 * transmission) },
      alphaCutoff: { value: alphaTest },
      lightMap: { value: page?.light },
      lightUnit: { value: page?.unit ?? 1 },
      aoMap: { value: page?.ao },
    },
  });
  Object.assign(material.defaultAttributeValues, { tint: [1, 1, 1, 1] });
  return material;
}

export function setMode(material: ShaderMaterial, mode: Mode): void {
  const kept = Object.entries(material.defines).filter(([name]) => !name.startsWith("MODE_"));
  material.defines = { ...Object.fromEntries(kept), [`MODE_${mode}`]: true };
  material.needsUpdate = true;
}
