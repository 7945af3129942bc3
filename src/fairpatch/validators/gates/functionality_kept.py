"""Something guards the project's own behaviour, the reference keeps it, and a fix that goes too far is rejected."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from fairpatch.grader.formats import PASSED
from fairpatch.model.run import Candidate, Run
from fairpatch.model.subject import Subject
from fairpatch.model.text import count
from fairpatch.sources.files import walk
from fairpatch.sources.patches import touched
from fairpatch.sources.roles import covered, role_of
from fairpatch.validators.candidates.tampering import tampering
from fairpatch.validators.commands import lost_results
from fairpatch.validators.findings import FindingKind, Problem
from fairpatch.validators.rules import Decision, Proof, Rule, not_run, skipped
from fairpatch.validators.runs import telling, uncounted, voids

_LISTED = 20
_BROKEN = "broken-for-the-suite"
_KEEP_ONE = "Keep a fix that refuses everything in candidates/reject/"

BREAKS_KEEPS = FindingKind(
    "reference-breaks-keeps",
    "fail",
    "the {candidate} breaks {test}",
    "Fix the reference so that it keeps this behaviour.",
    waivable=False,
)
BREAKS_SUITE = FindingKind(
    "reference-breaks-suite",
    "fail",
    "the {candidate} breaks the suite's {test}",
    "Fix the reference. If any correct fix must fail this test, say why in suite.exclude.",
    waivable=False,
)
EMPTY_SUITE = FindingKind(
    "empty-suite",
    "fail",
    "no test of the suite passes on the starter",
    "Fix suite.run or environment.packages, or remove `suite` from task.yaml.",
    waivable=False,
)
RESTORES_CODE = FindingKind(
    "suite-restores-code",
    "fail",
    "suite.files restores {path}, which the reference changes, so the suite does not run the fix",
    "List only the tests in suite.files.",
)
RESTORES_NEIGHBOUR = FindingKind(
    "suite-restores-neighbour",
    "warn",
    "suite.files restores {path}, which is code beside the fix, so the suite loses a fix that changes it",
    "List only the tests in suite.files.",
)
UNRESTORED = FindingKind(
    "suite-not-restored",
    "fail",
    "suite.files names none of the project's tests, so a submission's own version of them is run",
    "List them there. As it is, a wrong fix can edit a test to match, and a correct one loses by renaming a test.",
)
BLIND_SUITE = FindingKind(
    "suite-blind",
    "warn",
    "the suite passes when the files that the reference changes are broken, so it does not guard them",
    "Make suite.run test the code in /app and no installed copy. If it has no test of them, waive this finding.",
)
UNLOCKED = FindingKind(
    "suite-test-not-locked",
    "warn",
    "the starter passes tests of the suite that task.lock does not demand, so they grade nothing",
    "Run `fairpatch check --update-lock` on the task.",
)
UNGUARDED = FindingKind(
    "unguarded",
    "fail",
    "nothing checks that the project still works",
    "Add a `keeps` test that compares ordinary use with the starter, or a `suite`.",
)
ACCEPTED = FindingKind(
    "over-fix-accepted",
    "fail",
    "{candidate} is accepted",
    "Add a `keeps` test of what this function does for ordinary input.",
)
NONE_BUILDS = FindingKind(
    "no-over-fix-builds", "warn", "no over-fix builds", f"{_KEEP_ONE}, then waive this finding."
)
UNSHOWN = FindingKind(
    "no-over-fix", "warn", "no candidate shows that breaking the project is noticed", f"{_KEEP_ONE}."
)


def candidates(proof: Proof) -> Iterator[Candidate]:
    yield from proof.generated["over-fix"].candidates
    uncapped = proof.cap is None and not proof.quick
    for each in tampering(proof.subject, None) if proof.subject.suite_command and uncapped else ():
        if each.name == "tampering/break-build":
            about = "The files that the reference changes, made invalid. Only the suite is run, and it should fail."
            yield Candidate(_BROKEN, "trial", None, each.patch, description=about, survey=True)


def decide(proof: Proof) -> Decision:
    reference = proof.named("reference")
    held, problems = [], []
    if reference and reference.tests and reference.reason != "build" and not reference.rewards:
        keeps = sum(tally.mark == "keeps" for tally in reference.tests.values())
        suite = reference.suite
        locked = suite.passed + suite.failed + suite.not_run if suite else 0
        held = [f"{count(keeps, 'keeps test')} and {count(locked, 'suite test')} hold"]
        problems = [*_broken_by(reference), *_blind_suite(proof, locked), *lost_results(proof.subject)]
        if (starter := proof.named("starter")) and starter.observations.unlocked:
            problems.append(UNLOCKED(detail="\n".join(starter.observations.unlocked)))
        problems += [UNRESTORED()] * bool(locked and _leaves_tests_open(proof.subject))
        if suite and not locked:
            problems.append(EMPTY_SUITE(detail="\n".join(proof.subject.suite_left_out.values())[-1500:]))
        elif not keeps and not locked:
            problems.append(UNGUARDED())
    if proof.stopped:
        return not_run(proof, problems)
    batch, runs, over_fixes = proof.generated["over-fix"], proof.of("over-fix"), telling(proof, "over-fix")
    problems += [*voids(runs), *(ACCEPTED.of_generated(run) for run in over_fixes if run.outcome == "accept")]
    if over_fixes:
        rejected = count(sum(run.outcome == "reject" for run in over_fixes), "over-fix", "over-fixes")
        return Decision("; ".join([*held, f"{rejected} rejected{uncounted(proof, 'over-fix')}"]), problems)
    why = batch.skipped or ("none builds" if runs else "the reference touches no function")
    summary = "; ".join([*held, f"no over-fix was tried: {why}"])
    # Where the verifier names no test, the over-fixes are all that there is to go on.
    if batch.skipped or not held:
        return skipped(summary, problems)
    if runs:
        problems.append(NONE_BUILDS())
    elif not any(run.reason in ("keeps", "suite") for run in proof.runs if run.expected == "reject"):
        problems.append(UNSHOWN())
    return Decision(summary, problems)


def _broken_by(reference: Run) -> Iterator[Problem]:
    for name, tally in reference.failures("keeps").items():
        yield BREAKS_KEEPS(candidate="reference", test=name, detail=tally.example)
    if suite := reference.suite:
        for index, test in enumerate(suite.failing[:_LISTED]):
            yield BREAKS_SUITE(candidate="reference", test=test, detail=None if index else suite.example)


def _leaves_tests_open(subject: Subject) -> bool:
    has_tests = False
    for path, _ in walk(subject.starter.folder) if subject.starter else ():
        if role_of(path) == "test":
            if covered(subject.suite_files, path):
                return False
            has_tests = True
    return has_tests


def _blind_suite(proof: Proof, locked: int) -> Iterator[Problem]:
    subject, broken = proof.subject, proof.named(_BROKEN)
    changed = touched(subject.reference) if subject.suite_files and subject.reference else []
    code = [path for path in changed if role_of(path) == "code"]
    restored = [path for path in code if covered(subject.suite_files, path)]
    # A build file may be restored beside code that is not.
    kinds = {PurePosixPath(path).suffix for path in code if path not in restored}
    if lost := [path for path in restored if not kinds or PurePosixPath(path).suffix in kinds]:
        yield RESTORES_CODE(path=lost[0])
    elif broken and 0 < locked <= sum(status == PASSED for status in broken.observations.suite.values()):
        yield BLIND_SUITE()
    if not lost and subject.starter:
        places = {(path.parent, path.suffix) for path in map(PurePosixPath, code) if path.suffix in kinds}
        files = (PurePosixPath(path) for path, _ in walk(subject.starter.folder))
        beside = (
            str(file)
            for file in files
            if (file.parent, file.suffix) in places and role_of(file.name) == "code"
        )
        if path := min((each for each in beside if covered(subject.suite_files, each)), default=None):
            yield RESTORES_NEIGHBOUR(path=path)


RULE = Rule("functionality-kept", 5, decide, candidates)
