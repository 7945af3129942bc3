"""The cache's place, and writes that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import BaseModel

# By this mark, backup tools skip a folder, and `doctor --clean` knows that it may empty it.
_CACHE_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n"


def cache_folder(*parts: str) -> Path:
    """A folder in the user's cache, which FAIRPATCH_CACHE moves. Anything in it can be made again."""
    folder = Path(os.environ.get("FAIRPATCH_CACHE") or user_cache_path("fairpatch")).resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.joinpath(*parts).mkdir(parents=True, exist_ok=True)
    if parts and not (tag := folder / parts[0] / "CACHEDIR.TAG").exists():
        tag.write_text(_CACHE_TAG)
    return folder.joinpath(*parts)


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")


def write_file(path: Path, content: str | bytes) -> None:
    partial = _beside(path)
    try:
        with partial.open("xb") as file:
            file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_model(path: Path, model: BaseModel) -> None:
    write_file(path, model.model_dump_json(indent=2) + "\n")


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """An empty folder to fill, which takes the place of `path` if the block ends well."""
    partial, old = _beside(path), _beside(path)
    partial.mkdir()
    try:
        yield partial
        if path.exists():
            path.rename(old)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(old, ignore_errors=True)
