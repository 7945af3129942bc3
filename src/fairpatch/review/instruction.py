"""The instruction, cut into pieces by what the tests quote.

Its Markdown is styled but never interpreted: a comment or a link's target reaches the agent, so the
reviewer has to see it too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairpatch.review.grid import Column

_STYLED = re.compile(
    r"(?P<block>^[ \t]*```(?s:.*?)(?:^[ \t]*```|\Z))"
    r"|(?P<heading>^#{1,6} .*)"
    r"|(?P<code>`[^`\n]+`)"
    r"|(?P<strong>\*\*[^*`\n]+\*\*)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Piece:
    text: str
    style: str | None
    quoted_by: list[Column]
    ends: list[Column]
    """The tests whose quote ends with this piece."""


def pieces_of(instruction: str, columns: Sequence[Column]) -> list[Piece]:
    quotes = [(column, *span) for column in columns for span in column.quotes.values() if span]
    styles = [(match.lastgroup, *match.span()) for match in _STYLED.finditer(instruction)]
    cuts = {0, len(instruction)} | {cut for _, *span in (*quotes, *styles) for cut in span}
    return [
        Piece(
            instruction[start:end],
            style=next((style for style, first, last in styles if first <= start < last), None),
            quoted_by=[column for column, first, last in quotes if first <= start < last],
            ends=list(dict.fromkeys(column for column, _, last in quotes if last == end)),
        )
        for start, end in pairwise(sorted(cuts))
    ]
