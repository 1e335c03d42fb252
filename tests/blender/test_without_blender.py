#!/usr/bin/python3
"""The add-on's zip, and those of its modules that need no Blender, imported from that zip."""
import io
import json
import os
import stat
import sys
import threading
import unittest
import zipfile
from pathlib import Path
from unittest import mock

import numpy
import PIL.Image

SOURCE = Path(__file__).resolve().parents[2]
ZIP = SOURCE / "web/dist/site/bakefarm-blender.zip"
sys.path[:0] = [str(SOURCE / "tests/farm"), str(ZIP)]

import bakefarm  # noqa: E402
from bakefarm import account, farm, glb, report, shape  # noqa: E402
from harness import BUILD, FarmTest, artifact, stage, version, wait_until  # noqa: E402


def floor(materials=(0, 0)):
    """A quad of 2 by 2 m that faces +Y."""
    return shape.Shape("floor", numpy.float32([[0, 0, 0], [0, 0, 2], [2, 0, 2], [2, 0, 0]]),
                       numpy.arange(4), numpy.array([[0, 1, 2], [0, 2, 3]]), numpy.array(materials))


def scripted(*stages):
    return farm.Form(files=[("scene", "level.json", json.dumps({"plan": stages}).encode())])


class Arrays(unittest.TestCase):
    def test_a_seam_through_a_face_is_found(self):
        quad = floor()
        uvs = quad.positions[quad.triangles][..., ::2] / 4
        corners, is_torn = quad.corner_uvs(uvs)
        numpy.testing.assert_array_equal(corners, quad.positions[:, ::2] / 4)
        self.assertFalse(is_torn)
        uvs[1] += 0.25
        self.assertTrue(quad.corner_uvs(uvs)[1])
        quad.positions[3] = quad.positions[0]
        corners, is_torn = quad.corner_uvs(uvs)
        self.assertEqual((corners[:3].tolist(), is_torn), (uvs[0].tolist(), False))

    def test_uvs_follow_their_triangles_into_any_order(self):
        random = numpy.random.default_rng(1)
        triples = numpy.unique([random.choice(30, 3, replace=False) for _ in range(200)], axis=0)
        triples = triples[triples.argmin(axis=1) == 1]
        own = shape.Shape("", None, triples.ravel(), numpy.arange(triples.size).reshape(-1, 3),
                          None)
        uvs = random.random((len(triples), 3, 2), numpy.float32)
        order = numpy.concatenate([3 * row + numpy.roll(range(3), random.integers(3))
                                   for row in random.permutation(len(triples))])
        numpy.testing.assert_array_equal(own.reorder(uvs, triples.ravel()[order]),
                                         uvs.reshape(-1, 2)[order])
        self.assertIsNone(own.reorder(uvs, triples[:, ::-1].ravel()))

    def test_corners_share_a_vertex_only_if_they_are_alike(self):
        quad = floor()
        quad.vertices = quad.triangles.ravel()
        quad.triangles = numpy.arange(6).reshape(2, 3)
        quad.attributes["TEXCOORD_0"] = numpy.float32([[0, 0]] * 4 + [[1, 1]] * 2)
        ((_, attributes, indices),) = quad.primitives()
        self.assertEqual(len(attributes["POSITION"]), 5)
        numpy.testing.assert_array_equal(attributes["POSITION"][indices],
                                         quad.positions[quad.vertices])
        numpy.testing.assert_array_equal(attributes["TEXCOORD_0"][indices],
                                         quad.attributes["TEXCOORD_0"])

    def test_another_reader_takes_our_png(self):
        pixels = numpy.random.default_rng(2).integers(0, 256, (3, 5, 4), numpy.uint8)
        numpy.testing.assert_array_equal(PIL.Image.open(io.BytesIO(glb.encode_png(pixels))), pixels)


class Client(FarmTest):
    def client(self, server, token=None):
        return farm.Client(farm.Address(server.url + "/", token or server.token), farm.Progress())

    def test_the_dashboard_offers_a_zip_of_the_sources_that_has_no_time_in_it(self):
        connection = self.farm(0).connect()
        self.addCleanup(connection.close)
        connection.request("GET", "/bakefarm-blender.zip")
        self.assertEqual(connection.getresponse().read(), ZIP.read_bytes())
        folder = SOURCE / "client/blender/bakefarm"
        sources = [SOURCE / "LICENSE", *folder.glob("*.py"), folder / "blender_manifest.toml"]
        with zipfile.ZipFile(ZIP) as archive:
            self.assertEqual({name: archive.read(name) for name in archive.namelist()},
                             {f"bakefarm/{path.name}": path.read_bytes() for path in sources})
            self.assertEqual({item.date_time for item in archive.infolist()},
                             {(2000, 1, 1, 12, 0, 0)})
        release = ".".join(map(str, bakefarm.bl_info["version"]))
        self.assertTrue(version().startswith(release))
        self.assertIn(f'\nversion = "{release}"', sources[-1].read_text())

    def test_a_private_farm_unwraps_our_glb_and_we_read_its_atlas(self):
        writer = glb.Writer()
        writer.root["materials"] = [{}, {}]
        quad = floor(materials=(0, 1))
        writer.add("nodes", {"mesh": writer.add_mesh(quad)})
        form = farm.Form({"lightmap.size": "32", "quality": "draft"},
                         [("scene", "level.glb", writer.finish())])
        with farm.private_farm(farm.find_server(str(BUILD / "bakefarm"))) as address:
            client = farm.Client(address, farm.Progress())
            client.run(form, self.folder)
        uvs = glb.Reader((self.folder / "scene.glb").read_bytes()).lightmap_uvs(0)
        corners, is_torn = quad.corner_uvs(uvs)
        self.assertFalse(is_torn)
        sides = numpy.linalg.norm(corners - numpy.roll(corners, 1, axis=0), axis=1)
        numpy.testing.assert_allclose(sides, 0.9, atol=0.1)
        with self.assertRaises(farm.Unreachable):
            client.submit(form)

    def test_cancelling_stops_the_job_and_fetches_nothing(self):
        server, gate, out = self.farm(), self.gate(), self.folder / "out"
        out.mkdir()
        client = self.client(server)

        def cancel():
            gate.wait_for(1)
            wait_until(lambda: "Doing hold" in client.progress.message, "progress is shown")
            client.progress.cancelled.set()
        threading.Thread(target=cancel, daemon=True).start()
        with self.assertRaises(report.Cancelled):
            client.run(scripted(stage("hold", gate=gate.path, outputs=[artifact("a.png")])), out)
        self.assertEqual([job["state"] for job in server.get("/jobs").json["jobs"]], ["cancelled"])
        self.assertEqual(list(out.iterdir()), [])

    def test_refusals_say_why(self):
        server = self.farm(0)
        large = farm.Form(files=[("scene", "level.glb", bytes(20_000_000))])
        with self.assertRaisesRegex(report.Failure, "The farm says: .*token"):
            self.client(server, "wrong").run(large, self.folder)
        with self.assertRaisesRegex(report.Failure, "bounces"):
            self.client(server).run(farm.Form({"bounces": "-1"}, scripted().files), self.folder)
        with self.assertRaisesRegex(report.Failure, "Paste it again"):
            self.client(server, "to\nken")
        with self.assertRaisesRegex(report.Failure, "unusable name"):
            self.client(server).fetch({"id": "1"}, {"name": "../a.png"}, self.folder)
        for url in ("127.0.0.1", "http://", "http://127.0.0.1:port"):
            with self.assertRaisesRegex(report.Failure, "must be a URL"):
                farm.connect(url)
        with self.assertRaisesRegex(report.Failure, "no program"):
            farm.find_server(str(self.folder / "bakefarm"))

    def test_the_token_is_private_and_goes_only_to_its_own_farm(self):
        with mock.patch.dict(os.environ, clear=True):
            mine = account.Account(self.folder / "config")
            self.assertIsNone(mine.address())
            mine.set("server", " http://127.0.0.1:1 ")
            mine.set("token", "secret\n")
            self.assertEqual(stat.S_IMODE(mine.path.stat().st_mode), 0o600)
            self.assertEqual(account.Account(self.folder / "config").address(),
                             farm.Address("http://127.0.0.1:1", "secret"))
            os.environ["BAKEFARM_SERVER"] = "http://127.0.0.1:2"
            self.assertEqual(mine.address(), farm.Address("http://127.0.0.1:2", ""))


if __name__ == "__main__":
    unittest.main()
