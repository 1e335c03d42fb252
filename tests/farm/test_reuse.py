#!/usr/bin/python3
"""Stages that later jobs take from the cache."""
import contextlib
import json
import os
import random
import re
import sqlite3
import struct
import unittest

from harness import SOURCE, FarmTest, artifact, hashes, stage, wait_until

ROOM = SOURCE / "examples/room.glb"
LISTS = SOURCE / "common/stage_settings.c"
SMALL = {"quality": "draft", "bounces": 1, "lightmap.size": 32, "probes.density": 4,
         "lightgrid.width": 6, "lightgrid.height": 6, "volume.density": 3,
         "shadowmap.size": 16, "shadowmap.lights": '["Sun"]',
         "live_preview": "false"}
SAMPLES = {"text": "other", "color": "0.3,0.6,0.9", "vector": "0.3,0.6,0.9", "pair": "3,4",
           "points": "[[0, 1, 0]]", "patterns": '["*a*"]', "rules": '[{"match": "*"}]'}
FULL = os.environ.get("BAKEFARM_FULL") == "1"


def sky(name, level):
    return "file", name, b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n" + bytes(
        [level, 90, 90, 128, 90, 90, level, 128])


def plain_sky(level):
    """An image of a format that a texture could have too."""
    return "sky.image", "a.tga", struct.pack("<2xB9xHHBx", 2, 2, 1, 24) + bytes([level, 90, 90] * 2)


def lights(height):
    lamp = {"type": "point", "position": [0, height, 0], "intensity": 3}
    return "lights", "lights.json", json.dumps({"lights": [lamp]})


def reused(job):
    return {item["name"] for item in job["timings"]["stages"] if item["reused"]}


def run(job):
    return {item["name"] for item in job["timings"]["stages"]} - reused(job)


def outcome(job):
    """A failed job's warnings depend on how far its other stages had come."""
    return job["error"] or (hashes(job), job["warnings"], job["missing_files"])


def cache_entries(farm, job):
    """The name of each stage that the job has left in the cache, and all that it made, by key."""
    with contextlib.closing(sqlite3.connect(farm.data / "bakefarm.db")) as store:
        return {key: (name, plan, sorted(map(str, json.loads(reports))), store.execute(
                    "SELECT chunk, name, sha256, role FROM cached_outputs WHERE entry = ?"
                    " ORDER BY chunk, position", (entry,)).fetchall())
                for key, name, entry, plan, reports in store.execute(
                    "SELECT key, s.name, c.id, plan, reports FROM jobs AS j"
                    " JOIN stages AS s ON job = number JOIN cached AS c USING (key)"
                    " WHERE j.id = ?", (job["id"],)).fetchall()}


def blob_sizes(farm):
    try:
        return {path.stat().st_size for path in (farm.data / "blobs").iterdir()}
    except FileNotFoundError:
        return blob_sizes(farm)


def move_a_lamp(glb):
    length, = struct.unpack_from("<I", glb, 12)
    scene, rest = json.loads(glb[20:20 + length]), glb[20 + length:]
    lamp, = (node for node in scene["nodes"] if node["name"] == "Bulb")
    lamp["translation"][0] += 0.25
    text = json.dumps(scene).encode()
    text += b" " * (-len(text) % 4)
    return struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(rest), len(text),
                       b"JSON") + text + rest


def kinds_that_ignore(key):
    """The kinds of stage whose lists in LISTS name the setting."""
    text = LISTS.read_text().replace("\\\n", "")
    macros = dict(re.findall(r"#define (\w+)(.*)", text))

    def names(part):
        return re.search(f'"{key}["=]', part) or any(
            names(macros[word]) for word in re.findall(r"\b[A-Z_]+\b", part) if word in macros)
    return {kind for kind, part in re.findall(r'(?s){"([\w-]+)", (UNREAD.*?)},', text)
            if names(part)}


class RealStages(FarmTest):
    real_baker = True

    def check_against_fresh(self, farm, job, *arguments, **settings):
        if reused(job):
            fresh = farm.bake(*arguments, **{**settings, "reuse": "false"})
            self.assertEqual(reused(fresh), set())
            self.assertEqual(outcome(job), outcome(fresh), f"stale: one of {reused(job)}")

    def bake_both_ways(self, farm, *arguments, **settings):
        job = farm.bake(*arguments, **{**SMALL, **settings})
        self.check_against_fresh(farm, job, *arguments, **{**SMALL, **settings})
        return job

    def test_an_equal_job_needs_no_worker(self):
        farm = self.farm(0)
        worker = farm.start_worker()
        settings = {**SMALL, "outputs": "merged,probes,lightgrid"}
        first = farm.bake(ROOM, **settings)
        self.assertTrue(first["warnings"])
        farm.end(worker)
        farm.end(farm.server)
        farm.start_server()
        again = farm.job(farm.submit(ROOM, **settings))
        self.assertEqual((again["state"], run(again)), ("succeeded", set()))
        self.assertEqual(outcome(again), outcome(first))

    def test_a_changed_light_keeps_the_import_and_the_atlas(self):
        farm = self.farm()
        seen = [hashes(farm.bake(ROOM, **SMALL))["lightmap_0.exr"]]
        for parts, settings in [
                ([], {"sky.color": "1,2,3"}), ([], {"lights.scale": 2}),
                ([], {"rules.lights": '[{"match": "*", "bake": "indirect"}]'}),
                ([lights(1)], {}), ([lights(2)], {}),
                ([sky("a.hdr", 200)], {"sky.image": "a.hdr"}),
                ([sky("a.hdr", 20)], {"sky.image": "a.hdr"}),
                ([plain_sky(200)], {}), ([plain_sky(20)], {}), ([], {"seed": 1})]:
            with self.subTest(parts=parts, settings=settings):
                job = self.bake_both_ways(farm, ROOM, *parts, **settings)
                self.assertLessEqual({"import", "atlas"}, reused(job))
                self.assertNotIn(hashes(job)["lightmap_0.exr"], seen)
                seen.append(hashes(job)["lightmap_0.exr"])
        moved = self.folder / ROOM.name
        moved.write_bytes(move_a_lamp(ROOM.read_bytes()))
        job = self.bake_both_ways(farm, moved)
        self.assertIn("atlas", reused(job))
        self.assertNotIn(hashes(job)["lightmap_0.exr"], seen)

    def test_another_output_keeps_the_lightmap(self):
        farm = self.farm()
        farm.bake(ROOM, **SMALL)
        kept = {"import", "atlas", "survey", "bounce", "texels", "pages", "export"}
        job = self.bake_both_ways(farm, ROOM, outputs="lightmap,probes")
        self.assertLessEqual(kept, reused(job))
        job = self.bake_both_ways(farm, ROOM, outputs="lightmap,probes,lightgrid,volume,shadowmap")
        self.assertLessEqual(kept | {"probes", "probe-file"}, reused(job))
        job = self.bake_both_ways(farm, ROOM, target="godot", preview="true")
        self.assertLessEqual({"bounce", "texels"}, reused(job))

    def test_another_exposure_keeps_the_texels(self):
        farm = self.farm()
        settings = {"lightmap.texels_per_meter": 3}
        first = farm.bake(ROOM, **SMALL, **settings)
        job = self.bake_both_ways(farm, ROOM, exposure=0.123, **settings)
        self.assertLessEqual({"bounce", "texels", "seams", "borders", "stitch"}, reused(job))
        self.assertNotEqual(hashes(job)["lightmap_0.png"], hashes(first)["lightmap_0.png"])

    def other_values(self, row, base, chance):
        """Values unlike the base's, which change a bake wherever they can."""
        key, kind = row["key"], row["type"]
        now = base.get(key, row["default"])
        special = {
            "sky.image": "a.hdr", "lightmap.only": '["*Floor*"]', "lightgrid.bounds": "3,4",
            "lightmap.size": 72, "lightmap.texels_per_meter": 2,
            "quality": "standard", "lightmap.samples": 3, "probes.samples": 5,
            "rules.nodes": '[{"match": "*Wall*", "shadows": false, "density": 2}]',
            "rules.lights": '[{"match": "*", "scale": 3}]',
            "rules.materials": '[{"match": "*", "albedo": [0.1, 0.9, 0.2]}]'}
        if key in special:
            return [special[key]]
        if kind == "choices":
            chosen = set(now.split(","))
            return [",".join(chosen ^ {name}) for name in row["choices"] if chosen != {name}]
        if kind == "choice":
            others = [name for name in row["choices"] if name not in (now, "oidn")]
            return others if FULL else [chance.choice(others)]
        if kind in ("integer", "number"):
            start = now if isinstance(now, (int, float)) else max(row["min"], 1)
            step = chance.randint(1, 3) if kind == "integer" else chance.uniform(0.2, 0.4)
            return [start + step if start + step <= row["max"] else start - step]
        return [json.dumps(now in (False, "false")) if kind == "boolean" else SAMPLES[kind]]

    def change_each_setting(self, farm, **base):
        """Every bake is fresh. Wherever a stage has a key seen before, it would have been reused,
        and so must make the same files, plan and warnings, and must not fail."""
        base, parts = {**SMALL, **base, "reuse": "false"}, (sky("a.hdr", 200), lights(1))
        chance, first = random.Random(7), farm.bake(ROOM, *parts, **base)
        seen, compared = cache_entries(farm, first), set()
        for row in farm.get("/settings").json["settings"]:
            # A setting that no list names is in every key.
            if not (kinds := kinds_that_ignore(row["key"])):
                continue
            # A check has these two stages, and traces nothing.
            brief = {"check_only": "true"} if kinds <= {"import", "atlas"} else {}
            for value in self.other_values(row, base, chance):
                with self.subTest(key=row["key"], value=value):
                    settings = {**base, **brief, row["key"]: value}
                    job = farm.bake(ROOM, *parts, **settings)
                    for key, entry in cache_entries(farm, job).items():
                        if key in seen:
                            compared.add((row["key"], entry[0]))
                        self.assertEqual(entry, seen.setdefault(key, entry))
                    if job["error"]:
                        again = farm.bake(ROOM, *parts, **{**settings, "reuse": "true"})
                        self.assertEqual(again["error"], job["error"])
        self.assertGreater(len(compared), 100)

    def test_no_setting_gives_a_stale_result(self):
        farm = self.farm(0)
        farm.start_worker()
        self.change_each_setting(farm, outputs="merged,probes,lightgrid,volume,shadowmap")

    @unittest.skipUnless(FULL, "long")
    def test_nor_in_other_kinds_of_job(self):
        farm = self.farm()
        for outputs in ("lightmap", "ao", "shadowmask", "probes", "volume", "lightgrid"):
            self.change_each_setting(farm, outputs=outputs)
        for target in ("godot", "league"):
            self.change_each_setting(farm, outputs="lightmap,probes,lightgrid", target=target,
                                     **{"lightmap.size": 64})


class Cache(FarmTest):
    def script(self, label="", size=1000, **more):
        return {"outputs": [{"name": "scene", "size": size}], "label": label, "warnings": ["one"],
                "plan": [stage("bake", 3, ["import"], outputs=[{"name": "part"}],
                               warnings=["in {chunk}"], label=label),
                         stage("write", 1, ["bake"], outputs=[artifact("result")], **more)]}

    def test_an_unknown_kind_reads_every_setting(self):
        farm = self.farm(1, "--cache", "1M")
        first = farm.bake(self.script())
        again = farm.bake(self.script())
        self.assertEqual((run(again), outcome(again)), (set(), outcome(first)))
        self.assertEqual(again["warnings"], ["one", "in 0", "in 1", "in 2"])
        self.assertEqual(reused(farm.bake(self.script(), seed=1)), {"import"})
        self.assertEqual(reused(farm.bake(self.script("other"))), set())

    def test_projects_share_nothing(self):
        farm = self.farm(1, "--cache", "1M")
        farm.bake(self.script())
        farm.token = farm.request("POST", "/tokens", {
            "name": "ci", "role": "submitter", "project": "other"}).json["token"]
        self.assertEqual(reused(farm.bake(self.script())), set())
        self.assertEqual(run(farm.bake(self.script())), set())

    def test_entries_go_with_the_last_job_that_used_them(self):
        farm = self.farm(1, "--cache", "1M")
        jobs = [farm.bake(self.script()) for _ in range(2)]
        farm.request("DELETE", f"/jobs/{jobs[1]['id']}")
        jobs[1] = farm.bake(self.script())
        self.assertEqual(run(jobs[1]), set())
        farm.request("DELETE", f"/jobs/{jobs[0]['id']}")
        self.assertIn(b'"write"', farm.artifact(jobs[1]["id"], "result"))
        farm.request("DELETE", f"/jobs/{jobs[1]['id']}")
        wait_until(lambda: not farm.blobs(), "no blob is left")
        self.assertEqual(reused(farm.bake(self.script())), set())

    def test_the_least_recently_used_make_room(self):
        farm = self.farm(1, "--cache", "1M")
        a, b, c = (self.script(size=size) for size in (400_001, 400_002, 400_003))
        for script in (a, b, a, c, self.script(size=2_000_000)):
            farm.bake(script)
        gone = {400_002, 2_000_000}
        wait_until(lambda: not gone & blob_sizes(farm), "what does not fit has left the disk")
        self.assertEqual([run(farm.bake(script)) for script in (a, c)], [set(), set()])
        self.assertIn("import", run(farm.bake(b)))

    def test_a_cancelled_job_leaves_its_finished_stages(self):
        farm, gate = self.farm(1, "--cache", "1M"), self.gate()
        script = self.script(gate=gate.path)
        job = farm.submit(script)
        gate.wait_for(1)
        farm.request("POST", f"/jobs/{job}/cancel")
        gate.open()
        self.assertEqual(run(farm.bake(script)), {"write"})

    def test_a_job_that_crashes_takes_its_inputs_out_of_the_cache(self):
        farm = self.farm(1, "--cache", "1M")
        for code, kept in (("bad_input", {"import", "bake"}), ("internal", set())):
            script = self.script(code, error={"code": code, "message": "damaged"})
            self.assert_failed(farm.bake(script), "damaged")
            self.assertEqual(reused(farm.bake(script)), kept)


if __name__ == "__main__":
    unittest.main()
