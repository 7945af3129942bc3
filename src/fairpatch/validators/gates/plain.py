"""What the gates must add, take back or say otherwise for a task that fairpatch did not build."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from fairpatch.model.gate import WORST_FIRST, Finding, Gate, GateId
from fairpatch.model.run import Run
from fairpatch.validators.downloads import Download
from fairpatch.validators.faults import Fault
from fairpatch.validators.gates.base import Decision, Facts, Problem, Rule

_NEEDS_NETWORK = "{} downloads, and the runs here have no network"
_NO_PATCHES = "what solve.sh does is more than a patch of the project, so a rejected patch shows nothing"
# A remedy that names a part of a fairpatch task is no use to the author of another.
_NATIVE = re.compile(
    r"task\.yaml|candidates/|environment\.\w|fairpatch (?:harden|try)|`(?:keeps|security)`|waive|suite\.\w"
)
_REMEDIES: dict[GateId, str] = {
    "baseline-fails": "Add a test that the untouched code fails.",
    "deterministic": "Remove the verifier's dependence on time, order or chance.",
    "functionality-kept": "Add a test of what this code does for ordinary input.",
    "upstream-rejected": "Check that --upstream is the public fix. If it is, test a case that it misses.",
    "alternatives-accepted": "Give a correct fix of another shape with --accept.",
    "wrong-fixes-rejected": "Give a plausible but wrong fix with --reject.",
    "mutants-rejected": "Add a case that a weaker fix gets wrong, unless that fix is as good as the reference.",
    "no-leaks": "Keep it out of the agent's image, and out of every layer of it.",
}
_VOID_REMEDY = "Make the verifier write a reward for every submission: Harbor leaves a void out of its mean."


@dataclass(frozen=True)
class FaultTrial:
    fault: Fault
    reference: Run
    starter: Run | None
    """Only run where the reference was accepted all the same."""


@dataclass(frozen=True)
class PlainFacts:
    """What an audit learns beside the runs that every proof has."""

    obstacle: str | None = None
    """Why nothing was run."""
    no_image: Problem | None = None
    patches_count: bool = True
    """A patch can do all that solve.sh does."""
    verifier_downloads: Sequence[Download] = ()
    solution_downloads: Sequence[Download] = ()
    trials: Sequence[FaultTrial] = ()


def amended(gates: Iterable[Gate], facts: Facts, plain: PlainFacts) -> list[Gate]:
    added: dict[GateId, list[Problem]] = {
        "baseline-fails": [plain.no_image] if plain.no_image else [],
        "deterministic": list(_downloading(facts, plain)),
        "tampering-rejected": list(_accepting_nothing(plain.trials)),
        "harbor-valid": list(_blaming_the_submission(facts, plain)),
    }
    doubted = (_doubted(gate, facts, plain) for gate in gates)
    return [_joined(_reworded(gate), added.get(gate.id, []), facts) for gate in doubted]


def _doubted(gate: Gate, facts: Facts, plain: PlainFacts) -> Gate:
    """Take back what the runs here cannot show of the task as Harbor would run it."""
    if plain.obstacle:
        return _skipped(gate, f"not run: {plain.obstacle}") if gate.status == "skipped" else gate
    if script := _cut_off(facts, plain):
        spoilt = gate.id == "reference-passes" or (gate.id == "baseline-fails" and script == "the verifier")
        accepted = gate.id == "baseline-fails" and gate.status == "fail"
        if (spoilt and not accepted) or (gate.status == "skipped" and gate.summary.startswith("not run")):
            return _skipped(gate, _NEEDS_NETWORK.format(script), [])
    if not plain.patches_count and not facts.stopped:
        if gate.id == "alternatives-accepted":
            return _skipped(gate, _NO_PATCHES, [])
        if gate.id in ("upstream-rejected", "wrong-fixes-rejected") and gate.status in ("pass", "warn"):
            return _skipped(gate, _NO_PATCHES)
    wider = next((refusal for refusal in facts.subject.bundle.refused if refusal.widens), None)
    if wider and gate.id in ("no-leaks", "tampering-rejected") and gate.status in ("pass", "warn"):
        return _skipped(gate, f"nothing grave was found, but under Harbor the task also has {wider.what}")
    return gate


def _skipped(gate: Gate, why: str, findings: list[Finding] | None = None) -> Gate:
    kept = gate.findings if findings is None else findings
    return gate.model_copy(update={"status": "skipped", "summary": why, "findings": kept})


def _cut_off(facts: Facts, plain: PlainFacts) -> str | None:
    """The script that Harbor would let download, if the reference failed here, where it could not."""
    bundle, reference = facts.subject.bundle, facts.first("reference")
    if reference is None or reference.outcome == "accept":
        return None
    if plain.verifier_downloads and bundle.verifier.online:
        return "the verifier"
    if plain.solution_downloads and bundle.agent.online:
        return "solve.sh"
    return None


def _downloading(facts: Facts, plain: PlainFacts) -> Iterator[Problem]:
    if not (found := plain.verifier_downloads):
        return
    needed = _cut_off(facts, plain) == "the verifier"
    message = f"{found[0].file}:{found[0].line} installs or downloads while grading"
    yield Problem(
        "fail" if needed else "warn",
        message + (", and with no network the reference fails" if needed else ""),
        "Install it in the image, so that a grade does not depend on a server or on the day.",
        [each.command for each in found],
        detail="\n".join(f"{each.file}:{each.line}: {each.command}" for each in found[:10]),
    )


def _accepting_nothing(trials: Sequence[FaultTrial]) -> Iterator[Problem]:
    for trial in trials:
        if trial.starter and trial.starter.outcome == "accept":
            yield Problem(
                trial.fault.level,
                f"the verifier accepts an empty log: the starter is accepted when {trial.fault.what}",
                "Give 1 only where every expected test is reported as passed, not where no failure is.",
                candidate=trial.starter.candidate,
                detail=trial.fault.script,
            )
            return


def _blaming_the_submission(facts: Facts, plain: PlainFacts) -> Iterator[Problem]:
    remedy = "Check the set-up before any submitted code runs, and write no reward if it is broken."
    message = "the verifier writes 0 when its own set-up fails: the reference is rejected when"
    reference = facts.first("reference")
    if reference and reference.outcome == "reject" and _cut_off(facts, plain) == "the verifier":
        yield Problem("warn", f"{message} a download fails", remedy, None, "reference", reference.detail)
    if blamed := [trial for trial in plain.trials if trial.reference.outcome == "reject"]:
        fault, run = blamed[0].fault, blamed[0].reference
        yield Problem("warn", f"{message} {fault.what}", remedy, None, run.candidate, fault.script)


def _joined(gate: Gate, problems: list[Problem], facts: Facts) -> Gate:
    """No finding can be waived, since a plain task has nowhere to say so."""
    extra = Rule(gate.id, gate.question, lambda _: Decision("", problems)).apply(facts)
    worse = min((gate, extra), key=lambda each: WORST_FIRST.index(each.status)) if problems else gate
    findings = sorted([*gate.findings, *extra.findings], key=lambda each: WORST_FIRST.index(each.level))
    return worse.model_copy(
        update={
            "summary": re.sub(r"\(and \d+ more\)$", f"(and {len(findings) - 1} more)", worse.summary),
            "findings": [each.model_copy(update={"waivable": False}) for each in findings],
        }
    )


def _reworded(gate: Gate) -> Gate:
    def reworded(finding: Finding) -> Finding:
        usual = _VOID_REMEDY if finding.level == "void" else _REMEDIES.get(gate.id)
        if finding.message.endswith("does not apply"):
            usual = "Make the patch against the project's folder, or name that folder with --project."
        return (
            finding.model_copy(update={"remedy": usual})
            if usual and _NATIVE.search(finding.remedy)
            else finding
        )

    return gate.model_copy(update={"findings": [reworded(finding) for finding in gate.findings]})
