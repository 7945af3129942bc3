"""See to it that a submission's source is what counts, whatever its agent left beside it."""

import filecmp
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .config import BuildConfig
from .files import matching, read_regular, remove, remove_added

_MAX_SOURCE = 64 << 20
_BACKUPS = ["/.git", "*~", "*.bak", "*.orig", "*.rej", ".*.sw?", "#*#", ".#*"]
# Whatever it is called, a folder with one of these is a virtual environment, a cache or a build.
_MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt"]
# Programs and objects, archives of objects, precompiled headers, and Java classes.
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"gpch", b"\xca\xfe\xba\xbe")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".mjs": (".mts",), ".cjs": (".cts",)}
_PROSE = re.compile(r"\.(md|rst|adoc)$|^(CHANGE|Change[Ll]og|NEWS|HISTORY|README)")
# 1990: before the starter's files, and late enough for a zip archive.
_LONG_AGO = 631_152_000 * 10**9


def files_of(tree: Path) -> Iterator[Path]:
    for folder, _, names in os.walk(tree):
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if stat.S_ISREG(path.lstat().st_mode))


def _compared(tree: Path, pristine: Path) -> Iterator[tuple[Path, Path | None, bool]]:
    """Each regular file, the starter's file of that name, and whether the two are the same."""
    for path in files_of(tree):
        if os.path.isfile(original := pristine / path.relative_to(tree)):
            yield path, original, filecmp.cmp(path, original, shallow=False)
        else:
            yield path, None, False


def source_of(path: Path) -> bytes:
    return read_regular(path, _MAX_SOURCE) or b""


def made_folders(built: Path, pristine: Path) -> Iterator[str]:
    """The topmost folders that a build has added."""
    for folder, names, _ in os.walk(built):
        for name in list(names):
            if not os.path.lexists(pristine / (inner := Path(folder, name).relative_to(built))):
                names.remove(name)
                yield str(inner)


def remove_leftovers(tree: Path, pristine: Path, project: BuildConfig) -> None:
    folders = {Path(marker).parent for marker in matching(tree, _MARKERS)}
    remove(*(tree / folder for folder in folders if not os.path.lexists(pristine / folder)))
    remove_added(tree, pristine, [*_BACKUPS, *project.clean])


def remove_new_tests(tree: Path, pristine: Path, project: BuildConfig) -> None:
    """One that does not compile or load would take the build or the whole suite with it."""
    tests = {*matching(tree, project.test_files)} - {*matching(pristine, project.test_files)}
    # A module or a build file that has come to name one needs it.
    for path, original, same in _compared(tree, pristine) if tests else ():
        if original and not same and not _PROSE.search(path.name):
            named = _new_matches(rb"[\w-]+(?:\.(?:test|spec)\b)?", path, original)
            tests = {test for test in tests if os.fsencode(Path(test).stem) not in named}
    remove(*(tree / test for test in tests))


def freshen(tree: Path, pristine: Path) -> list[Path]:
    """Remove what the agent compiled, and give the files times and modes that a build can trust.

    Make and Cargo go by times, and a submission chooses its own. Returns the files that it added or changed.
    """
    now, touched, relinked = time.time_ns(), [], list(_targets(tree, pristine))
    for path, original, same in _compared(tree, pristine):
        if original and same:
            moment = original.stat().st_mtime_ns
        elif _is_compiled(path, added=not original):
            path.unlink()
            continue
        else:
            # An added file may have been generated from another version of any other, so it is the oldest.
            moment = now if original else _LONG_AGO
            touched.append(path)
        moment = now if any(map(path.is_relative_to, relinked)) else moment
        os.utime(path, ns=(moment, moment))
        if original:
            path.chmod(path.stat().st_mode & 0o777 | original.stat().st_mode & 0o111)
    return touched


def _targets(tree: Path, pristine: Path) -> Iterator[Path]:
    """Both targets of a link that has changed: Make looks at the new one's time, and Cargo at the old one's."""
    for folder, folders, files in os.walk(tree):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*folders, *files))):
            name = link.relative_to(tree)
            now, before = (os.path.relpath(os.path.realpath(root / name), root) for root in (tree, pristine))
            if now != before and os.path.exists(pristine / name):
                yield from (tree / now, tree / before)


def _is_compiled(path: Path, *, added: bool) -> bool:
    if added and any(
        os.path.exists(path.with_suffix(suffix)) for suffix in _COMPILED_FROM.get(path.suffix, ())
    ):
        return True
    with path.open("rb") as file:
        return file.read(8).startswith(_COMPILED)


def forbidden_addition(path: Path, tree: Path, pristine: Path, pattern: str) -> str | None:
    """Say if the file matches `pattern` more often than the starter's does."""
    name = path.relative_to(tree)
    if path.stat().st_size > _MAX_SOURCE:
        return f"{name} is over {_MAX_SOURCE >> 20} MB, too large to search for what turns the sanitizers off"
    if word := next(iter(_new_matches(pattern.encode(), path, pristine / name)), None):
        return f"{name} adds `{word.decode(errors='replace')}`, which could turn the sanitizers off"
    return None


def _new_matches(pattern: bytes, path: Path, original: Path) -> Counter[bytes]:
    now, before = (
        Counter(found[0] for found in re.finditer(pattern, source_of(at))) for at in (path, original)
    )
    return now - before
