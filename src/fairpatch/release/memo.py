"""Answers that `status` would otherwise work out again for every task, kept by what they depend on."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairpatch import __version__
from fairpatch.cache import Entries
from fairpatch.model.base import fingerprint, sha256

# A file system's clock may tick this slowly, so that a second edit leaves the same times.
SETTLED_SECONDS = 2.0
_MEMOS = Entries("status")


class Memo:
    """One file for a whole folder of tasks. What is released or verified never rests on it."""

    def __init__(self, folder: Path) -> None:
        self._name = fingerprint(__version__, str(folder.resolve()))
        self._known: dict[str, Any] = json.loads(_MEMOS.load(self._name) or "{}")
        self._used: dict[str, Any] = {}

    def get(self, content: bytes, work: Callable[[], Any]) -> Any:
        key = sha256(content)
        if key not in self._used:
            self._used[key] = self._known[key] if key in self._known else work()
        return self._used[key]

    def save(self) -> None:
        if self._used != self._known:
            with suppress(OSError):
                _MEMOS.store(self._name, json.dumps(self._used).encode())


def stamp_of(folder: Path, skip: str) -> bytes | None:
    """Changes whenever a file under the folder does. None where that cannot be told without reading them."""
    marks, waiting, settled = [], [str(folder)], time.time() - SETTLED_SECONDS
    skipped = os.path.join(folder, skip)
    while waiting:
        for entry in list(os.scandir(waiting.pop())):
            if entry.path == skipped:
                continue
            if entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            elif entry.is_symlink() or (stat := entry.stat()).st_ctime > settled:
                return None
            else:
                marks.append((entry.path, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return repr(sorted(marks)).encode()
