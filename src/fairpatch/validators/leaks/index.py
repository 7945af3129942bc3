"""What one layer holds, in a form that any task can search. It is made once, and kept in the cache."""

import marshal
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple
from zlib import crc32

import zstandard

from fairpatch.cache import Entries, cache_folder, code_version
from fairpatch.model.base import Model, fingerprint
from fairpatch.reading import sha256_file
from fairpatch.storage import scratch_folder
from fairpatch.validators.leaks import Gap
from fairpatch.validators.leaks.history import GitReader, Repository
from fairpatch.validators.leaks.lines import line_codes, unpacked, words_of
from fairpatch.validators.leaks.unpacking import BUNDLED, Piece, Unpacker

_SUMMARIES = Entries("layer-summaries")
# Each starts with a literal, which is much the fastest to search for.
_ADVISORIES = [
    re.compile(pattern)
    for pattern in (
        rb"cve[-_]\d{4}[-_]\d{4,}",
        rb"ghsa(?:-[0-9a-z]{4}){3}",
        rb"sec-\d{4}-\d+",
        rb"go-\d{4}-\d+",
        rb"osv-\d{4}-\d+",
        rb"snyk-[a-z]+-[a-z0-9]+-\d+",
    )
]


def advisory_ids(text: bytes) -> set[str]:
    """In lower case, and PYSEC-… and RUSTSEC-… from `sec` on."""
    lowered = text.lower()
    return {found.decode().replace("_", "-") for pattern in _ADVISORIES for found in pattern.findall(lowered)}


class Entry(NamedTuple):
    """A file, or a piece of a long one."""

    path: str
    digest: str
    size: int
    compiled: bool
    advisories: set[str]
    lines: memoryview
    words: memoryview
    packed: bytes

    @property
    def name(self) -> str:
        return re.split("[/!]", self.path)[-1]

    @property
    def text(self) -> bytes:
        return zstandard.decompress(self.packed)


class Summary(Model):
    files: int
    gaps: list[Gap]
    repositories: dict[str, Repository]
    only_file: str | None
    """Its hash, where there is just one."""
    seal: str


class Index:
    summary: Summary
    """Once it is ready, or built."""

    def __init__(self, name: object) -> None:
        code = code_version(Path(__file__).parent, "history", "index", "lines", "unpacking")
        self._file = cache_folder("layers") / fingerprint(code, name)

    @property
    def ready(self) -> bool:
        """A line that a damaged index lost would be a leak that goes unseen."""
        if summary := _SUMMARIES.load_model(self._file.name, Summary):
            self.summary = summary
        return bool(summary and self._file.exists() and summary.seal == sha256_file(self._file))

    def build(self, files: Iterable[tuple[str, IO[bytes]]]) -> "Index":
        git, paths, gaps, outermost = GitReader(), set(), [], []
        with scratch_folder(self._file.parent) as folder:
            with (folder / "index").open("wb") as out:
                for path, file in files:
                    for piece in Unpacker(git).pieces(path, file):
                        if isinstance(piece, Gap):
                            gaps.append(piece)
                            continue
                        paths.add(hash(piece.path))
                        outermost += [piece.digest] * (piece.path == path)
                        marshal.dump(_record(piece), out)
                marshal.dump(None, out)
            only, seal = outermost[0] if len(outermost) == 1 else None, sha256_file(folder / "index")
            (folder / "index").replace(self._file)
        self.summary = Summary(
            files=len(paths), gaps=gaps, repositories=git.repositories, only_file=only, seal=seal
        )
        _SUMMARIES.store_model(self._file.name, self.summary)
        return self

    def entries(self) -> Iterator[Entry]:
        with self._file.open("rb") as file:
            while record := marshal.load(file):
                *facts, lines, words, packed = record
                yield Entry._make((*facts, memoryview(lines).cast("Q"), memoryview(words).cast("I"), packed))


def _record(piece: Piece) -> tuple[Any, ...]:
    source = b"" if piece.compiled and not unpacked(piece.path).endswith(BUNDLED) else piece.text
    advisories = advisory_ids(piece.path.encode() + b"\n" + piece.text)
    lines, words = array("Q", line_codes(source)), array("I", map(crc32, set(words_of(source))))
    return *piece[:3], piece.compiled, advisories, lines, words, zstandard.compress(piece.text, 1)
