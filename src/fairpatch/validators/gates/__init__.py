"""The gates, one a file, in the order in which they are shown."""

from collections.abc import Iterator

from fairpatch.model.gate import Gate
from fairpatch.model.subject import Subject
from fairpatch.validators.gates import (
    alternatives_accepted,
    baseline_fails,
    deterministic,
    functionality_kept,
    harbor_valid,
    instruction_clean,
    mutants_rejected,
    no_leaks,
    reference_passes,
    tampering_rejected,
    tests_traced,
    upstream_rejected,
    wrong_fixes_rejected,
)
from fairpatch.validators.gates.base import Facts
from fairpatch.validators.gates.placeholders import unfinished

_RULES = (
    baseline_fails.RULE,
    reference_passes.RULE,
    deterministic.RULE,
    functionality_kept.RULE,
    upstream_rejected.RULE,
    alternatives_accepted.RULE,
    wrong_fixes_rejected.RULE,
    mutants_rejected.RULE,
    tampering_rejected.RULE,
    no_leaks.RULE,
    tests_traced.RULE,
    instruction_clean.RULE,
    harbor_valid.RULE,
)


def decide_gates(facts: Facts) -> list[Gate]:
    gates = [rule.apply(facts) for rule in _RULES]
    if unfinished(facts.subject):
        waiting = {"summary": "not run: the task is still to write"}
        return [gate.model_copy(update=waiting) if gate.status == "skipped" else gate for gate in gates]
    return gates


def worth_going_on(facts: Facts) -> bool:
    """Other candidates show something only where the starter and the reference behave."""
    return all(rule.apply(facts).status == "pass" for rule in (baseline_fails.RULE, reference_passes.RULE))


def remarks(subject: Subject, gates: list[Gate]) -> Iterator[str]:
    """What a reviewer should know, and no gate's summary says."""
    if (date := subject.flaw.fixed_on) and not any(date in gate.summary for gate in gates):
        yield f"The fix has been public since {date}."
    yield from unused_waivers(subject, gates)


def unused_waivers(subject: Subject, gates: list[Gate]) -> Iterator[str]:
    used = {(gate.id, finding.id) for gate in gates for finding in gate.findings if finding.waived}
    undecided = {gate.id for gate in gates if gate.status in ("skipped", "void")}
    for waiver in subject.waivers:
        if (waiver.gate, waiver.finding) not in used and waiver.gate not in undecided:
            yield f"The waiver of {waiver.gate} {waiver.finding} matches no finding that can be waived: remove it."
