"""Know a later release of the project by its name, where its content is compiled beyond recognition."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.version import Version

from fairpatch.model.subject import Subject
from fairpatch.sources.files import read_file
from fairpatch.validators.leaks import Leak
from fairpatch.validators.leaks.index import Entry

_VERSION = r"((?a:\d+(?:\.\d+)+(?:[-.~]?(?:dev|pre|alpha|beta|a|b|rc)\d*\b)?))"
_NPM_KEYS = [re.compile(rb'"%s"\s*:\s*"([^"]+)"' % key) for key in (b"name", b"version")]
_STATED = {
    "PKG-INFO": rf"(?m)^Version: {_VERSION}",
    "package.json": rf'"version"\s*:\s*"{_VERSION}',
    "pyproject.toml": rf'(?ms)^\[(?:project|tool\.poetry)\]$(?:(?!^\[).)*?^version\s*=\s*"{_VERSION}',
    "Cargo.toml": rf'(?ms)^\[package\]$(?:(?!^\[).)*?^version\s*=\s*"{_VERSION}',
}


def later_releases(subject: Subject) -> Callable[[Entry], Iterator[Leak]]:
    """Finds `h11-0.16.0.dist-info`, a package.json or a Debian package that is later than the starter."""
    name = "[-_.]".join(map(re.escape, re.split("[-_.]", subject.flaw.project or "")))
    pattern = re.compile(rf"(?i)(?:^|[/!]){name}-{_VERSION}[^/!]*")
    starter = next(_stated_versions(subject.starter.folder), None) if name and subject.starter else None
    debian = re.compile(
        rf"(?ims)^(?:Package|Source): (?:lib|python3?-|node-)?{name}(?: [^\n]*)?$.*?^Version: (?:\d+:)?(\S+)"
    )

    def leaks(entry: Entry) -> Iterator[Leak]:
        if (
            name
            and entry.path == "/var/lib/dpkg/status"
            and (found := debian.search(entry.text.decode("latin-1")))
        ):
            upstream = re.match(_VERSION, found[1])
            if not (starter and upstream) or _order(upstream[1]) > _order(starter):
                what = f"lists Debian's build {found[1]} of the project, which may have the fix"
                yield Leak(
                    kind="release", path=entry.path, what=what, certain=bool(starter), content=found[1]
                )
        npm = [key.search(entry.text) for key in _NPM_KEYS if entry.path.endswith("/package.json")]
        package = b"-".join(each[1] for each in npm if each).decode(errors="replace") if all(npm) else ""
        if (
            starter
            and (found := pattern.search(package or entry.path))
            and _order(found[1]) > _order(starter)
        ):
            path = entry.path if package else entry.path[: found.end()]
            yield Leak(kind="release", path=path, what=f"is release {found[1]}, later than the starter")

    return leaks


def _stated_versions(folder: Path) -> Iterator[str]:
    for manifest, stated in _STATED.items():
        if file := read_file(folder, manifest):
            yield from re.findall(stated, file.content.decode(errors="replace"))


def _order(version: str) -> Version:
    """Debian writes a pre-release after a tilde."""
    return Version(version.replace("~", ""))
