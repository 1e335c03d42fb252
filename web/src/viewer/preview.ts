// What a job shows of itself while it bakes: a plain mesh, rough light and a first view.
import {
  Box3,
  BufferAttribute,
  BufferGeometry,
  Group,
  InstancedMesh,
  type IUniform,
  Vector3,
} from "three";

import type { Triple } from "../api/types";
import type { Level } from "./level";
import { levelMaterial } from "./level_material";
import { roughLight } from "./rough_light";
import type { Exposure } from "./shading";

interface View {
  origin: Triple;
  eye: Triple;
  target: Triple;
  inside: boolean;
  exposure: number;
  sky: Triple;
  area: number;
  vertices: number;
  triangles: number;
  parts: { name: string; min: Triple; max: Triple }[];
}

export interface Preview {
  view: View;
  eye: Vector3;
  target: Vector3;
  /** For ROUGH_LIGHT_GLSL. */
  light: Record<string, IUniform>;
}

/** Fetches one of a job's files. */
export type Fetch = (name: string) => Promise<Blob>;

export async function loadPreview(fetch: Fetch): Promise<Preview> {
  const [text, points] = await Promise.all([fetch("view.json"), fetch("light.bin")]);
  const view = JSON.parse(await text.text()) as View;
  const origin = new Vector3(...view.origin);
  return {
    view,
    eye: new Vector3(...view.eye).add(origin),
    target: new Vector3(...view.target).add(origin),
    light: roughLight(
      new Float32Array(await points.arrayBuffer()),
      origin,
      view.area,
      view.exposure,
    ),
  };
}

export async function loadSketch(
  fetch: Fetch,
  preview: Preview,
  exposure: Exposure,
): Promise<Level> {
  const { vertices, triangles, parts } = preview.view;
  const file = await (await fetch("mesh.bin")).arrayBuffer();
  const roots = new Uint8Array(file, 12 * vertices, 4 * vertices);
  const colors = new Uint16Array(roots).map((root) => root * root);
  const geometry = new BufferGeometry()
    .setAttribute("position", new BufferAttribute(new Float32Array(file, 0, 3 * vertices), 3))
    .setAttribute("tint", new BufferAttribute(colors, 4, true))
    .setIndex(new BufferAttribute(new Uint32Array(file, 16 * vertices, 3 * triangles), 1));
  const material = levelMaterial({}, undefined, { ...preview.light, exposure });
  const group = new Group().add(new InstancedMesh(geometry, material, 1));
  group.position.set(...preview.view.origin);
  const places = new Map<string, Box3>();
  for (const { name, min, max } of parts) {
    const box = new Box3(new Vector3(...min), new Vector3(...max)).translate(group.position);
    places.set(name, box.union(places.get(name) ?? box));
  }
  return { group, bounds: new Box3().setFromObject(group), places, modes: ["lit", "light"] };
}
