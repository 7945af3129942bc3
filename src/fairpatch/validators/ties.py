"""Lines of the hidden tests and probes that tie a grade to one fix, as they are usually spelt."""

import re
import sys
from collections.abc import Iterator

from fairpatch.model.subject import Subject
from fairpatch.sources.files import is_inner, read_file
from fairpatch.sources.roles import role_of
from fairpatch.validators.findings import FindingKind, Problem

EXACT_TYPE = FindingKind(
    "exact-exception-type",
    "warn",
    "{file} compares an exception's exact type, so a fix that raises a subclass is rejected",
    "Use `result.raised.is_a(NAME)`.",
)
MESSAGE = FindingKind(
    "exception-message",
    "warn",
    "{file} asserts on an exception's message, so a fix that words it otherwise is rejected",
    "Assert on the effect. If the instruction asks for these words, waive this finding.",
)
BY_PATH = FindingKind(
    "loads-by-path",
    "warn",
    "{file} loads code by its path, so a fix that imports a new module beside it may not load",
    "Import the project as its users do.",
)
PRIVATE = FindingKind(
    "private-name",
    "warn",
    "{file} calls the private `{name}`, so a fix in its callers, or one that renames it, is rejected",
    "Call the project as its users do, or name this function in the instruction.",
)
OWN_TESTS = FindingKind(
    "uses-projects-tests",
    "warn",
    "{file} uses a file of the project's tests, which a wrong fix can edit and a correct one may rename",
    "Copy what it needs into the task's tests/.",
)
STANDARD = FindingKind(
    "standard-module",
    "warn",
    "Python has its own `{name}`, which a submission gets by deleting the project's",
    "Let a `keeps` test check that the probe's `{name}.__file__` lies in the project, and waive this finding.",
)
HANG = FindingKind(
    "hang-swallowed",
    "warn",
    "{file} catches a timeout with the other errors, so a service that hangs may pass",
    "Catch `ConnectionError` and `urllib.error.HTTPError` only, or put `except TimeoutError: raise` first.",
)
_SPELLINGS = {
    EXACT_TYPE: r"\braised\.type\s*(==|in\b)(?!.*\braised\b)",
    # What a message must not hold, such as a secret, asks for no words.
    MESSAGE: r"\bassert\b(?!.*(\bnot in\b|!=))[^,\n]*\braised\.message\b",
    BY_PATH: r"\b(spec_from_file_location|SourceFileLoader)\(",
}
_TESTS_IMPORT = re.compile(
    r"""(?m)^(\s*(from tests?(\.\S+)? import|import tests?\.)|[^#\n]*(from |require\()["']\./(tests?|__tests__)/).*"""
)
# Named tuples and the standard library have public members that start with an underscore.
_PRIVATE_CALL = re.compile(
    r"(?m)^[^#\n]*(?<!\bself)\.(?!_(?:asdict|replace|make|exit|getframe)\b)(_[a-zA-Z]\w*)\(.*"
)
_CATCHES_TIMEOUT = re.compile(
    r"(?m)^\s*(except:|(except|with .*suppress)\b[^#\n]*\b(OSError|IOError|socket\.error|(Base)?Exception)\b).*"
)
_PATH = re.compile(r"""["'](?:\./|/app/)?(\w[\w.-]*/[\w./-]{1,200})["']""")
_JOINT = re.compile(r"""["']\)?\s*[/,]\s*["']""")


def _is_projects_test(subject: Subject, path: str) -> bool:
    return bool(
        subject.starter
        and role_of(path) == "test"
        and is_inner(path)
        and read_file(subject.starter.folder, path)
    )


def ties(subject: Subject) -> Iterator[Problem]:
    fixed = re.findall(rb"(?m)^\+\+\+ b/(?:src/)?(\w+)(?:/.*)?\.py\b", subject.reference or b"")
    for name in sorted({*map(bytes.decode, fixed)} & sys.stdlib_module_names):
        yield STANDARD(name=name)
    serves = any(".serve(" in text for text in subject.tests.values())
    for file, text in subject.tests.items():
        heeds = "/probe" in file or "except TimeoutError" in text
        if serves and not heeds and (found := _CATCHES_TIMEOUT.search(text)):
            yield HANG(file=file, detail=found[0].strip())
        for kind, spelling in _SPELLINGS.items():
            if found := re.search(rf"(?m)^[^#\n]*{spelling}.*", text):
                yield kind(file=file, detail=found[0].strip())
        paths = _PATH.findall(text + _JOINT.sub("/", text))
        imports = [found[0].strip() for found in _TESTS_IMPORT.finditer(text)]
        if uses := imports or [each for each in paths if _is_projects_test(subject, each)]:
            yield OWN_TESTS(file=file, detail=uses[0])
        calls = {each[1]: each[0] for each in _PRIVATE_CALL.finditer(text) if "/probe" in file}
        for name, line in calls.items():
            if name not in subject.instruction:
                yield PRIVATE(file=file, name=name, detail=line.strip())
