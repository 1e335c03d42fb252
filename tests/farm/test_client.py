#!/usr/bin/python3
"""The bakefarm command, with a fake baker."""
import json
import os
import pty
import shutil
import signal
import subprocess
import unicodedata
import unittest

from harness import (TIMEOUT, FarmTest, artifact, descendants, environment, hashes, is_running,
                     stage, wait_until)

ECHO = {"outputs": [artifact("echo.json")]}


class ClientTest(FarmTest):
    def setUp(self):
        super().setUp()
        self.temporary, self.out = self.folder / "tmp", self.folder / "out/baked"
        self.temporary.mkdir()
        self.env = {"TMPDIR": self.temporary, "TERM": "xterm"}

    def join(self, workers=1):
        farm = self.farm(workers)
        self.env.update(BAKEFARM_SERVER=farm.url + "/", BAKEFARM_TOKEN=farm.token)
        return farm

    def write(self, name, content="data"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def start(self, *arguments, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            [self.programs / "bakefarm", *map(str, arguments)], cwd=self.folder, text=True,
            stdout=subprocess.PIPE, stderr=stderr, env=environment(**self.env))
        self.addCleanup(process.kill)
        return process

    def start_bake(self, script, *arguments, **more):
        self.write("maps/level.json", script)
        return self.start("bake", "maps/level.json", "-o", self.out, *arguments, **more)

    def finish(self, process, status=0):
        self.printed, self.logged = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, status, self.logged)
        self.assertNotIn("Sanitizer", self.logged or "")

    def command(self, *arguments, status=0):
        self.finish(self.start(*arguments), status)

    def bake(self, script, *arguments, status=0):
        self.finish(self.start_bake(script, *arguments), status)

    def echo(self):
        return json.loads((self.out / "echo.json").read_text())

    def uploads(self):
        return [item[2] for item in self.echo()["inputs"]]


class PrivateFarm(ClientTest):
    def test_a_bake_logs_plain_lines_and_leaves_only_its_results(self):
        self.bake({"warnings": ["mesh \x1b[2J is odd"], "plan": [
            stage("cells", 2, units=8, activity="Baking cell"),
            stage("write", 1, ["cells"], outputs=[artifact("a é.png", size=900_000)])]})
        self.assertEqual(self.printed, f"{self.out}/a é.png\n")
        self.assertEqual([path.stat().st_size for path in self.out.iterdir()], [900_000])
        self.assertRegex(self.logged, r"% Baking cell \d+ / 16")
        self.assertIn("warning: mesh ?[2J is odd\n", self.logged)
        self.assertNotIn("\x1b", self.logged)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_terminal_gets_a_bar_with_the_time_left(self):
        gate, (terminal, stream) = self.gate(), pty.openpty()
        self.addCleanup(os.close, terminal)
        process = self.start_bake({"plan": [stage(
            "cells", 4, units=100, activity="Baking cell", share=0.9, gate=gate.path)]},
            stderr=stream)
        os.close(stream)
        shown = b""
        while b"left" not in shown:
            shown += os.read(terminal, 4096)
        self.assertRegex(shown, rb"\r\x1b\[K\[##-{22}\]  12% Baking cell 50 / 400, \d+ .* ?left")
        gate.open()
        self.finish(process)

    def test_a_failure_gives_its_cause_and_writes_nothing(self):
        self.bake({"error": {"code": "bad_input", "message": "mesh Wall is bad"}}, status=1)
        self.assertTrue(self.logged.endswith("bakefarm: mesh Wall is bad\n"), self.logged)
        self.assertFalse(self.out.parent.exists())

    def test_a_result_never_replaces_an_input(self):
        script, self.out = {"outputs": [artifact("a"), artifact("level.json")]}, "maps"
        self.bake(script, status=1)
        self.assertIn("would replace maps/level.json", self.logged)
        self.assertEqual([json.loads(path.read_text()) for path in self.folder.glob("maps/*")],
                         [script])

    def test_it_ends_with_the_command_however_that_ends(self):
        for how, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
            gate = self.gate()
            process = self.start_bake({"gate": gate.path})
            gate.wait_for(1)
            family = descendants(process.pid)
            self.assertEqual(len(family), 3)
            process.send_signal(how)
            self.finish(process, status)
            wait_until(lambda: not any(map(is_running, family)), "the farm is gone")
            self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_missing_baker_is_named(self):
        self.programs = shutil.copytree(self.programs, self.folder / "programs", copy_function=(
            lambda source, copy: "baker" in os.path.basename(source) or shutil.copy(source, copy)))
        self.bake(ECHO, status=1)
        self.assertIn("bakefarm-baker: No such file", self.logged)

    def test_options_become_settings_and_files(self):
        for name in ("maps/extra.bin", "far/sky.hdr", "far/lights.json", "far/0.exr", "far/1.exr"):
            self.write(name)
        self.write("far/job.json", {"seed": 1, "bounces": 2, "sky": {"image": "sky.hdr"}})
        script = {"plan": [stage("echo", 1, ["upload"], **ECHO)]}
        self.bake(script, "maps/extra.bin", "maps/level.json", "--set", "seed=7", "--settings",
                  "far/job.json", "--lights", "far/lights.json", "--lightmap", "far/0.exr",
                  "--lightmap", "far/1.exr")
        self.assertEqual(self.uploads(), [
            "scene/level.json", "file/extra.bin", "lights/lights.json", "lightmap/0.exr",
            "lightmap/1.exr", "sky/sky.hdr"])
        settings = self.echo()["settings"]
        self.assertEqual((settings["seed"], settings["bounces"]), (7, 2))
        self.bake(script, "--set", f"sky.image={self.folder}/far/sky.hdr")
        self.assertEqual((self.uploads()[1:], self.echo()["settings"]["sky"]["image"]),
                         (["sky/sky.hdr"], "sky.hdr"))

    def test_mistakes_are_named(self):
        self.write("maps/level.json", ECHO)
        self.write("bad.json", "{")
        bake = "bake maps/level.json -o out "
        for line, status, words in [
            ("", 2, "name a command"), ("cook", 2, "cook"), ("bake maps/level.json", 2, "-o DIR"),
            ("status", 2, "ID"), ("jobs --set a=1", 2, "usage"), (bake + "--set a", 2, "KEY=VALUE"),
            (bake + "--frob", 2, "--frob"), ("jobs", 1, "--server"),
            ("bake none.glb -o out", 1, "none.glb"), ("bake maps -o out", 1, "not a file"),
            (bake + "none.png", 1, "none.png"), (bake + "--set qualty=draft", 1, "quality"),
            (bake + "--settings bad.json", 1, "bad.json"), (bake + "--root tmp", 1, "not under"),
            ("bake maps/level.json -o bad.json/out", 1, "cannot write in bad.json/out"),
        ]:
            with self.subTest(line):
                self.command(*line.split(), status=status)
                self.assertIn(words, self.logged)

    def test_help_lists_the_settings(self):
        for program in ("bakefarm", "bakefarm-server"):
            self.assertIn(b"lightmap.size",
                          subprocess.check_output([self.programs / program, "--help"]))
        self.command("--version")
        self.assertRegex(self.printed, r"^bakefarm \d+\.\d+")


class MissingFiles(ClientTest):
    def test_files_are_found_as_people_have_them(self):
        decomposed = unicodedata.normalize("NFD", "Grön.png")
        names = ["Tex/Wall.PNG", "tex2/floor.png", f"deep/{decomposed}", "moved/roof.png",
                 "a/stone/door.png", "inside.png"]
        for name in names + ["b/wood/door.png", "unused.png", "a/inside.png"]:
            self.write("maps/" + name)
        self.write("maps/level.mtl", {"wants": [
            "tex/wall.png", "tex2\\floor.png", "C:\\Art\\grön.png", "/home/art/roof.png",
            "../stone/door.png", f"{self.folder.resolve()}/maps/inside.png"]})
        farm = self.join()
        self.bake({**ECHO, "wants": ["level.mtl"]})
        self.assertEqual(self.uploads(), ["scene/level.json", "file/level.mtl",
                                          *("file/" + name for name in names)])
        job, = farm.get("/jobs").json["jobs"]
        self.assertEqual(job["missing_files"], [])

    def test_nothing_outside_the_root_or_ambiguous_is_sent(self):
        secret = self.write("secret/key.png")
        self.write("maps-too/near.png")
        self.write("maps/a/twice.png")
        self.write("maps/b/twice.png")
        (self.folder / "maps/link.png").symlink_to(secret)
        (self.folder / "maps/linked").symlink_to(secret.parent)
        os.mkfifo(self.folder / "maps/pipe")
        wants = ["../secret/key.png", str(secret), "link.png", "linked/key.png", "twice.png",
                 "linked/../secret/key.png", "../maps-too/near.png", "pipe", "a", "", "."]
        self.bake({**ECHO, "wants": wants})
        self.assertEqual(self.uploads(), ["scene/level.json"])
        self.assertIn("--root", self.logged)
        self.bake({**ECHO, "wants": wants[:1]}, "--root", ".")
        self.assertEqual(self.uploads(), ["scene/maps/level.json", "file/secret/key.png"])

    def test_a_file_that_does_not_help_is_sent_once(self):
        self.write("maps/a.bin")
        self.bake({"missing_files": ["a.bin"],
                   "error": {"code": "not_found", "message": "a.bin is missing"}}, status=1)
        self.assertEqual(self.logged.count("Sending the scene again"), 1)


class SharedFarm(ClientTest):
    def test_jobs_status_fetch_and_delete(self):
        farm = self.join()
        job = farm.bake({**ECHO, "warnings": ["odd"]}, name="Level 1")["id"]
        self.command("status", job)
        for line in ("state: succeeded", "warning: odd", "artifact: echo.json"):
            self.assertIn(line, self.printed)
        self.command("fetch", job, "-o", self.out)
        self.assertEqual((self.out / "echo.json").read_bytes(), farm.artifact(job, "echo.json"))
        self.command("jobs")
        self.assertRegex(self.printed, rf"\n{job} +succeeded +100% .* Level 1\n")
        self.command("delete", job)
        self.command("status", job, status=1)
        self.assertIn("no job", self.logged)

    def test_cancel_and_a_long_list(self):
        farm = self.join(0)
        ids = [farm.submit(ECHO) for _ in range(52)]
        self.command("cancel", ids[0])
        self.command("fetch", ids[0], "-o", self.out, status=1)
        self.assertIn("was cancelled", self.logged)
        self.command("jobs")
        self.assertEqual([line.split()[0] for line in self.printed.splitlines()[1:]], ids[::-1])

    def test_ctrl_c_cancels_the_job(self):
        farm = self.join(0)
        process = self.start_bake(ECHO)
        job = process.stderr.readline().split()[-1]
        process.send_signal(signal.SIGINT)
        self.finish(process, 130)
        self.assertEqual(farm.job(job)["state"], "cancelled")

    def test_a_bake_outlasts_a_restart_of_the_server(self):
        farm, gate = self.join(), self.gate()
        process = self.start_bake({**ECHO, "gate": gate.path})
        self.assertIn("Submitted", process.stderr.readline())
        gate.wait_for(1)
        farm.kill(farm.server)
        gate.open()
        farm.start_server()
        self.finish(process)
        self.assertEqual(self.uploads(), ["scene/level.json"])

    def test_a_damaged_result_replaces_nothing_until_it_is_mended(self):
        farm = self.join()
        script = {"outputs": [artifact("a"), artifact("b", size=5000)]}
        job = farm.bake(script)
        scene, = farm.get(f"/jobs/{job['id']}/files").json["files"]
        for name in (hashes(job)["b"], scene["sha256"]):
            (farm.data / "blobs" / name).write_bytes(bytes(5000))
        earlier = self.write("out/baked/a", "earlier")
        self.command("fetch", job["id"], "-o", self.out, status=1)
        self.assertIn("b is damaged", self.logged)
        self.assertEqual((list(self.out.iterdir()), earlier.read_text()), ([earlier], "earlier"))
        again = farm.bake(script)
        (farm.data / "blobs" / hashes(job)["b"]).write_bytes(bytes(5000))
        self.command("fetch", again["id"], "-o", self.out)
        self.assertEqual((self.out / "b").read_bytes(), farm.artifact(job["id"], "b"))

    def test_a_wrong_token_or_a_stopped_farm_fails_the_bake(self):
        farm = self.join(0)
        self.env["BAKEFARM_TOKEN"] = "wrong"
        self.bake(ECHO, self.write("large", "x" * 5_000_000), status=1)
        self.assertIn("token", self.logged)
        farm.end(farm.server)
        self.bake(ECHO, status=1)
        self.assertIn(f"cannot reach the farm at {farm.url}", self.logged)


if __name__ == "__main__":
    unittest.main()
