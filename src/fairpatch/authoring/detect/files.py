"""A project's files, as detection reads them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from fairpatch.reading import decode
from fairpatch.sources.files import walk

_MAX_TEXT = 2**20
# The first whose words appear in the licence file.
_LICENSES = {
    "Apache-2.0": "apache license version 2.0",
    "MPL-2.0": "mozilla public license version 2.0",
    "MIT": "permission is hereby granted free of charge",
    "ISC": "distribute this software for any purpose with or without fee",
    "BSD-3-Clause": "may be used to endorse or promote products",
    "BSD-2-Clause": "redistributions in binary form must reproduce",
}


@dataclass(frozen=True)
class Metadata:
    packages: list[str]
    license: str | None = None
    module: str | None = None
    optional: list[str] = field(default_factory=list)
    """Whatever else the project names, which its suite may turn out to need."""


class ProjectFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.paths = sorted(path for path, _ in walk(folder))

    def matching(self, glob: str) -> list[str]:
        """The files that a glob names from the root, or the folder if it ends in a slash."""
        if glob.endswith("/"):
            return [glob] if (self._folder / glob).is_dir() else []
        depth = glob.count("/")
        return [path for path in self.paths if path.count("/") == depth and fnmatchcase(path, glob)]

    def text(self, path: str) -> str:
        """Empty for a file that is not there."""
        if not (self._folder / path).is_file():
            return ""
        with (self._folder / path).open("rb") as file:
            return decode(file.read(_MAX_TEXT))

    def says(self, glob: str, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self.texts(glob))

    def texts(self, *globs: str) -> Iterator[str]:
        return (self.text(path) for glob in globs for path in self.matching(glob))

    def first_text(self, *globs: str) -> str:
        return next(self.texts(*globs), "")

    def is_test_module(self, path: str) -> bool:
        """A package's tests.py holds its tests by Django's convention, but Jinja's is code."""
        framework = r"(?m)^(import|from) (unittest|pytest|(django|rest_framework)\.test)\b"
        return path.endswith("/tests.py") and bool(re.search(framework, self.text(path)))

    def license(self) -> str | None:
        """Only where one licence file leaves no doubt."""
        files = [path for path in self.matching("*") if re.match(r"(?i)licen[cs]e|copying", path)]
        words = " ".join(re.findall(r"\w+(?:\.\d)?", self.text(files[0]).lower())) if len(files) == 1 else ""
        found = [name for name, sign in _LICENSES.items() if sign in words]
        return found[0] if found and "general public license" not in words else None


def spdx(stated: object) -> str | None:
    """A licence's id, and not its whole text or a placeholder."""
    fits = isinstance(stated, str) and re.fullmatch(r"[\w.+-]+( (OR|AND|WITH) [\w.+-]+)*", stated)
    return str(stated) if fits and stated not in ("UNKNOWN", "BSD") else None
