"""Where to bake. This is kept in a file of the user's own and in no .blend, so sharing a scene
leaks no token, and opening a stranger's cannot redirect one or name a program to run."""
import json
import os
import tempfile
from pathlib import Path
from typing import Optional

from .farm import Address


class Account:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "bakefarm.json"
        try:
            self._values: dict[str, str] = json.loads(self.path.read_bytes())
        except (OSError, ValueError):
            self._values = {}

    def get(self, key: str) -> str:
        """The keys are server, token and program."""
        return self._values.get(key, "")

    def set(self, key: str, value: str) -> None:
        self._values[key] = value.strip()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner can read a temporary file.
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as file:
            json.dump(self._values, file)
        os.replace(file.name, self.path)

    def address(self) -> Optional[Address]:
        """None means this machine. The environment wins, but gets no other farm's token."""
        url = os.environ.get("BAKEFARM_SERVER", "").strip() or self.get("server")
        stored = self.get("token") if url == self.get("server") else ""
        return Address(url, os.environ.get("BAKEFARM_TOKEN", "").strip() or stored) if url else None
