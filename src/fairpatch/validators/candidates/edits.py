"""Edits to the reference, and the patch that makes them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from fairpatch.model.text import shorten
from fairpatch.validators.candidates.fix import FixedFile, differences, lines
from fairpatch.validators.candidates.syntax import Code, Snippet, as_bytes, as_text

_CONTEXT = 2


@dataclass(frozen=True)
class Edit:
    file: FixedFile
    start: int
    end: int
    content: bytes


@dataclass(frozen=True)
class Variant:
    """The reference, changed in one way."""

    operator: str
    says: str
    """What was done, as it would follow "This candidate"."""
    edits: Sequence[Edit]

    def _contents(self) -> Iterator[tuple[FixedFile, list[Edit], bytes]]:
        for file in dict.fromkeys(edit.file for edit in self.edits):
            edits = sorted((edit for edit in self.edits if edit.file is file), key=lambda edit: edit.start)
            content = file.new
            for edit in reversed(edits):
                content = content[: edit.start] + edit.content + content[edit.end :]
            yield file, edits, content

    def parses(self) -> bool:
        return all(
            not file.code or file.code.still_parses(edits[0].start, edits[-1].end, content)
            for file, edits, content in self._contents()
        )

    def patch(self) -> bytes:
        """Against the reference. Starting git for each variant would cost more than all the rest."""
        return b"".join(file_patch(file.path, file.new, content) for file, _, content in self._contents())


def replacing(file: FixedFile, node: Node, source: str) -> Edit:
    return Edit(file, node.start_byte, node.end_byte, as_bytes(source))


def inserting(file: FixedFile, code: Code, statement: Node, snippet: Snippet) -> list[Edit]:
    """Put the snippet before a statement, with braces around both where it had none."""
    margin = as_text(file.new[file.new.rfind(b"\n", 0, statement.start_byte) + 1 : statement.start_byte])
    separator = f"\n{margin}" if not margin.strip() else "; " if code.syntax.indented else " "
    edits = [Edit(file, statement.start_byte, statement.start_byte, as_bytes(snippet.code + separator))]
    if statement.parent and statement.parent.type not in code.syntax.blocks:
        opening = Edit(file, statement.start_byte, statement.start_byte, as_bytes(f"{{ {snippet.code} "))
        edits = [opening, Edit(file, statement.end_byte, statement.end_byte, b" }")]
    if snippet.needs and as_bytes(snippet.needs) not in file.new:
        # After the first import, since a C project's own configuration header must often come first.
        first = next((node for node in code.root.children if node.type in code.syntax.imports), None)
        at = file.new.find(b"\n", first.end_byte - 1) + 1 if first else 0
        edits.append(Edit(file, at, at, as_bytes(snippet.needs + "\n")))
    return edits


def quoted(source: str) -> str:
    return f"`{shorten(' '.join(source.split()) or source, 60)}`"


def file_patch(path: str, old: bytes, new: bytes) -> bytes:
    if old == new:
        return b""
    before, after = _name("a/" + path), _name("b/" + path)
    origin = b"--- " + before if old else b"new file mode 100644\n--- /dev/null"
    header = b"diff --git %s %s\n%s\n+++ %s\n" % (before, after, origin, after)
    return header + b"".join(_hunks(lines(old), lines(new)))


def _name(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[^!-~]|["\\]', lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%s"' % escaped


def _hunks(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[tuple[int, int, int, int]]] = []
    for difference in differences(old, new):
        if groups and difference[0] - groups[-1][-1][1] <= 2 * _CONTEXT:
            groups[-1].append(difference)
        else:
            groups.append([difference])
    for group in groups:
        start = at = max(group[0][0] - _CONTEXT, 0)
        rows = []
        for i, j, k, m in group:
            rows += [*_rows(b" ", old[at:i]), *_rows(b"-", old[i:j]), *_rows(b"+", new[k:m])]
            at = j
        rows += _rows(b" ", old[at : at + _CONTEXT])
        was, now = (sum(not row.startswith(sign) for row in rows) for sign in (b"+", b"-"))
        new_start = start + group[0][2] - group[0][0]
        yield b"@@ -%d,%d +%d,%d @@\n" % (start + bool(was), was, new_start + bool(now), now)
        yield from rows


def _rows(sign: bytes, content: list[bytes]) -> list[bytes]:
    return [
        sign + line + b"\n\\ No newline at end of file\n" * (not line.endswith(b"\n")) for line in content
    ]
