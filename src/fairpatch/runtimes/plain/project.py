"""Find the project in a foreign image, and what solve.sh does to it."""

import os
import posixpath
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fairpatch import __version__
from fairpatch.cache import Entries, cache_folder
from fairpatch.harbor.files import is_own_file
from fairpatch.model.base import Model, fingerprint
from fairpatch.model.bundle import Bundle
from fairpatch.model.errors import InputError
from fairpatch.model.run import Candidate
from fairpatch.model.subject import Tree
from fairpatch.runtimes import plain
from fairpatch.runtimes.boxes import Box, Boxes
from fairpatch.runtimes.images import Images
from fairpatch.runtimes.plain.agent import agents_turn
from fairpatch.runtimes.plain.box import CHORE_SECONDS, NotStarted, shell, started, working_folder
from fairpatch.sources.archives import Member, checked, members_of, stays_inside
from fairpatch.sources.files import LINK, File, patch_between, read_file, walk
from fairpatch.sources.trees import cached_tree, store

_PROJECTS = Entries("projects")
_SOLUTION = Candidate("reference", "reference", "accept", solution=True)
# What running anything leaves behind: in the system, and in a project.
_SCRATCH = re.compile(r"/(logs|solution|tmp|run|dev|var/(cache|lib|log|tmp)|(root|home/[^/]+)/\.[^/]+)(/|$)")
_DROPPINGS = re.compile(
    r"(^|/)(\.git|__pycache__|\.\w+_cache|[^/]+\.egg-info)(/|$)|\.(pyc|orig|rej|bak|log)$"
)
# Too wide to be a project's folder.
_SYSTEM = re.compile(r"/|/(bin|etc|lib|lib64|proc|sbin|sys|var|usr(/local)?(/(bin|lib|sbin|share))?)")
_ROOT_MARKERS = (
    ".git pyproject.toml setup.py package.json go.mod Cargo.toml pom.xml build.gradle composer.json"
)


@dataclass(frozen=True)
class Recovered:
    path: str
    starter: Tree
    patch: bytes
    """What solve.sh changes in the project's text files."""


class _Entry(Model):
    path: str
    starter: str
    patch: bytes


def recover(
    bundle: Bundle, stated: str | None, images: Images, boxes: Boxes, *, fresh: bool
) -> Recovered | None:
    """None where no folder can be told. `stated` is the user's word on which it is."""
    key = fingerprint(__version__, plain.describe(bundle, _SOLUTION, images), stated)
    recovered = None if fresh else _load(key)
    if recovered is None:
        with suppress(NotStarted):
            recovered = _recover(bundle, stated, images, boxes)
        # Nothing changed may be the machine's fault, and is quick to find again.
        if recovered and recovered.patch:
            entry = _Entry(path=recovered.path, starter=recovered.starter.digest, patch=recovered.patch)
            _PROJECTS.store_model(key, entry)
    return recovered


def _recover(bundle: Bundle, stated: str | None, images: Images, boxes: Boxes) -> Recovered | None:
    with started(bundle, bundle.agent_container, images, boxes) as box:
        working = working_folder(box)
        earlier = set(box.changed_paths())
        has_solution = is_own_file(bundle.folder / "solution" / "solve.sh", bundle.folder)
        solved = has_solution and agents_turn(bundle, _SOLUTION, box).code is not None
        changed = _files_among(set(box.changed_paths()) - earlier, working)
        with started(bundle, bundle.agent_container, images, boxes) as untouched:
            path = _stated(stated, untouched) if stated else _guessed(bundle, working, changed, untouched)
            if path is None:
                return None
            with _members(untouched, path) as members:
                starter = store(members, f"{path} in the agent's image")
        if not solved:
            return Recovered(path, starter, b"")
        with _members(box, path) as members:
            return Recovered(path, starter, _difference(starter.folder, members))


def _files_among(paths: set[str], working: str) -> list[str]:
    """The engine lists every folder above a changed file too."""
    above = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
    files = sorted(path for path in paths - above if not _DROPPINGS.search(path))
    at_work = working != "/" and _SCRATCH.match(working)
    return [path for path in files if not _SCRATCH.match(path) or (at_work and _holds(working, path))]


def _holds(folder: str, path: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def _stated(folder: str, box: Box) -> str:
    ended = shell(box, f"cd -- {shlex.quote(folder)} && pwd -P", user="root", seconds=CHORE_SECONDS)
    if ended.code != 0:
        raise InputError(f"The agent's image has no folder {folder}.", "Mend --project, or leave it out.")
    return ended.output.removesuffix("\n")


def _guessed(bundle: Bundle, working: str, changed: list[str], box: Box) -> str | None:
    usual = [folder for folder in (working, *bundle.artifacts) if not _SYSTEM.fullmatch(folder)]
    inside = [path for path in changed if any(_holds(folder, path) for folder in usual)]
    own = inside or [path for path in changed if not _SYSTEM.fullmatch(posixpath.dirname(path))]
    above = [PurePosixPath(path).parents for path in own]
    common = [str(folder) for folder in (above[0] if above else ()) if all(folder in each for each in above)]
    # From the outermost inwards.
    common = [folder for folder in reversed(common) if not _SYSTEM.fullmatch(folder)]
    choices = [
        *_marked(common, box),
        *(folder for folder in usual if folder in common),
        *reversed(common),
        *usual,
    ]
    return next((folder for folder in choices if _is_folder(folder, box)), None)


def _marked(folders: Sequence[str], box: Box) -> list[str]:
    """Those that look like a project's root, a repository's first."""
    test = (
        f'for marker in {_ROOT_MARKERS}; do for each; do [ -e "$each/$marker" ] && echo "$each"; done; done'
    )
    listed = box.run(["bash", "-c", test, "bash", *folders], user="root", seconds=CHORE_SECONDS).output
    return [folder for folder in listed.splitlines() if folder in folders]


def _is_folder(path: str, box: Box) -> bool:
    return shell(box, f"[ -d {shlex.quote(path)} ]", user="root", seconds=CHORE_SECONDS).code == 0


@contextmanager
def _members(box: Box, path: str) -> Iterator[Iterator[Member]]:
    with box.download(f"{path}/.") as archive, tempfile.NamedTemporaryFile(dir=cache_folder()) as copy:
        if archive is None or archive.fileobj is None:
            raise NotStarted(f"{path} is gone, or too large")
        archive.fileobj.seek(0)
        while chunk := archive.fileobj.read(1 << 20):
            copy.write(chunk)
        copy.flush()
        yield members_of(Path(copy.name))


def _difference(starter: Path, members: Iterator[Member]) -> bytes:
    """Compiled files are left out: a mutant of the source must not come with the reference's binary."""
    new: dict[str, File | None] = dict.fromkeys(path for path, _ in walk(starter))
    for member in checked(members, "the project after solve.sh"):
        head = member.stream.read(8192)
        file = None if b"\0" in head else File(head + member.stream.read(), member.mode)
        if file is None or _leaves(member.path, file) or file == read_file(starter, member.path):
            new.pop(member.path, None)
        else:
            new[member.path] = file
    new = {path: file for path, file in new.items() if not _DROPPINGS.search(path)}
    return patch_between({path: read_file(starter, path) for path in new}, new)


def _leaves(path: str, file: File) -> bool:
    return file.mode == LINK and not stays_inside(path, {path: os.fsdecode(file.content)})


def _load(key: str) -> Recovered | None:
    entry = _PROJECTS.load_model(key, _Entry)
    if entry and (starter := cached_tree(entry.starter)):
        return Recovered(entry.path, starter, entry.patch)
    return None
