"""Harbor's content hash of a task, which ties a job's results to it."""

import hashlib
from pathlib import Path

from pathspec import GitIgnoreSpec

from fairpatch.model.base import sha256_file

_FILES = ("task.toml", "instruction.md", "README.md", "trajectory.json")
_FOLDERS = ("environment", "tests", "solution", "steps")
_DEFAULT_IGNORES = ("__pycache__/", "*.pyc", ".DS_Store", "*.swp", "*.swo", "*~")


def task_digest(folder: Path) -> str:
    rules = folder / ".gitignore"
    ignored = GitIgnoreSpec.from_lines(
        rules.read_text().splitlines() if rules.is_file() else _DEFAULT_IGNORES
    )
    paths = [
        *(folder / name for name in _FILES),
        *(path for name in _FOLDERS for path in (folder / name).rglob("*")),
    ]
    names = sorted(path.relative_to(folder).as_posix() for path in paths if path.is_file())
    digest = hashlib.sha256()
    for name in names:
        if not ignored.match_file(name):
            digest.update(f"{name}\0{sha256_file(folder / name).removeprefix('sha256:')}\n".encode())
    return f"sha256:{digest.hexdigest()}"
