// Answers an EXR file with its Picture, or with a message.
import { FloatType } from "three";
import { EXRLoader } from "three/addons/loaders/EXRLoader.js";

import type { Picture } from "./picture";

const HEADER_BYTES = 4096;
const FLOAT_PIXELS = 2;

function decode(file: ArrayBuffer): Picture {
  // The loader must be told the type to give. A list of channels is its size, and then each
  // one's name and type.
  const header = String.fromCharCode(...new Uint8Array(file.slice(0, HEADER_BYTES)));
  const list = header.slice(header.indexOf("chlist") + "chlist".length + 1 + 4);
  const loader = new EXRLoader();
  if (list.charCodeAt(list.indexOf("\0") + 1) === FLOAT_PIXELS) loader.setDataType(FloatType);
  const { width = 0, height = 0, data } = loader.parse(file);
  const channels = list.startsWith("Y") ? 1 : 3;
  return { width, height, data: data as Picture["data"], channels, flipped: true };
}

onmessage = async ({ data: file }: MessageEvent<Blob>) => {
  try {
    const picture = decode(await file.arrayBuffer());
    postMessage(picture, { transfer: [picture.data.buffer] });
  } catch (error) {
    postMessage(`The EXR file cannot be read: ${String(error)}`);
  }
};
