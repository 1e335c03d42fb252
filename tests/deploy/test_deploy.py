#!/usr/bin/python3
"""What the packages must agree on, and the count that gives deploy/test its last line."""
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import yaml

SOURCE = Path(__file__).resolve().parents[2]
TALLY = SOURCE / "deploy/tally.py"
LIBRARY = r"[\w.+-]+-dev\b"


def read(name):
    return (SOURCE / name).read_text()


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "MAKEFLAGS": ""}).stdout


def tally(*runs):
    """Each run is (build folder, program, automake's result, log)."""
    with tempfile.TemporaryDirectory() as top:
        for folder, program, result, log in runs:
            Path(top, folder).mkdir(exist_ok=True)
            Path(top, folder, program + ".trs").write_text(f":global-test-result: {result}\n")
            Path(top, folder, program + ".log").write_text(log + "\n")
        done = subprocess.run([sys.executable, TALLY, *Path(top).iterdir()],
                              capture_output=True, text=True)
    return done.stdout.splitlines()[-1], done.returncode


class Packages(unittest.TestCase):
    def test_every_library_that_configure_asks_for_is_installed_for_the_build(self):
        asked = set(re.findall(LIBRARY, read("configure.ac")))
        listed = re.findall(r"^build +(\S+)", read("deploy/packages"), re.M)
        self.assertIn("libjansson-dev", asked)
        self.assertEqual(asked - set("|".join(listed).split("|")), set())
        self.assertEqual(asked - set(re.findall(LIBRARY, read("debian/control"))), set())

    def test_the_package_and_the_image_have_the_programs_version(self):
        version = re.match(r"AC_INIT\(\[bakefarm], \[(.*?)]", read("configure.ac"))[1]
        self.assertEqual(read("debian/changelog").split()[1], f"({version})")
        images = yaml.safe_load(read("deploy/kubernetes/kustomization.yaml"))["images"]
        self.assertEqual(images[0]["newTag"], version)

    @unittest.skipUnless((SOURCE / ".git").exists(), "this is not a clone")
    def test_the_tarball_has_every_file_of_the_repository(self):
        build = Path(os.environ["BAKEFARM_BUILD"])
        listed = output_of("make", "-sC", build, "--eval", "names: ; @echo $(info $(DISTFILES))",
                           "names").split()
        shipped = {(folder / name).resolve() for name in listed for folder in (SOURCE, build)}
        tracked = output_of("git", "-C", SOURCE, "ls-files", "-z", ":!.ci", ":!.gitignore")
        missing = [name for name in tracked.split("\0")[:-1]
                   if shipped.isdisjoint([SOURCE / name, *(SOURCE / name).parents])]
        self.assertEqual(missing, [], "list these in their folder's Makefile.inc")


class Containers(unittest.TestCase):
    def test_the_image_compose_and_kubernetes_agree(self):
        image = dict(re.findall(r"^(USER|VOLUME|EXPOSE|CMD) (.*)", read("deploy/Containerfile"),
                                re.M))
        services = yaml.safe_load(read("deploy/compose.yaml"))["services"]
        pods = {role: item["spec"]["template"]["spec"]
                for role, file in (("server", "server"), ("worker", "workers"))
                for item in yaml.safe_load_all(read(f"deploy/kubernetes/{file}.yaml"))
                if "template" in item["spec"]}
        for role, service in services.items():
            user, container = pods[role]["securityContext"], pods[role]["containers"][0]
            self.assertEqual({service["user"], "{runAsUser}:{runAsGroup}".format(**user)},
                             {image["USER"]})
            self.assertEqual(service["image"], container["image"])
            self.assertEqual([volume.split(":")[-1] for volume in service["volumes"]],
                             [mount["mountPath"] for mount in container["volumeMounts"]])
            command = service.get("command", yaml.safe_load(image["CMD"]))
            self.assertEqual(command, container["command"][:len(command)])
        server = pods["server"]["containers"][0]
        self.assertEqual(image["VOLUME"], server["volumeMounts"][0]["mountPath"])
        self.assertEqual({services["server"]["ports"][0].split(":")[-1], image["EXPOSE"]},
                         {str(server["ports"][0]["containerPort"])})


class Tally(unittest.TestCase):
    def test_counts_the_cases_of_each_framework(self):
        for log in ("70%: Checks: 9, Failures: 1, Errors: 2",
                    "Ran 9 tests in 0.1s\n\nFAILED (failures=1, errors=2)",
                    "# tests 9\n# pass 6\n# fail 2\n# cancelled 1\n# skipped 0"):
            self.assertEqual(tally(("a", "x", "FAIL", log)), ("6 passed, 3 failed, 0 skipped", 1))

    def test_skips_are_not_passes(self):
        self.assertEqual(tally(("a", "x", "PASS", "Ran 3 tests in 1s\n\nOK (skipped=2)"),
                               ("a", "y", "SKIP", ""), ("a", "z", "PASS", "")),
                         ("2 passed, 0 failed, 3 skipped", 0))

    def test_a_program_counts_once_and_a_leak_after_its_summary_fails_it(self):
        log = "100%: Checks: 4, Failures: 0, Errors: 0"
        self.assertEqual(tally(("a", "x", "PASS", log), ("b", "x", "FAIL", log)),
                         ("4 passed, 1 failed, 0 skipped", 1))


if __name__ == "__main__":
    unittest.main()
