// LLightmap's .probe files, sampled as its runtime samples them.
import { Vector3 } from "three";

import type { Triple } from "../../api/types";
import type { Field, Reading } from "./field";
import { Lattice } from "./lattice";

const VERSION = 100;
const HEADER_BYTES = 38;
const LIGHT_BYTES = 49;
const LIGHT_TYPES = ["omni", "spot", "sun"];
const WHITE = 127;
/** How far from the object the runtime puts a sun. */
const SUN_DISTANCE = 15;

interface Light {
  type: string;
  position: Vector3;
  direction: Vector3;
  color: Triple;
}

interface Probe {
  indirect: Uint8Array;
  lights: Uint8Array;
  visibilities: Uint8Array;
}

function tripleAt(view: DataView, at: number): Triple {
  return [0, 4, 8].map((step) => view.getFloat32(at + step, true)) as Triple;
}

/** The file lists each probe's lights, and then each probe's values. Both vary in length. */
function indexProbes(bytes: Uint8Array, start: number, count: number): (index: number) => Probe {
  const cutOff = new Error("It is cut off.");
  if (start + 4 * count > bytes.length) throw cutOff;
  const lists = new Uint32Array(count);
  let end = start;
  for (let i = 0; i < count; i++) {
    lists[i] = end;
    end += 1 + (bytes[end] ?? 0);
  }
  if (end + (end - start) + 2 * count > bytes.length) throw cutOff;
  return (index) => {
    const list = lists[index] ?? start;
    const listed = bytes[list] ?? 0;
    const values = end + (list - start) + 2 * index;
    return {
      lights: bytes.subarray(list + 1, list + 1 + listed),
      indirect: bytes.subarray(values, values + 3),
      visibilities: bytes.subarray(values + 3, values + 3 + listed),
    };
  };
}

/** One lamp stands for all. A listed light counts as wholly visible. */
function blend(probes: [Probe, number][], lights: Light[], place: Vector3): number[] {
  const indirect = new Vector3();
  const powers = new Map<Light | undefined, number>();
  for (const [probe, weight] of probes) {
    indirect.addScaledVector(new Vector3().fromArray(probe.indirect), weight / WHITE);
    for (const i of probe.lights) powers.set(lights[i], (powers.get(lights[i]) ?? 0) + weight);
  }
  const [offset, color] = [new Vector3(), new Vector3()];
  let [total, strongest] = [0, 0];
  for (const [light, power] of powers) {
    if (!light) continue;
    const towards =
      light.type === "sun"
        ? light.direction.clone().multiplyScalar(-SUN_DISTANCE)
        : light.position.clone().sub(place);
    const weight = power / (towards.lengthSq() + 1);
    offset.addScaledVector(towards, weight);
    color.addScaledVector(new Vector3(...light.color), weight);
    total += weight;
    strongest = Math.max(strongest, power);
  }
  offset.divideScalar(total || 1);
  const falloff = 100 / (offset.length() + 10) ** 2;
  color.multiplyScalar((strongest * falloff) / (total || 1));
  return [...indirect.toArray(), ...color.toArray(), ...offset.normalize().toArray()];
}

/** Throws the reason why it is no such file. */
export function readProbes(file: ArrayBuffer, exposure: number): Field {
  const [view, bytes] = [new DataView(file), new Uint8Array(file)];
  if (bytes.length < HEADER_BYTES || String.fromCharCode(...bytes.subarray(0, 4)) !== "Prob") {
    throw new Error("It does not begin as a probe file does.");
  }
  const version = view.getUint16(4, true);
  if (version !== VERSION) throw new Error(`It has version ${version}, not ${VERSION}.`);
  const counts = [6, 8, 10].map((at) => view.getUint16(at, true)) as Triple;
  const lattice = new Lattice(counts, tripleAt(view, 12), tripleAt(view, 24));
  if (!lattice.count || ![...lattice.first, ...lattice.spacing].every(Number.isFinite)) {
    throw new Error("Its header has no usable grid.");
  }
  const lightCount = view.getUint16(36, true);
  const probeAt = indexProbes(bytes, HEADER_BYTES + LIGHT_BYTES * lightCount, lattice.count);
  const lights = Array.from({ length: lightCount }, (_, i): Light => {
    const at = HEADER_BYTES + LIGHT_BYTES * i;
    return {
      type: LIGHT_TYPES[view.getUint8(at)] ?? "light",
      position: new Vector3(...tripleAt(view, at + 1)),
      direction: new Vector3(...tripleAt(view, at + 13)),
      color: tripleAt(view, at + 33),
    };
  });
  const describe = (index: number): Reading[] => {
    const { indirect, lights: listed, visibilities } = probeAt(index);
    const color = [...indirect].map((byte) => byte / WHITE) as Triple;
    return [
      { name: "Indirect", text: indirect.join("  "), color },
      ...[...listed].map((light, i) => ({
        name: `Light ${light}, ${lights[light]?.type ?? "missing"}`,
        text: `${Math.round((100 * (visibilities[i] ?? 0)) / WHITE)} % visible`,
        color: lights[light]?.color,
      })),
    ];
  };
  return {
    noun: "Probe",
    basis: "lamp",
    unit: 1 / exposure,
    count: lattice.count,
    lattice,
    position: (index) => lattice.position(index),
    light: (index) => blend([[probeAt(index), 1]], lights, lattice.position(index)),
    sample: (place) =>
      blend(
        lattice.around(place).map(([index, weight]) => [probeAt(index), weight]),
        lights,
        place,
      ),
    describe,
  };
}
