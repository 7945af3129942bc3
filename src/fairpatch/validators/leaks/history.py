"""Git repositories in an image: what their objects say, and which commits lie beyond the checked-out one."""

import io
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import accumulate, groupby
from typing import IO

from fairpatch.cache import cache_folder
from fairpatch.model.base import Model, fingerprint
from fairpatch.sources.git import GitFailed, git, make_repository
from fairpatch.storage import scratch_folder
from fairpatch.validators.leaks import Gap, Leak

MAX_HISTORY = 512 << 20
"""Of the files in one pack."""
_MAX_OBJECT = 32 << 20
_OBJECT = re.compile(r"(.*)[/!]objects/(?:pack/[^/]+\.pack|([0-9a-f]{2})/([0-9a-f]{38}|[0-9a-f]{62}))")
_ZLIB = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
_REF = re.compile(r"(.*?(?:\.git|\.git/modules/.+?))/(HEAD|packed-refs|refs/.+)")

Members = Iterable[tuple[str, IO[bytes]] | Gap]
Opener = Callable[[str, IO[bytes]], Members]


class Repository(Model):
    """What one layer adds to one repository."""

    parents: dict[str, list[str]] = {}
    refs: dict[str, str] = {}


class GitReader:
    """Reads the git files of one layer. git itself sees only a copy of a pack, never the image's settings."""

    def __init__(self) -> None:
        self.repositories: dict[str, Repository] = defaultdict(Repository)

    def note_ref(self, path: str, file: IO[bytes]) -> None:
        if ".git/" in path and (named := _REF.fullmatch(path)):
            text = file.read(_MAX_OBJECT).decode("latin-1").strip()
            packed = {ref: name for name, ref in re.findall(r"(?m)^(\w+) (\S+)$", text)}
            refs = self.repositories[named[1]].refs
            # A ref's own file wins over packed-refs, whichever is read first.
            refs.update({**packed, **refs} if named[2] == "packed-refs" else {named[2]: text})

    def opener(self, path: str, head: bytes) -> Opener | None:
        """Other stores name their files as git does, but do not compress them."""
        found = _OBJECT.fullmatch(path) if "objects/" in path else None
        if found and found[2] and head.startswith(_ZLIB):
            return partial(self._loose, found[1], found[2] + found[3])
        if (found and not found[2]) or head.startswith(b"PACK\0\0\0"):
            return partial(self._packed, found[1] if found else path)
        return None

    def _loose(self, folder: str, name: str, path: str, file: IO[bytes]) -> Members:
        data = zlib.decompressobj().decompress(file.read(_MAX_OBJECT), _MAX_OBJECT)
        header, _, content = data.partition(b"\0")
        yield self._member(folder, name, header.partition(b" ")[0].decode("latin-1"), content)
        if len(data) == _MAX_OBJECT:
            yield Gap(path=path, why=f"it holds more than {_MAX_OBJECT >> 20} MB")

    def _packed(self, folder: str, path: str, file: IO[bytes]) -> Members:
        try:
            yield from self._read_pack(folder, path, file)
        except GitFailed:
            yield Gap(path=path, why="git cannot read this pack", limit=False)

    def _member(self, folder: str, name: str, kind: str, content: bytes) -> tuple[str, IO[bytes]]:
        if kind == "commit":
            header = content.partition(b"\n\n")[0].decode("latin-1")
            self.repositories[folder].parents[name] = re.findall(r"(?m)^parent (\w+)", header)
        return f"{folder}!{kind} {name[:12]}", io.BytesIO(content)

    def _read_pack(self, folder: str, path: str, file: IO[bytes]) -> Members:
        """In the pack's order, which has the commits and the newest files first."""
        with scratch_folder(cache_folder("scratch")) as repository:
            make_repository(repository)
            (pack := repository / "objects/pack/pack-0.pack").parent.mkdir()
            with pack.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            git("index-pack", str(pack), repository=repository)
            listing = git(
                "cat-file", "--batch-all-objects", "--unordered", "--batch-check", repository=repository
            )
            rows = [row.split() for row in listing.splitlines() if b" tree " not in row]
            small = [(name, kind, int(size)) for name, kind, size in rows if int(size) <= _MAX_OBJECT]
            ends = zip(small, accumulate(size for _, _, size in small), strict=True)
            wanted = [(name, end) for (name, kind, _), end in ends if kind != b"blob" or end <= MAX_HISTORY]
            for _, batch in groupby(wanted, lambda each: each[1] // _MAX_OBJECT):
                names = b"\n".join(name for name, _ in batch)
                stream = io.BytesIO(git("cat-file", "--batch", repository=repository, stdin=names))
                while header := stream.readline().decode().split():
                    yield self._member(folder, header[0], header[1], stream.read(int(header[2]) + 1)[:-1])
        if len(wanted) < len(rows):
            limits = f"{MAX_HISTORY >> 20} MB of files, or one of over {_MAX_OBJECT >> 20} MB"
            yield Gap(path=path, why=f"its history holds more than {limits}")


def beyond_head(layers: list[dict[str, Repository]]) -> Iterator[Leak]:
    """After each layer, the commits that are no ancestors of HEAD, whether or not a ref still names them."""
    known: dict[str, Repository] = {}
    for layer in layers:
        for folder, added in layer.items():
            earlier = known.get(folder, Repository())
            refs, parents = {**earlier.refs, **added.refs}, {**earlier.parents, **added.parents}
            head = refs.get("HEAD", "")
            past = _ancestors(refs.get(head.removeprefix("ref: "), head), parents)
            # With no commit in common, the folder was deleted and a new repository made in its place.
            if past.isdisjoint(earlier.parents) and added.parents:
                parents = added.parents
            known[folder] = Repository(refs=refs, parents=parents)
            if later := sorted(parents.keys() - past):
                what, detail = "holds git commits beyond the checked-out one", " ".join(later[:3])
                yield Leak(kind="history", path=folder, what=what, detail=detail, content=fingerprint(later))


def _ancestors(commit: str, parents: dict[str, list[str]]) -> set[str]:
    found, pending = set(), [commit]
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += parents.get(name, [])
    return found
