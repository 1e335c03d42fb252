// Bundles the dashboard into dist/site, and writes its files as rows of C to dist/site.inc.
// A name that has a hash in it can be cached for ever.
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { basename, extname, join } from "node:path";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";
import { zipSync } from "three/addons/libs/fflate.module.js";

const SITE = "dist/site";
const ADDON = "../client/blender/bakefarm";
const DRACO = "node_modules/three/examples/jsm/libs/draco/gltf";
const LICENSED = ["preact", "three", "@fontsource-variable/inter"];
const TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
  ".zip": "application/zip",
};

/** Gives the names of the entry's script and its styles. */
async function bundle(entry, options) {
  const { metafile } = await build({
    entryPoints: [entry],
    outdir: SITE,
    entryNames: "[name]-[hash]",
    bundle: true,
    minify: true,
    target: "es2022",
    metafile: true,
    ...options,
  });
  const [path, output] = Object.entries(metafile.outputs).find(
    ([, { entryPoint }]) => entryPoint === entry,
  );
  return { script: basename(path), styles: output.cssBundle && basename(output.cssBundle) };
}

async function copyHashed(path) {
  return (await bundle(path, { loader: { [extname(path)]: "copy" }, bundle: false })).script;
}

function licenses() {
  const read = (path) => fs.readFileSync(`node_modules/${path}`, "utf8");
  const meshopt = read("three/examples/jsm/libs/meshopt_decoder.module.js");
  return [
    ...LICENSED.map((name) => `${name}\n\n${read(`${name}/LICENSE`)}`),
    `meshoptimizer's decoder\n\n${meshopt.split("\n", 2).join("\n")}`,
    // three.js names Draco's licence without its text, which TypeScript has unchanged.
    `Draco's decoder, by the Draco Authors\n\n${read("typescript/LICENSE.txt")}`,
  ].join("\n\n");
}

async function writeSite() {
  const define = {
    FEED_URL: (await bundle("src/api/feed_worker.ts")).script,
    EXR_WORKER_URL: (await bundle("src/images/exr_worker.ts")).script,
    DRACO_URLS: {
      js: await copyHashed(`${DRACO}/draco_wasm_wrapper.js`),
      wasm: await copyHashed(`${DRACO}/draco_decoder.wasm`),
    },
  };
  const main = await bundle("src/main.tsx", {
    format: "esm",
    splitting: true,
    loader: { ".woff2": "file" },
    define: Object.fromEntries(Object.entries(define).map(([k, v]) => [k, JSON.stringify(v)])),
  });
  fs.cpSync("static", SITE, { recursive: true });
  const page = fs.readFileSync("static/index.html", "utf8");
  fs.writeFileSync(
    join(SITE, "index.html"),
    page.replace("main.js", main.script).replace("main.css", main.styles),
  );
  fs.writeFileSync(join(SITE, "licenses.txt"), licenses());
}

/** Equal sources give equal bytes. A zip holds local time, so the date is a local one. */
function writeAddon() {
  const paths = fs.readdirSync(ADDON).filter((name) => /\.(py|toml)$/.test(name));
  const files = ["../LICENSE", ...paths.sort().map((name) => join(ADDON, name))].map((path) => [
    `bakefarm/${basename(path)}`,
    fs.readFileSync(path),
  ]);
  const zip = zipSync(Object.fromEntries(files), { level: 9, mtime: new Date(2000, 0, 1, 12) });
  fs.writeFileSync(join(SITE, "bakefarm-blender.zip"), zip);
}

/** A compiler reads a string far faster than a list of numbers. */
function bytesInC(bytes) {
  const octal = (letter) => `\\${letter.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const lines = bytes.toString("latin1").match(/[^]{1,2000}/g) ?? [""];
  const quoted = lines.map((line) => `"${line.replace(/[^ -~]|["?\\]/g, octal)}"`);
  return `{${quoted.join("\n")}, ${bytes.length}}`;
}

function rowOf(name) {
  const plain = fs.readFileSync(join(SITE, name));
  const packed = gzipSync(plain, { level: 9 });
  const hash = createHash("sha256").update(plain).digest("hex").slice(0, 16);
  return [
    `{"/${name}"`,
    `"${TYPES[extname(name)]}"`,
    `"W/\\"${hash}\\""`,
    /-[A-Z0-9]{8}\.\w+$/.test(name),
    bytesInC(plain),
    `${packed.length < 0.9 * plain.length ? bytesInC(packed) : "{0}"}},\n`,
  ].join(", ");
}

fs.rmSync(SITE, { recursive: true, force: true });
await writeSite();
writeAddon();
fs.writeFileSync("dist/site.inc.new", fs.readdirSync(SITE).sort().map(rowOf).join(""));
fs.renameSync("dist/site.inc.new", "dist/site.inc");
