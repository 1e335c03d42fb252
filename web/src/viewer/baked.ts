// The finished level: scene.glb under its lightmaps.
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  Group,
  InstancedBufferAttribute,
  InstancedMesh,
  type IUniform,
  type Material,
  Matrix4,
  Mesh,
  type Object3D,
  SkinnedMesh,
  type Texture,
  Vector3,
} from "three";

import type { Manifest } from "../api/types";
import { readGltf } from "./gltf";
import type { Batch, Level } from "./level";
import { levelMaterial, type Mode, type Page, type Paint } from "./level_material";
import { loadPages } from "./pages";
import type { Fetch } from "./preview";

interface Region {
  page: number;
  scale: [number, number];
  bias: [number, number];
}

type Primitive = Mesh<BufferGeometry, Material & Paint>;

/** Placings of one primitive that one call can draw. */
interface Alike {
  mesh: Primitive;
  page: number;
  mirrored: boolean;
  matrices: Matrix4[];
  regions: number[];
}

const MIRROR = new Matrix4().makeScale(-1, 1, 1);

/** The loader makes a node with several primitives a group, and gives it the node's extras. */
function regionOf(mesh: Primitive, instance: number): Region | null {
  if (!mesh.geometry.hasAttribute("uv1")) return null;
  for (const extras of [mesh.userData, mesh.parent?.userData ?? {}]) {
    if (extras.lightmap_regions) return (extras.lightmap_regions as Region[])[instance] ?? null;
    if (extras.lightmap_region !== undefined) return extras.lightmap_region as Region | null;
  }
  return null;
}

/** The baker lights a mesh in the pose that its file gives it. */
function freezePose(mesh: Primitive): void {
  if (!(mesh instanceof SkinnedMesh) && !mesh.morphTargetInfluences?.some(Boolean)) return;
  const { count } = mesh.geometry.getAttribute("position");
  const posed = new Float32Array(3 * count);
  const vertex = new Vector3();
  for (let i = 0; i < count; i++) mesh.getVertexPosition(i, vertex).toArray(posed, 3 * i);
  mesh.geometry = mesh.geometry.clone().setAttribute("position", new BufferAttribute(posed, 3));
  mesh.geometry.computeBoundingBox();
}

function matricesOf(mesh: Primitive): Matrix4[] {
  if (!(mesh instanceof InstancedMesh)) return [mesh.matrixWorld.clone()];
  return Array.from({ length: mesh.count }, (_, i) =>
    mesh.getMatrixAt(i, new Matrix4()).premultiply(mesh.matrixWorld),
  );
}

function groupAlike(scene: Group): { alikes: Alike[]; places: Map<string, Box3>; bounds: Box3 } {
  const alikes = new Map<string, Alike>();
  const places = new Map<string, Box3>();
  const bounds = new Box3();
  const note = (name: unknown, box: Box3): void => {
    if (typeof name !== "string" || !name) return;
    places.set(name, (places.get(name) ?? new Box3()).union(box));
  };
  const take = (mesh: Primitive): void => {
    freezePose(mesh);
    const { geometry, material } = mesh;
    if (!geometry.boundingBox) geometry.computeBoundingBox();
    matricesOf(mesh).forEach((matrix, instance) => {
      const box = (geometry.boundingBox ?? new Box3()).clone().applyMatrix4(matrix);
      bounds.union(box);
      note(material.name, box);
      for (let at: Object3D | null = mesh; at; at = at.parent) note(at.userData.name, box);
      const { page = -1, scale = [1, 1], bias = [0, 0] } = regionOf(mesh, instance) ?? {};
      const mirrored = matrix.determinant() < 0;
      const key = [geometry.id, material.uuid, page, mirrored].join();
      const alike = alikes.get(key) ?? { mesh, page, mirrored, matrices: [], regions: [] };
      alikes.set(key, alike);
      alike.matrices.push(mirrored ? matrix.premultiply(MIRROR) : matrix);
      alike.regions.push(...scale, ...bias);
    });
  };
  scene.updateMatrixWorld();
  scene.traverse((object) => {
    const position = object.getWorldPosition(new Vector3());
    if (object instanceof Mesh) take(object as Primitive);
    else if ("isLight" in object) note(object.userData.name, new Box3(position, position));
  });
  return { alikes: [...alikes.values()], places, bounds };
}

function batchOf(alike: Alike, pages: Page[], shared: Record<string, IUniform>): Batch {
  const { geometry: source, material: paint } = alike.mesh;
  const uvOf = (map?: Texture | null): string | undefined =>
    map ? `uv${map.channel || ""}` : undefined;
  const sources = {
    position: "position",
    normal: "normal",
    tint: "color",
    lightUv: "uv1",
    albedoUv: uvOf(paint.map),
    emissionUv: uvOf(paint.emissiveMap),
  };
  const geometry = new BufferGeometry().setIndex(source.index);
  for (const [name, from = ""] of Object.entries(sources)) {
    if (source.hasAttribute(from)) geometry.setAttribute(name, source.getAttribute(from));
  }
  geometry.setAttribute("region", new InstancedBufferAttribute(new Float32Array(alike.regions), 4));
  const material = levelMaterial(paint, pages[alike.page], shared);
  const batch = new InstancedMesh(geometry, material, alike.matrices.length);
  alike.matrices.forEach((matrix, i) => batch.setMatrixAt(i, matrix));
  // The renderer turns faces round for a mirrored object, but not for a mirrored instance.
  if (alike.mirrored) batch.scale.x = -1;
  return batch;
}

/** `shared` has the exposure and the rough light. */
export async function loadBaked(
  fetch: Fetch,
  manifest: Manifest,
  shared: Record<string, IUniform>,
): Promise<Level> {
  const { scene: name = "", size = 1, texels_per_meter: density = 1 } = manifest.lightmap ?? {};
  const [scene, pages] = await Promise.all([
    fetch(name).then(readGltf),
    loadPages(fetch, manifest),
  ]);
  const [x, y, z] = manifest.league?.sun_direction ?? [0, 1, 0];
  const uniforms = {
    ...shared,
    pageSize: { value: size },
    meanDensity: { value: density },
    colorScale: { value: manifest.league?.color_scale ?? 1 },
    sunColor: { value: manifest.league?.sun_color ?? [0, 0, 0] },
    sunDirection: { value: [x, y, -z] },
  };
  const { alikes, places, bounds } = groupAlike(scene);
  const group = new Group();
  for (const alike of alikes) group.add(batchOf(alike, pages, uniforms));
  const ao: Mode[] = pages.some((page) => page.ao) ? ["ao"] : [];
  return { group, bounds, places, density, modes: ["lit", "light", ...ao, "density", "charts"] };
}
