import { MathUtils, Vector3 } from "three";

import type { Triple } from "../../api/types";

/** Evenly spaced points, numbered with X fastest, then Y, then Z. */
export class Lattice {
  readonly count: number;

  constructor(
    readonly counts: Triple,
    readonly first: Triple,
    readonly spacing: Triple,
  ) {
    this.count = counts[0] * counts[1] * counts[2];
  }

  /** Along the axes that have more than one point. */
  get leastSpacing(): number {
    const spacings = this.spacing.map(Math.abs);
    const used = spacings.filter((_, axis) => this.counts[axis] !== 1);
    return used.length ? Math.min(...used) : Math.max(...spacings);
  }

  cell(index: number): Triple {
    const [nx, ny] = this.counts;
    return [index % nx, Math.floor(index / nx) % ny, Math.floor(index / (nx * ny))];
  }

  index(x: number, y: number, z: number): number {
    return x + this.counts[0] * (y + this.counts[1] * z);
  }

  position(index: number): Vector3 {
    const [x, y, z] = this.cell(index);
    const { first, spacing } = this;
    return new Vector3(
      first[0] + x * spacing[0],
      first[1] + y * spacing[1],
      first[2] + z * spacing[2],
    );
  }

  /** In spacings from the first point, and never outside. */
  locate(place: Vector3): Triple {
    return ([0, 1, 2] as const).map((axis) => {
      const along = (place.getComponent(axis) - this.first[axis]) / this.spacing[axis];
      return MathUtils.clamp(along || 0, 0, this.counts[axis] - 1);
    }) as Triple;
  }

  nearest(place: Vector3): number {
    return this.index(...(this.locate(place).map(Math.round) as Triple));
  }

  /** The points around a place, each with its trilinear weight. */
  around(place: Vector3): [number, number][] {
    const [xs = [], ys = [], zs = []] = this.locate(place).map((along): [number, number][] => [
      [Math.floor(along), 1 - (along % 1)],
      [Math.ceil(along), along % 1],
    ]);
    const corners: [number, number][] = [];
    for (const [z, wz] of zs) {
      for (const [y, wy] of ys) {
        for (const [x, wx] of xs) corners.push([this.index(x, y, z), wx * wy * wz]);
      }
    }
    return corners;
  }
}
