#!/usr/bin/python3
"""What the tables of options generate, and that the docs agree with those tables."""
import functools
import os
import re
import shutil
import subprocess
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BAKEFARM_BUILD", SOURCE / "build")).resolve()
PROGRAMS = ("bakefarm", "bakefarm-server", "bakefarm-worker")
STANDARD = {"--help", "--version", "--generate"}

# Each reads the script on standard input, and prints what is offered for the line in $LINE.
SHELLS = {
    "bash": ["-c", """source /dev/stdin; read -ra COMP_WORDS <<<"$LINE."
             COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
             "_${COMP_WORDS[0]}" "" "${COMP_WORDS[-1]%.}" "${COMP_WORDS[-2]}"
             echo "${COMPREPLY[@]}" """],
    "zsh": ["-fc", """words=("${(@s: :)LINE}"); CURRENT=$#words; _files() { }
            compadd() { shift $@[(i)--]; print -r -- ${(M)@:#$words[-1]*} }
            offer() { source /dev/stdin }; offer"""],
    "fish": ["--no-config", "-c", "cat | source; complete -C $LINE | cut -f1"],
}


@functools.cache
def output(program, *arguments):
    return subprocess.check_output([BUILD / program, *arguments], text=True)


def options(program, *command):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", output(program, *command, "--help"), re.M))


def commands():
    listed = output("bakefarm", "--help").split("Commands:")[1].split("Options:")[0]
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)\b", listed, re.M)


class Generated(unittest.TestCase):
    def test_a_commands_help_has_only_its_options(self):
        self.assertEqual(options("bakefarm", "token", "add") - STANDARD, {"--server", "--project"})
        self.assertNotIn("lightmap.size", output("bakefarm", "diff", "--help"))
        self.assertIn("lightmap.size", output("bakefarm", "build", "--help"))

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_manual_pages_are_clean_and_have_every_option(self):
        for program in (*PROGRAMS, "bakefarm-baker"):
            done = subprocess.run(["groff", "-k", "-man", "-ww", "-Tascii", "-P-cbou"], text=True,
                                  input=output(program, "--generate", "man"), capture_output=True)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertLessEqual(options(program), set(done.stdout.split()))

    def check_completion(self, shell):
        for line, offers in [
            ("bakefarm b", "backup bake build"), ("bakefarm token ", "add list revoke"),
            ("bakefarm diff a --t", "--tolerance"), ("bakefarm token add --p", "--project"),
            ("bakefarm bake a --set lightmap.si", "lightmap.size="),
            ("bakefarm-server --data d --tl", "--tls-cert --tls-key"),
            ("bakefarm-worker --th", "--threads"),
        ]:
            with self.subTest(line):
                printed = subprocess.check_output(
                    [shell, *SHELLS[shell]], text=True,
                    env={**os.environ, "LINE": line, "PATH": f"{BUILD}:{os.environ['PATH']}"},
                    input=output(line.split()[0], "--generate", shell))
                self.assertEqual(sorted(printed.split()), offers.split())

    def test_bash(self):
        self.check_completion("bash")

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh(self):
        self.check_completion("zsh")

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish(self):
        self.check_completion("fish")


class Docs(unittest.TestCase):
    text = "\n".join(page.read_text() for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")])

    def test_every_option_and_command_is_documented(self):
        self.assertIn("token add", commands())
        for program in PROGRAMS:
            for option in options(program) - {"--output", "--file", "--server-data"}:
                self.assertTrue(re.search(rf"{option}(?![\w-])", self.text), option)
        for command in commands():
            self.assertIn(f"`{command}", (SOURCE / "docs/cli.md").read_text())

    def test_even_examples_that_are_not_run_use_only_options_that_exist(self):
        lines = re.findall(rf"(?:^|[ `=]|build/)({'|'.join(PROGRAMS)}) ([^\n`|&;#]*)",
                           self.text.replace("\\\n", ""), re.M)
        self.assertTrue(lines)
        for program, rest in lines:
            command = next((name for name in commands() if rest.startswith(name + " ")), "")
            if command or rest.startswith("--"):
                self.assertLessEqual(set(re.findall(r"(?<!\S)--[\w-]+", rest)),
                                     options(program, *command.split()), f"{program} {rest}")


if __name__ == "__main__":
    unittest.main()
