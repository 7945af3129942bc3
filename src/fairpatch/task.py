"""A task folder: the one place that knows its layout."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from fairpatch.model.base import canonical, sha256
from fairpatch.model.drafted import EXCLUSIONS, Drafted, Record
from fairpatch.model.errors import InputError
from fairpatch.model.settings import SETTINGS_FILE, Settings
from fairpatch.model.spec import Spec
from fairpatch.reading import read_json, read_yaml, sha256_file

SPEC_FILE = "task.yaml"
# What editors, file managers and tools leave behind is no part of a task.
LEFTOVERS = (
    *("__pycache__", "*.pyc", ".*_cache", ".hypothesis", ".git", ".gitignore", ".gitkeep"),
    *(".DS_Store", "._*", "Thumbs.db", "*~", "*.swp", "*.swo", ".#*", ".harborignore", ".*.partial"),
)


@dataclass(frozen=True)
class _Entry:
    """A file or folder that every task keeps under the same name."""

    name: str

    def __get__(self, task: "Task", owner: type) -> Path:
        return task.folder / self.name


@dataclass(frozen=True)
class Task:
    folder: Path
    spec: Spec
    settings: Settings
    settings_file: Path | None

    instruction_file = _Entry("instruction.md")
    reference_file = _Entry("reference.patch")
    lock_file = _Entry("task.lock")
    drafted_file = _Entry("drafted.json")
    tests_folder = _Entry("tests")
    starter_folder = _Entry("starter")
    candidates_folder = _Entry("candidates")
    evidence_folder = _Entry("evidence")
    build_folder = _Entry("build")
    workspace_folder = _Entry("build/workspace")

    @classmethod
    def open(cls, folder: Path) -> "Task":
        folder = folder.resolve()
        file = find_settings(folder)
        return cls(folder, read_yaml(folder / SPEC_FILE, Spec), read_settings(file), file)

    @property
    def name(self) -> str:
        return self.folder.name

    def inputs(self) -> dict[str, str]:
        """A hash of every file that the author wrote, and of the lock. Evidence is current while they match.

        Of fairpatch.yaml only what reaches the bundle counts, so that a new judge or split outdates nothing.
        """
        files = authored_files(self.folder, skip={"build", "evidence", SETTINGS_FILE})
        hashes = {name: sha256_file(path) for name, path in files.items()}
        in_bundle = {"org", "canary", "network", "agents"}
        if stated := self.settings.model_dump(include=in_bundle, exclude_defaults=True):
            hashes[SETTINGS_FILE] = sha256(canonical(stated))
        return hashes

    def parts(self) -> dict[str, str]:
        """The inputs, and the suite's exclusions if there are any."""
        excluded = self.spec.suite and self.spec.suite.exclude
        return self.inputs() | ({EXCLUSIONS: sha256(canonical(excluded))} if excluded else {})

    def drafted(self) -> dict[str, Drafted]:
        """Those of its parts that a model wrote."""
        if not self.drafted_file.exists():
            return {}
        record, now = read_json(self.drafted_file, Record, "Restore it from version control."), self.parts()
        return {
            name: Drafted(**dict(part), edited=part.hash != now[name])
            for name, part in record.parts.items()
            if name in now
        }


def find_settings(start: Path) -> Path | None:
    """The nearest fairpatch.yaml in `start` or above it."""
    start = start.resolve()
    for file in (folder / SETTINGS_FILE for folder in (start, *start.parents)):
        if file.is_file():
            return file
        if (misnamed := file.with_suffix(".yml")).is_file():
            raise InputError(f"{misnamed} would not be read.", f"Rename it {SETTINGS_FILE}.")
    return None


def read_settings(file: Path | None) -> Settings:
    return read_yaml(file, Settings) if file else Settings()


def is_code(name: str) -> bool:
    """Whether a file of tests/ is a test, a helper or a probe, and not a fixture whose bytes may matter."""
    return bool(re.fullmatch(r".*\.py|probe[^/]*\.([cm]?[jt]s|c|cc|cpp|cxx|go|java|php|rb|rs|sh)", name))


def is_leftover(name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in LEFTOVERS)


def changed_inputs(then: dict[str, str], now: dict[str, str]) -> list[str]:
    return sorted(name for name in then.keys() | now.keys() if then.get(name) != now.get(name))


def authored_files(folder: Path, skip: Iterable[str] = ()) -> dict[str, Path]:
    """The files under `folder` by their relative names, sorted, less the top-level entries in `skip`."""
    found = _walk(folder, frozenset(skip)) if folder.is_dir() else ()
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in found))


def _walk(folder: Path, skip: frozenset[str]) -> Iterator[Path]:
    for entry in list(os.scandir(folder)):
        if entry.name in skip or is_leftover(entry.name):
            continue
        # Following a link would copy a file of this machine into a bundle that gets published.
        if entry.is_symlink():
            raise InputError(f"{entry.path} is a symbolic link.", "Put a copy of its target in its place.")
        if entry.is_dir():
            yield from _walk(Path(entry.path), frozenset())
        elif entry.is_file():
            yield Path(entry.path)


def find_folders(paths: Iterable[Path], marker: str = SPEC_FILE) -> list[Path]:
    """The task folders at or below each path, known by the file `marker`."""
    found: dict[Path, None] = {}
    for path in paths:
        if not (below := folders_with(path, marker)):
            problem = f"{path} holds no {marker}." if path.exists() else f"{path} does not exist."
            raise InputError(problem, "Give a task's folder, or a folder of tasks.")
        found.update(dict.fromkeys(below))
    return list(found)


def folders_with(path: Path, marker: str) -> list[Path]:
    """As `find_folders`, where finding none is no error."""
    found = []
    for folder, folders, files in os.walk(path.parent if path.name == marker else path):
        if marker in files:
            found.append(Path(folder).resolve())
        folders[:] = [] if marker in files else sorted(name for name in folders if not name.startswith("."))
    return found


def only_folder(path: Path, marker: str = SPEC_FILE) -> Path:
    folder, *others = find_folders([path], marker)
    if others:
        raise InputError(f"{path} holds several tasks.", "Give the folder of one.")
    return folder


def command_on(folder: Path, name: str, *flags: str) -> str:
    """A command to paste. The path is relative where it can be, since pages travel to other checkouts."""
    path = f"{folder}/".removeprefix(f"{os.getcwd()}/").removesuffix("/") or "."
    return shlex.join(["fairpatch", name, f"./{path}" if path.startswith("-") else path, *flags])
