import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { formatNumber } from "../ui/format";

/** The farm keeps a sample for each of so many seconds. */
const SECONDS = 300;

/** The least of 1, 2, 5, 10, 20 and so on that is no smaller. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}

/** `samples` are times and values, the oldest first. */
export function Plot(props: { title: string; unit: string; samples: [number, number][] }): VNode {
  const { title, unit, samples } = props;
  const [pointed, setPointed] = useState<number | null>(null);
  const [now = 0] = samples.at(-1) ?? [];
  const points = samples.map(([time, value]) => ({ x: SECONDS - (now - time), value }));
  const peak = Math.max(0, ...points.map(({ value }) => value));
  const top = roundUp(peak);
  const line = points.map(({ x, value }) => `${x},${100 - (100 * value) / top}`).join(" ");
  const shown = points.find(({ x }) => x >= (pointed ?? SECONDS));
  return (
    <section class="card plot" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <p class="muted">
          <strong>{formatNumber(shown?.value ?? 0)}</strong> {unit}
          {shown && pointed !== null && `, ${Math.round(SECONDS - shown.x)} s ago`}
        </p>
      </header>
      <div class="axes">
        <span>{top}</span>
        <svg
          viewBox={`0 0 ${SECONDS} 100`}
          preserveAspectRatio="none"
          role="img"
          aria-label={`At most ${formatNumber(peak)} ${unit} in the last five minutes`}
          onPointerMove={({ clientX, currentTarget }) => {
            const { left, width } = currentTarget.getBoundingClientRect();
            setPointed((SECONDS * (clientX - left)) / width);
          }}
          onPointerLeave={() => setPointed(null)}
        >
          <path class="rules" d={`M0 0H${SECONDS}M0 50H${SECONDS}M0 100H${SECONDS}`} />
          <polygon points={`${points[0]?.x ?? SECONDS},100 ${line} ${SECONDS},100`} />
          <polyline points={line} />
          {shown && pointed !== null && <path class="pointer" d={`M${shown.x} 0V100`} />}
        </svg>
        <span>0</span>
        <p>
          <span>5 minutes ago</span>
          <span>now</span>
        </p>
      </div>
    </section>
  );
}
