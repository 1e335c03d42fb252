"""What a bake has to tell the user."""
from typing import Iterable

MOST_NAMES = 5


class Failure(Exception):
    """Ends a bake before anything has changed. Its text is for the user."""


class Cancelled(Failure):
    def __init__(self) -> None:
        super().__init__("The bake was cancelled.")


class Warnings:
    """Each sentence is said once, with the names of the things that it applies to."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def add(self, sentence: str, *names: str) -> None:
        self._names.setdefault(sentence, {}).update(dict.fromkeys(names))

    def lines(self) -> list[str]:
        return [f"{listing(names)}: {sentence}" if names else sentence
                for sentence, names in self._names.items()]


def listing(names: Iterable[str]) -> str:
    quoted = [f'"{name}"' for name in names]
    more = len(quoted) - MOST_NAMES
    return ", ".join(quoted[:MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
