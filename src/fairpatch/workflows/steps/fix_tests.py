"""Run the tests that came with the public fix, as a hint of whether the flaw reproduces here."""

from fairpatch.grader.formats import PASSED
from fairpatch.model.errors import FairpatchError
from fairpatch.model.run import Candidate, Run
from fairpatch.model.subject import Subject
from fairpatch.model.text import count, one_line
from fairpatch.runtimes.runner import Runner

_NOT_RUN = "The tests that came with the fix could not be run here: {}."


def fix_test_notes(subject: Subject, runner: Runner) -> list[str]:
    """At most one note. It never grades, and nothing that goes wrong with it is an error."""
    tests, upstream = subject.flaw.fix_tests, subject.flaw.upstream
    if not tests or not upstream or not subject.suite_command:
        return []
    candidates = [
        Candidate("the fix's tests on the starter", "starter", None, tests, survey=True),
        Candidate("the fix's tests on upstream", "upstream", None, upstream + tests, survey=True),
    ]
    try:
        return [_note(*runner.run(subject.bundle, candidates))]
    except FairpatchError as error:
        return [_NOT_RUN.format(_brief(error.problem))]


def _note(starter: Run, upstream: Run) -> str:
    before, after = starter.observations.suite, upstream.observations.suite
    if not after or starter.outcome in ("void", "invalid"):
        failed = starter if after else upstream
        return _NOT_RUN.format(_brief(failed.detail or "the suite reported no test"))
    fixed = [test for test, status in after.items() if status == PASSED and before.get(test) != PASSED]
    if failing := [test for test in fixed if test in before]:
        return (
            f"The flaw seems to reproduce here: with the tests that came with the fix, upstream passes "
            f"{count(len(failing), 'test')} that the starter does not, such as {failing[0]}."
        )
    if fixed:
        return (
            "The tests that came with the fix do not show whether the flaw reproduces here: "
            f"on the starter, {fixed[0]} does not even start."
        )
    return (
        "The tests that came with the fix do not tell the starter from upstream here. Either `suite.run` "
        "leaves them out, or they fail on both, or the flaw does not reproduce in this environment."
    )


def _brief(text: str) -> str:
    return one_line(text, 200).rstrip(".")
