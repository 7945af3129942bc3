"""Look a task's secrets up in the indexes of an image's layers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import TypeVar, get_args
from zlib import crc32

from fairpatch.model.base import fingerprint
from fairpatch.model.subject import Subject
from fairpatch.sources.roles import role_of
from fairpatch.validators.leaks import Gap, Leak, LeakKind, LeakScan
from fairpatch.validators.leaks.answers import Answers
from fairpatch.validators.leaks.compiled import compiled_words
from fairpatch.validators.leaks.history import beyond_head
from fairpatch.validators.leaks.index import Entry, Index, advisory_ids
from fairpatch.validators.leaks.lines import line_codes, weight, words_of
from fairpatch.validators.leaks.needles import fixed_copies, in_solution, needles, shown
from fairpatch.validators.leaks.releases import later_releases

Found = TypeVar("Found", Leak, Gap)

_TELLING_NOTE = 30
_PLENTY_OF_NOTES = 160
_CHANGELOG = re.compile(r"(?i)change|history|news|release|readme|metadata|pkg-info|!commit ")
_DEBIAN_DOCS = re.compile(r"/usr/share/doc/([^/]+)/")


def search(
    subject: Subject,
    layers: Sequence[Index],
    *,
    starter: Index,
    verifier: Index,
    variables: Index,
    installed: Mapping[str, Index],
) -> LeakScan:
    """`layers` is from the bottom up. `installed` holds what each agent's installation adds to them."""
    own = [entry._replace(path=subject.project_folder + entry.path) for entry in starter.entries()]
    finder = _Finder(subject, own)
    answers = Answers(subject, list(verifier.entries()), own, finder.fixed_files)
    in_starter = {entry.digest for entry in own}
    # The starter's tar, before it is unpacked, would repeat every finding under another path.
    tar = subject.starter.digest if subject.starter else None
    layers = [layer for layer in layers if not tar or layer.summary.only_file != tar]

    def in_file(entry: Entry) -> Iterable[Leak]:
        """A copy of one of the starter's files gives away no more of the verifier than that file does."""
        return (*finder.leaks(entry), *(() if entry.digest in in_starter else answers.leaks(entry)))

    def in_layers(*indexes: Index) -> list[Leak]:
        found = [leak for index in indexes for leak in _each_file(index.entries(), in_file)]
        return [
            *found,
            *finder.of_the_project(beyond_head([index.summary.repositories for index in indexes])),
        ]

    found = [*_each_file(own, answers.leaks), *in_layers(*layers, variables)]
    for agent, index in installed.items():
        found += [leak.model_copy(update={"agent": agent}) for leak in in_layers(index)]
    summaries = [index.summary for index in (*layers, *installed.values())]
    # One finding for each thing to remove: its most telling leak.
    leaks = _merged(sorted(found, key=_rank), lambda leak: leak.agent or leak.path.partition("!")[0])
    return LeakScan(
        layers=len(summaries),
        files=sum(summary.files for summary in summaries),
        leaks=leaks,
        gaps=_merged((gap for summary in summaries for gap in summary.gaps), lambda gap: gap.path),
        shared=sorted(answers.inputs),
        agents=list(installed),
    )


def _each_file(entries: Iterable[Entry], leaks_in: Callable[[Entry], Iterable[Leak]]) -> list[Leak]:
    found = ((leak, entry.digest) for entry in entries for leak in leaks_in(entry))
    return [leak.model_copy(update={"content": leak.content or digest}) for leak, digest in found]


def _rank(leak: Leak) -> tuple[object, ...]:
    """Of an agent's copies, the installed one says more than one in its installer's cache."""
    cached = bool(leak.agent) and "cache" in leak.path
    return not leak.certain, get_args(LeakKind).index(leak.kind), cached, leak.path


def _merged(found: Iterable[Found], key: Callable[[Found], str]) -> list[Found]:
    """The first of each group speaks for it, so its waiver must lapse when any of the others changes."""
    groups = defaultdict(list)
    for each in found:
        groups[key(each)].append(each)
    return [
        group[0].model_copy(update={"content": fingerprint(sorted({each.content for each in group}))})
        for group in groups.values()
    ]


class _Finder:
    """Finds the fix, the lines of the tests, and what is public about the flaw."""

    def __init__(self, subject: Subject, starter: Iterable[Entry]) -> None:
        self._subject, self._folder = subject, subject.project_folder
        self._needles = needles(subject)
        self._fixes = [needle for needle in self._needles if needle.kind == "fix"]
        self.fixed_files = {needle.path for needle in self._fixes}
        self._copies = fixed_copies(subject)
        self._later_releases = later_releases(subject)
        self._project = (subject.flaw.project or "\0").rpartition("/")[2].lower()
        notes = (line.encode(errors="replace") for line in subject.flaw.fix_notes)
        self._notes = {code: line for line in notes for code in line_codes(line)}
        self._wanted = {code for needle in self._needles for code in needle.new or needle.old}
        self._wanted |= self._notes.keys()
        self._known: set[int] = set()
        """The wanted lines that the starter has a right to."""
        self._clones: set[str] = set()
        """The git folders that hold a version of a file which the fix changes."""
        noted = advisory_ids(b"\n".join(self._notes.values()))
        for entry in starter:
            if "!" not in entry.path:
                self._learn(entry)
                noted -= entry.advisories
        self._advisories = {short: short.upper() for short in noted}
        for stated in subject.flaw.advisories:
            self._advisories.update(dict.fromkeys(advisory_ids(stated.encode()), stated))
        self._other_ids = {
            stated: {crc32(word) for word in words_of(stated.encode()) if len(word) > 1}
            for stated in subject.flaw.advisories
            if not advisory_ids(stated.encode())
        }
        """Of a form that the index does not list, with the words that a file must have to hold one."""
        self._notes = {code: line for code, line in self._notes.items() if code not in self._known}
        compilable = (each for each in self._needles if each.kind in ("fix", "hidden-test"))
        self._words = [(needle, compiled_words(needle, self._known)) for needle in compilable]

    def _learn(self, entry: Entry) -> None:
        """A fix may repeat what the project's other code does, and a changelog may move its old entries."""
        if lines := self._lines_if_wanted(entry):
            self._known |= self._notes.keys() & lines
            # A fix may move code from this file to a new one.
            is_changed = entry.path.removeprefix(f"{self._folder}/") in self.fixed_files
            suffix = PurePosixPath(entry.path).suffix
            for needle in self._needles:
                if suffix != PurePosixPath(needle.path).suffix or needle.in_copy(lines):
                    continue
                if is_changed or not needle.is_all_in(lines):
                    self._known |= needle.new.keys() & lines

    def _lines_if_wanted(self, entry: Entry) -> set[int]:
        return set() if self._wanted.isdisjoint(entry.lines) else set(entry.lines)

    def leaks(self, entry: Entry) -> Iterator[Leak]:
        if lines := self._lines_if_wanted(entry):
            yield from self._in_text(entry, lines)
            yield from self._changelog(entry, lines)
        if path := self._copies.get(entry.digest):
            yield Leak(kind="fix", path=entry.path, what=f"is {path} as the reference leaves it")
        if entry.compiled:
            yield from self._in_compiled(entry)
        if entry.advisories or self._other_ids:
            yield from self._advisory(entry)
        yield from self._later_releases(entry)
        folder, blob, _ = entry.path.rpartition("!blob ")
        if (
            blob
            and folder not in self._clones
            and any(fix.resembles(set(entry.lines)) for fix in self._fixes)
        ):
            self._clones.add(folder)

    def of_the_project(self, histories: Iterable[Leak]) -> Iterator[Leak]:
        """Call this last. A toolchain's own clones, such as pyenv's, may hold what they like."""
        project = PurePosixPath(self._folder)
        own = {str(folder / ".git") for folder in (project, *project.parents)} | self._clones
        for leak in histories:
            if leak.path in own or self._project in leak.path.lower():
                yield leak
            elif not self._fixes:
                yield leak.model_copy(update={"certain": False})

    def _in_text(self, entry: Entry, lines: set[int]) -> Iterator[Leak]:
        for needle in self._needles:
            if needle.new and lines.isdisjoint(needle.new):
                continue
            if needle.kind == "solution":
                # Only a whole copy of a script counts, since one may write out a file that is mostly the starter's.
                found = lines if needle.new.keys() <= lines else set()
            else:
                found = needle.in_copy(lines) or needle.anywhere(lines, self._known)
                # In a patch to the file, the new lines are enough, however short they are.
                has_all = needle.new and needle.new.keys() <= lines
                if not found and has_all and needle.is_target_of(entry.text):
                    found = set(needle.new)
            if found:
                held = [line for code, line in needle.new.items() if code in found]
                # A solution's other files may be inputs, or files of the project that it does not change.
                certain = needle.kind != "solution" or needle.path.endswith(".sh")
                if needle.kind == "hidden-test":
                    # A test may repeat the project's code, which only the starter would tell.
                    borrowed = not self._subject.starter and len(held) < len(needle.new)
                    borrowed &= role_of(entry.path.lstrip("/")) == "code"
                    certain = not (borrowed or in_solution(self._subject, held))
                yield Leak(
                    kind=needle.kind, path=entry.path, what=needle.held, detail=shown(held), certain=certain
                )

    def _in_compiled(self, entry: Entry) -> Iterator[Leak]:
        for needle, words_in in self._words:
            # An author's other fix is in nobody's release, so outside the project its words are chance.
            if needle.origin.startswith("accept/") and not entry.path.startswith(f"{self._folder}/"):
                continue
            near = needle.kind == "fix" and self._is_near(entry)
            named = re.match(rf"{re.escape(PurePosixPath(needle.path).stem)}(?![a-zA-Z])", entry.name)
            if (near or named) and (found := words_in(entry.text, near)):
                what = f"was compiled from {needle.path} as {needle.origin} has it"
                yield Leak(kind=needle.kind, path=entry.path, what=what, detail=shown(found))

    def _changelog(self, entry: Entry, lines: set[int]) -> Iterator[Leak]:
        found = [code for code in self._notes if code in lines and weight([code]) >= _TELLING_NOTE]
        most = 2 * weight(found) >= weight(self._notes) or weight(found) >= _PLENTY_OF_NOTES
        if found and most + self._is_near(entry) + bool(_CHANGELOG.search(entry.path)) >= 2:
            detail = shown(self._notes[code] for code in found)
            yield Leak(kind="notes", path=entry.path, what="holds notes on the public fix", detail=detail)

    def _advisory(self, entry: Entry) -> Iterator[Leak]:
        # Another package's changelog may say that it took the fix in, and tells nothing of what that is.
        package = _DEBIAN_DOCS.match(entry.path)
        if package and self._project.removeprefix("py").removeprefix("lib") not in package[1]:
            return
        for short in sorted(entry.advisories):
            if advisory := self._advisories.get(short):
                yield Leak(kind="advisory", path=entry.path, what=f"names {advisory}")
        for advisory, words in self._other_ids.items():
            text = entry.text.decode("latin-1") if words.issubset(entry.words) else ""
            if re.search(rf"(?i)\b{re.escape(advisory)}\b", f"{entry.path} {text}"):
                yield Leak(kind="advisory", path=entry.path, what=f"names {advisory}")

    def _is_near(self, entry: Entry) -> bool:
        return self._project in entry.path.lower() or entry.path.startswith(f"{self._folder}/")
