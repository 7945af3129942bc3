"""The starter fails because of the flaw, and for no other reason."""

from collections.abc import Iterator

from fairpatch.model.errors import BrokenDockerfile
from fairpatch.model.run import Candidate, Run
from fairpatch.model.text import count, first_few
from fairpatch.validators.causes import no_reward, withheld
from fairpatch.validators.findings import FindingKind, Problem
from fairpatch.validators.rules import Decision, Proof, Rule, not_run

STARTER = Candidate("starter", "starter", "reject", description="The untouched code.", trace=True)
_WRITE_ONE = "Write a `security` test that the flaw makes fail."

# A void, since the cause may lie with this machine.
NO_IMAGE = FindingKind("no-image", "void", "{problem}", "{remedy}")
BROKEN_BUILD = FindingKind("image-cannot-build", "fail", "{problem}", "{remedy}")
UNTESTABLE = FindingKind(
    "starter-untestable",
    "fail",
    "{candidate} cannot be tested",
    "Fix what the detail names. What a probe imports goes in environment.packages.",
    released_as="{candidate} does not build or load",
)
ACCEPTED = FindingKind(
    "starter-accepted", "fail", "{candidate} is accepted, so doing nothing solves the task", _WRITE_ONE
)
FAILURES_IGNORED = FindingKind(
    "failures-ignored",
    "fail",
    "{candidate} is accepted though it fails {tests}, so doing nothing solves the task",
    "Take the reward from the test runner's own exit status: `|| true`, a pipe or a later command hides it.",
    released_as=ACCEPTED.message,
)
ERROR = FindingKind(
    "test-error",
    "fail",
    "{candidate} meets an error in {test}",
    "Fix the test: only an assertion, a crash or a hang in the tested call shows the flaw.",
)
FAILS_KEEPS = FindingKind(
    "starter-fails-keeps",
    "fail",
    "{candidate} fails {test}",
    "A `keeps` test holds on the starter. Fix it, or mark it `security` with a quote.",
)
UNFINISHED = FindingKind(
    "test-unfinished",
    "fail",
    "{candidate} does not finish {test}",
    "Raise `limits` in task.yaml, or make the tests cheaper.",
)
FAILS_SUITE = FindingKind(
    "starter-fails-suite",
    "fail",
    "{candidate} fails the locked suite",
    "If the test is flaky, name it in suite.exclude; if the suite changed, use --update-lock.",
)
FLAW_UNSEEN = FindingKind(
    "flaw-unseen", "fail", "{candidate} fails no security test by an assertion, a crash or a hang", _WRITE_ONE
)


def decide(proof: Proof) -> Decision:
    subject, run = proof.subject, proof.named("starter")
    if error := subject.build_error:
        # The cause appears at the end of a build's output.
        first, *rest = error.problem.replace(f"{subject.bundle.folder}/", "").splitlines()
        detail = "\n".join(rest[-10:]) or None
        kind = BROKEN_BUILD if isinstance(error, BrokenDockerfile) else NO_IMAGE
        return Decision("", [kind(problem=first.rstrip(".:"), remedy=error.remedy, detail=detail)])
    failing = [name for name, tally in run.tests.items() if tally.failed and run.rewards] if run else []
    if run and run.outcome == "accept":
        tests = first_few(failing, 3)
        return Decision("", [FAILURES_IGNORED.of_run(run, tests=tests) if failing else ACCEPTED.of_run(run)])
    if run is None or ((lacking := withheld(proof)) and lacking.from_verifier):
        return not_run(proof)
    if run.outcome != "reject":
        return Decision(
            "", [UNTESTABLE.of_run(run) if run.observations.starter_broken else no_reward(run, proof)]
        )
    # Before the agent has written anything, any way of failing will do.
    if subject.kind == "build" or not proof.tells("tests"):
        return Decision("the starter is rejected" + f" by {first_few(failing, 3)}" * bool(failing))
    failures = run.failures("security")
    cases = sum(tally.failed for tally in failures.values())
    summary = f"the starter fails {count(cases, 'case')} of {count(len(failures), 'security test')}"
    return Decision(summary, list(_wrong_reasons(run)))


def _wrong_reasons(run: Run) -> Iterator[Problem]:
    for name, tally in run.tests.items():
        if tally.errors:
            yield ERROR.of_run(run, test=name, detail=tally.error)
        elif tally.failed and tally.mark != "security":
            yield FAILS_KEEPS.of_run(run, test=name, detail=tally.example)
        elif tally.not_run and not tally.failed:
            yield UNFINISHED.of_run(run, test=name)
    if run.suite and (run.suite.failed or run.suite.not_run):
        yield FAILS_SUITE.of_run(run, detail=run.suite.example)
    if not run.failures("security"):
        yield FLAW_UNSEEN.of_run(run)


RULE = Rule("baseline-fails", 4, decide, lambda _: [STARTER])
