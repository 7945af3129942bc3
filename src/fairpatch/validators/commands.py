"""Commands in task.yaml that lose a result, as they are usually spelt."""

import re
from collections.abc import Iterator

from fairpatch.model.subject import Subject
from fairpatch.validators.findings import FindingKind, Problem

ENDS_EARLY = FindingKind(
    "suite-ends-early",
    "warn",
    "suite.run stops at a failure, and {test} may fail, so the tests after it may not run",
    "Remove the flag that stops it, and join commands with `;` in place of `&&`.",
)
OVERWRITES = FindingKind(
    "report-overwritten",
    "warn",
    "suite.run writes $REPORT twice, so the tests of the first command grade nothing",
    "Give each JUnit report a name, as in $REPORT/a.xml, or append with `>>`.",
)
LAST_ONLY = FindingKind(
    "failure-ignored",
    "warn",
    "{key} has several commands, and a submission may fail all but the last",
    "Start it with `set -e`, or join the commands with `&&`.",
)
_STOPS = re.compile(
    r"pytest[^;&|]*\s-[a-z]?x[a-z]*\b|\s--?(exitfirst|maxfail[= ][1-9]|bail|fail-?fast)|(?s:REPORT.*&&.*REPORT)"
)
_WRITES = re.compile(r"""(?:--junit-?xml[= ]|OUTPUT_FILE=|(?<!>)>\s*)"?\$\{?REPORT\}?"?(?![/\w])""")
_HEEDS = re.compile(r"\bset -\w*e|\berrexit\b|\bexit\b|<<")
_NO_BREAK = re.compile(r"""'[^']*'|"[^"]*"|(?<!\S)#.*|[\\&|]\s*\n""")
_GRAMMAR_OR_SET_UP = re.compile(
    r"$|[})]|(if|then|elif|else|fi|for|while|do|done|cd|export|unset|set|rm|mkdir)\b|\w+=\S*$"
)


def lost_results(subject: Subject) -> Iterator[Problem]:
    failing = [test for test, why in subject.suite_left_out.items() if "starter: skipped" not in why]
    if failing and _STOPS.search(subject.suite_command):
        yield ENDS_EARLY(test=failing[0], detail=subject.suite_command)
    if len(_WRITES.findall(subject.suite_command)) > 1:
        yield OVERWRITES(detail=subject.suite_command)
    for key, command in subject.judged_by_status.items():
        steps = map(str.strip, re.split("[;\n]", _NO_BREAK.sub("", command)))
        if sum(not _GRAMMAR_OR_SET_UP.match(step) for step in steps) > 1 and not _HEEDS.search(command):
            yield LAST_ONLY(key=key, detail=command)
