#!/usr/bin/python3
"""Runs the commands in the README, the guides and the CI recipes.

A block that opens with "```sh test" is run, with small lightmaps. Under BAKEFARM_FULL=1 it is run
as written, and so is one with "```sh full". A page's blocks are one script, which must not fail or
leave a failed job. It runs in a folder with examples/, a tiny level.glb and the other files of
`furnish`, and has the variables of `Commands.run_script`. 127.0.0.1:8420 stands for a farm of its
own, whose token is in farm/ and out/farm/."""
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "farm"))
from harness import BUILD, SOURCE, TIMEOUT, FarmTest, environment  # noqa: E402
from tiny_level import write_tiny_level  # noqa: E402

FULL = os.environ.get("BAKEFARM_FULL")
RECIPES = SOURCE / "examples/ci"
SHRINK = "" if FULL else "lightmap.size=64"
SMALL = {"quality": "draft", "lightmap.size": 64, "sky.color": 1}

# The first two would run until they are stopped, the server on a port that is not ours.
PRELUDE = """
bakefarm-server() {
    local line
    [[ $* != *--restore* ]] || { command bakefarm-server "$@"; return; }
    coproc server { exec bakefarm-server "$@" --listen 127.0.0.1:0 --workers 0; }
    local pid=$server_PID
    read -r line <&"${server[0]}"
    kill "$pid" && wait "$pid" && [[ $line = Listening* ]]
}
bakefarm-worker() { command bakefarm-worker "$@" --exit-when-idle 1; }
curl() {
    [[ $* != *" -F "*/jobs || $* = *lightmap*size* ]] || set -- "$@" ${SHRINK:+-F "$SHRINK"}
    command curl --silent --show-error --fail-with-body --noproxy '*' "$@"
}
bakefarm() {
    [[ $1 != bake && $1 != build ]] || set -- "$@" ${SHRINK:+--set "$SHRINK"}
    command bakefarm "$@"
}
"""


def script_of(page):
    blocks = re.findall(r"^```sh (\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
    assert {kind for kind, _ in blocks} <= {"test", "full"}, f"{page} has an unknown kind of block"
    script = "".join(block for kind, block in blocks if kind == "test" or FULL)
    return script if FULL else re.sub(r"lightmap\.size=\d+", SHRINK, script)


def with_lamps(glb):
    end = 20 + struct.unpack_from("<I", glb, 12)[0]
    document, key = json.loads(glb[20:end]), "KHR_lights_punctual"
    document.setdefault("extensionsUsed", []).append(key)
    document["extensions"] = {key: {"lights": [{"type": "directional"}, {"type": "point"}]}}
    for index, name in enumerate(("Sun", "Torch")):
        document["scenes"][0]["nodes"].append(len(document["nodes"]))
        document["nodes"].append({"name": name, "translation": [0.5, 1, 0], "extensions": {
            key: {"light": index}}, "rotation": [-0.6, 0, 0, 0.8]})
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    rest = struct.pack("<I4s", len(text), b"JSON") + text + glb[end:]
    return glb[:8] + struct.pack("<I", 12 + len(rest)) + rest


def furnish(folder):
    scene = write_tiny_level(folder)
    (folder / "job.json").write_text(json.dumps(SMALL))
    subprocess.run([BUILD / "bakefarm", "bake", scene, "--settings", "job.json", "-o", "."],
                   cwd=folder, env=environment(), check=True, capture_output=True)
    (folder / "level.glb").write_bytes(with_lamps((folder / "scene.glb").read_bytes()))
    (folder / "lightmap_0.exr").rename(folder / "level.exr")
    with zipfile.ZipFile(folder / "level.zip", "w") as archive:
        for name in ("level.obj", "level.mtl"):
            archive.write(folder / name, name)
    (folder / "noon.hdr").write_bytes(
        b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([128, 128, 128, 129]) * 8)
    shutil.copytree(SOURCE / "examples", folder / "examples", copy_function=shutil.copyfile)
    for path in (folder / "examples", *(folder / "examples").rglob("*")):
        path.chmod(0o755)


class Commands(FarmTest):
    real_baker = True

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.furniture = Path(tempfile.mkdtemp(prefix="farm-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.furniture)
        furnish(cls.furniture)

    def setUp(self):
        super().setUp()
        self.live = self.farm()
        shutil.copytree(self.furniture, self.folder, dirs_exist_ok=True)
        for name in ("farm", "out/farm"):
            (self.folder / name).mkdir(parents=True)
            shutil.copy(self.live.data / "admin.token", self.folder / name)
        (self.folder / "build").symlink_to(BUILD)

    def run_script(self, script, **more):
        farm = self.live
        script = re.sub(r"http://(127\.0\.0\.1|farm-host):8420", farm.url, script)
        self.assertNotRegex(script.replace(farm.url, ""), "://", "it would leave the test's farm")
        done = subprocess.run(
            ["bash", "-eux", "-o", "pipefail", "-c", PRELUDE + script], cwd=self.folder,
            capture_output=True, text=True, errors="replace", timeout=TIMEOUT,
            env=environment(PATH=f"{BUILD}:{os.environ['PATH']}", BAKEFARM_SERVER=farm.url,
                            BAKEFARM_TOKEN=farm.token, A=f"Authorization: Bearer {farm.token}",
                            U=f"{farm.url}/api/v1", SHRINK=SHRINK, **more))
        self.assertEqual(done.returncode, 0, done.stdout[-2000:] + done.stderr[-4000:])
        self.assertNotRegex(done.stderr, "Sanitizer|runtime error")
        for job in farm.get("/jobs").json["jobs"]:
            self.assertIsNone(farm.wait(job["id"])["error"])

    def check_recipe(self, steps, branch_variable, **variables):
        """A branch in which one of two levels is brighter than on main."""
        for branch, sky in (("main", 1), ("brighter", 2)):
            levels = ["level.glb",
                      {"name": "a b", "scene": "level.obj", "settings": {"sky.color": sky}}]
            (self.folder / "bakefarm.json").write_text(
                json.dumps({"settings": SMALL, "levels": levels}))
            for step in steps(branch):
                self.run_script(step, **{branch_variable: branch}, **variables)
        self.assertEqual(len(self.live.get("/jobs").json["jobs"]), 3)
        self.assertTrue((self.folder / "heat-maps/a b/lightmap_0.exr.diff.png").exists())
        self.assertEqual(os.listdir(self.folder / "heat-maps/level"), [])

    def test_the_github_recipe(self):
        steps = yaml.safe_load((RECIPES / "github.yml").read_text())["jobs"]["bake"]["steps"]
        self.check_recipe(lambda branch: [step["run"] for step in steps if "run" in step
                                          and (branch != "main" or "if" not in step)],
                          "GITHUB_REF_NAME", GITHUB_SHA="4f2a9c1")

    def test_the_gitlab_recipe(self):
        lines = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())["bake"]["script"]
        self.check_recipe(lambda branch: ["".join(lines)], "CI_COMMIT_REF_NAME",
                          CI_COMMIT_SHA="4f2a9c1", CI_DEFAULT_BRANCH="main")


class Lint(unittest.TestCase):
    @unittest.skipUnless(shutil.which("actionlint"), "needs actionlint")
    def test_actionlint_passes_the_github_recipe(self):
        subprocess.run(["actionlint", RECIPES / "github.yml"], check=True)


for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]:
    if script := script_of(page):
        setattr(Commands, f"test_{page.stem}", lambda self, script=script: self.run_script(script))

if __name__ == "__main__":
    unittest.main()
