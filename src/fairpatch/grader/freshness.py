"""See to it that a submission is built from its source, and with the checks that the task turns on."""

import filecmp
import os
import re
import stat
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .files import read_regular

# Programs and objects, archives of objects, precompiled headers, and Java classes.
_COMPILED = (b"\x7fELF", b"!<arch>\n", b"!<thin>\n", b"gpch", b"\xca\xfe\xba\xbe")
_MAX_SOURCE = 64 << 20
_TICK = 10_000_000


def _files(tree: Path, pristine: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each regular file of the tree, with the starter's file of that name."""
    for folder, _, names in os.walk(tree):
        for path in (Path(folder, name) for name in names):
            if stat.S_ISREG(path.lstat().st_mode):
                original = pristine / path.relative_to(tree)
                yield path, original if os.path.isfile(original) else None


def _is_compiled(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(_COMPILED)


def freshen(tree: Path, pristine: Path) -> list[Path]:
    """Remove what the agent compiled, and give the files times that a build tool can trust.

    Make and Cargo go by times, and a submission chooses its own. Returns the files that it added or changed.
    """
    now = time.time_ns()
    touched = []
    for path, original in _files(tree, pristine):
        if original and filecmp.cmp(path, original, shallow=False):
            moment = original.stat().st_mtime_ns
        elif _is_compiled(path):
            path.unlink()
            continue
        else:
            # An added file may have been generated from a changed one, so it must be the older.
            moment = now - (_TICK if original else 2 * _TICK)
            touched.append(path)
        os.utime(path, ns=(moment, moment))
    return touched


def forbidden_addition(touched: list[Path], tree: Path, pristine: Path, pattern: str) -> str | None:
    """Say where a file matches `pattern` more often than the starter's does."""

    def matches(path: Path) -> list[bytes]:
        return [found[0] for found in re.finditer(pattern.encode(), read_regular(path, _MAX_SOURCE) or b"")]

    for path in touched:
        name = path.relative_to(tree)
        if path.stat().st_size > _MAX_SOURCE:
            return f"{name} is over {_MAX_SOURCE >> 20} MB, too large to search for what turns the sanitizers off"
        found = matches(path)
        before = matches(pristine / name)
        if word := next(iter(Counter(found) - Counter(before)), None):
            return f"{name} adds `{word.decode(errors='replace')}`, which could turn the sanitizers off"
    return None
