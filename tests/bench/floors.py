"""The benchmark's results, the floors that they must reach, and the table that shows both."""
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Callable, NamedTuple

LARGEST_BIAS = 0.02


@dataclass
class Measure:
    seconds: float
    error: float
    bias: float


@dataclass
class Row:
    """One scene at one quality. Without a timing of Cycles, `speed` is None."""
    scene: str
    quality: str
    ours: Measure
    cycles_seconds: float | None
    raw_error: float
    denoised_error: float

    @property
    def speed(self) -> float | None:
        return None if self.cycles_seconds is None else self.cycles_seconds / self.ours.seconds


class Floor(NamedTuple):
    speed: float
    error_text: str
    largest_error: Callable[[Row], float]


FLOORS = {
    "draft": Floor(20, "raw Cycles'", lambda row: row.raw_error),
    "standard": Floor(10, "denoised Cycles'", lambda row: row.denoised_error),
    "final": Floor(2, "0.85 of denoised Cycles'", lambda row: 0.85 * row.denoised_error),
}

COLUMNS = "{:<12} {:<9} {:>8} {:>9} {:>7} {:>7} {:>7} {:>9} {:>7}"
HEADING = COLUMNS.format("scene", "quality", "ours, s", "Cycles, s", "speed", "error", "raw",
                         "denoised", "bias")


def format_row(row: Row) -> str:
    timed = ("-", "-") if row.speed is None else (f"{row.cycles_seconds:.2f}", f"{row.speed:.1f}x")
    return COLUMNS.format(row.scene, row.quality, f"{row.ours.seconds:.3f}", *timed,
                          f"{row.ours.error:.2%}", f"{row.raw_error:.2%}",
                          f"{row.denoised_error:.2%}", f"{row.ours.bias:+.2%}")


def mean_row(rows: list[Row]) -> Row:
    """Geometric means of the rows of one quality, and the largest of their biases."""
    cycles = [row.cycles_seconds for row in rows if row.cycles_seconds is not None]
    ours = Measure(geometric_mean(row.ours.seconds for row in rows),
                   geometric_mean(row.ours.error for row in rows),
                   max((row.ours.bias for row in rows), key=abs))
    return Row("mean", rows[0].quality, ours,
               geometric_mean(cycles) if len(cycles) == len(rows) else None,
               geometric_mean(row.raw_error for row in rows),
               geometric_mean(row.denoised_error for row in rows))


def on_every_scene(text: str, rows: list[Row], holds: Callable[[Row], bool]) -> tuple[str, str]:
    missed = ", ".join(row.scene for row in rows if not holds(row))
    return ("MISSED", f"{text}: not on {missed}") if missed else ("holds", text)


def verdicts(rows: list[Row]) -> list[tuple[str, str]]:
    """For the rows of one quality: "holds", "MISSED" or "untimed" beside each floor."""
    floor, speed = FLOORS[rows[0].quality], mean_row(rows).speed
    fast = "untimed" if speed is None else "holds" if speed >= floor.speed else "MISSED"
    return [
        (fast, f"at least {floor.speed}x as fast"),
        on_every_scene(f"error at most {floor.error_text}", rows,
                       lambda row: row.ours.error <= floor.largest_error(row)),
        on_every_scene(f"bias within {LARGEST_BIAS:.0%}", rows,
                       lambda row: abs(row.ours.bias) <= LARGEST_BIAS),
    ]
