"""Correct fixes of another shape are accepted."""

from fairpatch.model.text import count
from fairpatch.validators.gates.base import NOT_RUN, Decision, Facts, Rule, about_run, graded, ungraded


def decide(facts: Facts) -> Decision:
    if facts.stopped:
        return NOT_RUN
    runs = facts.of("accept")
    if not runs:
        return Decision("there is no other fix to try: add one to candidates/accept/", status="skipped")
    remedy = "If the patch is correct, make that test ask for the effect and not for one fix's shape."
    rejected = [
        about_run(run, "fail", "is rejected", remedy) for run in graded(runs) if run.outcome == "reject"
    ]
    return Decision(f"{count(len(runs), 'other fix', 'other fixes')} accepted", [*ungraded(runs), *rejected])


RULE = Rule("alternatives-accepted", 3, decide)
