"""What a scaffold leaves for its author to write."""

import re
from collections.abc import Iterator

from fairpatch.model.text import shorten
from fairpatch.validators.gates.base import Problem

_TO_WRITE = re.compile(r"\bTODO:\s*(.*?)\s*(?:-->|\*/|[\"']+\)?,?)?\s*$")


def placeholders(file: str, text: str) -> Iterator[Problem]:
    for number, line in enumerate(text.splitlines(), 1):
        if found := _TO_WRITE.search(line):
            remedy = shorten(found[1][:1].upper() + found[1][1:], 200) or "Write what belongs here."
            yield Problem("fail", f"{file}:{number} is still to write", remedy, waivable=False)
