// A real farm and a real Chromium, both on loopback and in a temporary folder.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

const AUTOMAKE_SKIP = 77;

export function skip(reason) {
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
  const args = ["--enable-unsafe-swiftshader"];
  return createRequire(web)("playwright-core").chromium.launch({ executablePath, env, args });
}

async function stop(child, signal) {
  if (child?.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

/** It starts with no worker, so that a test decides when jobs begin. */
export class Farm {
  folder = mkdtempSync(join(tmpdir(), "bakefarm-web-"));

  /** `quiet` drops the programs' logs. */
  constructor({ quiet = false } = {}) {
    this.log = quiet ? "ignore" : "inherit";
  }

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

  startWorker(...options) {
    this.worker = this.#spawn("worker", "--server", this.url, ...options);
  }

  request(path, init = {}) {
    const headers = { Authorization: `Bearer ${this.token}` };
    return fetch(`${this.url}api/v1/${path}`, { ...init, headers });
  }

  async get(path) {
    return (await this.request(path)).json();
  }

  /** A part is a text, or a file's name and content. */
  async submit(parts) {
    const body = new FormData();
    for (const [key, part] of Object.entries(parts)) {
      if (Array.isArray(part)) body.append(key, new Blob([part[1]]), part[0]);
      else body.append(key, part);
    }
    const answer = await (await this.request("jobs", { method: "POST", body })).json();
    assert.ok(answer.id, answer.detail);
    return answer;
  }

  async bake(parts) {
    const job = await this.get(`jobs/${(await this.submit(parts)).id}?wait=240`);
    assert.equal(job.state, "succeeded", job.error?.message);
    return job;
  }

  async artifact(job, name) {
    return Buffer.from(
      await (await this.request(`jobs/${job.id}/artifacts/${name}`)).arrayBuffer(),
    );
  }

  async close() {
    await stop(this.worker, "SIGTERM");
    await stop(this.server, "SIGTERM");
    rmSync(this.folder, { recursive: true });
  }

  #spawn(program, ...options) {
    return spawn(join(process.env.BAKEFARM_BUILD, `bakefarm-${program}`), options, {
      env: { ...process.env, BAKEFARM_TOKEN: this.token, TMPDIR: this.folder },
      stdio: ["ignore", "pipe", this.log],
    });
  }
}

/** The page's script and all that it imports at once, each with the bytes that were sent. */
export async function firstScripts(farm) {
  const names = new Set([/src="(.*\.js)"/.exec(await (await fetch(farm.url)).text())[1]]);
  const scripts = [];
  for (const name of names) {
    const response = await fetch(farm.url + name);
    const text = await response.text();
    scripts.push({ name, text, sent: Number(response.headers.get("content-length")) });
    for (const [, more] of text.matchAll(/(?:(?:from|import)"\.\/|"(?=feed))([\w-]+\.js)"/g)) {
      names.add(more);
    }
  }
  return scripts;
}
