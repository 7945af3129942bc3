"""Read a source: the starter, and the public fixes and the newest release as cumulative patches against it."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import get_close_matches
from itertools import chain
from pathlib import Path

from fairpatch.model.errors import InputError
from fairpatch.model.lock import SourceLock
from fairpatch.model.spec import Source
from fairpatch.model.subject import Flaw, NewestRelease, Tree
from fairpatch.reading import decode
from fairpatch.sources import patches
from fairpatch.sources.files import File, FileChanges, changes_in, patch_between, read_file, walk
from fairpatch.sources.locations import Revision, moved
from fairpatch.sources.origin import Origin, open_origin
from fairpatch.sources.roles import covered, covers, is_own_dotfile, may_be_fix, only_bumps_version, role_of
from fairpatch.sources.tagged_tests import with_tagged_tests

# Every check reads the newest release's patch, so tests and docs that are larger than this stay as in the starter.
_BULK_BYTES = 100_000


def read_source(source: Source, base: Path, locked: SourceLock | None) -> tuple[Tree, SourceLock, Flaw]:
    refs = [*source.fix, *source.follow_ups]
    stated = [source.vulnerable, *refs] if source.vulnerable else refs
    pinned = locked.refs if locked else {}
    if locked and (unknown := [ref for ref in stated if ref not in pinned]):
        raise InputError(f"task.lock does not know {unknown[0]}.", "Run `fairpatch check --update-lock`.")
    with open_origin(source.origin, base) as origin:
        found = {ref: origin.find(ref, pinned.get(ref)) for ref in stated}
        pins = {ref: revision.pin for ref, revision in found.items()}
        start = found[source.vulnerable] if source.vulnerable else origin.parent(found[source.fix[0]])
        starter = origin.tree(start, lambda path: not covered(source.exclude, path))
        if source.tests:
            starter = with_tagged_tests(starter, source.tests, source.exclude, base)
        if locked and starter.digest != locked.starter:
            raise moved("The starter", locked.starter, starter.digest)
        lock = locked or SourceLock(refs=pins, starter=starter.digest, fixed_on=found[source.fix[-1]].date)
        flaw = _flaw(origin, source, start, [found[ref] for ref in refs], starter.folder)
    return starter, lock, replace(flaw, fixed_on=lock.fixed_on)


def read_newest(source: Source, base: Path, starter: Tree, lock: SourceLock, flaw: Flaw) -> NewestRelease:
    ref = source.vulnerable or source.fix[0]
    with open_origin(source.origin, base) as origin:
        found = origin.find(ref, lock.refs[ref])
        if not (version := origin.newest(found if source.vulnerable else origin.parent(found))):
            return NewestRelease()
        try:
            tree = origin.tree(origin.find(version), lambda path: not covered(source.exclude, path))
        except InputError as error:
            return NewestRelease(version, unusable=error.problem)
    changes = {
        path: files
        for path, files in changes_in(starter.folder, tree.folder).items()
        if role_of(path) not in ("test", "notes")
        or max(len(file.content) for file in files if file) <= _BULK_BYTES
    }
    fixed = {path: changes[path] for path in patches.touched(flaw.upstream or b"") if path in changes}
    unusable = None if changes else "it has the very files of the starter"
    return NewestRelease(version, _patch(changes), _patch(fixed), unusable)


def _patch(changes: FileChanges) -> bytes:
    return patch_between(*({path: files[side] for path, files in changes.items()} for side in (0, 1)))


def _flaw(origin: Origin, source: Source, start: Revision, later: list[Revision], starter: Path) -> Flaw:
    """`later` holds the fixes, then the follow-ups."""
    code, tests, whole = _Series(starter), _Series(starter), _Series(starter)
    notes: dict[str, None] = {}
    changed: set[str] = set()
    cumulative, fix_tests, left_out = [], b"", set[str]()

    def keep(path: str) -> bool:
        wanted = may_be_fix(path, source.paths) or role_of(path) in ("test", "notes") or _named_as_code(path)
        return wanted and (role_of(path) == "notes" or not covered(source.exclude, path))

    for number, revision in enumerate(later, start=1):
        changes = origin.changes(start if revision.release else origin.parent(revision), revision, keep)
        fix = _fix_in(changes, source)
        code.add(fix, afresh=revision.release)
        changed.update(changes)
        cumulative.append(code.patch())
        notes.update(dict.fromkeys(notes_in(changes)))
        if number <= len(source.fix):
            # A release that ships no tests has not deleted them.
            brought = {path: files for path, files in changes.items() if role_of(path) == "test" and files[1]}
            tests.add(brought, afresh=revision.release)
            fix_tests = tests.patch()
            others = filter(_named_as_code, changes.keys() - fix.keys())
            left_out.update(path for path in others if not only_bumps_version(*changes[path]))
            whole.add(
                {path: changes[path] for path in changes if path in fix or path in left_out},
                afresh=revision.release,
            )
    _expect_paths(source.paths, changed, starter)
    upstream, *follow_ups = cumulative[len(source.fix) - 1 :]
    # An empty patch is the starter, which is rejected: upstream-rejected would pass on nothing.
    if not upstream:
        raise InputError(
            f"The fix ({', '.join(source.fix)}) changes no code"
            + (f" in {', '.join(source.paths)}." if source.paths else ", only tests, docs or packaging."),
            "Check `fix` and `vulnerable`, or name the fixed files in `source.paths`.",
        )
    return Flaw(
        project=origin.name,
        upstream=upstream,
        follow_ups=dict(zip(source.follow_ups, follow_ups, strict=True)),
        left_out=tuple(sorted(left_out)),
        whole_fix=whole.patch() if left_out else None,
        fix_tests=fix_tests or None,
        fix_notes=tuple(notes),
    )


class _Series:
    """Changes laid one upon another over the starter."""

    def __init__(self, starter: Path) -> None:
        self._starter = starter
        self._files: dict[str, File | None] = {}
        self._misfit = b""

    def add(self, changes: FileChanges, *, afresh: bool) -> None:
        new = {path: now for path, (_, now) in changes.items()}
        if afresh:
            self._files, self._misfit = new, b""
        elif self._misfit:
            self._misfit += _patch(changes)
        else:
            diverged = {path: files for path, files in changes.items() if self._now(path) not in files}
            try:
                new.update(patches.applied(_patch(diverged), {path: self._now(path) for path in diverged}))
            except patches.PatchError:
                # A later commit builds on those between, so its files are taken as it left them.
                # The first has no such excuse, and stays a patch that does not apply.
                if not self._files:
                    self._misfit = _patch(changes)
            self._files.update(new)

    def patch(self) -> bytes:
        old = {path: read_file(self._starter, path) for path in self._files}
        return self._misfit or patch_between(old, self._files)

    def _now(self, path: str) -> File | None:
        return self._files[path] if path in self._files else read_file(self._starter, path)


def _expect_paths(paths: list[str], changed: set[str], starter: Path) -> None:
    """A misspelt path would cut the fix short, and what is left of it would be rejected."""
    for pattern in paths:
        if not any(covers(pattern, path) for path in chain(changed, (path for path, _ in walk(starter)))):
            nearest = get_close_matches(pattern, changed, n=1)
            raise InputError(
                f"`source.paths` names {pattern}, which neither the starter nor the fix has.",
                f"Did you mean {nearest[0]}?" if nearest else "Give paths from the project's root.",
            )


def _fix_in(changes: FileChanges, source: Source) -> FileChanges:
    return {
        path: files
        for path, files in changes.items()
        if may_be_fix(path, source.paths)
        and not covered(source.exclude, path)
        and (path in source.paths or not only_bumps_version(*files))
    }


def _named_as_code(path: str) -> bool:
    """With a suffix, whatever its folder is: a project may keep code of its own in test/ or news/."""
    name = path.rpartition("/")[2]
    return path.isprintable() and (role_of(name if "." in name else path) == "code" or is_own_dotfile(path))


def notes_in(changes: FileChanges) -> Iterable[str]:
    """The lines that the changes add to changelogs and docs."""
    for path, (old, new) in changes.items():
        if role_of(path) == "notes" and new and b"\0" not in new.content:
            known = {line.strip() for line in decode(old.content).split("\n")} if old else set()
            lines = (line.strip() for line in decode(new.content).split("\n"))
            yield from (line for line in lines if line not in known and any(map(str.isalnum, line)))
