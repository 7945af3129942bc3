"""A patch, a script or a failure's text, as lines to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fairpatch.model.text import count

MAX_LINES = 1_500
MAX_LINE_LENGTH = 2_000

Role = Literal["plain", "file", "hunk", "added", "removed"]
_IN_HUNK: dict[str, Role] = {"+": "added", "-": "removed"}


@dataclass(frozen=True)
class Listing:
    lines: list[tuple[Role, str]]
    added: int
    removed: int
    omitted: int
    """How many lines follow those shown."""


def listing_of(text: str) -> Listing:
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    roles = list(_roles(lines))
    shown = [(role, _cut(line)) for role, line in zip(roles[:MAX_LINES], lines, strict=False)]
    return Listing(shown, roles.count("added"), roles.count("removed"), len(lines) - len(shown))


def _roles(lines: list[str]) -> Iterator[Role]:
    outside: Role | None = "plain"
    for index, line in enumerate(lines):
        # Three lines tell a file's header from a removed line that itself starts with two dashes.
        ahead = [each[:4] for each in lines[index : index + 3]]
        if line.startswith("diff --git ") or ahead == ["--- ", "+++ ", "@@ -"]:
            outside = "file"
        if line.startswith("@@"):
            outside = None
            yield "hunk"
        else:
            yield outside or _IN_HUNK.get(line[:1], "plain")


def _cut(line: str) -> str:
    rest = len(line) - MAX_LINE_LENGTH
    return f"{line[:MAX_LINE_LENGTH]} [{count(rest, 'more character')} not shown]" if rest > 0 else line
