"""Read a suite's report. The submission may have written it, so it is data and nothing more."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from xml.parsers import expat

PASSED = "passed"
# What pytest says of a file that does not load. The cause is in the element's text.
NOT_LOADED = "collection failure"
_JEST_UNLOADED = "Test suite failed to run::"
Statuses = Iterator[tuple[str, str]]


_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCE = re.compile(r"&#(?:x([0-9a-fA-F]{1,4})|([0-9]{1,5}));")


def _junit(report: bytes) -> Statuses:
    try:
        return _xml_cases(report)
    except ValueError:
        # A character that XML forbids is written as it is by jest-junit, and as a reference by Mocha.
        text = _REFERENCE.sub(_allowed, report.decode(errors="replace"))
        return _xml_cases(_NOT_XML.sub("\ufffd", text))


def _allowed(reference: re.Match[str]) -> str:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return "\ufffd" if 0xD800 <= code <= 0xDFFF or _NOT_XML.match(chr(code)) else reference[0]


def _xml_cases(report: bytes | str) -> Statuses:
    cases: list[list[str]] = []
    text: list[str] = []
    inside = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal inside
        text.clear()
        if tag == "testcase":
            inside = True
            name = "::".join(filter(None, (attributes.get("classname"), attributes.get("name"))))
            # CTest marks a test that it did not run in an attribute.
            cases.append([name, "skipped" if attributes.get("status") in ("notrun", "disabled") else PASSED])
        elif inside and tag in ("failure", "error", "skipped"):
            word = "failed" if tag == "failure" else tag
            message = NOT_LOADED if cases[-1][0].startswith(_JEST_UNLOADED) else attributes.get("message", "")
            cases[-1][1] = f"{word}: {message[:300]}".rstrip(": ")

    def end(tag: str) -> None:
        nonlocal inside
        if inside and tag == "error" and cases[-1][1].endswith((NOT_LOADED, "setup failure")):
            cases[-1][1] += "".join(
                f": {line[:200]}" for line in re.findall(r"(?m)^E +(\S.*)", "".join(text))[-1:]
            )
        inside = inside and tag != "testcase"

    def refuse(*_: object) -> None:
        raise ValueError("it declares a document type, as an entity bomb would")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse
    parser.CharacterDataHandler = text.append
    try:
        parser.Parse(report, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"it is not XML: {error}") from error
    return ((name, status) for name, status in cases)


_TAP_RESULT = re.compile(r"(not )?ok(?: +\d+)?(?: +-)?(?: +(.*))?")
_TAP_DIRECTIVE = re.compile(r"(?i)(?<!\\)# *(skip|todo|time=)")
_TAP_SUBTEST = "# Subtest: "
_MAX_DEPTH = 20
# Only AVA ends like this. Its comments are hooks and `t.log` lines, and its titles are unique without them.
_AVA = re.compile(rb"\n1\.\.\d+\n# tests \d+\n# pass \d+\n")
_TAPE = re.compile(rb"\n# tests \d+\n# pass  \d+\n")


def _tap_lines(report: bytes) -> Iterator[tuple[int, str]]:
    """Each line's indent and text, less the YAML blocks, where a message can look like a result."""
    closing, after_result = None, False
    for line in report.decode(errors="replace").split("\n"):
        text = line.strip()
        indent = len(line) - len(line.lstrip())
        if closing is not None and (indent >= closing or not text):
            closing = None if (indent, text) == (closing, "...") else closing
            continue
        closing = indent if text == "---" and indent and after_result else None
        after_result = text.startswith(("ok", "not ok")) or (
            after_result and (not line or line[:4] == "#   ")
        )
        yield indent, text[:1000]


def _tap(report: bytes) -> Statuses:
    """TAP numbers shift and names repeat, so an id is the enclosing tests, the name, and which repeat it is.

    Node and tap announce a test as a subtest, and indent what it holds. For tape it is the last comment.
    """
    subtests: dict[int, str] = {}
    comment, seen = "", Counter[str]()
    titled = not _AVA.search(report)
    for indent, line in _tap_lines(report):
        if result := _TAP_RESULT.fullmatch(line):
            name, *directive = _TAP_DIRECTIVE.split(result[2] or "", maxsplit=1)
            groups = [title for depth, title in subtests.items() if depth < indent] if subtests else [comment]
            name = "::".join(filter(None, (*groups, name.strip()))) or "test"
            seen[name] += 1
            skipped = bool(directive) and directive[0] != "time="
            status = "skipped" if skipped else "failed" if result[1] else PASSED
            yield (name if seen[name] == 1 else f"{name} #{seen[name]}"), status
        elif line.startswith(_TAP_SUBTEST):
            subtests = {
                depth: title for depth, title in list(subtests.items())[:_MAX_DEPTH] if depth < indent
            }
            subtests[indent] = line.removeprefix(_TAP_SUBTEST)
        elif titled and line.startswith("# "):
            comment = line[2:].strip()


# A line of its own, or in later versions the text of an event.
_GO_UNBUILT = re.compile(rb"FAIL(?:\t|\\t)(\S{1,500}) \[(?:build|setup) failed\]")
_GO_RESULT = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")


def _go_json(report: bytes) -> Statuses:
    words = {"pass": PASSED, "fail": "failed", "skip": "skipped"}
    for package in _GO_UNBUILT.findall(report):
        yield package.decode(errors="replace"), f"error: {NOT_LOADED}"
    unended, printed = {}, {}
    for line in report.splitlines():
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        match event:
            case {"Action": str(action), "Package": str(package), "Test": str(test)} if action in words:
                unended[f"{package}::{test}"] = False
                yield f"{package}::{test}", words[action]
            case {"Action": "run", "Package": str(package), "Test": str(test)}:
                unended[f"{package}::{test}"] = True
            case {"Package": str(package), "Output": str(text)} if found := _GO_RESULT.search(text[-1000:]):
                printed[f"{package}::{found[2]}"] = words[found[1].lower()]
    # Before Go 1.20, a result gives no event if the test's output did not end its line.
    yield from ((test, status) for test, status in printed.items() if unended.get(test))


_READERS: dict[str, Callable[[bytes], Statuses]] = {"junit": _junit, "tap": _tap, "go-json": _go_json}


def read_statuses(
    form: str, reports: list[bytes], locked: Collection[str] = (), excused: Iterable[str] = ()
) -> dict[str, str]:
    """Each test's status. One that is named twice passes only if it passed both times."""
    statuses: dict[str, str] = {}
    for report in reports:
        for name, status in _READERS[form](report):
            if statuses.get(name, PASSED) == PASSED:
                statuses[name] = status
    if form == "tap" and any(map(_AVA.search, reports)):
        # A lock of version 0.1.0 has the last comment before each of AVA's titles.
        for test in locked:
            title = test
            while "::" in title and title not in statuses:
                title = title.partition("::")[2]
            if title in statuses:
                statuses[test] = statuses.pop(title)
    if form == "tap" and any(map(_TAPE.search, reports)):
        statuses |= _beside_a_new_failure(statuses, {*locked}, {*map(_title, excused)})
    return statuses


def _beside_a_new_failure(statuses: dict[str, str], locked: set[str], excused: set[str]) -> dict[str, str]:
    """An assertion that runs only on failure, such as `t.fail`, is in no lock. It fails the rest of its test."""
    failed = (test for test, status in statuses.items() if status == "failed" and test not in locked)
    new = {_title(test): test for test in failed if _title(test) not in excused}
    return {test: f"failed: {new[_title(test)]}" for test in locked if _title(test) in new}


def _title(assertion: str) -> str:
    return assertion.partition("::")[0]
