// Reads the EXR files that the baker writes: scanlines, run-length coded, of halves or floats.
// three.js's loader takes several times as long on them, which was most of a level's loading.
import type { Picture } from "./picture";

const MAGIC = 20000630;
const RUN_LENGTH = 1;
const FLOAT_PIXELS = 2;
const CHANNEL_BYTES = 16;

/** Where each attribute's value is, and where the header ends. */
function readHeader(view: DataView): { values: Map<string, number>; end: number } {
  const values = new Map<string, number>();
  let at = 8;
  while (view.getUint8(at)) {
    const name = textAt(view, at);
    at += name.length + 1;
    at += textAt(view, at).length + 1 + 4;
    values.set(name, at);
    at += view.getUint32(at - 4, true);
  }
  return { values, end: at + 1 };
}

function textAt(view: DataView, start: number): string {
  let text = "";
  for (let at = start; view.getUint8(at); at++) text += String.fromCharCode(view.getUint8(at));
  return text;
}

/** The runs hold differences, first of the line's even bytes and then of its odd ones. */
function unpack(packed: Uint8Array, line: Uint8Array): void {
  let [from, to, value] = [0, 0, 128];
  while (from < packed.length) {
    const count = ((packed[from++] ?? 0) << 24) >> 24;
    const repeats = count >= 0;
    for (let left = repeats ? count + 1 : -count; left > 0; left--) {
      value = (value + (packed[from] ?? 0) + 128) & 255;
      line[to] = value;
      to = to + 2 === line.length ? 1 : to + 2;
      if (!repeats) from++;
    }
    if (repeats) from++;
  }
}

export function readExr(file: ArrayBuffer): Picture {
  const view = new DataView(file);
  const { values, end } = readHeader(view);
  const [list = 0, box = 0, compression = 0] = ["channels", "dataWindow", "compression"].map(
    (name) => values.get(name),
  );
  if (view.getUint32(0, true) !== MAGIC || view.getUint8(compression) > RUN_LENGTH) {
    throw new Error("it is not as the baker writes them");
  }
  const [width, height] = [view.getInt32(box + 8, true) + 1, view.getInt32(box + 12, true) + 1];
  // The names are single letters, and the channels are of one type.
  const slots: number[] = [];
  for (let at = list; view.getUint8(at); at += 2 + CHANNEL_BYTES) {
    slots.push(Math.max("RGBA".indexOf(textAt(view, at)), 0));
  }
  const Values = view.getInt32(list + 2, true) === FLOAT_PIXELS ? Float32Array : Uint16Array;
  const [data, line] = [new Values(4 * width * height), new Values(slots.length * width)];
  const lineBytes = new Uint8Array(line.buffer);
  for (let block = 0; block < height; block++) {
    const at = Number(view.getBigUint64(end + 8 * block, true));
    const packed = new Uint8Array(file, at + 8, view.getUint32(at + 4, true));
    if (packed.length < lineBytes.length) unpack(packed, lineBytes);
    else lineBytes.set(packed);
    const row = 4 * width * view.getInt32(at, true);
    slots.forEach((slot, channel) => {
      for (let x = 0; x < width; x++) data[row + 4 * x + slot] = line[channel * width + x] ?? 0;
    });
  }
  return { width, height, data, channels: slots.length };
}
