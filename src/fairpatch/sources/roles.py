"""Tell the fix from what came with it: tests, docs, version bumps and packaging."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal

from fairpatch.sources.files import File

Role = Literal["code", "test", "notes", "packaging"]

_PROSE = r"(\.(md|markdown|rst|txt|adoc|rdoc|textile))?"
# The first that matches decides. Whatever matches none is code: to lose part of a fix is the worse mistake.
_ROLES: tuple[tuple[Role, str], ...] = (
    ("packaging", r"(^|/)([^/]+\.(egg|dist)-info|node_modules|__pycache__)/|^\.[^/]+/|(^|/)\.[^/]+$"),
    (
        "test",
        r"(^|/)(tests?|__tests__|testdata|testsuite|test[-_]data|unittests?)/|^(specs?|testing|t|fuzz\w*)/",
    ),
    ("test", r"(^|/)(test_[^/]+|conftest\.py|[^/]+(_tests?|_unittest|\.test|\.spec)\.\w+)$"),
    ("test", r"^tests?\.\w+$|(^|/)tests\.rs$"),
    ("notes", r"^(docs?|documentation|examples?|man|releasenotes)/"),
    (
        "notes",
        r"^(changelog(\.d)?|changes|news(fragments)?)/(?!.*\.(py|[cm]?[jt]sx?|go|java|php|rb|rs|c|html)$)",
    ),
    ("notes", rf"(^|/)(change(s|log)|history|news|release[-_]?notes|readme|security){_PROSE}$"),
    ("notes", r"\.(md|markdown|rst|adoc)$|^src/(changes|site)/"),
    ("packaging", rf"(^|/)(licen[cs]e|copying|notice|authors|contributors|version){_PROSE}$"),
    (
        "packaging",
        r"^(pkg-info|manifest\.in|setup\.(py|cfg)|pyproject\.toml|(tox|pytest|mypy)\.ini|noxfile\.py)$",
    ),
    ("packaging", r"^([^/]*requirements[^/]*(\.txt|\.in|/.*)|(ci|debian|bench(marks?)?)/.*|appveyor\.yml)$"),
    ("packaging", r"(^|/)((package|package-lock|bower|npm-shrinkwrap)\.json|pnpm-lock\.yaml|[^/]+\.lock)$"),
)
_DOTFILE = re.compile(
    r"([^./][^/]*/)*\.(?!git|DS_Store)(?!.*(ignore|rc|config|\.(ya?ml|json|js|toml))$)[^/]+"
)
_NUMBER = re.compile(rb"\d+(?:[.,] ?\d+)*(?:[-.+]?(?:a|b|rc|dev|post|alpha|beta|pre|SNAPSHOT)\.?\d*)*")
# A line that only states the project's version. `min_tls_version = 1.2` is not one.
_VERSION_LINE = re.compile(
    rb"""(?x) \s* (?: (?:export|const|var|let|pub|static|final|public|private|String|\#\s*define) \s+ )*
    (?: _*[vV]ersion(?:_info|_tuple)?_* | VERSION | "version" | <version> | (?:\w+\.)+(?:version|VERSION)
      | (?!\w*(?:MIN|MAX|TLS|SSL|PROTO))[A-Z0-9]+_VERSION(?:_(?:MAJOR|MINOR|PATCH|STRING))? )
    (?: \s*=\s*version(?:_tuple)? | \s*:\s*&?\w+(?=\s*=) )? [\s:=("'v]* \d [^\n]*
    | \s* (?: [\w$]+ [ .] )* ["']? _* (?i: (?:release|build) _? date | date (?=__) ) _* ["']? [\s:=("']+ \d [^\n]*"""
)


def role_of(path: str) -> Role:
    lowered = path.lower()
    return next((role for role, pattern in _ROLES if re.search(pattern, lowered)), "code")


def is_own_dotfile(path: str) -> bool:
    """One that the program may read, such as .htaccess, and that is no setting of a developer's tool."""
    return bool(_DOTFILE.fullmatch(path))


def covers(pattern: str, path: str) -> bool:
    """Whether a path of task.yaml (a file, a folder or a glob) names this file."""
    pattern = pattern.rstrip("/")
    if pattern in (".", path) or path.startswith(pattern + "/"):
        return True
    return fnmatchcase(path, pattern) or fnmatchcase(path, pattern + "/*")


def covered(patterns: Iterable[str], path: str) -> bool:
    return any(covers(pattern, path) for pattern in patterns)


def may_be_fix(path: str, paths: list[str]) -> bool:
    """A named file is always part of the fix. Of a named folder, only what is of the folder's own kind."""
    role = role_of(path)
    if not paths:
        return role == "code"
    named = (pattern for pattern in paths if covers(pattern, path))
    return any(role in ("code", role_of(pattern), role_of(pattern.rstrip("/") + "/x")) for pattern in named)


def only_bumps_version(old: File | None, new: File | None) -> bool:
    if not old or not new or old.mode != new.mode:
        return False
    before, after = old.content.splitlines(), new.content.splitlines()
    if before == after or len(before) != len(after):
        return False
    return all(
        was == now or (_VERSION_LINE.fullmatch(was) and _NUMBER.sub(b"0", was) == _NUMBER.sub(b"0", now))
        for was, now in zip(before, after, strict=True)
    )
