// Usage: node validate.mjs FOLDER
// Runs Khronos's validator on each N.glb there. Fails on any kind of error that the file which
// N.input links to lacks; without such a link, on any error.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import process from "node:process";
import { URL } from "node:url";

const validator = createRequire(new URL("../../web/", import.meta.url))("gltf-validator");

async function errorsOf(file) {
  const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) =>
      new Uint8Array(fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri)))),
  });
  return report.issues.messages.filter((message) => message.severity === 0);
}

const folder = process.argv[2];
const outputs = fs.readdirSync(folder).filter((name) => name.endsWith(".glb"));
process.exitCode = outputs.length > 0 ? 0 : 1;
for (const name of outputs) {
  const errors = await errorsOf(path.join(folder, name));
  const link = path.join(folder, name.replace(/glb$/, "input"));
  const input = errors.length > 0 && fs.existsSync(link) ? fs.realpathSync(link) : undefined;
  const inherited = new Set(input ? (await errorsOf(input)).map(({ code }) => code) : []);
  for (const { code, pointer, message } of errors.filter(({ code }) => !inherited.has(code))) {
    process.stderr.write(`${input ?? name}: ${code} at ${pointer}: ${message}\n`);
    process.exitCode = 1;
  }
}
