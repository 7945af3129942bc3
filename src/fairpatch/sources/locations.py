"""Where a git source is, and how its refs are spelt."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from fairpatch.model.errors import InputError
from fairpatch.sources.git import GitFailed, git

COMMIT_ID = re.compile(r"[0-9a-fA-F]{40}")


def local_path(location: str, base: Path) -> Path | None:
    """The path that `location` names, or None if it is a URL or a package."""
    if location.startswith("file://"):
        return Path(unquote(urlsplit(location).path))
    return None if re.match(r"[^/]+:", location) else (base / Path(location).expanduser()).resolve()


def git_folder(path: Path) -> Path | None:
    """The repository at exactly this path: never one that encloses it."""
    if (path / ".git").exists():
        return path / ".git"
    return path if (path / "HEAD").is_file() and (path / "objects").is_dir() else None


def is_version(ref: str) -> bool:
    return bool(re.fullmatch(r"[\w/@-]*\d+(\.\d+)+[\w.+-]*", ref))


def commit_of(repository: Path, ref: str) -> str | None:
    if ref.startswith("-") or re.search(r"[\s\0]", ref):
        raise InputError(f"{ref!r} is not a commit, a tag or a version.", "Give one that the source has.")
    for spelling in (ref, f"v{ref}", f"origin/{ref}"):
        try:
            return (
                git("rev-parse", "--verify", f"{spelling}^{{commit}}", repository=repository).decode().strip()
            )
        except GitFailed:
            continue
    return None


def shown(url: str) -> str:
    """A URL without the password or token in it."""
    return re.sub(r"(?<=://)[^/\s]*@", "", url)


def moved(ref: str, pin: str, now: str) -> InputError:
    return InputError(
        f"{ref} has changed since task.lock was written: it was {pin}, and is now {now}.",
        "Find out why. If the change is right, run `fairpatch check --update-lock`.",
    )
