#!/usr/bin/python3
"""Installs the add-on's zip in a real Blender, and runs the in_*.py files there."""
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "farm"))

from harness import BUILD, SOURCE, Farm, environment  # noqa: E402

ZIP = SOURCE / "web/dist/site/bakefarm-blender.zip"


class Blender(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="blender-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.blender("-b", "--python-expr",
                    f"import bpy; bpy.ops.preferences.addon_install(filepath={str(ZIP)!r})")

    @classmethod
    def blender(cls, *arguments, status=0, prefix=(), **more):
        done = subprocess.run(
            [*prefix, "blender", "--factory-startup", "--python-exit-code", "1", *arguments],
            cwd=cls.folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            timeout=900,
            env=environment(PATH=f"{BUILD}:{os.environ['PATH']}", TMPDIR=cls.folder,
                            BLENDER_USER_RESOURCES=cls.folder, HOME=cls.folder, PWD=cls.folder,
                            **more))
        assert done.returncode == status, done.stdout
        return done.stdout

    def inside(self, module, *before, **more):
        output = self.blender(*before, "--addons", "bakefarm", "--python-expr",
                              f"import sys; sys.path.insert(0, {str(HERE)!r}); "
                              f"sys.dont_write_bytecode = True; import {module}; {module}.main()",
                              **more)
        print(*(line for line in output.splitlines() if line.startswith("# ")), sep="\n")
        self.assertNotIn("Traceback", output)
        self.assertIn("# passed", output)

    def test_the_light_is_that_of_cycles(self):
        self.inside("in_light", "-b")

    def test_the_scene_survives(self):
        self.inside("in_scene", "-b")

    def test_league_maps(self):
        self.inside("in_league", "-b")

    def test_the_panel_bakes_cancels_and_undoes(self):
        self.inside("in_window", prefix=("xvfb-run", "-a"))

    def test_ci_bakes_a_blend_on_a_farm(self):
        blend = self.folder / "étage 1.blend"
        self.blender("-b", "--python-expr",
                     f"import bpy; bpy.ops.wm.save_as_mainfile(filepath={str(blend)!r})")
        shutil.copy(ZIP, self.folder)
        command = ("-b", blend.name, "--python-expr",
                   f"import sys; sys.path.insert(0, {ZIP.name!r}); "
                   "import bakefarm, bpy; bakefarm.register(); "
                   "bpy.ops.bakefarm.bake(settings='lightmap.size=32', folder='out'); "
                   "bpy.ops.wm.save_mainfile(compress=False)")
        with Farm() as farm:
            output = self.blender(*command, status=1, BAKEFARM_SERVER=farm.url,
                                  BAKEFARM_TOKEN="wrong")
            self.assertIn("The farm says", output)
            self.assertFalse((self.folder / "out").exists())
            self.blender(*command, BAKEFARM_SERVER=farm.url, BAKEFARM_TOKEN=farm.token)
            self.assertEqual([job["name"] for job in farm.get("/jobs").json["jobs"]],
                             ["étage 1.blend"])
        self.assertTrue((self.folder / "out/étage 1/lightmap_0.exr").exists())
        saved = blend.read_bytes()
        self.assertIn(b"LightmapUV", saved)
        self.assertNotIn(farm.token.encode(), saved)


if __name__ == "__main__":
    if os.environ.get("BAKEFARM_FULL") != "1":
        print("Needs Blender: set BAKEFARM_FULL=1")
        sys.exit(77)
    unittest.main()
