// A real farm and a real Chromium, both on loopback and in a temporary folder.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const AUTOMAKE_SKIP = 77;

function skip(reason) {
  console.log(`skipped: ${reason}`);
  process.exit(AUTOMAKE_SKIP);
}

export function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .flatMap((folder) => [join(folder, "chromium"), join(folder, "chromium-browser")])
    .find(existsSync);
  if (!executablePath) skip("chromium is not on PATH");
  const web = new URL("../../web/", import.meta.url);
  if (!existsSync(new URL("node_modules", web))) skip("run web/bundle --tools-only first");
  // With no locale set, Chromium cannot open a file whose name has an accent.
  const env = { ...process.env, LC_ALL: "C.UTF-8" };
  return createRequire(web)("playwright-core").chromium.launch({ executablePath, env });
}

async function stop(child, signal) {
  if (child?.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

/** It starts with no worker, so that a test decides when jobs begin. */
export class Farm {
  folder = mkdtempSync(join(tmpdir(), "bakefarm-web-"));

  /** On the same port as before, if it has run before. */
  async startServer() {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const data = join(this.folder, "data");
    this.server = this.#spawn("server", "--data", data, "--listen", address, "--workers", "0");
    await once(this.server.stdout, "readable");
    this.url = new URL(/^Listening on (\S+)/.exec(this.server.stdout.read())[1]).href;
    this.token = readFileSync(join(data, "admin.token"), "utf8").trim();
  }

  killServer() {
    return stop(this.server, "SIGKILL");
  }

  startWorker() {
    this.worker = this.#spawn("worker", "--server", this.url);
  }

  async get(path) {
    const headers = { Authorization: `Bearer ${this.token}` };
    return (await fetch(`${this.url}api/v1/${path}`, { headers })).json();
  }

  async close() {
    await stop(this.worker, "SIGTERM");
    await stop(this.server, "SIGTERM");
    rmSync(this.folder, { recursive: true });
  }

  #spawn(program, ...options) {
    return spawn(join(process.env.BAKEFARM_BUILD, `bakefarm-${program}`), options, {
      env: { ...process.env, BAKEFARM_TOKEN: this.token, TMPDIR: this.folder },
      stdio: ["ignore", "pipe", "inherit"],
    });
  }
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
