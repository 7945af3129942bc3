"""Turn a file into pieces of text, through any archives in it, in bounded memory. Content decides, not names."""

import codecs
import errno
import hashlib
import io
import os
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, NamedTuple

from fairpatch.model.base import sha256
from fairpatch.model.text import printable
from fairpatch.runtimes.compression import DAMAGED, OPENERS, decompressed
from fairpatch.validators.leaks import Gap
from fairpatch.validators.leaks.history import GitReader, Members, Opener
from fairpatch.validators.leaks.lines import as_searched, unpacked

MAX_DEPTH = 6
MAX_BYTES = 2 << 30
"""Of all that is packed in one file of a layer."""
_HEAD = 4096
_PIECE = 4 << 20
_MAX_STUB = 64 << 20
_OVERLAP = 32 << 10
_MINIFIED_LINE = 1000

_COMPILED = (".pyc", ".pyo", ".class", ".so", ".node")
_OBJECT_CODE = (b"\x7fELF", b"!<arch>\n")
# Of the system's and the toolchain's own object code, only programs and shared libraries are worth the time.
_WORTH_READING = re.compile(r"/s?bin/|\.so\.\d|^(?!/usr/(lib|share)|/opt/toolchain/)")
BUNDLED = (".js", ".cjs", ".mjs")
_STRINGS = re.compile(rb"[ -~]{6,}")
_UTF16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_UNOPENED = {b"7z\xbc\xaf\x27\x1c": "7-Zip", b"Rar!\x1a\x07": "RAR"}
# What the agent's own tools could not read either.
_DAMAGED = (*DAMAGED, tarfile.TarError, zipfile.BadZipFile, ValueError)


class Piece(NamedTuple):
    """Part of a file's text. A binary file gives one with no text, since its name or its hash may tell."""

    path: str
    digest: str
    size: int
    text: bytes = b""
    compiled: bool = False
    """The source's lines are gone, and only its names and literals are left."""


class _TooBig(Exception):
    pass


class Unpacker:
    """Reads one file of a layer."""

    def __init__(self, git: GitReader) -> None:
        self._git = git
        self._room = MAX_BYTES

    def pieces(self, path: str, file: IO[bytes]) -> Iterator[Piece | Gap]:
        try:
            yield from self._open(path, file, 0)
        except _TooBig:
            why = f"it holds more than {MAX_BYTES >> 20:,} MB"
            yield Gap(path=printable(path), why=why, content=_whole(path, file).digest)

    def _open(self, path: str, file: IO[bytes], depth: int) -> Iterator[Piece | Gap]:
        whole = _whole(path := printable(path), file)
        self._git.note_ref(path, file)
        file.seek(0)
        head = file.read(_HEAD)
        file.seek(0)
        opener = self._git.opener(path, head) or _opener(head, file)
        if opener:
            yield whole
            too_deep = Gap(path=path, why=f"its archives nest more than {MAX_DEPTH} deep")
            yield from self._members(opener(path, file) if depth < MAX_DEPTH else [too_deep], whole, depth)
        # Text is read as text, even if it starts as an archive does or is named like compiled code.
        if b"\0" not in head or head[:2] in _UTF16:
            file.seek(0)
            yield from (_text(whole, data, head) for data in _chunks(file))
        elif opener:
            return
        elif unpacked(path).endswith(_COMPILED) or (
            head.startswith(_OBJECT_CODE) and _WORTH_READING.search(path)
        ):
            # Hashed by its text, since bytecode also holds the time at which it was made.
            for text in (b"\n".join(_STRINGS.findall(data)) for data in _chunks(file)):
                yield Piece(path, sha256(text), len(text), text, compiled=True)
        else:
            yield whole

    def _members(self, members: Members, archive: Piece, depth: int) -> Iterator[Piece | Gap]:
        with _unless_damaged():
            for member in members:
                if isinstance(member, Gap):
                    yield member.model_copy(update={"content": archive.digest})
                    continue
                with tempfile.SpooledTemporaryFile(_PIECE) as copy:
                    self._copy(member[1], copy)
                    yield from self._open(member[0], copy, depth + 1)

    def _copy(self, member: IO[bytes], copy: IO[bytes]) -> None:
        # An empty member costs something too, or a million of them would cost nothing.
        self._room -= 512
        with _unless_damaged():
            # `read` would lose what came before a fault, such as a stray byte after the end.
            while self._room > 0 and (data := getattr(member, "read1", member.read)(1 << 13)):
                self._room -= copy.write(data)
        if self._room <= 0:
            raise _TooBig


def _whole(path: str, file: Any) -> Piece:
    file.seek(0)
    piece = Piece(
        path, f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}", file.seek(0, os.SEEK_END)
    )
    file.seek(0)
    return piece


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """They overlap, so that a passage is whole in one of them."""
    yield (data := file.read(_PIECE))
    while more := file.read(_PIECE):
        yield (data := data[-_OVERLAP:] + more)


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except _DAMAGED:
        pass
    except OSError as error:
        # gzip and bz2 report bad data this way, and a seek may be sent out of a file. A full disk is no such thing.
        if error.errno not in (None, errno.EINVAL):
            raise


def _text(file: Piece, data: bytes, head: bytes) -> Piece:
    if encoding := _UTF16.get(head[:2]):
        data = data.decode(encoding, errors="replace").encode()
    path = unpacked(file.path)
    data = as_searched(path, data.removeprefix(codecs.BOM_UTF8))
    minified = path.endswith(BUNDLED) and max(map(len, data.split(b"\n"))) > _MINIFIED_LINE
    return file._replace(text=data, compiled=minified or path.endswith(".min.js"))


def _opener(head: bytes, file: IO[bytes]) -> Opener | None:
    if head.startswith(tuple(OPENERS)):
        return lambda path, file: [(path, decompressed(file))]
    if name := _UNOPENED.get(head[:6]):
        return lambda path, _: [Gap(path=path, why=f"fairpatch cannot open a {name} archive", limit=False)]
    if opener := next((opener for magic, opener in _ARCHIVES.items() if re.match(magic, head)), None):
        return opener
    # The oldest tars have only a checksum to be known by, and a zip may come after anything.
    with suppress(tarfile.HeaderError):
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
        return _tar_members
    with suppress(*_DAMAGED, OSError, NotImplementedError):
        if zipfile.is_zipfile(file) and zipfile.ZipFile(file).infolist():
            return _after_a_stub
    file.seek(0)
    return None


def _after_a_stub(path: str, file: IO[bytes]) -> Members:
    start = min(member.header_offset for member in zipfile.ZipFile(file).infolist())
    file.seek(0)
    yield path, io.BytesIO(file.read(min(start, _MAX_STUB)))
    yield from _zip_members(path, file)


def _zip_members(path: str, file: IO[bytes]) -> Members:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            name = printable(f"{path}!{member.filename}")
            try:
                with _unless_damaged():
                    yield name, archive.open(member)
            except RuntimeError:
                yield Gap(path=name, why="it is encrypted, or packed in an unknown way", limit=False)


def _tar_members(path: str, file: IO[bytes]) -> Members:
    with tarfile.open(fileobj=file, mode="r:", ignore_zeros=True) as archive:
        while member := archive.next():
            # Or it would remember every one.
            archive.members.clear()  # type: ignore[attr-defined]
            if member.sparse is not None:
                # Its holes say nothing, and may be gigabytes.
                member.size, member.sparse = sum(size for _, size in member.sparse), None  # type: ignore
            if member.isreg() and (content := archive.extractfile(member)):
                yield f"{path}!{member.name.removeprefix('./')}", content


def _cached_download(path: str, file: IO[bytes]) -> Members:
    """pip's HTTP cache keeps a download behind a short header."""
    if found := re.search(rb"PK\x03\x04|\x1f\x8b\x08", file.read(64)):
        file.seek(found.start())
        yield path, file


def _bundled_pack(path: str, file: IO[bytes]) -> Members:
    while file.readline(_HEAD).strip():
        pass
    yield f"{path}/objects/pack/bundle.pack", file


def _deb_members(path: str, file: IO[bytes]) -> Members:
    """The files are in the last member of an ar archive, and the scripts in the one before it."""
    file.seek(8)
    while header := file.read(60):
        if header.startswith(b"data.tar"):
            yield path, file
            return
        size = abs(int(header[48:58]))
        end = file.tell() + size + size % 2
        if header.startswith(b"control.tar"):
            yield path, io.BytesIO(file.read(min(size, _MAX_STUB)))
        file.seek(end)


_ARCHIVES = {
    rb"PK\x03\x04": _zip_members,
    rb"# v[23] git bundle\n": _bundled_pack,
    rb"(?s).{257}ustar(\0|  \0)": _tar_members,
    rb"cc=4,": _cached_download,
    rb"!<arch>\ndebian-binary": _deb_members,
}
