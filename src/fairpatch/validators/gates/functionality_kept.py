"""Something guards the project's own behaviour, the reference keeps it, and a fix that goes too far is rejected."""

from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule
from fairpatch.validators.gates.generated import Tried, about_generated, not_run

_LISTED = 20


def decide(facts: Facts) -> Decision:
    reference = facts.first("reference")
    native = facts.subject.bundle.native
    if reference is None or (native and not reference.tests) or reference.reason == "build":
        return not_run(facts)
    # Another's verifier gives only an outcome, so the over-fixes are all that there is to go on.
    held, problems = _guards(facts, reference) if native else ([], [])
    if facts.stopped:
        return Decision("", problems) if problems else not_run(facts)
    tried = Tried.of(facts, "over-fix")
    problems += [*tried.voids, *_accepted(tried.telling)]
    if tried.telling:
        rejected = count(sum(run.outcome == "reject" for run in tried.telling), "over-fix", "over-fixes")
        return Decision("; ".join([*held, f"{rejected} rejected{tried.remarks}"]), problems)
    why = tried.batch.skipped or ("none builds" if tried.runs else "the reference touches no function")
    summary = "; ".join([*held, f"no over-fix was tried: {why}"])
    if tried.batch.skipped or not native:
        return Decision(summary, problems, "skipped")
    if tried.runs:
        remedy = "Keep a fix that refuses everything in candidates/reject/, then waive this finding."
        problems.append(Problem("warn", "no over-fix builds", remedy))
    elif not any(run.reason in ("keeps", "suite") for run in facts.runs):
        remedy = "Keep a fix that refuses everything in candidates/reject/."
        problems.append(Problem("warn", "no candidate shows that breaking the project is noticed", remedy))
    return Decision(summary, problems)


def _guards(facts: Facts, reference: Run) -> tuple[list[str], list[Problem]]:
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
    return [f"{count(keeps, 'keeps test')} and {count(locked, 'suite test')} hold"], problems


def _accepted(over_fixes: list[Run]) -> Iterator[Problem]:
    remedy = "Add a `keeps` test of what this function does for ordinary input."
    for run in over_fixes:
        if run.outcome == "accept":
            yield about_generated(run, "fail", "is accepted", remedy)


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
