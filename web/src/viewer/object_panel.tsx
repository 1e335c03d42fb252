// Puts the test object in the level, lets it be dragged, and holds its controls.
import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Plane, Sphere, Vector3 } from "three";

import { useLoad } from "../api/hooks";
import type { ShadowLight } from "../api/types";
import { Failure } from "../ui/action";
import { Chip, Segments, Select, Slider } from "../ui/controls";
import { formatNumber } from "../ui/format";
import type { Point } from "../ui/gestures";
import type { FieldSource } from "./fields/sources";
import { type Finish, type Shadow, TestObject } from "./test_object";
import type { Grip, Viewport } from "./viewport";

const UP = new Vector3(0, 1, 0);
/** The first radius, as a share of the distance from the camera. */
const SIZE = 0.08;

export interface Lighting {
  fields: FieldSource[];
  shadows: { light: ShadowLight; load: () => Promise<Shadow> }[];
  exposure: number;
}

/** Just before what is seen at a point of the view. */
function placeAt(viewport: Viewport, at: Point, radius: number): Vector3 {
  const caster = viewport.caster(at);
  const solid = viewport.distanceToSolid(caster);
  if (solid === Infinity) return caster.ray.at(viewport.rig.distance, new Vector3());
  const place = caster.ray.at(Math.max(solid - 2.5 * radius, solid / 2), new Vector3());
  return place.addScaledVector(UP, radius);
}

/** A drag keeps the height, or with Shift changes only that. */
function gripOf(
  viewport: Viewport,
  ball: Sphere,
  start: Point,
  move: (to: Vector3) => void,
): Grip | null {
  if (!viewport.caster(start).ray.intersectsSphere(ball)) return null;
  const place = ball.center.clone();
  let last = start;
  return (at, lifting) => {
    const sight = place.clone().sub(viewport.rig.camera.position);
    // Seen from near its own height, a level plane would throw the ball far off.
    const edgeOn = Math.abs(sight.y) < 0.12 * sight.length();
    const normal = lifting || edgeOn ? sight.clone().setY(0).normalize() : UP;
    const plane = new Plane().setFromNormalAndCoplanarPoint(normal, place);
    const [from, to] = [last, at].map((point) =>
      viewport.caster(point).ray.intersectPlane(plane, new Vector3()),
    );
    last = at;
    if (!from || !to) return;
    const step = to.sub(from).clampLength(0, sight.length() / 4);
    if (lifting) step.set(0, step.y, 0);
    else if (edgeOn) step.addScaledVector(normal, 3 * step.y).setY(0);
    move(place.add(step).clone());
  };
}

function NumberField(props: {
  label: string;
  value: number;
  onChange: (value: number) => void;
}): VNode {
  // What is being typed must outlast a redraw.
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <input
      type="number"
      step="any"
      aria-label={props.label}
      value={typed ?? formatNumber(props.value, 4)}
      onInput={(event) => setTyped(event.currentTarget.value)}
      onChange={({ currentTarget: { valueAsNumber } }) => {
        setTyped(null);
        if (Number.isFinite(valueAsNumber)) props.onChange(valueAsNumber);
      }}
    />
  );
}

function ShadowControls(props: { finish: Finish; change: (part: Partial<Finish>) => void }): VNode {
  const { finish, change } = props;
  const side = 2 * finish.pcf + 1;
  return (
    <>
      <Slider
        label="Bias"
        range={[0, 8, 0.1]}
        value={finish.bias}
        shown={`${finish.bias.toFixed(1)} ×`}
        onChange={(bias) => change({ bias })}
      />
      <Slider
        label="PCF"
        range={[0, 4, 1]}
        value={finish.pcf}
        shown={finish.pcf ? `${side} × ${side}` : "Off"}
        onChange={(pcf) => change({ pcf })}
      />
    </>
  );
}

export function ObjectPanel(props: { viewport: Viewport; lighting: Lighting }): VNode {
  const { viewport, lighting } = props;
  const [object] = useState(() => new TestObject(viewport.exposure, lighting.exposure));
  const [ball, setBall] = useState(() => {
    const { clientWidth, clientHeight } = viewport.canvas;
    const at = { x: 0.42 * clientWidth, y: 0.72 * clientHeight };
    const radius = SIZE * placeAt(viewport, at, 0).distanceTo(viewport.rig.camera.position);
    return new Sphere(placeAt(viewport, at, radius), Number(radius.toPrecision(2)));
  });
  const [source, setSource] = useState(lighting.fields[0]?.key ?? "");
  const [lamp, setLamp] = useState(lighting.shadows.length ? "0" : "baked");
  const [finish, setFinish] = useState<Finish>({
    ambient: true,
    diffuse: true,
    specular: true,
    smooth: true,
    bias: 1,
    pcf: 1,
  });
  const field = useLoad(() => lighting.fields.find(({ key }) => key === source)?.load(), [source]);
  const shadow = useLoad(() => lighting.shadows[Number(lamp)]?.load(), [lamp]);
  const change = (part: Partial<Finish>): void => setFinish({ ...finish, ...part });
  const move = (to: Vector3): void => setBall(new Sphere(to, ball.radius));

  useLayoutEffect(() => viewport.add(object.mesh), []);
  useLayoutEffect(() => () => shadow.value?.depths.dispose(), [shadow.value]);
  useLayoutEffect(() => {
    object.mesh.position.copy(ball.center);
    object.mesh.scale.setScalar(ball.radius);
    object.light(field.value, shadow.value, finish);
    viewport.redraw();
    viewport.onPress = (at) => gripOf(viewport, ball, at, move);
    viewport.onDoubleTap = (at) => move(placeAt(viewport, at, ball.radius));
    return () => (viewport.onPress = viewport.onDoubleTap = undefined);
  }, [ball, field.value, shadow.value, finish]);

  const error = field.error ?? shadow.error;
  const lamps = lighting.shadows.map(({ light }, i) => [String(i), light.name] as const);
  return (
    <section class="panel" aria-label="Test object" aria-busy={field.loading || shadow.loading}>
      <header>
        <h2>Test object</h2>
        <Segments
          label="Shading"
          choices={[
            ["smooth", "Smooth"],
            ["flat", "Flat"],
          ]}
          value={finish.smooth ? "smooth" : "flat"}
          onChange={(shading) => change({ smooth: shading === "smooth" })}
        />
      </header>
      {error && <Failure message={error.message} />}
      {lighting.fields.length > 0 && (
        <div class="line">
          Lit by
          <Select
            label="Lit by"
            choices={lighting.fields.map(({ key, name }) => [key, name])}
            value={source}
            onChange={setSource}
          />
        </div>
      )}
      <div class="row">
        {(["Ambient", "Diffuse", "Specular"] as const).map((name) => {
          const key = name.toLowerCase() as Lowercase<typeof name>;
          return (
            <Chip key={key} on={finish[key]} onChange={(on) => change({ [key]: on })}>
              {name}
            </Chip>
          );
        })}
      </div>
      {lamps.length > 0 && (
        <div class="line">
          Shadow map
          <Select
            label="Shadow map"
            choices={[...lamps, ["baked", "None"]]}
            value={lamp}
            onChange={setLamp}
          />
        </div>
      )}
      {lamp !== "baked" && <ShadowControls finish={finish} change={change} />}
      <div class="line">
        Position
        <div class="numbers">
          {["X", "Y", "Z"].map((label, axis) => (
            <NumberField
              key={label}
              label={label}
              value={ball.center.getComponent(axis)}
              onChange={(value) => move(ball.center.clone().setComponent(axis, value))}
            />
          ))}
        </div>
      </div>
      <div class="line">
        Radius
        <NumberField
          label="Radius"
          value={ball.radius}
          onChange={(radius) => radius > 0 && setBall(new Sphere(ball.center, radius))}
        />
      </div>
      <p class="muted">Drag it, with Shift to lift it. Double-click to put it somewhere.</p>
    </section>
  );
}
