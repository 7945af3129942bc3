"""Writes that appear whole or not at all, even if the process is killed.

Unfinished work has a hidden name, and its process holds a lock on it. The system drops that lock when the
process dies, so the next one that writes in the same folder knows what to remove.
"""

import fcntl
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pydantic import BaseModel

_PARTIAL = ".fairpatch-{}.partial"


def write_file(path: Path, content: str | bytes) -> None:
    with _partial(path.parent) as partial:
        # A file that its owner made private stays so.
        with suppress(FileNotFoundError):
            partial.chmod(path.stat().st_mode & 0o777 | 0o600)
        with partial.open("wb") as file:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def write_model(path: Path, model: BaseModel) -> None:
    write_file(path, model.model_dump_json(indent=2) + "\n")


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty, private folder below `parent` or the system's temporary one. It is removed after the block."""
    with _partial(parent or Path(tempfile.gettempdir()).resolve()) as partial:
        _folder_of(partial).mkdir(mode=0o700)
        (work := _folder_of(partial) / "work").mkdir()
        yield work


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `path` if the block ends well."""
    with scratch_folder(path.parent) as fresh:
        yield fresh
        old = fresh.with_name("old")
        try:
            if path.exists():
                path.rename(old)
            fresh.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)


@contextmanager
def _partial(parent: Path) -> Iterator[Path]:
    """A new, locked file. For a folder it is only the lock, since NFS cannot lock a folder."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    while True:
        partial = parent / _PARTIAL.format(secrets.token_hex(8))
        with partial.open("xb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX)
                # Another process may have taken it for abandoned in the instant before.
                if partial.exists():
                    yield partial
                    return
            finally:
                _remove(partial)


@cache
def _remove_abandoned(parent: Path) -> None:
    """Once a process, since a folder of the cache may be very long."""
    for partial in parent.glob(_PARTIAL.format("*")):
        with suppress(OSError), open(os.open(partial, os.O_RDWR | os.O_NOFOLLOW), "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(partial)


def _remove(partial: Path) -> None:
    try:
        shutil.rmtree(_folder_of(partial), ignore_errors=True)
    except RecursionError:
        subprocess.run(["rm", "-rf", "--", _folder_of(partial)], check=False)
    partial.unlink(missing_ok=True)


def _folder_of(partial: Path) -> Path:
    return partial.with_name(f".folder{partial.name}")
