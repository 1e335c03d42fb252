// Paints the part of a picture that is in view, and pans and zooms it.
import { type Point, watchGestures } from "../ui/gestures";
import { halfToNumber, type Picture } from "./picture";

const GAMMA = 2.2;
const MOST_PIXELS_A_TEXEL = 96;
const KEY_PIXELS = 48;
const KEY_MOVES: Record<string, Point> = {
  ArrowLeft: { x: KEY_PIXELS, y: 0 },
  ArrowRight: { x: -KEY_PIXELS, y: 0 },
  ArrowUp: { x: 0, y: KEY_PIXELS },
  ArrowDown: { x: 0, y: -KEY_PIXELS },
};
const KEY_ZOOMS: Record<string, number> = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 };

export interface Look {
  picture: Picture;
  /** Stretched over the first, and shown to the right of `wipe`, a share of the canvas. */
  other: Picture | undefined;
  wipe: number;
  /** What takes an EXR's light to white. */
  exposure: number;
  stops: number;
  /** One of them as grey, or -1 for the colour. */
  channel: number;
}

type Shade = (stored: number) => number;

/** Depths and distances are spread from black to white. */
function spanOf({ data }: Picture): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (let i = 0; i < data.length; i += 4) {
    const value = data[i] ?? 0;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

function tabled(size: number, shade: Shade): Shade {
  const table = new Uint8ClampedArray(size).map((_, stored) => shade(stored));
  return (stored) => table[stored] ?? 0;
}

/** From a stored value to a byte on the screen. */
function shadeOf({ data, channels }: Picture, look: Look, span: [number, number]): Shade {
  const gain = 2 ** look.stops;
  if (data instanceof Uint8Array) return tabled(1 << 8, (byte) => byte * gain ** (1 / GAMMA));
  const light: Shade = (value) => 255 * (value * look.exposure * gain) ** (1 / GAMMA);
  if (data instanceof Uint16Array) return tabled(1 << 16, (half) => light(halfToNumber(half)));
  const [low, high] = span;
  return channels === 1 ? (value) => (255 * gain * (value - low)) / (high - low || 1) : light;
}

export class Easel {
  private look?: Look;
  private span: [number, number] = [0, 1];
  private shades: Shade[] = [];
  /** The picture's top left corner and its width, in CSS pixels. Undefined keeps it fitted. */
  private place?: Point & { width: number };
  private frame = 0;
  private readonly observer = new ResizeObserver(() => this.repaint());

  /** `onPoint` gets shares of the picture's width and height. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly onPoint: (at: Point) => void,
  ) {
    this.observer.observe(canvas);
    watchGestures(canvas, {
      drag: (_, moved) => this.move(moved),
      zoom: (at, factor) => this.zoom(at, factor),
      hover: (at) => this.point(at),
      tap: (at) => this.point(at),
      doubleTap: () => this.fit(),
    });
    canvas.onkeydown = (event) => {
      const [moved, factor] = [KEY_MOVES[event.key], KEY_ZOOMS[event.key]];
      if (event.ctrlKey || event.metaKey || event.altKey || !(moved ?? factor)) return;
      event.preventDefault();
      const middle = { x: canvas.clientWidth / 2, y: canvas.clientHeight / 2 };
      if (moved) this.move(moved);
      if (factor) this.zoom(middle, factor);
      this.point(middle);
    };
  }

  show(look: Look): void {
    const { picture, other } = look;
    if (picture !== this.look?.picture && picture.channels === 1) this.span = spanOf(picture);
    this.look = look;
    this.shades = [picture, other ?? []].flat().map((each) => shadeOf(each, look, this.span));
    this.repaint();
  }

  fit(): void {
    this.place = undefined;
    this.repaint();
  }

  dispose(): void {
    this.observer.disconnect();
    cancelAnimationFrame(this.frame);
  }

  private get aspect(): number {
    return this.look ? this.look.picture.width / this.look.picture.height : 1;
  }

  private get fitted(): Point & { width: number } {
    const { clientWidth, clientHeight } = this.canvas;
    const width = 0.95 * Math.min(clientWidth, clientHeight * this.aspect);
    return { x: (clientWidth - width) / 2, y: (clientHeight - width / this.aspect) / 2, width };
  }

  private point(at: Point): void {
    const { x, y, width } = this.place ?? this.fitted;
    this.onPoint({ x: (at.x - x) / width, y: ((at.y - y) * this.aspect) / width });
  }

  private move(moved: Point): void {
    const { x, y, width } = this.place ?? this.fitted;
    this.place = { x: x + moved.x, y: y + moved.y, width };
    this.repaint();
  }

  private zoom(at: Point, factor: number): void {
    const { x, y, width } = this.place ?? this.fitted;
    const most = MOST_PIXELS_A_TEXEL * (this.look?.picture.width ?? 1);
    const by = Math.max(Math.min(width * factor, most), this.fitted.width / 2) / width;
    this.place = { x: at.x + (x - at.x) * by, y: at.y + (y - at.y) * by, width: width * by };
    this.repaint();
  }

  private repaint(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      const { canvas, look } = this;
      canvas.width = canvas.clientWidth * devicePixelRatio;
      canvas.height = canvas.clientHeight * devicePixelRatio;
      if (!look || !canvas.width || !canvas.height) return;
      const image = new ImageData(canvas.width, canvas.height);
      const split = look.other ? Math.round(look.wipe * image.width) : image.width;
      this.paint(image, 0, split, look.picture, this.shades[0]);
      this.paint(image, split, image.width, look.other, this.shades[1]);
      canvas.getContext("2d")?.putImageData(image, 0, 0);
    });
  }

  private paint(
    image: ImageData,
    from: number,
    to: number,
    picture?: Picture,
    shade?: Shade,
  ): void {
    if (!picture || !shade) return;
    const { x, y, width } = this.place ?? this.fitted;
    const [left, top] = [x * devicePixelRatio, y * devicePixelRatio];
    const across = picture.width / (width * devicePixelRatio);
    const down = (picture.height * this.aspect) / (width * devicePixelRatio);
    const channel = picture.channels === 1 ? 0 : (this.look?.channel ?? -1);
    const [red, green, blue] = channel < 0 ? [0, 1, 2] : [channel, channel, channel];
    const [source, target] = [picture.data, image.data];
    for (let row = 0; row < image.height; row++) {
      const line = Math.floor((row + 0.5 - top) * down);
      if (line < 0 || line >= picture.height) continue;
      const start = 4 * line * picture.width;
      for (let column = from; column < to; column++) {
        const texel = Math.floor((column + 0.5 - left) * across);
        if (texel < 0 || texel >= picture.width) continue;
        const [read, write] = [start + 4 * texel, 4 * (row * image.width + column)];
        target[write] = shade(source[read + red] ?? 0);
        target[write + 1] = shade(source[read + green] ?? 0);
        target[write + 2] = shade(source[read + blue] ?? 0);
        target[write + 3] = 255;
      }
    }
  }
}
