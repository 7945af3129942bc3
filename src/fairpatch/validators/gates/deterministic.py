"""Three real runs of the starter, and three of the reference, agree test by test."""

from collections.abc import Iterator

from fairpatch.model.run import Run, Tally
from fairpatch.validators.gates.base import NOT_RUN, Decision, Facts, Problem, Rule, void_problem

REPEATS = 3
_REMEDY = "Remove the test's dependence on time, order or chance; name a flaky suite test in suite.exclude."


def decide(facts: Facts) -> Decision:
    groups = [[run for run in facts.runs if run.kind == kind] for kind in ("starter", "reference")]
    if any(len(runs) < REPEATS for runs in groups):
        return NOT_RUN
    problems = [problem for runs in groups for problem in _disagreements(runs)]
    return Decision("three runs each of the starter and the reference agree", problems)


def _disagreements(runs: list[Run]) -> Iterator[Problem]:
    if voids := [run for run in runs if run.outcome == "void"]:
        yield void_problem(voids[0])
        return
    name = runs[0].candidate
    tallies = [{**run.tests, "the suite": run.suite or Tally()} for run in runs]
    differing = False
    for test in dict.fromkeys(test for each in tallies for test in each):
        seen = [each.get(test, Tally()) for each in tallies]
        if len({(tally.passed, tally.failed, tally.not_run, tally.pattern) for tally in seen}) > 1:
            differing = True
            counts = ", then ".join(f"{tally.failed} of {tally.passed + tally.failed}" for tally in seen)
            example = next((tally.example for tally in seen if tally.example), "")
            detail = f"failed {counts}\n{example}".strip()
            yield Problem("fail", f"{test} varies between runs of the {name}", _REMEDY, None, name, detail)
    if not differing and len({run.outcome for run in runs}) > 1:
        detail = ", then ".join(run.outcome for run in runs)
        yield Problem("fail", f"the {name}'s outcome varies between runs", _REMEDY, None, name, detail)


RULE = Rule("deterministic", 4, decide)
