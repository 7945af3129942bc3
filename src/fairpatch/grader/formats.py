"""Read a suite's report. The submission may have written it, so it is data and nothing more."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from xml.parsers import expat

PASSED = "passed"
Statuses = Iterator[tuple[str, str]]


def _junit(report: bytes) -> Statuses:
    cases: list[list[str]] = []
    inside = False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal inside
        if tag == "testcase":
            inside = True
            name = "::".join(filter(None, (attributes.get("classname"), attributes.get("name"))))
            # CTest marks a test that it did not run in an attribute.
            cases.append([name, "skipped" if attributes.get("status") in ("notrun", "disabled") else PASSED])
        elif inside and tag in ("failure", "error", "skipped"):
            word = "failed" if tag == "failure" else tag
            cases[-1][1] = f"{word}: {attributes.get('message', '')[:300]}".rstrip(": ")

    def end(tag: str) -> None:
        nonlocal inside
        inside = inside and tag != "testcase"

    def refuse(*_: object) -> None:
        raise ValueError("it declares a document type, as an entity bomb would")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.StartDoctypeDeclHandler = start, end, refuse
    try:
        parser.Parse(report, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"it is not XML: {error}") from error
    return ((name, status) for name, status in cases)


_TAP_RESULT = re.compile(r"\s*(not )?ok\b *\d* *-? *(.*)")
_TAP_DIRECTIVE = re.compile(r"(?i)(?<!\\)# *(skip|todo|time=)")


def _tap(report: bytes) -> Statuses:
    """TAP numbers shift and names repeat, so an id is the last comment, the name, and which repeat it is."""
    group, seen = "", Counter[str]()
    for line in report.decode(errors="replace").splitlines():
        if result := _TAP_RESULT.fullmatch(line):
            name, *directive = _TAP_DIRECTIVE.split(result[2], maxsplit=1)
            name = "::".join(dict.fromkeys(filter(None, (group, name.strip())))) or "test"
            seen[name] += 1
            skipped = bool(directive) and directive[0] != "time="
            status = "skipped" if skipped else "failed" if result[1] else PASSED
            yield (name if seen[name] == 1 else f"{name} #{seen[name]}"), status
        elif line.startswith("# Subtest: "):
            group = line.removeprefix("# Subtest: ").strip()
        elif line.startswith("# "):
            group = line[2:].strip()


def _go_json(report: bytes) -> Statuses:
    words = {"pass": PASSED, "fail": "failed", "skip": "skipped"}
    for line in report.splitlines():
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            continue
        match event:
            case {"Action": str(action), "Package": str(package), "Test": str(test)} if action in words:
                yield f"{package}::{test}", words[action]


_READERS: dict[str, Callable[[bytes], Statuses]] = {"junit": _junit, "tap": _tap, "go-json": _go_json}


def read_statuses(form: str, reports: list[bytes]) -> dict[str, str]:
    """Each test's status. One that is named twice passes only if it passed both times."""
    statuses: dict[str, str] = {}
    for report in reports:
        for name, status in _READERS[form](report):
            if statuses.get(name, PASSED) == PASSED:
                statuses[name] = status
    return statuses
