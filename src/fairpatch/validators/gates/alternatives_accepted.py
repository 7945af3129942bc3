"""Correct fixes of another shape are accepted: the author's, and automatic rewrites of the reference."""

from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.candidates.batch import OTHER_EXCEPTION, UNUSED_FILE
from fairpatch.validators.gates.base import (
    NOT_RUN,
    Decision,
    Facts,
    Problem,
    Rule,
    about_run,
    graded,
    ungraded,
)
from fairpatch.validators.gates.generated import Tried, about_generated

_UNTIE = "make that test ask for the effect and not for one fix's shape."


def decide(facts: Facts) -> Decision:
    if facts.stopped:
        return NOT_RUN
    authors, tried = facts.of("accept"), Tried.of(facts, "rewrite")
    problems = [*ungraded(authors), *tried.voids, *_rejected_rewrites(facts, tried)]
    problems += [
        about_run(run, "fail", "is rejected", f"If the patch is correct, {_UNTIE}")
        for run in graded(authors)
        if run.outcome == "reject"
    ]
    fixes = count(sum(run.outcome == "accept" for run in authors), "other fix", "other fixes")
    if tried.batch.skipped:
        return Decision(f"{fixes} accepted; no rewrite was made: {tried.batch.skipped}", problems, "skipped")
    accepted = [run.candidate for run in tried.telling if run.outcome == "accept"]
    if not authors and not problems and set(accepted) <= {UNUSED_FILE}:
        remedy = "Write one, and keep it with `fairpatch try TASK PATCH --keep accept`."
        return Decision("", [Problem("warn", "no fix of another shape could be tried", remedy)])
    summary = f"{fixes} and {count(len(accepted), 'rewrite')} accepted{tried.remarks}"
    if ruled_out := [run.candidate for run in tried.telling if run.reason == "suite"]:
        summary += f"; the project's own suite rules out {', '.join(ruled_out)}"
    return Decision(summary, problems)


def _rejected_rewrites(facts: Facts, tried: Tried) -> Iterator[Problem]:
    # The suite is in the agent's hands and passes on the starter, so what it rejects is no hidden demand.
    for run in tried.telling:
        if run.outcome == "accept" or run.reason == "suite":
            continue
        what = f"is rejected{_by(run)}"
        if run.candidate == OTHER_EXCEPTION:
            remedy = f"If callers rely on the type, name it in the instruction. If not, {_UNTIE}"
            yield about_generated(run, "warn", what, remedy, run.detail)
        elif tried.batch.compiled and not facts.subject.bundle.native and run.candidate != UNUSED_FILE:
            remedy = f"This verifier does not say whether the rewrite built. If it did, {_UNTIE}"
            yield about_generated(run, "warn", what, remedy, run.detail)
        else:
            remedy = f"Unless the instruction is to ask for this, {_UNTIE}"
            yield about_generated(run, "fail", what, remedy, run.detail)


def _by(run: Run) -> str:
    failing = [name for name, tally in run.tests.items() if tally.failed]
    return f" by {', '.join(failing)}" if failing else ""


RULE = Rule("alternatives-accepted", 3, decide)
