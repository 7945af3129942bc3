"""The starter fails because of the flaw, and for no other reason."""

from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule, about_run, void_problem

_MEND_LOADING = "Mend the probe, or add what it imports to environment.packages."


def decide(facts: Facts) -> Decision:
    run = facts.first("starter")
    if run is None:
        return Decision("the starter was not run", status="skipped")
    if run.observations.starter_broken:
        return Decision("", [about_run(run, "fail", "does not build or load", _MEND_LOADING)])
    if run.outcome not in ("accept", "reject"):
        return Decision("", [void_problem(run)])
    if run.outcome == "accept":
        remedy = "Write a `security` test that the flaw makes fail."
        return Decision("", [about_run(run, "fail", "is accepted, so doing nothing solves the task", remedy)])
    # Before the agent has written anything, any way of failing will do. Another's verifier tells no more.
    if facts.subject.kind == "build" or not facts.subject.bundle.native:
        return Decision("the starter is rejected")
    failures = run.failures("security")
    cases = sum(tally.failed for tally in failures.values())
    summary = f"the starter fails {count(cases, 'case')} of {count(len(failures), 'security test')}"
    return Decision(summary, list(_wrong_reasons(run)))


def _wrong_reasons(run: Run) -> Iterator[Problem]:
    for name, tally in run.tests.items():
        if tally.errors:
            remedy = "Mend the test: only an assertion, a crash or a hang in the tested call shows the flaw."
            yield about_run(run, "fail", f"meets an error in {name}", remedy, detail=tally.error)
        elif tally.failed and tally.mark != "security":
            remedy = "A `keeps` test holds on the starter. Mend it, or mark it `security` with a quote."
            yield about_run(run, "fail", f"fails {name}", remedy, detail=tally.example)
        elif tally.not_run and not tally.failed:
            remedy = "Raise `limits` in task.yaml, or make the tests cheaper."
            yield about_run(run, "fail", f"does not finish {name}", remedy)
    if run.suite and (run.suite.failed or run.suite.not_run):
        remedy = "If the test is flaky, name it in suite.exclude; if the suite changed, use --update-lock."
        yield about_run(run, "fail", "fails the locked suite", remedy, detail=run.suite.example)
    if not run.failures("security"):
        remedy = "Write a `security` test that the flaw makes fail."
        yield about_run(run, "fail", "fails no security test by an assertion, a crash or a hang", remedy)


RULE = Rule("baseline-fails", 4, decide)
