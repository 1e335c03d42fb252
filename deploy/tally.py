"""Count the results that `make check` left in build folders, and show the logs of failed tests.

    tally.py FOLDER...

A test program that ran in several folders counts once, by its worst run. The exit status is 1 if
anything failed.
"""
import re
import sys
from pathlib import Path
from typing import NamedTuple


class Count(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0


def total(pattern: str, text: str) -> int:
    return sum(int(number) for number in re.findall(pattern, text, re.MULTILINE))


def count_cases(log: str) -> Count:
    """Read the summaries that Check, Python's unittest and Node's test runner print."""
    unittest = " ".join(re.findall(r"^(?:OK|FAILED) \(.*\)$", log, re.MULTILINE))
    ran = (total(r"^\d+%: Checks: (\d+)", log) + total(r"^Ran (\d+) tests? in ", log)
           + total(r"^[#ℹ] tests (\d+)$", log))
    failed = (total(r"^\d+%: Checks: \d+, Failures: (\d+)", log)
              + total(r"^\d+%: Checks: .*, Errors: (\d+)", log)
              + total(r"(?:\(failures|errors)=(\d+)", unittest)
              + total(r"^[#ℹ] (?:fail|cancelled) (\d+)$", log))
    skipped = total(r"skipped=(\d+)", unittest) + total(r"^[#ℹ] skipped (\d+)$", log)
    return Count(max(ran - failed - skipped, 0), failed, skipped)


def count_program(record: str, log: str) -> Count:
    """Automake's record has the last word: a program can crash or leak after its summary."""
    cases = count_cases(log)
    if ":global-test-result: PASS" in record:
        return cases if any(cases) else Count(passed=1)
    if ":global-test-result: SKIP" in record:
        return cases._replace(skipped=max(cases.skipped, 1))
    return cases._replace(failed=max(cases.failed, 1))


def main(*folders: str) -> int:
    runs: dict[Path, list[Count]] = {}
    for folder in folders:
        for record in sorted(Path(folder).rglob("*.trs")):
            log_path = record.with_suffix(".log")
            log = log_path.read_text(errors="replace")
            count = count_program(record.read_text(), log)
            runs.setdefault(record.relative_to(folder), []).append(count)
            if count.failed:
                print(f"==> Failed: {log_path}\n{log}")
    worst = [max(counts, key=lambda count: (count.failed, count.passed))
             for counts in runs.values()]
    result = Count(*map(sum, zip(*worst)))
    print(f"{result.passed} passed, {result.failed} failed, {result.skipped} skipped")
    return 1 if result.failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
