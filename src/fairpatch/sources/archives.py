"""The members of a tar or a zip, with nothing in them trusted."""

import gzip
import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fairpatch.model.errors import InputError
from fairpatch.sources.files import LINK, PLAIN, mode_of

MAX_FILES = 500_000
MAX_BYTES = 8 * 2**30
MAX_DEPTH = 100
MAX_PATH = 2048
_MAX_LINK_HOPS = 40


@dataclass(frozen=True, slots=True)
class Member:
    """A file or a link. Its stream lasts until the next member is asked for."""

    path: str
    mode: int
    size: int
    stream: IO[bytes]


def link(path: str, target: str) -> Member:
    content = os.fsencode(target)
    return Member(path, LINK, len(content), io.BytesIO(content))


def members_of(archive: Path) -> Iterator[Member]:
    with archive.open("rb") as file:
        zipped = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    yield from _zip_members(archive) if zipped else _tar_members(archive)


# What the standard library raises on a damaged, cut or encrypted archive.
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    gzip.BadGzipFile,
    EOFError,
    RuntimeError,
    KeyError,
)


def _tar_members(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive, encoding="utf-8") as tar:
        for number, info in enumerate(tar):
            if number > 2 * MAX_FILES:
                raise tarfile.ReadError(f"it has over {2 * MAX_FILES:,} files and folders")
            if info.issym():
                yield link(info.name, info.linkname)
            elif (info.isreg() or info.islnk()) and (stream := tar.extractfile(info)):
                size = tar.getmember(info.linkname).size if info.islnk() else info.size
                yield Member(info.name, mode_of(info.mode & 0o777), size, stream)


def _zip_members(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as zipped:
        for info in zipped.infolist():
            path, mode = info.filename.replace("\\", "/"), info.external_attr >> 16
            if not path.endswith("/") and not stat.S_ISDIR(mode):
                with zipped.open(info) as stream:
                    yield Member(path, mode_of(mode) if mode else PLAIN, info.file_size, stream)


def checked(members: Iterable[Member], origin: str) -> Iterator[Member]:
    """The members under plain relative names, less git's own files. Past a limit it stops at once."""
    total = 0
    for number, member in enumerate(members, start=1):
        parts = [part for part in member.path.split("/") if part not in ("", ".")]
        total += member.size
        if member.path.startswith("/") or ".." in parts or not parts or "\0" in member.path:
            raise InputError(
                f"{origin} holds {member.path!r}, which lies outside it.", "Use a source that you can trust."
            )
        longest = max(len(member.path), member.size if member.mode == LINK else 0)
        if number > MAX_FILES or total > MAX_BYTES or len(parts) > MAX_DEPTH or longest > MAX_PATH:
            raise InputError(
                f"{origin} is too large at {member.path[:200]!r}: a tree may hold {MAX_FILES:,} files and "
                f"{MAX_BYTES // 2**30} GiB, in paths of {MAX_DEPTH} folders and {MAX_PATH:,} characters.",
                "Leave out what the task does not need with `source.exclude`.",
            )
        if not any(part.lower() == ".git" for part in parts):
            yield Member("/".join(parts), member.mode, member.size, member.stream)


def stays_inside(path: str, links: dict[str, str]) -> bool:
    """Whether following the link at `path`, and every link on its way, never leaves the tree."""
    here: list[str] = []
    ahead, hops = path.split("/")[::-1], 0
    while ahead:
        part = ahead.pop()
        if part == "..":
            if not here:
                return False
            here.pop()
        elif (target := links.get("/".join([*here, part]))) is not None:
            hops += 1
            if not target or target.startswith("/") or "\0" in target or hops > _MAX_LINK_HOPS:
                return False
            ahead += target.split("/")[::-1]
        elif part not in ("", "."):
            here.append(part)
    return True
