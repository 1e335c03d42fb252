"""Measured figures, printed beside their targets."""
import argparse
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Figure:
    name: str
    value: float
    unit: str = ""
    most: float | None = None
    least: float | None = None

    def is_missed(self) -> bool:
        return (self.most is not None and self.value > self.most
                or self.least is not None and self.value < self.least)

    def __str__(self) -> str:
        target = (f"at most {self.most:g}" if self.most is not None
                  else f"at least {self.least:g}" if self.least is not None else "")
        value = f"{self.value:.0f}" if abs(self.value) >= 100 else f"{self.value:.3g}"
        return (f"{self.name:<66}{value:>7} {self.unit:<4}{target:<14}"
                f"{'MISSED' if self.is_missed() else ''}").rstrip()


Figures = Iterator[Figure]


def time_of(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return sum(int(size) for size in re.findall(r"VmHWM:\s*(\d+)", status)) * 1024 / 1e6


def report(description: str, all_parts: Sequence[Callable[..., Figures]], *given: object) -> bool:
    """Call the parts that the command line names. Return whether a target is missed."""
    parts = {part.__name__: part for part in all_parts}
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (all)")
    names = parser.parse_args().parts or list(parts)
    if unknown := set(names) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    missed = False
    for name in names:
        for figure in parts[name](*given):
            print(figure, flush=True)
            missed |= figure.is_missed()
    return missed
