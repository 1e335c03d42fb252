// Shows a field's markers in the level, and the values of the one that is clicked.
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";

import { Slider } from "../ui/controls";
import { formatCount, formatNumber } from "../ui/format";
import type { Field } from "./fields/field";
import { Markers } from "./markers";
import type { Viewport } from "./viewport";

/** More than this are shown a layer at a time. */
const MOST_AT_ONCE = 300_000;
/** More than this would hide the level, and from inside any number would. */
const MOST_AT_FIRST = 1500;
const ALL = -1;

function indicesIn({ count, lattice }: Field, layer: number): number[] {
  if (!lattice || layer === ALL) return Array.from({ length: count }, (_, i) => i);
  const [nx, , nz] = lattice.counts;
  return Array.from({ length: nx * nz }, (_, i) =>
    lattice.index(i % nx, layer, Math.floor(i / nx)),
  );
}

/** Somewhat below the eye, where they show best. */
function firstLayer({ count, lattice }: Field, { rig }: Viewport): number {
  if (!lattice || (count <= MOST_AT_FIRST && !rig.flying)) return ALL;
  const place = rig.target;
  if (rig.flying) place.y = rig.camera.position.y - 0.08 * rig.distance;
  return lattice.cell(lattice.nearest(place))[1];
}

function Values({ field, index }: { field: Field; index: number }): VNode {
  const place = field.position(index).toArray();
  return (
    <dl class="pairs">
      {field.lattice && (
        <div>
          <dt>Place</dt>
          <dd>{field.lattice.cell(index).join("  ")}</dd>
        </div>
      )}
      <div>
        <dt>Position</dt>
        <dd>{place.map((value) => formatNumber(value, 4)).join("  ")}</dd>
      </div>
      {field.describe(index).map(({ name, text, color }) => (
        <div key={name}>
          <dt>
            {color && <i style={{ background: `color(srgb ${color.join(" ")})` }} />}
            {name}
          </dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Key it by `field`. */
export function FieldPanel(props: { viewport: Viewport; field: Field; name: string }): VNode {
  const { viewport, field, name } = props;
  const layers = field.lattice?.counts[1] ?? 1;
  const [layer, setLayer] = useState(() => firstLayer(field, viewport));
  const [selected, setSelected] = useState<number | null>(null);
  const markers = useMemo(() => {
    const spacing = field.lattice?.leastSpacing ?? viewport.rig.distance / 8;
    const radius = spacing * (field.basis === "cube" ? 0.42 : 0.18);
    return new Markers(field, indicesIn(field, layer), radius, viewport.exposure);
  }, [layer]);
  useLayoutEffect(() => {
    const remove = viewport.add(markers.points);
    viewport.onTap = (at) => {
      const caster = viewport.caster(at);
      setSelected(markers.pick(caster.ray, viewport.distanceToSolid(caster)));
    };
    return () => {
      remove();
      viewport.onTap = undefined;
    };
  }, [markers]);
  useLayoutEffect(() => {
    markers.select(selected);
    viewport.redraw();
  }, [markers, selected]);

  const type = (index: number): void => {
    const valid = Number.isInteger(index) && index >= 0 && index < field.count;
    setSelected(valid ? index : null);
    if (valid && layer !== ALL) setLayer(field.lattice?.cell(index)[1] ?? ALL);
  };
  const sizes = field.lattice?.counts.filter((count, axis) => axis !== 1 || count > 1);
  return (
    <section class="panel" aria-label={name}>
      <header>
        <h2>{name}</h2>
        <span class="muted">{sizes?.join(" × ") ?? formatCount(field.count, "point")}</span>
      </header>
      {layers > 1 && (
        <Slider
          label="Layer"
          range={[field.count <= MOST_AT_ONCE ? ALL : 0, layers - 1, 1]}
          value={layer}
          shown={layer === ALL ? "All" : String(layer)}
          onChange={setLayer}
        />
      )}
      <label class="line">
        {field.noun}
        <input
          type="number"
          min={0}
          max={field.count - 1}
          placeholder="Click one"
          value={selected ?? ""}
          onInput={(event) => type(event.currentTarget.valueAsNumber)}
        />
      </label>
      {selected !== null && <Values field={field} index={selected} />}
    </section>
  );
}
