// Mouse, pen and touch on a canvas. Positions are in CSS pixels from its top left corner.

export interface Point {
  x: number;
  y: number;
}

export interface Gestures {
  press?: (at: Point) => void;
  /** `other` is for Shift, a further button or two fingers. */
  drag: (at: Point, moved: Point, other: boolean) => void;
  /** Over 1 is closer. */
  zoom: (at: Point, factor: number) => void;
  tap?: (at: Point) => void;
  doubleTap?: (at: Point) => void;
  hover?: (at: Point) => void;
}

/** A press that moves less than this is a tap. */
const TAP_PIXELS = 5;
const WHEEL_PIXELS_TO_DOUBLE = 400;
const LINE_PIXELS = 30;

const apart = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y);

export function watchGestures(element: HTMLElement, gestures: Gestures): void {
  const pointers = new Map<number, Point>();
  let travel = 0;
  const place = ({ clientX, clientY }: MouseEvent): Point => {
    const { left, top } = element.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, place(event));
    travel = pointers.size > 1 || event.button ? Infinity : 0;
    gestures.press?.(place(event));
  };
  element.onpointermove = (event) => {
    const [last, at] = [pointers.get(event.pointerId), place(event)];
    if (!last) return gestures.hover?.(at);
    const second = [...pointers.values()].find((point) => point !== last);
    const moved = { x: (at.x - last.x) / pointers.size, y: (at.y - last.y) / pointers.size };
    pointers.set(event.pointerId, at);
    travel += apart(at, last);
    gestures.drag(at, moved, !!second || event.shiftKey || event.buttons > 1);
    if (second) gestures.zoom(at, (apart(at, second) + 1) / (apart(last, second) + 1));
  };
  element.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travel < TAP_PIXELS) gestures.tap?.(place(event));
  };
  element.onpointercancel = (event) => pointers.delete(event.pointerId);
  element.ondblclick = (event) => gestures.doubleTap?.(place(event));
  element.oncontextmenu = (event) => event.preventDefault();
  element.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? LINE_PIXELS : 1);
    gestures.zoom(place(event), 2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE));
  };
}
