// Loads a level that bakefarm baked with target=threejs. For WebGLRenderer, three.js r188 or later.
//
//   const level = await loadBakedLevel("levels/room/manifest.json", renderer);
//   scene.add(level.scene);
//
// This file is under the MIT licence, and is yours to change.
import * as THREE from "three";
import { LightProbeGridWebGL } from "three/addons/lighting/LightProbeGridWebGL.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { KTX2Loader } from "three/addons/loaders/KTX2Loader.js";

/**
 * @param {string | URL} manifestUrl
 * @param {THREE.WebGLRenderer} renderer
 * @param {{exposure?: number, gltfLoader?: GLTFLoader}} [options] `exposure` replaces the job's.
 *   Pass a loader of your own if the scene needs Draco or meshopt.
 * @returns {Promise<object>} GLTFLoader's result, with `manifest`, `lightmaps` and `volume` added.
 */
export async function loadBakedLevel(manifestUrl, renderer, options = {}) {
  const base = new URL(manifestUrl, globalThis.location?.href);
  const beside = (name) => new URL(encodeURIComponent(name), base).href;
  const manifest = await new THREE.FileLoader().setResponseType("json").loadAsync(base.href);
  if (manifest.target?.name !== "threejs") {
    throw new Error(`${base} is not from a lightmap job with target=threejs`);
  }
  const { exposure = manifest.exposure, gltfLoader = new GLTFLoader() } = options;
  const ktx2 = new KTX2Loader().detectSupport(renderer);
  const [gltf, volume, ...lightmaps] = await Promise.all([
    gltfLoader.loadAsync(beside(manifest.lightmap.scene)),
    manifest.volume?.sh && loadVolume(beside(manifest.volume.sh), manifest.volume, exposure),
    ...manifest.target.pages.map((page) => ktx2.loadAsync(beside(page.file))),
  ]).finally(() => ktx2.dispose());

  const pages = lightmaps.map((texture, page) => {
    texture.channel = 1;
    texture.minFilter = texture.magFilter = THREE.LinearFilter;
    return { texture, intensity: manifest.target.pages[page].intensity * exposure };
  });
  applyBake(gltf, manifest, pages, exposure);
  if (volume) gltf.scene.add(volume);
  return Object.assign(gltf, { manifest, lightmaps, volume });
}

function applyBake(gltf, manifest, pages, exposure) {
  const regions = new Map();
  for (const region of manifest.lightmap.nodes) {
    if (!regions.has(region.node)) regions.set(region.node, []);
    regions.get(region.node).push(region);
  }
  const lights = new Map(manifest.target.lights.map((light) => [light.node, light]));
  const materials = new Map();

  function materialFor(source, region) {
    const key = [source.uuid, region?.page, region?.scale, region?.bias].join();
    if (!materials.has(key)) {
      const material = source.clone();
      if (material.emissive) material.emissiveIntensity *= exposure;
      if (region) addLightmap(material, pages[region.page], region);
      materials.set(key, material);
    }
    return materials.get(key);
  }

  // A glTF node may be a group of meshes and a light, which have no number of their own.
  function visit(object, parentNode) {
    const node = gltf.parser.associations.get(object)?.nodes ?? parentNode;
    for (const child of [...object.children]) visit(child, node);
    if (object.isLight) {
      const light = lights.get(node);
      object.intensity *= light && light.bake !== "full" ? light.scale * exposure : 0;
      object.visible = object.intensity > 0 || object.children.some((c) => c !== object.target);
    } else if (object.isInstancedMesh && regions.has(node)) {
      for (const [page, mesh] of splitByPage(object, regions.get(node))) {
        mesh.material = materialFor(mesh.material, page === undefined ? null : { page });
      }
    } else if (object.isMesh) {
      object.material = materialFor(object.material, regions.get(node)?.[0]);
    }
  }
  visit(gltf.scene);
}

/** A region with no scale is that of instances, which have theirs as an attribute. */
function addLightmap(material, page, { scale, bias }) {
  // Clones share one image on the GPU.
  material.lightMap = page.texture.clone();
  material.lightMapIntensity = page.intensity;
  if (scale) {
    material.lightMap.repeat.fromArray(scale);
    material.lightMap.offset.fromArray(bias);
  }
  material.onBeforeCompile = patchShader;
}

// The lightmap already holds the sky and every bounce, so it replaces all other ambient light.
// An environment still gives reflections. Without one, metal would be black, so all is diffuse.
const FRAGMENT_PATCH = `
  irradiance = lightMapIrradiance;
  #if defined(STANDARD) && !defined(USE_ENVMAP)
    reflectedLight.indirectDiffuse += irradiance * BRDF_Lambert(diffuseColor.rgb);
    irradiance = radiance = vec3(0.0);
  #endif`;

const VERTEX_PATCH = `
  #ifdef USE_INSTANCING
    vLightMapUv = vLightMapUv * lightmapRegion.xy + lightmapRegion.zw;
  #endif`;

function patchShader(shader) {
  shader.fragmentShader = shader.fragmentShader.replace(
    "#include <lights_fragment_maps>",
    `$&${FRAGMENT_PATCH}`,
  );
  shader.vertexShader = shader.vertexShader
    .replace("#include <common>", "$&\nattribute vec4 lightmapRegion;")
    .replace("#include <uv_vertex>", `$&${VERTEX_PATCH}`);
}

/** One draw reads one page, so the instances on further pages move to children of the mesh. */
function splitByPage(mesh, regions) {
  const ofInstance = new Map(regions.map((region) => [region.instance, region]));
  const members = new Map();
  for (let instance = 0; instance < mesh.count; instance++) {
    const page = ofInstance.get(instance)?.page;
    if (!members.has(page)) members.set(page, []);
    members.get(page).push(instance);
  }
  const { geometry, material, instanceMatrix, instanceColor } = mesh;
  return [...members].map(([page, instances], i) => {
    const pick = ({ array, itemSize, normalized }) => {
      const values = instances.flatMap((n) => [...array.slice(n * itemSize, (n + 1) * itemSize)]);
      return new THREE.InstancedBufferAttribute(
        new array.constructor(values),
        itemSize,
        normalized,
      );
    };
    const part = i === 0 ? mesh : new THREE.InstancedMesh(geometry, material, 0);
    part.count = instances.length;
    part.instanceMatrix = pick(instanceMatrix);
    part.instanceColor = instanceColor && pick(instanceColor);
    const values = instances.flatMap((n) => {
      const { scale = [0, 0], bias = [0, 0] } = ofInstance.get(n) ?? {};
      return [...scale, ...bias];
    });
    part.geometry = geometry.clone();
    part.geometry.setAttribute(
      "lightmapRegion",
      new THREE.InstancedBufferAttribute(new Float32Array(values), 4),
    );
    if (part !== mesh) mesh.add(part);
    return [page, part];
  });
}

/** The grid's texture holds the 27 numbers of a probe in 7 blocks, each with its ends repeated. */
async function loadVolume(url, { counts, min, max }, exposure) {
  const file = await new THREE.FileLoader().setResponseType("arraybuffer").loadAsync(url);
  const probes = new Float32Array(file);
  const [slice, depth] = [counts[0] * counts[1], counts[2]];
  const halves = new Uint16Array(4 * slice * 7 * (depth + 2));
  for (let number = 0; number < 27; number++) {
    for (let z = -1; z <= depth; z++) {
      const from = THREE.MathUtils.clamp(z, 0, depth - 1) * slice;
      const to = ((number >> 2) * (depth + 2) + z + 1) * slice;
      for (let i = 0; i < slice; i++) {
        const value = THREE.MathUtils.clamp(probes[27 * (from + i) + number] * exposure, -6e4, 6e4);
        halves[4 * (to + i) + (number & 3)] = THREE.DataUtils.toHalfFloat(value);
      }
    }
  }
  const grid = new LightProbeGridWebGL(...max.map((high, axis) => high - min[axis]), ...counts);
  grid.position.fromArray(max.map((high, axis) => (high + min[axis]) / 2));
  grid.updateBoundingBox();
  grid.texture = new THREE.Data3DTexture(halves, counts[0], counts[1], 7 * (depth + 2));
  grid.texture.type = THREE.HalfFloatType;
  grid.texture.minFilter = grid.texture.magFilter = THREE.LinearFilter;
  grid.texture.needsUpdate = true;
  return grid;
}
