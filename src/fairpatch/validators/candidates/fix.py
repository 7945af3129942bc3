"""The reference as the files that it changes, and where in them."""

import io
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate

from tree_sitter import Node

from fairpatch.model.subject import Subject, Tree
from fairpatch.sources import patches
from fairpatch.sources.files import LINK, File, read_file
from fairpatch.sources.roles import covered, only_bumps_version, role_of
from fairpatch.validators.candidates.shapes import is_error, is_inert
from fairpatch.validators.candidates.syntax import Code, as_bytes, parse, walk
from fairpatch.validators.candidates.words import words

_SEARCHED_BYTES = 32 << 20


@dataclass(frozen=True)
class Hunk:
    """The offsets of neighbouring lines that went, and of those that came in their place."""

    old: slice
    new: slice


@dataclass(frozen=True, eq=False)
class FixedFile:
    path: str
    old: bytes
    new: bytes
    language: str | None

    @cached_property
    def code(self) -> Code | None:
        return parse(self.path, self.new, self.language)

    @cached_property
    def old_code(self) -> Code | None:
        return parse(self.path, self.old, self.language)

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new = lines(self.old), lines(self.new)
        was, now = ([0, *accumulate(map(len, side))] for side in (old, new))
        return [Hunk(slice(was[i], was[j]), slice(now[k], now[m])) for i, j, k, m in differences(old, new)]

    @cached_property
    def _fresh(self) -> tuple[list[int], list[int]]:
        """Where each line starts and ends that the reference wrote, and did not merely move or indent."""
        moved = {line.strip() for hunk in self.hunks for line in lines(self.old[hunk.old])}
        starts, ends = [], []
        for hunk in self.hunks:
            offset = hunk.new.start
            for line in lines(self.new[hunk.new]):
                if line.strip() and line.strip() not in moved:
                    starts.append(offset)
                    ends.append(offset + len(line))
                offset += len(line)
        return starts, ends

    @cached_property
    def _cosmetic(self) -> list[slice]:
        old, new = self.old_code, self.code
        edited = (hunk for hunk in self.hunks if hunk.old.start < hunk.old.stop)
        return [hunk.new for hunk in edited if old and new and words(old, hunk.old) == words(new, hunk.new)]

    def is_cosmetic(self, node: Node) -> bool:
        """The node starts in a hunk that changes only layout, comments, annotations or messages."""
        return any(span.start <= node.start_byte < span.stop for span in self._cosmetic)

    def is_fresh(self, node: Node) -> bool:
        """Some of the node lies on a line that the reference wrote."""
        return self.has_fresh(node.start_byte, node.end_byte)

    def starts_fresh(self, node: Node) -> bool:
        return self.has_fresh(node.start_byte, node.start_byte + 1)

    def has_fresh(self, start: int, end: int) -> bool:
        starts, ends = self._fresh
        following = bisect_right(ends, start)
        return following < len(starts) and starts[following] < end

    def fresh_nodes(self, *, messages: bool = True) -> Iterator[Node]:
        """The code on those lines, and the nodes that hold it."""
        if code := self.code:
            for node in walk(
                code.root,
                lambda node: (
                    self.is_fresh(node)
                    and not is_inert(node, code.syntax)
                    and (messages or not is_error(node, code.syntax))
                ),
            ):
                if node.is_named:
                    yield node

    def place(self, offset: int) -> str:
        line = self.new.count(b"\n", 0, offset) + 1
        return f"{self.path}:{line}"


@dataclass(frozen=True)
class Fix:
    subject: Subject
    starter: Tree
    patch: bytes
    files: list[FixedFile]
    """The text files of the project's own code that the reference changes or adds."""
    others: list[bytes]
    """The content of every other file that it leaves behind."""

    @classmethod
    def of(cls, subject: Subject) -> "Fix | None":
        if not subject.reference or not subject.starter:
            return None
        try:
            changes = patches.changes(subject.reference, subject.starter.folder)
        except patches.PatchError:
            return None
        folder, files = subject.starter.folder, []
        gone = [file for path in changes if changes[path] is None and (file := read_file(folder, path))]
        for path, content in changes.items():
            old = read_file(folder, path) or _moved_from(gone, content or b"")
            if content and _is_edited_text(old, content) and not covered(subject.suite_files, path):
                files.append(FixedFile(path, old.content, content, subject.language))
        # A project may live in a folder with a name like examples/.
        own = [file for file in files if role_of(file.path) == "code"]
        own = own or [file for file in files if role_of(file.path) != "test" and file.code]
        paths = {file.path for file in own}
        others = [content for path, content in changes.items() if content and path not in paths]
        # From a name with no folder before it, git would conclude that no later name has one either.
        unprefixed = re.search(rb"(?m)^\+\+\+ [^/\t\n]+(\t|$)", subject.reference)
        patch = patches.diff(folder, changes) if unprefixed else subject.reference
        return cls(subject, subject.starter, patch, own, others)

    @property
    def parsed(self) -> list[tuple[FixedFile, Code]]:
        return [(file, file.code) for file in self.files if file.code]

    @property
    def whole_program(self) -> bool:
        return self.subject.kind == "build"

    @cached_property
    def _starter_content(self) -> bytes | None:
        tar = self.starter.tar
        return tar.read_bytes() if tar.stat().st_size <= _SEARCHED_BYTES else None

    def starter_may_have(self, phrase: str, *, if_unknown: bool = True) -> bool:
        """Whether the phrase stands anywhere in the starter, unless that is too large to search."""
        content = self._starter_content
        return if_unknown if content is None else mentions(content, phrase)

    def instruction_names(self, word: str) -> bool:
        return mentions(as_bytes(self.subject.instruction), word)


def _moved_from(gone: list[File], content: bytes) -> File:
    """The deleted file that a new one mostly repeats, or else an empty one."""
    rows = set(lines(content))
    return next(
        (file for file in gone if 2 * len(rows.intersection(lines(file.content))) > len(rows)), File(b"")
    )


def _is_edited_text(old: File, content: bytes) -> bool:
    return b"\0" not in content and old.mode != LINK and not only_bumps_version(old, File(content, old.mode))


def occurrences(content: bytes, phrase: str) -> Iterator[slice]:
    # A pattern that starts with a literal is found many times as fast as one that starts by looking behind.
    for match in re.finditer(re.escape(as_bytes(phrase)) + rb"(?!\w)", content):
        if not re.match(rb"\w", content[match.start() - 1 : match.start()]):
            yield slice(*match.span())


def mentions(content: bytes, phrase: str) -> bool:
    return any(occurrences(content, phrase))


def lines(content: bytes) -> list[bytes]:
    """As git counts them: a lone CR ends none."""
    return io.BytesIO(content).readlines()


def differences(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int, int, int]]:
    """Each old[i:j] that gave way to new[k:m]. difflib is slow on long files, so it sees no common end."""
    shortest = min(len(old), len(new))
    head = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    tail = next((at for at in range(shortest - head) if old[-1 - at] != new[-1 - at]), shortest - head)
    matcher = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    for kind, i, j, k, m in matcher.get_opcodes():
        if kind != "equal":
            yield head + i, head + j, head + k, head + m
