// A level, ready to draw.
import {
  type Box3,
  BufferAttribute,
  type BufferGeometry,
  type Group,
  type InstancedMesh,
  type ShaderMaterial,
} from "three";

import { type Mode, setMode } from "./level_material";

export type Batch = InstancedMesh<BufferGeometry, ShaderMaterial>;

export interface Level {
  /** Its children are batches. */
  group: Group;
  bounds: Box3;
  /** Where the nodes, meshes and materials of each name are. */
  places: Map<string, Box3>;
  modes: Mode[];
  /** The mean, in texels a metre. */
  density?: number;
}

const UV_STEPS = 2 ** 24;

/** A number for each vertex that is the same throughout its chart. */
function chartSeeds({ attributes: { lightUv }, index }: BufferGeometry): Float32Array {
  const count = lightUv?.count ?? 0;
  const parents = new Uint32Array(count);
  const rootOf = (vertex: number): number => {
    while (parents[vertex] !== vertex)
      vertex = parents[vertex] = parents[parents[vertex] ?? 0] ?? 0;
    return vertex;
  };
  // A hard edge splits vertices within a chart.
  const firstAt = new Map<number, number>();
  for (let vertex = 0; lightUv && vertex < count; vertex++) {
    const [u, v] = [lightUv.getX(vertex) * UV_STEPS, lightUv.getY(vertex) * UV_STEPS];
    const key = Math.round(u) * 4 * UV_STEPS + Math.round(v);
    if (!firstAt.has(key)) firstAt.set(key, vertex);
    parents[vertex] = firstAt.get(key) ?? vertex;
  }
  const cornerAt = (corner: number): number => (index ? index.getX(corner) : corner);
  for (let corner = 0; corner < (index?.count ?? count); corner++) {
    if (corner % 3) parents[rootOf(cornerAt(corner))] = rootOf(cornerAt(corner - 1));
  }
  return new Float32Array(count).map((_, vertex) => {
    const root = rootOf(vertex);
    return ((lightUv?.getX(root) ?? 0) * 7919.3 + (lightUv?.getY(root) ?? 0) * 3571.7) % 1;
  });
}

export function showMode(level: Level, mode: Mode): void {
  for (const { geometry, material } of level.group.children as Batch[]) {
    if (mode === "charts" && geometry.hasAttribute("lightUv") && !geometry.hasAttribute("chart")) {
      geometry.setAttribute("chart", new BufferAttribute(chartSeeds(geometry), 1));
    }
    setMode(material, mode);
  }
}
