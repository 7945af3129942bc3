"""Keep the cache within its limit, and clear it."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fairpatch.model.errors import InputError
from fairpatch.storage import cache_folder

if TYPE_CHECKING:
    import docker

_DEFAULT_MEGABYTES = 10_000
# Another fairpatch may be reading what was used this recently, and looking more often would slow a check.
_REST_SECONDS = 3600


def _entries() -> list[Path]:
    """Only in folders that fairpatch made, since FAIRPATCH_CACHE may name one that holds other things."""
    return [
        entry
        for tag in cache_folder().glob("*/CACHEDIR.TAG")
        for entry in tag.parent.iterdir()
        if entry != tag
    ]


def _weigh(entry: Path) -> tuple[float, int]:
    """When the entry was last used, and its size."""
    paths = [entry, *(Path(folder, name) for folder, _, names in os.walk(entry) for name in names)]
    used, size = 0.0, 0
    for path in paths:
        with suppress(OSError):
            status = path.lstat()
            # Listing a folder, as this does, counts as reading it.
            used = max(used, status.st_mtime, 0 if path is entry and entry.is_dir() else status.st_atime)
            size += status.st_size
    return used, size


def _delete(entry: Path) -> None:
    # Renamed first, so that half of an entry is never found under its name.
    doomed = entry.with_name(f".{entry.name}.partial")
    with suppress(OSError):
        entry.rename(doomed)
        shutil.rmtree(doomed) if doomed.is_dir() else doomed.unlink()


def cache_size() -> int:
    return sum(_weigh(entry)[1] for entry in _entries())


def clear_cache() -> None:
    for entry in _entries():
        _delete(entry)


def trim_cache() -> None:
    """Drop what was used longest ago until the rest fits FAIRPATCH_CACHE_MB."""
    stated = os.environ.get("FAIRPATCH_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not stated.isdecimal():
        raise InputError(f"FAIRPATCH_CACHE_MB is {stated!r}.", "Set it to a whole number of megabytes.")
    stamp, rested = cache_folder() / "trimmed", time.time() - _REST_SECONDS
    if stamp.exists() and stamp.stat().st_mtime > rested:
        return
    stamp.touch()
    weighed = sorted((*_weigh(entry), entry) for entry in _entries() if entry.suffix != ".lock")
    excess = sum(size for _, size, _ in weighed) - int(stated) * 10**6
    for used, size, entry in weighed:
        if used < rested and (excess > 0 or entry.suffix == ".partial"):
            _delete(entry)
            excess -= size


def clear_images(api: "docker.APIClient", repository: str, label: str) -> int:
    """Remove the images that fairpatch tagged, and the untagged stages that they were built from."""
    from docker.errors import APIError

    removed = 0
    for image in api.images(name=repository):
        for tag in image["RepoTags"] or ():
            # One that a running check uses stays.
            with suppress(APIError):
                if tag.startswith(f"{repository}:"):
                    api.remove_image(tag)
                    removed += 1
    api.prune_images(filters={"dangling": True, "label": label})  # type: ignore[no-untyped-call]
    return removed
