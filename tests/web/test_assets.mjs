#!/usr/bin/env node
// How the dashboard's files are served. It needs no browser.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Farm, firstScripts } from "./support.mjs";

const farm = new Farm();
await farm.startServer();
after(() => farm.close());

test("the page is checked for changes, and allows no inline or foreign code", async () => {
  const { headers } = await fetch(farm.url);
  assert.equal(headers.get("cache-control"), "no-cache");
  assert.match(headers.get("content-security-policy"), /^default-src 'none'; script-src 'self' /);
  assert.doesNotMatch(headers.get("content-security-policy"), /'unsafe-|http|\*|data:/);
  const status = async (tag) =>
    (await fetch(farm.url, { headers: { "If-None-Match": tag } })).status;
  assert.deepEqual([await status(headers.get("etag")), await status('W/"old"')], [304, 200]);
});

test("the list's scripts are small, cached for ever, and compressed only on request", async () => {
  const scripts = await firstScripts(farm);
  assert.ok(scripts.reduce((sum, { sent }) => sum + sent, 0) < 100_000);
  for (const { name, text } of scripts) {
    const plain = await fetch(farm.url + name, { headers: { "Accept-Encoding": "identity" } });
    assert.match(plain.headers.get("cache-control"), /immutable/);
    assert.equal(plain.headers.get("content-encoding"), null);
    assert.equal(await plain.text(), text);
  }
  assert.ok(scripts[0].sent < scripts[0].text.length / 2);
});
