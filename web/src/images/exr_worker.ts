// Answers an EXR file with its Picture, or with a message.
import { readExr } from "./exr";

onmessage = async ({ data: file }: MessageEvent<Blob>) => {
  try {
    const picture = readExr(await file.arrayBuffer());
    postMessage(picture, { transfer: [picture.data.buffer] });
  } catch (error) {
    postMessage(`The EXR file cannot be read: ${(error as Error).message}`);
  }
};
