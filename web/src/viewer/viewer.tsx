// The 3D view with its toolbars.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Box3, Box3Helper, type Material, Vector3 } from "three";

import { useLoad } from "../api/hooks";
import { setQuery } from "../route";
import { Failure } from "../ui/action";
import { Busy, Chip, ExposureSlider, IconButton, Segments } from "../ui/controls";
import { formatNumber } from "../ui/format";
import { FieldPanel } from "./field_panel";
import type { Field } from "./fields/field";
import { type Level, showMode } from "./level";
import type { Mode } from "./level_material";
import { type Lighting, ObjectPanel } from "./object_panel";
import type { Preview } from "./preview";
import type { Exposure } from "./shading";
import { Viewport } from "./viewport";

const MODE_NAMES: Record<Mode, string> = {
  lit: "Lit",
  light: "Light only",
  ao: "AO",
  density: "Texel density",
  charts: "Charts",
};
const FROM_ABOVE = new Vector3(0.42, 0.62, 0.62);
const HIGHLIGHT = 0xffae21;

export interface Content {
  /** The uniform that the level's materials hold. */
  exposure: Exposure;
  preview?: Preview;
  level?: Level;
  lighting?: Lighting;
  /** The key of the field to show unless the URL says otherwise. */
  firstField?: string;
  /** A remark over the picture. */
  note?: string;
  loading: boolean;
  error?: Error;
}

function boundsOf(field: Field): Box3 {
  const ends = field.lattice ? [0, field.count - 1] : [...Array(field.count).keys()];
  const box = new Box3().setFromPoints(ends.map((index) => field.position(index)));
  return box.expandByScalar((field.lattice?.leastSpacing ?? 1) / 2);
}

function useViewport(
  exposure: Exposure,
): [(canvas: HTMLCanvasElement | null) => void, Viewport | Error | undefined] {
  const [canvas, setCanvas] = useState<HTMLCanvasElement | null>(null);
  const [viewport, setViewport] = useState<Viewport | Error>();
  useLayoutEffect(() => {
    if (!canvas) return;
    try {
      const made = new Viewport(canvas, exposure);
      setViewport(made);
      return () => made.dispose();
    } catch {
      setViewport(new Error("The 3D view needs WebGL 2, which this browser has turned off."));
    }
  }, [canvas]);
  return [setCanvas, viewport];
}

/** Turns the camera to what has those names, and outlines it until the next click. */
function useFraming(viewport?: Viewport, level?: Level, names?: string[] | null): void {
  useLayoutEffect(() => {
    const box = new Box3();
    for (const name of names ?? []) box.union(level?.places.get(name) ?? box);
    if (!viewport || box.isEmpty()) return;
    viewport.rig.frame(box);
    // A wall must not come between the camera and the mesh.
    const { target, camera, distance } = viewport.rig;
    const clear = viewport.clearance(box, camera.position);
    viewport.rig.look(target.clone().lerp(camera.position, Math.min(clear / distance, 1)), target);
    const outline = new Box3Helper(box, HIGHLIGHT);
    Object.assign(outline.material as Material, { depthTest: false, transparent: true });
    const remove = viewport.add(outline);
    viewport.canvas.addEventListener("click", remove, { once: true });
    return remove;
  }, [viewport, level, names]);
}

function DensityScale({ mean }: { mean: number }): VNode {
  return (
    <p class="tag scale">
      {formatNumber(mean / 4, 2)} <i /> {formatNumber(mean * 4, 2)} texels a metre
    </p>
  );
}

export function Viewer(props: {
  content: Content;
  query: URLSearchParams;
  framed?: string[] | null;
}): VNode {
  const { content, query } = props;
  const { preview, level, lighting } = content;
  const [setCanvas, made] = useViewport(content.exposure);
  const viewport = made instanceof Viewport ? made : undefined;
  const frame = useRef<HTMLDivElement>(null);
  const [stops, setStops] = useState(0);
  const [flying, setFlying] = useState(false);
  const [placed, setPlaced] = useState(false);
  const mode = level?.modes.find((offered) => offered === query.get("mode")) ?? "lit";
  const source = lighting?.fields.find(
    ({ key }) => key === (query.get("show") ?? content.firstField),
  );
  const loaded = useLoad(() => source?.load(), [source]);
  const field = loaded.loading ? undefined : loaded.value;
  const mayTest = !!lighting && lighting.fields.length + lighting.shadows.length > 0;
  const testing = mayTest && query.has("object");

  const goHome = (): void => {
    if (!viewport) return;
    if (preview) viewport.rig.look(preview.eye, preview.target);
    else viewport.rig.frame(viewport.bounds, FROM_ABOVE);
    viewport.rig.flying = !!preview?.view.inside;
    setFlying(viewport.rig.flying);
    viewport.redraw();
  };
  useLayoutEffect(() => {
    if (!viewport || !level) return;
    viewport.solid = level.group;
    return viewport.add(level.group);
  }, [viewport, level]);
  useLayoutEffect(() => {
    const bounds = level?.bounds ?? (field && !content.loading ? boundsOf(field) : undefined);
    if (!viewport || !bounds) return;
    viewport.bounds = bounds;
    if (!placed) goHome();
    setPlaced(true);
  }, [viewport, level, field, content.loading]);
  useLayoutEffect(() => level && showMode(level, mode), [level, mode]);
  useLayoutEffect(() => {
    if (!viewport) return;
    content.exposure.value = (preview?.view.exposure ?? lighting?.exposure ?? 1) * 2 ** stops;
    viewport.sky = mode === "lit" && preview?.view.inside ? preview.view.sky : [0, 0, 0];
    viewport.rig.flying = flying;
    viewport.redraw();
  }, [viewport, preview, lighting, stops, mode, flying]);
  useFraming(viewport, level, props.framed);

  const error = made instanceof Error ? made : (content.error ?? loaded.error);
  const busy = !error && (content.loading || loaded.loading);
  const enlarge = (): void =>
    void (document.fullscreenElement
      ? document.exitFullscreen()
      : frame.current?.requestFullscreen());
  return (
    <div class="viewer" ref={frame}>
      <div class="toolbar">
        {level && (
          <Segments
            label="Show"
            choices={level.modes.map((offered) => [offered, MODE_NAMES[offered]])}
            value={mode}
            onChange={(chosen) => setQuery({ mode: chosen })}
          />
        )}
        <div class="row">
          {lighting?.fields.map(({ key, name }) => (
            <Chip
              key={key}
              on={key === source?.key}
              onChange={(on) => setQuery({ show: on ? key : "none" })}
            >
              {name}
            </Chip>
          ))}
          {mayTest && (
            <Chip on={testing} onChange={(on) => setQuery({ object: on ? "on" : null })}>
              Test object
            </Chip>
          )}
        </div>
      </div>
      <div class="stage">
        <div class="screen" aria-busy={busy}>
          <canvas
            ref={setCanvas}
            tabIndex={0}
            role="img"
            aria-label="The level. W, A, S, D, Q and E move, and the arrow keys turn."
          />
          {content.note && <p class="tag">{content.note}</p>}
          {mode === "density" && level?.density && <DensityScale mean={level.density} />}
          {busy && <Busy>Loading…</Busy>}
          {error && <Failure message={error.message} />}
        </div>
        {viewport && placed && (
          <div class="panels">
            {field && source && (
              <FieldPanel key={field} viewport={viewport} field={field} name={source.name} />
            )}
            {testing && <ObjectPanel viewport={viewport} lighting={lighting} />}
          </div>
        )}
      </div>
      <div class="toolbar">
        <ExposureSlider stops={stops} onChange={setStops} />
        <div class="row">
          <p class="muted hint">
            Drag to {flying ? "look" : "orbit"} · scroll or <kbd>W</kbd>
            <kbd>A</kbd>
            <kbd>S</kbd>
            <kbd>D</kbd> to move
          </p>
          <Segments
            label="Camera"
            choices={[
              ["orbit", "Orbit"],
              ["fly", "Fly"],
            ]}
            value={flying ? "fly" : "orbit"}
            onChange={(way) => setFlying(way === "fly")}
          />
          <IconButton icon="home" label="Back to the first view" onClick={goHome} />
          {document.fullscreenEnabled && (
            <IconButton icon="expand" label="Full screen" onClick={enlarge} />
          )}
        </div>
      </div>
    </div>
  );
}
