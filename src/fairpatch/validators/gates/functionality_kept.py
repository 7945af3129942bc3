"""Something guards the project's own behaviour, and the reference keeps it."""

from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.gates.base import NOT_RUN, Decision, Facts, Problem, Rule

_LISTED = 20


def decide(facts: Facts) -> Decision:
    reference = facts.first("reference")
    if reference is None or not reference.tests or reference.reason == "build":
        return NOT_RUN
    keeps = sum(tally.mark == "keeps" for tally in reference.tests.values())
    suite = reference.suite
    locked = suite.passed + suite.failed + suite.not_run if suite else 0
    problems = list(_broken_by(reference))
    if suite and not locked:
        detail = "\n".join(facts.subject.suite_left_out.values())[-1500:]
        remedy = "Mend suite.run or environment.packages, or remove `suite` from task.yaml."
        problems.append(
            Problem("fail", "no test of the suite passes on the starter", remedy, None, None, detail, False)
        )
    elif not keeps and not locked:
        remedy = "Add a `keeps` test that compares ordinary use with the starter, or a `suite`."
        problems.append(Problem("fail", "nothing checks that the project still works", remedy))
    if facts.stopped and not problems:
        return NOT_RUN
    return Decision(f"{count(keeps, 'keeps test')} and {count(locked, 'suite test')} hold", problems)


def _broken_by(reference: Run) -> Iterator[Problem]:
    for name, tally in reference.failures("keeps").items():
        remedy = "Mend the reference so that it keeps this behaviour."
        yield Problem("fail", f"the reference breaks {name}", remedy, None, "reference", tally.example, False)
    if reference.suite:
        remedy = "Mend the reference. If any correct fix must fail this test, say why in suite.exclude."
        for index, test in enumerate(reference.suite.failing[:_LISTED]):
            detail = None if index else reference.suite.example
            yield Problem(
                "fail", f"the reference breaks the suite's {test}", remedy, None, "reference", detail, False
            )


RULE = Rule("functionality-kept", 5, decide)
