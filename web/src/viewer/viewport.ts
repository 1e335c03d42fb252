// A canvas with a scene and a camera. It draws only when something has changed.
import {
  Box3,
  Color,
  LinearSRGBColorSpace,
  type Material,
  type Mesh,
  type Object3D,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";

import type { Triple } from "../api/types";
import { type Point, watchGestures } from "../ui/gestures";
import { Rig, SPREAD } from "./rig";
import { display, type Exposure } from "./shading";

const BACKDROP: Triple = [0.075, 0.078, 0.09];
const MOVE_KEYS: Record<string, Triple> = {
  KeyW: [0, 0, -1],
  KeyS: [0, 0, 1],
  KeyA: [-1, 0, 0],
  KeyD: [1, 0, 0],
  KeyQ: [0, -1, 0],
  KeyE: [0, 1, 0],
};
/** In pixels of dragging a second. */
const TURN_KEYS: Record<string, [number, number]> = {
  ArrowLeft: [-300, 0],
  ArrowRight: [300, 0],
  ArrowUp: [0, -200],
  ArrowDown: [0, 200],
};
const LONGEST_STEP_SECONDS = 0.1;

/** Follows the pointer. `other` is as for gestures. */
export type Grip = (at: Point, other: boolean) => void;

export class Viewport {
  readonly rig = new Rig();
  readonly scene = new Scene();
  sky: Triple = [0, 0, 0];
  bounds = new Box3();
  /** What rays from the pointer stop at. */
  solid: Object3D | null = null;
  /** May take over a drag that starts there. */
  onPress?: (at: Point) => Grip | null;
  onTap?: (at: Point) => void;
  onDoubleTap?: (at: Point) => void;

  private readonly renderer: WebGLRenderer;
  private readonly observer = new ResizeObserver(() => this.redraw());
  private readonly held = new Set<string>();
  private hurrying = false;
  private frame = 0;
  private lastTime = 0;

  /** Throws without WebGL 2. */
  constructor(
    readonly canvas: HTMLCanvasElement,
    readonly exposure: Exposure,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.outputColorSpace = LinearSRGBColorSpace;
    this.observer.observe(canvas);
    canvas.addEventListener("webglcontextrestored", () => this.redraw());
    this.watchPointer();
    this.watchKeys();
  }

  /** Returns a function that takes it away and frees its buffers. */
  add(object: Object3D): () => void {
    this.scene.add(object);
    this.redraw();
    return () => {
      object.removeFromParent().traverse((child) => {
        const { geometry, material } = child as Partial<Mesh<Mesh["geometry"], Material>>;
        geometry?.dispose();
        material?.dispose();
      });
      this.redraw();
    };
  }

  caster({ x, y }: Point): Raycaster {
    const { clientWidth, clientHeight } = this.canvas;
    this.rig.fitDepth(this.bounds, clientWidth / clientHeight);
    const caster = new Raycaster();
    const at = new Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight);
    caster.setFromCamera(at, this.rig.camera);
    return caster;
  }

  /** Along the caster's ray; Infinity if there is nothing. */
  distanceToSolid(caster: Raycaster): number {
    this.solid?.updateMatrixWorld();
    return (this.solid && caster.intersectObject(this.solid)[0]?.distance) ?? Infinity;
  }

  /** How far a camera can get from the middle of a box towards `eye` before a wall hides it. */
  clearance(box: Box3, eye: Vector3): number {
    const middle = box.getCenter(new Vector3());
    const caster = new Raycaster(middle, eye.clone().sub(middle).normalize());
    const inside = caster.ray.intersectBox(box, new Vector3())?.distanceTo(middle) ?? 0;
    caster.near = 1.5 * inside;
    return 0.95 * this.distanceToSolid(caster);
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame((time) => {
      this.frame = 0;
      this.step(Math.min((time - this.lastTime) / 1000, LONGEST_STEP_SECONDS));
      this.lastTime = time;
      this.draw();
      if (this.held.size) this.redraw();
    });
  }

  dispose(): void {
    this.observer.disconnect();
    cancelAnimationFrame(this.frame);
    // No further frame is asked for while one seems to be on its way.
    this.frame = -1;
    this.renderer.dispose();
    this.renderer.forceContextLoss();
  }

  private draw(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (!width || !height) return;
    const { renderer } = this;
    const ratio = Math.min(devicePixelRatio, 2);
    if (
      ratio !== renderer.getPixelRatio() ||
      !renderer.getSize(new Vector2()).equals(new Vector2(width, height))
    ) {
      renderer.setDrawingBufferSize(width, height, ratio);
    }
    const sky = Math.max(...this.sky) > 0 ? display(this.sky, this.exposure.value) : BACKDROP;
    renderer.setClearColor(new Color(...sky));
    this.rig.fitDepth(this.bounds, width / height);
    renderer.render(this.scene, this.rig.camera);
  }

  private step(seconds: number): void {
    const reach = seconds * (this.hurrying ? 2.5 : 0.7);
    for (const key of this.held) {
      const [move, turn] = [MOVE_KEYS[key], TURN_KEYS[key]];
      if (move) this.rig.move(move[0] * reach, move[1] * reach, move[2] * reach);
      if (turn) this.rig.turn({ x: turn[0] * seconds, y: turn[1] * seconds });
    }
  }

  private watchPointer(): void {
    let grip: Grip | null = null;
    watchGestures(this.canvas, {
      press: (at) => (grip = this.onPress?.(at) ?? null),
      drag: (at, moved, other) => {
        const scale = (2 * SPREAD) / this.canvas.clientHeight;
        if (grip) grip(at, other);
        else if (other) this.rig.move(-moved.x * scale, moved.y * scale, 0);
        else this.rig.turn(moved);
        this.redraw();
      },
      zoom: (_, factor) => {
        this.rig.zoom(factor);
        this.redraw();
      },
      tap: (at) => this.onTap?.(at),
      doubleTap: (at) => this.onDoubleTap?.(at),
    });
  }

  private watchKeys(): void {
    this.canvas.onkeydown = (event) => {
      this.hurrying = event.shiftKey;
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (!(event.code in MOVE_KEYS || event.code in TURN_KEYS)) return;
      event.preventDefault();
      if (this.held.has(event.code)) return;
      this.held.add(event.code);
      // A short press moves too, however slow the frames are.
      this.step(1 / 30);
      this.lastTime = performance.now();
      this.redraw();
    };
    this.canvas.onkeyup = (event) => {
      this.hurrying = event.shiftKey;
      this.held.delete(event.code);
    };
    this.canvas.onblur = () => this.held.clear();
  }
}
