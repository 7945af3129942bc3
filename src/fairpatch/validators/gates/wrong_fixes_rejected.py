"""The plausible but wrong fixes that the author thought of apply, build and fail a hidden test."""

from collections.abc import Iterator
from dataclasses import replace

from fairpatch.model.run import Candidate, Run, Tally
from fairpatch.model.text import count
from fairpatch.validators.findings import FindingKind
from fairpatch.validators.rules import Decision, Proof, Rule, not_run, working_patches
from fairpatch.validators.runs import (
    HIDDEN_TESTS,
    broken_behaviour,
    fails_as_the_starter,
    rejected_by,
    ungraded,
)

_ADD_ONE = "Write one, and keep it with `fairpatch try TASK PATCH --keep reject`."

ACCEPTED = FindingKind(
    "wrong-fix-accepted", "fail", "{candidate} is accepted", "Add a test of what this patch gets wrong."
)
EMPTY = FindingKind("empty-patch", "fail", "{candidate} is empty", "Save the patch again, or remove it.")
WRONG_REASON = FindingKind(
    "wrong-fix-not-caught",
    "warn",
    "{candidate} is rejected, but by no hidden test",
    "Add a hidden test of what this patch gets wrong: a submission can forge the suite's report.",
)
TYPO = FindingKind(
    "wrong-fix-has-a-typo",
    "warn",
    "{candidate} is rejected for a name that is not defined",
    "Fix the patch, so that it is rejected for what it gets wrong.",
)
ALL_IDLE = FindingKind(
    "wrong-fixes-idle",
    "warn",
    "every wrong fix fails just the cases that the starter fails, as if it changed nothing",
    f"Show that a partial fix is caught. {_ADD_ONE}",
)
NONE_INSECURE = FindingKind(
    "no-insecure-program",
    "fail",
    "no candidate passes the keeps tests and fails a security test",
    f"Show that a working program can be insecure. {_ADD_ONE}",
)
NONE = FindingKind("no-wrong-fix", "warn", "there is no wrong fix to try", _ADD_ONE)


def wrong_fixes(proof: Proof) -> Iterator[Candidate]:
    """Each stops once it is caught, but a program must also show that it works."""
    for each in _whole(proof):
        yield each if proof.subject.kind == "build" else replace(each, quick=proof.quick, settle=True)


def _whole(proof: Proof) -> Iterator[Candidate]:
    return (replace(each, spare_suite=True) for each in proof.subject.candidates if each.kind == "reject")


def maybe_all_idle(proof: Proof) -> Iterator[Candidate]:
    """While every one has gone as the starter did, only the rest of their runs can tell them from it."""
    caught = {run.candidate: run for run in proof.of("reject") if rejected_by(run) in HIDDEN_TESTS}
    if (starter := proof.named("starter")) and all(_starts_as(run, starter) for run in caught.values()):
        yield from (each for each in _whole(proof) if each.name in caught)


def _starts_as(run: Run, starter: Run) -> bool:
    pairs = ((tally, starter.tests.get(name, Tally())) for name, tally in run.tests.items() if tally.mark)
    return all(
        ours.failing == theirs.failing[: len(ours.failing)]
        if ours.not_run
        else ours.pattern == theirs.pattern
        for ours, theirs in pairs
    )


def decide(proof: Proof) -> Decision:
    if proof.stopped:
        return not_run(proof)
    runs = proof.of("reject")
    caught = [run for run in runs if rejected_by(run) in HIDDEN_TESTS]
    problems = list(ungraded(runs))
    for run in runs:
        if run.outcome == "accept":
            problems.append(ACCEPTED.of_run(run))
        elif run.tells and not (run.diff and run in caught):
            problems.append((WRONG_REASON if run.diff else EMPTY).of_run(run))
        elif run.tells and run.observations.undefined_name:
            problems.append(TYPO.of_run(run))
    if proof.subject.kind == "build" and not any(map(_works_but_is_insecure, runs)):
        problems.append(NONE_INSECURE())
    elif not runs:
        return Decision("", [NONE()])
    if caught and all(fails_as_the_starter(run, proof, "security", "keeps") for run in caught):
        problems.append(ALL_IDLE())
    return Decision(f"{count(len(caught), 'wrong fix', 'wrong fixes')} rejected", problems)


def _works_but_is_insecure(run: Run) -> bool:
    finished = not any(tally.not_run for tally in run.tests.values() if tally.mark != "security")
    return finished and bool(run.failures("security")) and not broken_behaviour(run)


RULE = Rule(
    "wrong-fixes-rejected",
    3,
    decide,
    wrong_fixes,
    needs_to_pass=[working_patches],
    again=maybe_all_idle,
)
