#!/usr/bin/python3
"""The list of packages, and the count that gives deploy/test its last line and exit status."""
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
TALLY = SOURCE / "deploy/tally.py"


def tally(*runs):
    """Each run is (build folder, program, automake's result, log)."""
    with tempfile.TemporaryDirectory() as top:
        for folder, program, result, log in runs:
            Path(top, folder).mkdir(exist_ok=True)
            Path(top, folder, program + ".trs").write_text(f":global-test-result: {result}\n")
            Path(top, folder, program + ".log").write_text(log + "\n")
        done = subprocess.run([sys.executable, TALLY, "0", "0", *Path(top).iterdir()],
                              capture_output=True, text=True)
    return done.stdout.splitlines()[-1], done.returncode


class Packages(unittest.TestCase):
    def test_every_library_that_configure_asks_for_is_installed_for_the_build(self):
        asked = re.findall(r"[\w.+-]+-dev\b", (SOURCE / "configure.ac").read_text())
        listed = re.findall(r"^build +(\S+)", (SOURCE / "deploy/packages").read_text(), re.M)
        self.assertIn("libjansson-dev", asked)
        self.assertEqual(set(asked) - set("|".join(listed).split("|")), set())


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
