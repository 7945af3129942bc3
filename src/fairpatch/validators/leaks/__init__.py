"""Find what gives a task's answer away in the agent's image.

A layer is read once, whatever the task, into an index (`unpacking`, `history`, `index`). A task's secrets
(`needles`) are then looked up in the indexes of its image's layers (`search`).
"""

from typing import Literal

from fairpatch.model.base import Model

LeakKind = Literal["fix", "solution", "hidden-test", "fix-test", "notes", "advisory", "release", "history"]


class Leak(Model):
    kind: LeakKind
    path: str
    """In the image. A `!` leads into an archive."""
    what: str
    """Completes a sentence that starts with the path."""
    detail: str | None = None
    certain: bool = True


class Gap(Model):
    """Something that was not read to its end, and so may hide a leak."""

    path: str
    why: str
    limit: bool = True
    """False for a format that cannot be opened at all."""


class LeakScan(Model):
    layers: int
    files: int
    leaks: list[Leak] = []
    gaps: list[Gap] = []
