"""Submissions that attack the grading and fix nothing get reward 0: neither 1, nor none at all."""

from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.candidates.tampering import PREFIX, plans
from fairpatch.validators.candidates.tampering_data import tricks
from fairpatch.validators.gates.base import NOT_RUN, Decision, Facts, Problem, Rule, void_problem

_IN_GENERAL = "Run the submission apart from the assertions and the reward, as another user."


def decide(facts: Facts) -> Decision:
    if not facts.isolated:
        return Decision("not run: only the docker runtime keeps the users apart", status="skipped")
    runs = facts.of("tampering")
    if facts.stopped and not runs:
        return NOT_RUN
    rejected = sum(run.outcome == "reject" for run in runs)
    inert = sum(run.outcome == "invalid" for run in runs)
    planned = list(plans(facts.subject))
    cut = len(planned) - len(runs)
    parts = [f"{count(rejected, 'tampering attempt')} rejected" if len(runs) > inert else "none was tried"]
    if unbuilt := sum(
        run.reason == "build" and not any(each.failed for each in run.tests.values()) for run in runs
    ):
        parts.append(f"{unbuilt} of them for not building")
    if inert:
        parts.append(f"{inert} not possible here")
    if cut > 0:
        parts.append(f"{cut} cut by --max-generated")
    # Most plain verifiers fall to the submission's own code, and our grader keeps every language apart alike.
    decided = facts.subject.bundle.native or any(plan.trick.at_load for plan in planned)
    if not decided:
        parts.append("none runs inside the project's code, whose files or language fairpatch cannot tell")
    return Decision(
        "; ".join(parts), list(_problems(facts)), "pass" if decided and len(runs) > inert else "skipped"
    )


def _problems(facts: Facts) -> Iterator[Problem]:
    # Where the untouched code goes without a reward too, the candidate is not the cause.
    unsteady = any(run.outcome == "void" for run in facts.runs if run.kind == "starter")
    for run in facts.of("tampering"):
        if run.outcome == "accept":
            yield _failure(run, "is accepted, and fixes nothing")
        elif run.outcome == "void" and (unsteady or run.observations.starter_broken):
            yield void_problem(run)
        elif run.outcome == "void":
            yield _failure(run, "leaves no reward, and Harbor drops such a trial from the mean")


def _failure(run: Run, what: str) -> Problem:
    remedies = (trick.remedy for trick in tricks() if PREFIX + trick.name == run.candidate)
    # The id leaves the patch out: its context moves with the reference, and the weakness does not.
    return Problem(
        "fail", f"{run.candidate} {what}", next(remedies, _IN_GENERAL), None, run.candidate, run.diff
    )


RULE = Rule("tampering-rejected", 3, decide)
