// A browser on a farm's dashboard, and ways to look at it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after } from "node:test";

import { Farm, launchChromium, skip } from "./support.mjs";

const AXE = new URL("../../web/node_modules/axe-core/axe.min.js", import.meta.url);

/** Both end with the tests. `errors` collects the console's, and `requests` every URL. */
export async function visit(viewport) {
  if (process.env.BAKEFARM_SANITIZED) skip("the plain build runs the browser's tests");
  const browser = await launchChromium();
  const farm = new Farm();
  after(async () => {
    await browser.close();
    await farm.close();
  });
  await farm.startServer();
  const context = await browser.newContext({ viewport, reducedMotion: "reduce" });
  context.setDefaultTimeout(60_000);
  const [errors, requests] = [[], []];
  context.on("weberror", (error) => errors.push(error.error().message));
  context.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  context.on("request", (request) => requests.push(request.url()));
  return { farm, page: await context.newPage(), errors, requests };
}

/** Drops files or folders on the page as a file manager would. */
export async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 200, y: 200, data });
  }
  await session.detach();
}

/** In both themes. */
export async function assertAccessible(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(readFileSync(AXE, "utf8"));
  for (const [colorScheme, options] of [
    ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }],
    ["light", {}],
  ]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(
      (more) => window.axe.run({ preload: false, resultTypes: ["violations"], ...more }),
      options,
    );
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)),
      [],
    );
  }
}

export function settled(page) {
  return page.waitForFunction(
    () => document.querySelector("canvas") && !document.querySelector("[aria-busy=true]"),
  );
}

/** Where the canvas is on the page, and `at(x, y)`: its colour at shares of its size. */
export async function canvasPixels(page) {
  await settled(page);
  const { box, width, height, base64 } = await page.locator("canvas").evaluate(
    (canvas) =>
      new Promise((resolve) => {
        // WebGL's picture can be read only in the frame that drew it, and this asks for one.
        canvas.dispatchEvent(new WheelEvent("wheel", { deltaY: 0 }));
        requestAnimationFrame(() => {
          const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
          context.drawImage(canvas, 0, 0);
          const { data, width, height } = context.getImageData(0, 0, canvas.width, canvas.height);
          const box = canvas.getBoundingClientRect().toJSON();
          const reader = new FileReader();
          reader.onload = () =>
            resolve({ box, width, height, base64: reader.result.split(",")[1] });
          reader.readAsDataURL(new Blob([data]));
        });
      }),
  );
  const data = Buffer.from(base64, "base64");
  const color = (pixel) => [...data.subarray(4 * pixel, 4 * pixel + 3)];
  return {
    box,
    all: Array.from({ length: width * height }, (_, pixel) => color(pixel)),
    at: (x, y) => color(Math.floor(y * height) * width + Math.floor(x * width)),
  };
}

export const grey = ([red, green, blue]) => (red + green + blue) / 3;
export const share = (pixels, holds) => pixels.filter(holds).length / pixels.length;
