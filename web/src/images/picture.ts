// Decoding a job's images.

/** Four bytes, halves or floats a pixel, from the top row. */
export interface Picture {
  width: number;
  height: number;
  data: Uint8Array | Uint16Array | Float32Array;
  /** How many of the channels the file has. */
  channels: number;
}

const PNG_COLOR_TYPE_AT = 25;
const PNG_CHANNELS: Record<number, number> = { 0: 1, 4: 4, 6: 4 };

export function halfToNumber(half: number): number {
  const [exponent, fraction] = [(half >> 10) & 31, (half & 1023) / 1024];
  const size = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return half >> 15 ? -size : size;
}

/** On a thread of its own, so that the page stays alive. */
export function decodeExr(file: Blob): Promise<Picture> {
  const worker = new Worker(EXR_WORKER_URL);
  return new Promise<Picture>((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<Picture | string>) =>
      typeof data === "string" ? reject(new Error(data)) : resolve(data);
    worker.onerror = () => reject(new Error("The EXR decoder did not load. Reload the page."));
    worker.postMessage(file);
  }).finally(() => worker.terminate());
}

/** The bytes as they are in the file. */
export function decodeBitmap(file: Blob): Promise<ImageBitmap> {
  return createImageBitmap(file, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
}

function readOpaque(bitmap: ImageBitmap): Uint8Array {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
  if (!context) throw new Error("The image is too large for this browser.");
  context.drawImage(bitmap, 0, 0);
  return new Uint8Array(context.getImageData(0, 0, bitmap.width, bitmap.height).data.buffer);
}

/** A 2D canvas multiplies by alpha, which in a shadow mask is one more light. */
function readWithAlpha(bitmap: ImageBitmap): Uint8Array {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  if (!gl) throw new Error("An image with alpha needs WebGL 2, which this browser has turned off.");
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  const data = new Uint8Array(4 * bitmap.width * bitmap.height);
  gl.readPixels(0, 0, bitmap.width, bitmap.height, gl.RGBA, gl.UNSIGNED_BYTE, data);
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return data;
}

export async function decodePng(file: Blob): Promise<Picture> {
  const bitmap = await decodeBitmap(file);
  const [type = 0] = new Uint8Array(await file.slice(PNG_COLOR_TYPE_AT, 32).arrayBuffer());
  const channels = PNG_CHANNELS[type] ?? 3;
  const data = channels === 4 ? readWithAlpha(bitmap) : readOpaque(bitmap);
  return { width: bitmap.width, height: bitmap.height, data, channels };
}

export function pixelAt(picture: Picture, x: number, y: number): number[] {
  const start = 4 * (y * picture.width + x);
  const values = [...picture.data.subarray(start, start + picture.channels)];
  return picture.data instanceof Uint16Array ? values.map(halfToNumber) : values;
}
