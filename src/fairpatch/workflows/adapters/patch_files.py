"""The patches that a person gives, as candidates."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fairpatch.cache import Entries, code_version
from fairpatch.model.base import fingerprint, sha256
from fairpatch.model.run import Candidate, Expected
from fairpatch.model.subject import Tree
from fairpatch.sources import patches

_FITTED = Entries("patches")


def fitted_patch(file: Path, starter: Tree) -> bytes:
    """Cached, since fitting starts git three times, and would be a tenth of an unchanged check."""
    patch = patches.read_patch(file)
    key = fingerprint(code_version(Path(patches.__file__).parent), starter.digest, sha256(patch))
    if (fitted := _FITTED.load(key)) is None:
        _FITTED.store(key, fitted := patches.fit(patch, starter.folder))
    return fitted


def given(expected: Expected, stems: Mapping[str, str], folder: Path, starter: Tree) -> Iterator[Candidate]:
    """`stems` has a short name for each path from `folder`. A candidate takes it, unless another could."""
    taken = [*stems, *stems.values()]
    for path, stem in stems.items():
        name = f"{expected}/{stem if taken.count(stem) == 1 else path}"
        yield Candidate(name, expected, expected, fitted_patch(folder / path, starter))
