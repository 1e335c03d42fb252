// League's light grid. The game's axes are the viewer's (x, y, -z).
import type { Triple } from "../../api/types";
import { type Field, SIDES } from "./field";
import { Lattice } from "./lattice";

const VERSION = 3;
const HEADER_BYTES = 32;
const CELL_BYTES = 24;
/** What a cell's slots are called, and which of them hold the viewer's six sides. */
const LAYOUTS = {
  cube: { names: SIDES, slots: [0, 1, 2, 3, 5, 4] },
  wiki: { names: ["+X", "−X", "+Z", "−Z", "Sky", "Bounce"], slots: [0, 1, 4, 5, 3, 2] },
};
/** A skin's own glow, which the header's fullbright scales. */
const SELF_ILLUMINATION = 0.5;

/** The file has no corner, height or layout. Throws the reason why it is no such file. */
export function readGrid(
  file: ArrayBuffer,
  exposure: number,
  corner: Triple = [0, 0, 0],
  layout: keyof typeof LAYOUTS = "cube",
): Field {
  const [view, bytes] = [new DataView(file), new Uint8Array(file)];
  if (bytes.length < HEADER_BYTES || view.getUint32(0, true) !== VERSION) {
    throw new Error(`It does not begin as a light grid of version ${VERSION} does.`);
  }
  const start = view.getUint32(4, true);
  const [width, height] = [view.getInt32(8, true), view.getInt32(12, true)];
  const float = (at: number): number => view.getFloat32(at, true);
  const [across, along] = [float(16) / width, float(20) / height];
  if (![width, height, across, along].every((size) => size > 0 && size < Infinity)) {
    throw new Error("Its header has no usable grid.");
  }
  if (start + CELL_BYTES * width * height > bytes.length) throw new Error("It is cut off.");
  const [scale, glow] = [(4 * float(24)) / 255, float(28) * SELF_ILLUMINATION];
  const first: Triple = [corner[0] + across / 2, corner[1], -corner[2] - along / 2];
  const lattice = new Lattice([width, 1, height], first, [across, 1, -along]);

  /** A slot holds blue first. */
  const stored = (cell: number, slot: number, channel: number): number =>
    bytes[start + CELL_BYTES * cell + 4 * slot + 2 - channel] ?? 0;
  const light = (cell: number): number[] => {
    const sides = [];
    for (const slot of LAYOUTS[layout].slots)
      for (let i = 0; i < 3; i++) sides.push(scale * stored(cell, slot, i));
    return sides;
  };
  return {
    noun: "Cell",
    basis: "cube",
    unit: 1 / exposure,
    count: lattice.count,
    lattice,
    position: (cell) => lattice.position(cell),
    light,
    sample: (place) => light(lattice.nearest(place)).map((side) => Math.min(side + glow, 1)),
    describe: (cell) =>
      LAYOUTS[layout].names.map((name, slot) => {
        const values = [0, 1, 2].map((channel) => stored(cell, slot, channel));
        const color = values.map((byte) => scale * byte) as Triple;
        return { name, text: values.join("  "), color };
      }),
  };
}
