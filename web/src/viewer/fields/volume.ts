// Probes with spherical harmonics: a volume's lattice, and the points that a job names.
import { SphericalHarmonics3, Vector3 } from "three";

import type { Triple } from "../../api/types";
import { formatNumber } from "../../ui/format";
import { type Field, type Reading, SIDES } from "./field";
import type { Lattice } from "./lattice";

const FLOATS = 27;

function describe(terms: ArrayLike<number>, exposure: number): Reading[] {
  const harmonics = new SphericalHarmonics3().fromArray(terms);
  return SIDES.map((name, side) => {
    const normal = new Vector3().setComponent(side >> 1, side & 1 ? -1 : 1);
    const light = harmonics.getIrradianceAt(normal, new Vector3()).divideScalar(Math.PI).toArray();
    const color = light.map((value) => Math.max(value * exposure, 0) ** (1 / 2.2)) as Triple;
    return { name, text: light.map((value) => formatNumber(value)).join("  "), color };
  });
}

export function readVolume(file: ArrayBuffer, lattice: Lattice, exposure: number): Field {
  const light = (index: number): Float32Array => new Float32Array(file, 4 * FLOATS * index, FLOATS);
  return {
    noun: "Probe",
    basis: "harmonics",
    unit: 1,
    count: lattice.count,
    lattice,
    position: (index) => lattice.position(index),
    light,
    sample: (place) =>
      lattice
        .around(place)
        .reduce(
          (sum, [index, weight]) => light(index).map((term, i) => (sum[i] ?? 0) + weight * term),
          new Float32Array(FLOATS),
        ),
    describe: (index) => describe(light(index), exposure),
  };
}

export function readPoints(text: string, exposure: number): Field {
  const { probes } = JSON.parse(text) as { probes: { position: Triple; sh: number[] }[] };
  const position = (index: number): Vector3 => new Vector3(...(probes[index]?.position ?? []));
  const light = (index: number): number[] => probes[index]?.sh ?? [];
  const sample = (place: Vector3): number[] => {
    const distances = probes.map((_, index) => position(index).distanceTo(place));
    return light(distances.indexOf(distances.reduce((a, b) => Math.min(a, b))));
  };
  return {
    noun: "Point",
    basis: "harmonics",
    unit: 1,
    count: probes.length,
    position,
    light,
    sample,
    describe: (index) => describe(light(index), exposure),
  };
}
