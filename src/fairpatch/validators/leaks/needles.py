"""A task's secrets, and when a file can be said to hold one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath

from fairpatch.model.base import sha256
from fairpatch.model.subject import Subject
from fairpatch.model.text import printable, shorten
from fairpatch.sources.files import File, is_inner, read_file
from fairpatch.sources.patches import PatchError, before_and_after
from fairpatch.sources.roles import is_own_dotfile, only_bumps_version, role_of
from fairpatch.validators.leaks import LeakKind
from fairpatch.validators.leaks.lines import as_searched, line_codes, weight, words_of

# Lines that any code might have: imports, and comments such as a licence.
_COMMON = re.compile(
    rb"""\s*(?:(?:import|use|using|package|extern\ crate)\s(?!\s*[-+|]?=) | from\s+(?:\S+\s+import\b|["'])
    | \#(?!\s*define) | // | /\*(?!\w) | \*(?!\*?[\w(]) | (?:const|let|var)\s.*\brequire\( | "[\w./-]+"\s*$)""",
    re.VERBOSE,
)
_DOCSTRING = re.compile(rb'(?ms)^[ \t]*r?""".*?"""')
_HUNK = re.compile(rb"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
REFERENCE = "the reference"
# In characters, white space aside.
TELLING_LINE = 20
_ENOUGH = 60
_PLENTY = 240


@dataclass(frozen=True)
class Needle:
    """The lines that one patch adds to one file, or those of one hidden test."""

    kind: LeakKind
    origin: str
    """Who wrote them, such as `the reference`."""
    path: str
    new: dict[int, bytes]
    """Each line under its code."""
    old: Set[int] = frozenset()
    """The starter's file."""
    context: Set[int] = frozenset()
    gone: Set[int] = frozenset()
    old_text: bytes = field(default=b"", repr=False)

    @property
    def held(self) -> str:
        """What to say of a file that holds it."""
        if self.kind == "hidden-test":
            return f"holds the hidden {self.path}"
        if self.kind == "solution":
            return f"is a copy of {self.path}"
        if self.new:
            return f"holds lines that {self.origin} adds to {self.path}"
        return f"is {self.path} without the lines that {self.origin} removes"

    def resembles(self, lines: set[int]) -> bool:
        """Whether these are the lines of some version of the file, or of a patch to it."""
        near = len(self.context & lines)
        # A fix may leave little of the old file.
        fixed = {*self.old - self.gone, *self.new} if self.gone else set()
        return (
            2 * len(self.old & lines) >= max(len(self.old), 4)
            or 2 * near > max(len(self.context), 3)
            or 4 * len(fixed & lines) >= 3 * max(len(fixed), 4)
        )

    def in_copy(self, lines: set[int]) -> set[int]:
        """What shows that a copy of the file has been changed this way."""
        if not self.resembles(lines):
            return set()
        if not self.new:
            kept = self.old - self.gone
            return set(kept) if self.gone and kept <= lines and self.gone.isdisjoint(lines) else set()
        found = self.new.keys() & lines
        return found if 2 * weight(found) >= weight(self.new) else set()

    def is_target_of(self, text: bytes) -> bool:
        """Whether the text is a patch to this file."""
        header = rb"(?m)^\+\+\+ (\S*/)?%s\s" % re.escape(self.path.encode(errors="replace"))
        return bool(re.search(header, text))

    def is_all_in(self, lines: set[int]) -> bool:
        """Whether the fix creates this file or fills in a stub, and these are nine tenths of it."""
        created = self.kind == "fix" and len(self.old) < 4
        return created and 10 * weight(self.new.keys() & lines) >= 9 * weight(self.new)

    def anywhere(self, lines: set[int], known: set[int]) -> set[int]:
        """Out of their context, only long lines that the starter has nowhere are evidence."""
        telling = {code for code in self.new.keys() - known if weight([code]) >= TELLING_LINE}
        found = telling & lines
        return found if weight(found) >= min(_PLENTY, max(weight(telling) / 2, _ENOUGH)) else set()


def shown(lines: Iterable[bytes]) -> str | None:
    texts = (shorten(printable(line.decode(errors="replace")), 160) for line in islice(lines, 3))
    return "\n".join(texts) or None


def needles(subject: Subject) -> list[Needle]:
    flaw = subject.flaw
    fixes = {
        REFERENCE: subject.reference,
        "the public fix": flaw.upstream,
        **{f"the follow-up {ref}": patch for ref, patch in flaw.follow_ups.items()},
        **{each.name: each.patch for each in subject.candidates if each.kind == "accept"},
    }
    found = [each for origin, patch in fixes.items() for each in _of_patch("fix", origin, patch, subject)]
    for path, text in (subject.tests | subject.solution).items():
        lines = own_lines(text.encode(errors="replace"))
        if path in subject.solution:
            if weight(lines) >= (TELLING_LINE if path.endswith(".sh") else _ENOUGH):
                found.append(Needle("solution", "the task", path, lines))
        elif role_of(PurePosixPath(path).name) == "test" or path.endswith((".py", ".js", ".ts", ".sh")):
            found.append(Needle("hidden-test", "the task", path, lines))
    found += _of_patch("fix-test", "the public fix", flaw.fix_tests, subject)
    return [needle for needle in found if needle.new or needle.gone]


def fixed_copies(subject: Subject) -> dict[str, str]:
    """The path of each file of code that the reference edits, under the hash that it then has."""
    if not (subject.starter and subject.reference):
        return {}
    try:
        before, after = before_and_after(subject.reference, subject.starter.folder)
    except PatchError:
        return {}
    return {
        sha256(new.content): path
        for path, new in after.items()
        if new
        and len(new.content) >= TELLING_LINE
        and role_of(path) == "code"
        and (old := before[path])
        and not only_bumps_version(old, new)
        and new.content not in (each.content for each in before.values() if each)
    }


def in_solution(subject: Subject, lines: Iterable[bytes]) -> bool:
    """A verifier may carry the problem's statement or its solution, and those lines give no test away."""
    solution = b" ".join(words_of("\n".join(subject.solution.values()).encode(errors="replace")))
    return bool(solution) and all(b" ".join(words_of(line)) in solution for line in lines)


def own_lines(text: bytes) -> dict[int, bytes]:
    lines = (line for line in text.split(b"\n") if not _COMMON.match(line))
    return {code: line.strip() for line in lines for code in line_codes(line)}


def _of_patch(kind: LeakKind, origin: str, patch: bytes | None, subject: Subject) -> Iterator[Needle]:
    public = _sides(subject.flaw.upstream or b"")
    for path, sides in _sides(patch or b"").items():
        added, removed, context = (b"\n".join(sides[mark]) for mark in "+- ")
        if only_bumps_version(File(removed), File(added)):
            continue
        file = subject.starter and is_inner(path) and read_file(subject.starter.folder, path)
        before = file.content if file else context + b"\n" + removed
        old = line_codes(before)
        new = {code: line for code, line in own_lines(added).items() if code not in old}
        left = Counter(map(bytes.strip, before.split(b"\n"))) - Counter(map(bytes.strip, sides["-"]))
        gone = line_codes(removed) - line_codes(added) - line_codes(b"\n".join(left))
        may_be_code = path in public or is_own_dotfile(path) or path.startswith(("ci/", "debian/", "bench"))
        if role_of(path) == "packaging" and not (kind == "fix" and may_be_code):
            continue
        yield (whole := Needle(kind, origin, path, new, old, line_codes(context), gone, before))
        # A long docstring would outweigh a copy of the code without it.
        code = line_codes(_DOCSTRING.sub(b"", added)) & new.keys()
        if kind == "fix" and code and len(code) < len(new):
            yield replace(whole, new={each: line for each, line in new.items() if each in code})
        if (searched := as_searched(path, added)) != added:
            old, near = (line_codes(as_searched(path, each)) for each in (before, context))
            new = {code: line for code, line in own_lines(searched).items() if code not in old}
            yield Needle(kind, origin, path, new, old, near)


def _sides(patch: bytes) -> dict[str, dict[str, list[bytes]]]:
    """Each file's added, removed and context lines. The patch need not apply, which git would insist on."""
    files: dict[str, dict[str, list[bytes]]] = {}
    path, to_come = "", 0
    for line in patch.split(b"\n"):
        mark = line[:1].decode("latin-1") or " "
        if to_come > 0 and mark in "+- ":
            files.setdefault(path, {"+": [], "-": [], " ": []})[mark].append(line[1:])
            to_come -= 2 if mark == " " else 1
        elif hunk := _HUNK.match(line):
            to_come = int(hunk[1] or 1) + int(hunk[2] or 1)
        elif line.startswith((b"--- ", b"+++ ")) and b"/dev/null" not in line:
            path = line[4:].partition(b"\t")[0].strip(b'"\r').partition(b"/")[2].decode(errors="replace")
    return files
