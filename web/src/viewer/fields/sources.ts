// The fields that a job or a file has. Each is read when it is first wanted.
import type { Vector3 } from "three";

import type { Manifest } from "../../api/types";
import type { Fetch } from "../preview";
import type { Field } from "./field";
import { readGrid } from "./grid";
import { Lattice } from "./lattice";
import { readProbes } from "./probes";
import { readPoints, readVolume } from "./volume";

export interface FieldSource {
  /** For URLs. */
  key: string;
  name: string;
  load: () => Promise<Field>;
}

function source(key: string, name: string, read: () => Promise<Field>): FieldSource {
  let field: Field | undefined;
  return { key, name, load: async () => (field ??= await read()) };
}

/** Gives each cell's ground, if the job's preview has them. */
export type Grounds = () => Promise<number[] | undefined>;

export function jobFields(fetch: Fetch, manifest: Manifest, grounds: Grounds): FieldSource[] {
  const { probes, volume, lightgrid, exposure = 1 } = manifest;
  const { sh, points } = volume ?? {};
  const bytes = async (name: string): Promise<ArrayBuffer> => (await fetch(name)).arrayBuffer();
  return [
    probes &&
      source("probes", "Probes", async () =>
        readProbes(await bytes(probes.file), probes.indirect_exposure ?? exposure),
      ),
    volume &&
      sh &&
      source("volume", "Volume", async () => {
        const lattice = new Lattice(volume.counts, volume.first, volume.spacing);
        return readVolume(await bytes(sh), lattice, exposure);
      }),
    points &&
      source("points", "Points", async () =>
        readPoints(await (await fetch(points)).text(), exposure),
      ),
    lightgrid &&
      source("grid", "Light grid", async () => {
        const [x, z] = lightgrid.corner;
        const [file, heights] = await Promise.all([bytes(lightgrid.file), grounds()]);
        const grid = readGrid(file, exposure, [x, 0, z], lightgrid.layout);
        const above = manifest.settings.lightgrid.sample_height;
        const position = (cell: number): Vector3 =>
          grid.position(cell).setY((heights?.[cell] ?? lightgrid.ground_level ?? 0) + above);
        return { ...grid, position };
      }),
  ].filter((made) => typeof made === "object");
}

export function fileField(file: File): FieldSource {
  const isGrid = /\.dat$/i.test(file.name);
  return source("file", isGrid ? "Light grid" : "Probes", async () => {
    try {
      return (isGrid ? readGrid : readProbes)(await file.arrayBuffer(), 1);
    } catch (error) {
      throw new Error(`${file.name} cannot be opened. ${(error as Error).message}`);
    }
  });
}
