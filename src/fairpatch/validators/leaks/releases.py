"""Know a later release of the project by its name, where its content is compiled beyond recognition."""

import re
from dataclasses import dataclass

from fairpatch.model.subject import Subject
from fairpatch.sources.files import read_file

_VERSION = r"(\d+(?:\.\d+)+)"
_STATED = {
    "PKG-INFO": rf"(?m)^Version: {_VERSION}",
    "package.json": rf'"version"\s*:\s*"{_VERSION}',
    "pyproject.toml": rf'(?ms)^\[(?:project|tool\.poetry)\]$(?:(?!^\[).)*?^version\s*=\s*"{_VERSION}',
    "Cargo.toml": rf'(?ms)^\[package\]$(?:(?!^\[).)*?^version\s*=\s*"{_VERSION}',
}


@dataclass(frozen=True)
class Releases:
    pattern: re.Pattern[str]
    starter: tuple[int, ...]

    @classmethod
    def of(cls, subject: Subject) -> "Releases | None":
        if not subject.flaw.project or not subject.starter:
            return None
        name = "[-_.]".join(map(re.escape, re.split("[-_.]", subject.flaw.project)))
        for manifest, stated in _STATED.items():
            file = read_file(subject.starter.folder, manifest)
            if file and (version := re.search(stated, file.content.decode(errors="replace"))):
                return cls(re.compile(rf"(?i)(?:^|[/!]){name}-{_VERSION}[^/!]*"), _numbers(version[1]))
        return None

    def later(self, name: str) -> re.Match[str] | None:
        """The part of a path that names a later release, such as `/h11-0.16.0.dist-info`."""
        found = self.pattern.search(name)
        return found if found and _numbers(found[1]) > self.starter else None


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.sub(r"(\.0+)+$", "", version).split(".")))
