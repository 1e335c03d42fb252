#!/usr/bin/python3
"""bakefarm build, and the options for pipelines, with a fake baker."""
import json
import os
import shutil
import signal
import unittest

from harness import artifact, wait_until
from test_client import ECHO, ClientTest
from test_uploads import FlakyLink

BROKEN = {"error": {"code": "bad_input", "message": "mesh Wall is bad"}}


class NoisyLink(FlakyLink):
    """Changes a byte of the first result that passes."""
    damaged = False

    def tamper(self, data):
        changed = data if self.damaged else data.replace(b"has_token", b"has_tokes")
        self.damaged |= changed != data
        return changed


class BuildTest(ClientTest):
    def project(self, *entries, top=None, **scripts):
        """Each script becomes a level, after those that are given as they stand in the file."""
        for name, script in scripts.items():
            self.write(f"maps/{name}.json", script)
        self.write("bakefarm.json", {
            "levels": [*entries, *(f"maps/{name}.json" for name in scripts)], **(top or {})})

    def report(self, *arguments, status=0):
        self.command(*arguments, "--json", status=status)
        report = json.loads(self.printed)
        self.assertEqual((report["status"], bool(report["error"])), (status, bool(status)))
        return report

    def build(self, *arguments, status=0):
        """Return each level's state."""
        levels = self.report("build", *arguments, status=status)["levels"]
        self.levels = {level["name"]: level for level in levels}
        return {level["name"]: level["state"] for level in levels}

    def results(self, level):
        return {path.name: path.read_bytes() for path in (self.folder / "baked" / level).iterdir()}

    def states(self, farm):
        return sorted(job["state"] for job in farm.get("/jobs").json["jobs"])


class Staleness(BuildTest):
    def test_it_goes_on_past_failures_and_then_skips_what_is_fresh(self):
        self.project("maps/none.json", a=BROKEN, b=ECHO)
        self.assertEqual(self.build("--check", status=1),
                         {"none": "failed", "a": "stale", "b": "stale"})
        self.assertFalse((self.folder / "baked").exists())
        self.assertEqual(self.build(status=1), {"none": "failed", "a": "failed", "b": "built"})
        self.assertEqual(self.levels["a"]["error"], BROKEN["error"])
        self.project(a=ECHO, b=ECHO)
        self.command("build")
        self.assertEqual(self.printed, "a: stale: it has not been built\nb: fresh\na: built\n")
        self.assertEqual(self.build("b", "--force"), {"b": "built"})
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_each_thing_that_a_result_depends_on_makes_it_stale(self):
        self.write("maps/a.mtl", {"wants": ["wall.png", "later.png"]})
        for name in ("maps/tex/wall.png", "lamps.json", "skies/noon.hdr"):
            self.write(name)
        script = {**ECHO, "wants": ["a.mtl"]}
        self.write("maps/a.json", script)
        self.project({"scene": "maps/a.json", "lights": "lamps.json"},
                     top={"settings": {"sky.image": "skies/noon.hdr"}})
        self.build()
        home, stamp = self.folder, "baked/a/.bakefarm-stamp.json"
        self.addCleanup(setattr, self, "folder", home)
        for index, (reason, name, change) in enumerate([
            (None, "maps/unused.png", "new"), (None, "baked/a/notes.txt", "mine"),
            ("a.json has changed", "maps/a.json", {**script, "units": 1}),
            ("tex/wall.png has changed", "maps/tex/wall.png", "date"),
            ("tex/wall.png is gone", "maps/tex/wall.png", None),
            ("later.png is new", "maps/later.png", "new"),
            ("wall.png has changed", "maps/wall.png", "nearer"),
            ("lamps.json has changed", "lamps.json", "date"),
            ("noon.hdr has changed", "skies/noon.hdr", "date"),
            ("baked/a/echo.json was edited", "baked/a/echo.json", "edit"),
            ("baked/a/echo.json is missing", "baked/a/echo.json", None),
            ("it has not been built", stamp, "{"),
            ("the baker is now", stamp, {**json.loads((home / stamp).read_text()), "version": "0"}),
        ]):
            with self.subTest(reason):
                # A copy has other paths and times.
                self.folder = shutil.copytree(home, self.temporary / str(index),
                                              ignore=shutil.ignore_patterns("tmp"),
                                              copy_function=shutil.copy)
                if change is None:
                    (self.folder / name).unlink()
                else:
                    self.write(name, change)
                self.build("--check", status=3 if reason else 0)
                self.assertRegex(self.levels["a"]["reason"] or "", f"^{reason or '$'}")
        self.folder = home
        self.build("--check", "--set", "bounces=4")
        self.build("--check", "--set", "bounces=5", status=3)
        self.assertIn("settings", self.levels["a"]["reason"])

    def test_settings_and_paths_come_from_the_file_wherever_it_is(self):
        self.write("game/maps/é a.json", {**ECHO, "wants": ["../art/b.png"]})
        self.write("game/art/b.png")
        self.write("game/p.json", "\ufeff" + json.dumps({
            "root": ".", "output": "out", "settings": {"exposure": 2, "seed": 1, "bounces": 1},
            "levels": [{"scene": "Maps\\e\u0301 a.json", "settings": {"seed": 2, "bounces": 2}}]},
            indent=1).replace("\n", "\r\n"))
        self.build("-f", "game/p.json", "--set", "bounces=3")
        self.out = self.folder / "game/out/é a"
        self.assertEqual([self.echo()["settings"][key] for key in ("exposure", "seed", "bounces")],
                         [2, 2, 3])
        self.assertEqual(self.uploads(), ["scene/maps/é a.json", "file/art/b.png"])

    def test_only_its_own_untouched_results_are_removed(self):
        self.project(a={"outputs": [artifact(name) for name in ("kept", "old", "edited")]})
        self.build()
        self.write("baked/a/edited", "mine")
        self.write("baked/a/notes", "mine")
        before = self.results("a")
        self.project(a=BROKEN)
        self.build(status=1)
        self.assertEqual(self.results("a"), before)
        self.project(a={"outputs": [artifact("kept")]})
        self.build()
        self.assertEqual(set(self.results("a")), set(before) - {"old"})

    def test_a_result_replaces_neither_an_input_of_any_level_nor_a_folder(self):
        self.write("a.json", {"outputs": [artifact("a"), artifact("b.json")]})
        self.project({"scene": "a.json", "output": "maps"}, b=ECHO)
        self.build("a", status=1)
        self.assertIn("would replace maps/b.json", self.levels["a"]["error"]["message"])
        self.project("a.json")
        self.write("baked/a/b.json/mine")
        self.build(status=1)
        self.assertEqual(os.listdir(self.folder / "maps"), ["b.json"])
        self.assertEqual(os.listdir(self.folder / "baked/a"), ["b.json"])

    def test_strict_fails_on_warnings_even_of_a_fresh_level(self):
        self.project(a={**ECHO, "warnings": ["odd"]})
        self.assertEqual(self.build("--strict", status=4), {"a": "built"})
        self.assertEqual(self.build("--strict", status=4), {"a": "fresh"})
        self.assertIn("warning: odd", self.logged)
        self.build()
        report = self.report("bake", "maps/a.json", "-o", "out", "--strict", status=4)
        self.assertEqual((report["files"], report["job"]["warnings"]), (["out/echo.json"], ["odd"]))

    def test_mistakes_are_named(self):
        for project, words in [
            ("{", "line 1"), ([], '"levels"'), ({"levels": []}, '"levels"'),
            ({"level": []}, 'no key "level"'), ({"levels": [1]}, "level 1: it must be"),
            ({"levels": ["a", {"scene": "b", "light": "c"}]}, 'level 2: there is no key "light"'),
            ({"levels": [{"scene": "a", "files": [2]}]}, '"files" must be a path'),
            ({"levels": [{"scene": "a", "name": "../a"}]}, '"name"'),
            ({"levels": ["x/a.glb", "y/A.obj"]}, "is called A too"),
            ({"levels": ["a", {"scene": "b", "output": "x/../baked//a/"}]}, "its own folder"),
            ({"levels": [{"scene": "a", "settings": {"qualty": "draft"}}]}, "quality"),
        ]:
            with self.subTest(words):
                self.write("bakefarm.json", project)
                self.assertEqual(self.build(status=1), {})
                self.assertRegex(self.logged, f"bakefarm.json.*{words}")
        self.project(a=ECHO)
        for line, words in [("build b", "no level b"), ("build -f none", "cannot read none"),
                            ("build --require-server", "BAKEFARM_SERVER"),
                            ("bake maps/a.json -o out --require-server", "BAKEFARM_SERVER")]:
            self.assertIn(words, self.report(*line.split(), status=1)["error"]["message"])


class SharedFarm(BuildTest):
    def through(self, link):
        self.addCleanup(link.close)
        self.env["BAKEFARM_SERVER"] = f"http://127.0.0.1:{link.listener.getsockname()[1]}"
        return link

    def test_a_result_that_is_damaged_on_the_way_is_fetched_again(self):
        link = self.through(NoisyLink(self.join().port, []))
        self.bake(ECHO)
        self.assertEqual((link.damaged, "has_token" in self.echo()), (True, True))

    def test_all_levels_run_at_once_and_carry_labels(self):
        farm, gate = self.join(2), self.gate()
        self.write("maps/b.png")
        self.project(a={**ECHO, "gate": gate.path}, b={**ECHO, "wants": ["b.png"]})
        process = self.start("build", "--label", "branch=main")
        wait_until((self.folder / "baked/b/echo.json").exists, "b overtakes a")
        gate.open()
        self.finish(process)
        self.assertEqual(self.states(farm), ["succeeded"] * 2)
        report = self.report("fetch", "latest", "--label", "branch=main", "--label", "level=a",
                             "-o", self.out)
        self.assertEqual((self.out / "echo.json").read_bytes(), self.results("a")["echo.json"])
        self.assertEqual(self.report("status", report["job"]["id"])["job"], report["job"])
        self.assertEqual(self.report("jobs", "--label", "level=a")["jobs"][0]["name"], "a")
        self.assertEqual(self.build(), {"a": "fresh", "b": "fresh"})

    def test_levels_wait_for_room_in_the_queue(self):
        self.join().request("PATCH", "/projects/default", {"max_queued": 1})
        self.project(**{name: {**ECHO, "seconds": 0.05} for name in "abcd"})
        self.assertEqual(set(self.build().values()), {"built"})

    def test_sigterm_and_the_timeout_cancel_every_job(self):
        farm = self.join(0)
        self.project(a=ECHO, b=ECHO)
        process = self.start("build")
        wait_until(lambda: len(self.states(farm)) == 2, "both are submitted")
        process.send_signal(signal.SIGTERM)
        self.finish(process, 130)
        self.assertEqual(self.states(farm), ["cancelled"] * 2)
        self.assertEqual(self.build("--timeout", 1, status=124)["a"], "cancelled")
        self.bake(ECHO, "--timeout", 1, status=124)
        self.assertEqual(set(self.states(farm)), {"cancelled"})

    def test_it_outlasts_a_cut_at_each_kind_of_call(self):
        farm = self.join()
        self.write("maps/b.png")
        self.project(a={**ECHO, "seconds": 0.6}, b={**ECHO, "wants": ["b.png"]})
        link = self.through(FlakyLink(farm.port, [
            b"/whoami", b'"operator"', b"/uploads", b"POST /api/v1/jobs ", b"201 Created",
            b"/events", b"data: ", b"DELETE", b"/artifacts/", b"has_token"]))
        self.assertEqual(self.build(), {"a": "built", "b": "built"})
        self.assertEqual((link.triggers, self.states(farm)), ([], ["succeeded"] * 2))
        self.build("--check")

    def test_a_farm_that_is_down_is_named_once(self):
        farm = self.join(0)
        farm.end(farm.server)
        self.project(a=ECHO, b=ECHO)
        self.assertEqual(self.report("build", status=1)["error"]["code"], "unavailable")


if __name__ == "__main__":
    unittest.main()
