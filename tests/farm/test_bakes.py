#!/usr/bin/python3
"""Whole bakes with the real baker."""
import copy
import json
import signal
import struct
import unittest

from harness import SOURCE, CommandTest, Farm, FarmTest, hashes, wait_until

ROOM = SOURCE / "examples/room.glb"
# The lightmap is large enough for several chunks.
JOB = {"outputs": "lightmap,probes,lightgrid", "quality": "draft", "lightmap.size": 400,
       "probes.density": 16, "lightgrid.width": 64, "lightgrid.height": 64}
SMALL = {"quality": "draft", "lightmap.size": 32}

QUAD_BYTES = struct.pack("<12f6H", 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 0, 1, 2, 0, 2, 3)
QUAD = {
    "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
    "nodes": [{"name": "Floor", "mesh": 0}],
    "meshes": [{"name": "Floor", "primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
                   "min": [0, 0, 0], "max": [1, 0, 1]},
                  {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"}],
    "bufferViews": [{"buffer": 0, "byteLength": 48},
                    {"buffer": 0, "byteOffset": 48, "byteLength": 12}],
    "buffers": [{"uri": "data/quad.bin", "byteLength": 60}],
}


def quad(uri=None, **more):
    scene = {**copy.deepcopy(QUAD), **more}
    if uri:
        scene["buffers"][0]["uri"] = uri
    return json.dumps(scene).encode()


class SameBytes(FarmTest):
    real_baker = True

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        with Farm(0) as farm:
            farm.start_worker(threads=1)
            cls.job = farm.bake(ROOM, **JOB)
            cls.events = list(farm.events(cls.job["id"]))

    def test_a_job_has_every_output_and_tells_of_each(self):
        self.assertLessEqual({"lightmap_0.exr", "lightmap_0.png", "scene.glb", "scene.probe",
                              "lightgrid.dat", "manifest.json"}, set(hashes(self.job)))
        messages = "\n".join(event["progress"]["message"] for event in self.events)
        for pattern in (r"Baking cell \d+ / 4096", r"Baking texel \d+ / ", r"Baking probe \d+ / "):
            self.assertRegex(messages, pattern)
        self.assertGreater(max(item["chunks"] for item in self.job["timings"]["stages"]), 1)

    def test_three_workers_with_two_threads(self):
        farm = self.farm(0)
        for _ in range(3):
            farm.start_worker(threads=2)
        self.assertEqual(hashes(farm.bake(ROOM, **JOB)), hashes(self.job))

    def test_killing_a_worker_and_then_the_server(self):
        farm = self.farm(0, "--lease", 1)
        job = farm.submit(ROOM, **JOB)

        def run_until(worker, fraction):
            """Lets the worker run in short turns, so that it cannot finish the job unseen."""
            def take_turn():
                worker.send_signal(signal.SIGCONT)
                farm.job(job)
                worker.send_signal(signal.SIGSTOP)
                return farm.job(job)["progress"]["fraction"] > fraction
            wait_until(take_turn, f"the job is past {fraction}")
            self.assertEqual(farm.job(job)["state"], "running")

        first = farm.start_worker()
        run_until(first, 0.1)
        farm.kill(first)
        second = farm.start_worker()
        run_until(second, farm.job(job)["progress"]["fraction"])
        farm.kill(farm.server)
        second.send_signal(signal.SIGCONT)
        farm.start_server()
        self.assertEqual(hashes(farm.wait(job)), hashes(self.job))


class BadInput(FarmTest):
    real_baker = True

    def test_each_is_named_and_the_farm_goes_on(self):
        farm = self.farm()
        (self.folder / "quad.bin").write_bytes(QUAD_BYTES)
        buffer = ("file", "data/quad.bin", QUAD_BYTES)
        wild = ("file", "data/quad.bin", QUAD_BYTES[:-2] + struct.pack("<H", 9))

        def bake(name, scene, *files):
            answer = farm.post_form([("scene", name, scene), *files, *SMALL.items()])
            return farm.wait(answer.json["id"])

        for arguments, *words in [
            (("room.glb", ROOM.read_bytes()[:-100]), "room.glb", "cut off"),
            (("quad.gltf", quad()[:-20], buffer), "quad.gltf", "JSON"),
            (("notes.glb", b"These are notes."), "notes.glb"),
            (("empty.glb", b""), "empty.glb"),
            (("quad.gltf", quad()), "data/quad.bin"),
            (("quad.gltf", quad(), wild), "Floor", "9"),
            (("quad.gltf", quad(extensionsRequired=["ACME_magic"]), buffer), "ACME_magic"),
            (("quad.gltf", quad(str(self.folder / "quad.bin"))), "quad.bin", "not uploaded"),
            (("quad.gltf", quad("../" * 20 + str(self.folder / "quad.bin"))), "not uploaded"),
        ]:
            with self.subTest(words):
                job = bake(*arguments)
                self.assert_failed(job, *words)
                self.assertIn(job["error"]["code"], ("bad_input", "not_found"))
        for key, value in (("lightmap.sizes", 64), ("lightmap.size", 0), ("outputs", "shadows")):
            self.assert_problem(farm.post_form([("scene", "quad.gltf", quad()), (key, value)]),
                                400, key)
        self.assertIn("lightmap_0.exr", hashes(bake("quad.gltf", quad(), buffer)))
        for line in farm.log.read_text().splitlines():
            self.assertRegex(line, r"^\S+Z (request .* status=(201|400) POST|job \w+ project=\w+ "
                             r"(submitted by|succeeded$|failed: ))")


class Command(CommandTest):
    def bake_to_out(self, scene):
        done = self.command("bake", scene, "-o", "out", "--set", "lightmap.size=32")
        self.assertIn("out/lightmap_0.png", done.stdout.splitlines())
        return done.stderr

    def test_a_gltf_brings_its_buffer(self):
        (self.folder / "Data").mkdir()
        (self.folder / "Data/Quad é.bin").write_bytes(QUAD_BYTES)
        (self.folder / "quad.gltf").write_bytes(quad("data/quad%20%C3%A9.bin"))
        self.bake_to_out("quad.gltf")

    def test_an_obj_brings_its_materials_and_they_their_texture(self):
        (self.folder / "floor.obj").write_text(
            "mtllib floor.mtl\nusemtl wood\nv 0 0 0\nv 0 0 1\nv 1 0 1\nvt 0 0\nf 1/1 2/1 3/1\n")
        (self.folder / "floor.mtl").write_text("newmtl wood\nmap_Kd C:\\art\\wood.png\n")
        self.assertIn("wood.png", self.bake_to_out("floor.obj"))
        (self.folder / "out/lightmap_0.png").rename(self.folder / "wood.png")
        log = self.bake_to_out("floor.obj")
        self.assertEqual(log.count("Sending the scene again"), 2)
        self.assertNotIn("wood.png", log)


if __name__ == "__main__":
    unittest.main()
