// Moving the camera: around a point in front of it, or flying.
import { type Box3, MathUtils, PerspectiveCamera, Vector3 } from "three";

import type { Point } from "../ui/gestures";

/** The tangent of half the view's height, as in the thumbnail. */
export const SPREAD = 0.55;
const STEEPEST = 1.55;
const RADIANS_A_PIXEL = 0.005;

export class Rig {
  readonly camera = new PerspectiveCamera(2 * MathUtils.radToDeg(Math.atan(SPREAD)));
  flying = false;
  /** To the point that it orbits. It sets the speed too. */
  distance = 1;

  constructor() {
    this.camera.rotation.order = "YXZ";
  }

  get target(): Vector3 {
    return this.camera.localToWorld(new Vector3(0, 0, -this.distance));
  }

  look(eye: Vector3, target: Vector3): void {
    this.camera.position.copy(eye);
    this.camera.lookAt(target);
    this.distance = eye.distanceTo(target) || 1;
  }

  /** From `side`, or else from the side that it is on. */
  frame(box: Box3, side?: Vector3): void {
    const middle = box.getCenter(new Vector3());
    const radius = box.getSize(new Vector3()).length() / 2 || this.distance / 4;
    const away = (side ?? this.camera.position.clone().sub(middle)).clone();
    away.setLength((1.1 * radius) / SPREAD / Math.min(this.camera.aspect, 1));
    this.look(away.add(middle), middle);
  }

  turn({ x, y }: Point): void {
    const { target, camera } = this;
    camera.rotation.y -= x * RADIANS_A_PIXEL;
    camera.rotation.x -= y * RADIANS_A_PIXEL;
    camera.rotation.x = MathUtils.clamp(camera.rotation.x, -STEEPEST, STEEPEST);
    if (!this.flying) camera.position.add(target.sub(this.target));
  }

  /** In its own axes, and in lengths of `distance`. */
  move(right: number, up: number, back: number): void {
    const step = new Vector3(right, up, back).applyQuaternion(this.camera.quaternion);
    this.camera.position.addScaledVector(step, this.distance);
  }

  zoom(factor: number): void {
    this.move(0, 0, this.flying ? -0.6 * Math.log(factor) : 1 / factor - 1);
    if (!this.flying) this.distance /= factor;
  }

  /** Spends the depth buffer on what can be seen. */
  fitDepth(bounds: Box3, aspect: number): void {
    const { camera } = this;
    const size = bounds.getSize(new Vector3()).length();
    camera.far = 2 * (bounds.distanceToPoint(camera.position) + size + this.distance);
    camera.near = Math.max(this.distance / 100, camera.far / 200_000);
    camera.aspect = aspect;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }
}
