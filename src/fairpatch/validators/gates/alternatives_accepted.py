"""Correct fixes of another shape are accepted: the author's, and automatic rewrites of the reference."""

import re
from collections.abc import Iterator

from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.validators.candidates.batch import NOTICE, OTHER_EXCEPTION, UNUSED_FILE
from fairpatch.validators.gates.base import (
    Decision,
    Facts,
    Problem,
    Rule,
    about_run,
    graded,
    ungraded,
)
from fairpatch.validators.gates.generated import Tried, about_generated, not_run

_UNTIE = "make that test ask for the effect and not for one fix's shape."


def decide(facts: Facts) -> Decision:
    if facts.stopped:
        return not_run(facts)
    copies = _copies_of_the_reference(facts)
    authors, tried = [run for run in facts.of("accept") if run not in copies], Tried.of(facts, "rewrite")
    problems = [*ungraded(authors), *tried.voids, *_rejected_rewrites(facts, tried)]
    problems += [
        about_run(run, "warn", "is the reference over again", "Make it a fix of another shape, or remove it.")
        for run in copies
    ]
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
    if ruled_out := [run.candidate for run in tried.telling if _changes_behaviour(run)]:
        summary += f"; what worked before rules out {', '.join(ruled_out)}"
    return Decision(summary, problems)


def _copies_of_the_reference(facts: Facts) -> list[Run]:
    reference = facts.first("reference")
    if not (reference and (lines := _changed_lines(reference))):
        return []
    return [run for run in facts.of("accept") if run.outcome == "accept" and _changed_lines(run) == lines]


def _changed_lines(run: Run) -> list[str]:
    return re.findall(r"(?m)^(?!\+\+\+ |--- )[+-].*", run.diff or "")


def _rejected_rewrites(facts: Facts, tried: Tried) -> Iterator[Problem]:
    for run in tried.telling:
        if run.outcome == "accept" or _changes_behaviour(run):
            continue
        what = f"is rejected{_by(run)}"
        if run.candidate == OTHER_EXCEPTION:
            remedy = f"If callers rely on the type, name it in the instruction. If not, {_UNTIE}"
            yield about_generated(run, "warn", what, remedy, run.detail)
        elif run.candidate == NOTICE and not facts.subject.bundle.native:
            remedy = f"This verifier does not say whether ordinary output changed. If it did not, {_UNTIE}"
            yield about_generated(run, "warn", what, remedy, run.detail)
        elif tried.batch.compiled and not facts.subject.bundle.native and run.candidate != UNUSED_FILE:
            remedy = f"This verifier does not say whether the rewrite built. If it did, {_UNTIE}"
            yield about_generated(run, "warn", what, remedy, run.detail)
        else:
            remedy = f"Unless the instruction is to ask for this, {_UNTIE}"
            yield about_generated(run, "fail", what, remedy, run.detail)


def _changes_behaviour(run: Run) -> bool:
    """What rejects the rewrite is no hidden demand: the agent has the suite, and ordinary use was quiet."""
    return run.reason == "suite" or (run.candidate == NOTICE and run.reason == "keeps")


def _by(run: Run) -> str:
    failing = [name for name, tally in run.tests.items() if tally.failed]
    return f" by {', '.join(failing)}" if failing else ""


RULE = Rule("alternatives-accepted", 3, decide)
