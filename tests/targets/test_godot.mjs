#!/usr/bin/env node
// Imports a download in Godot 3's editor as the manual says, and renders it under Xvfb.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import * as yard from "./yard.mjs";

if (!process.env.BAKEFARM_FULL) {
  console.log("skipped: needs Godot 3 and Xvfb, and BAKEFARM_FULL=1");
  process.exit(77);
}

const home = yard.temporaryFolder();
after(() => rmSync(home, { recursive: true }));

class Project {
  constructor(name, driver) {
    this.folder = join(home, name);
    mkdirSync(join(this.folder, "addons/imported"), { recursive: true });
    this.copy("imported.gd", "addons/imported");
    this.copy("look.gd");
    this.write(
      "addons/imported/plugin.cfg",
      '[plugin]\nname="imported"\ndescription=""\nauthor=""\nversion=""\nscript="imported.gd"\n',
    );
    this.write(
      "project.godot",
      `config_version=4
       [display]
       window/size/width=${yard.PIXELS}
       window/size/height=${yard.PIXELS}
       [editor_plugins]
       enabled=PoolStringArray("imported", "res://addons/imported/plugin.cfg")
       [rendering]
       quality/driver/driver_name="${driver}"\n`,
    );
  }

  write(name, content) {
    writeFileSync(join(this.folder, name), content);
  }

  copy(name, to = ".") {
    copyFileSync(new URL(name, import.meta.url), join(this.folder, to, name.split("/").at(-1)));
  }

  godot(...options) {
    const command = ["-a", "godot3", "--audio-driver", "Dummy", "--path", this.folder, ...options];
    const env = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8" };
    const run = spawnSync("xvfb-run", command, { env, encoding: "utf8", timeout: 300_000 });
    const output = `${run.error ?? ""}${run.stdout}${run.stderr}`;
    assert.equal(run.status, 0, output);
    assert.doesNotMatch(output, /SCRIPT ERROR|SHADER ERROR|needs the manifest/);
    return output;
  }

  /** Gives the picture. */
  look(hiddenLight) {
    assert.match(this.godot("-s", "look.gd", hiddenLight), /probes: res:\/\/level\/scene.probe/);
    return [...readFileSync(join(this.folder, "pixels"))];
  }

  importLevel() {
    this.write("level/scene.glb.import", yard.documented("godot.md", "ini"));
    this.godot("--editor");
  }
}

for (const driver of ["GLES3", "GLES2"]) {
  test(`lit patches and shadows are as predicted in ${driver}`, (t) => {
    const project = new Project(driver, driver);
    // The PNGs of GLES2 end at white.
    const exposure = driver === "GLES2" ? yard.EXPOSURE / 2 : yard.EXPOSURE;
    yard.bakeYard(project.folder, { target: "godot", "probes.density": 2, exposure });
    rmSync(join(project.folder, "yard.gltf"));
    project.importLevel();
    t.diagnostic(yard.assertYard(project.look("Live"), { exposure }));
    if (driver === "GLES2") return;
    yard.assertYard(project.look("nothing"), { live: true, tiles: yard.DIFFUSE_TILES });
    const options = readFileSync(join(project.folder, "level/lightmap_0.exr.import"), "utf8");
    assert.match(options, /^detect_3d=false/m);
    assert.match(options, /^compress\/mode=0/m);
  });
}

test("a level with ShaderMaterials goes out and comes back", async () => {
  const project = new Project("export", "GLES3");
  project.write("albedo.png", Buffer.from(yard.TEXTURE, "base64"));
  project.copy("unwrapped.gd");
  project.godot("-s", "unwrapped.gd");
  project.godot("--editor");
  project.copy("llightmap_level.tscn");
  project.copy("../../worker/bakes/targets/godot/godot3_export.gd");
  const scene = join(home, "exported.glb");
  project.godot("-s", "res://godot3_export.gd", "res://llightmap_level.tscn", scene);

  await yard.assertValid(scene);
  const glb = readFileSync(scene);
  const { nodes, meshes } = JSON.parse(glb.subarray(20, 20 + glb.readUInt32LE(12)));
  const { mesh } = nodes.find((node) => node.name === "Unwrapped");
  assert.ok("TEXCOORD_1" in meshes[mesh].primitives[0].attributes);

  const settings = { target: "godot", exposure: 1, "lightmap.size": 128, "probes.density": 2 };
  const manifest = yard.bake(scene, join(project.folder, "level"), settings);
  assert.equal(manifest.scene.instances, 3);
  project.importLevel();
  const pixels = project.look("nothing");
  // As Godot itself would light them: a sun of energy 0.5, and a lamp at a quarter of its range.
  yard.assertSpot(pixels, [-2, -2], [0.25, 0.5, 0.125]);
  yard.assertSpot(pixels, [2, -2], [0.75, 0.625, 0.5]);
  yard.assertSpot(pixels, [-2, 2.5], [0.8, 0.8, 0.8]);
});
