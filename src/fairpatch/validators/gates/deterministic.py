"""Three real runs of the starter, and three of the reference, agree test by test."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fairpatch.model.run import Candidate, Run, Tally
from fairpatch.validators.downloads import downloads
from fairpatch.validators.findings import FindingKind, Problem
from fairpatch.validators.gates.baseline_fails import STARTER
from fairpatch.validators.gates.reference_passes import reference
from fairpatch.validators.rules import Decision, Proof, Rule, full_check, not_run
from fairpatch.validators.runs import voids

REPEATS = 3
_STEADY_IT = (
    "Remove the test's dependence on time, order or chance; name a flaky suite test in suite.exclude."
)
_DRAW = re.compile(r"(?m)^[^#\n]*\brandom\.(choices?|sample|shuffle|rand(int|range|om)|uniform)\(.*")
_DOWNLOADS = "{file}:{line} installs or downloads while grading"
_INSTALL_IT = "Install it in the image, so that a grade does not depend on a server or on the day."

TEST_VARIES = FindingKind("test-varies", "fail", "{test} varies between runs of the {candidate}", _STEADY_IT)
OUTCOME_VARIES = FindingKind(
    "outcome-varies", "fail", "the {candidate}'s outcome varies between runs", _STEADY_IT
)
DRAWS = FindingKind(
    "random-input",
    "warn",
    "{file} draws at random with no seed, so a partial fix may pass in some runs",
    "Try every input, or seed the draw. For a secret that no fix should know, use the `secrets` module.",
)
SECOND_TRY = FindingKind(
    "passed-on-second-try",
    "warn",
    "{candidate} timed out once and then passed, so a correct fix may be rejected by chance",
    "Run it again on an idle machine. If this comes back, find the test that hangs, or raise its limit.",
)
DOWNLOADS = FindingKind("verifier-downloads", "warn", _DOWNLOADS, _INSTALL_IT)


def repetitions(proof: Proof) -> Iterator[Candidate]:
    for each in (STARTER, *reference(proof)):
        yield from (replace(each, repeat=repeat, trace=False) for repeat in range(2, REPEATS + 1))


def decide(proof: Proof) -> Decision:
    problems = [*_downloading(proof), *_drawing(proof)]
    problems += [SECOND_TRY(candidate=run.candidate) for run in proof.runs if run.observations.second_try][:1]
    groups = [[run for run in proof.runs if run.kind == kind] for kind in ("starter", "reference")]
    if any(len(runs) < REPEATS for runs in groups):
        return not_run(proof, problems)
    varying = [problem for runs in groups for problem in voids(runs)[:1] or _disagreements(runs)]
    summary = "three runs each of the starter and the reference agree"
    summary += ", test by test" * bool(groups[1][0].rewards and groups[1][0].tests)
    return Decision("" if problems else summary, [*varying, *problems])


def _disagreements(runs: list[Run]) -> list[Problem]:
    name, problems = runs[0].candidate, []
    tallies = [{**run.tests, "the suite": run.suite or Tally()} for run in runs]
    for test in dict.fromkeys(test for each in tallies for test in each):
        # A plain verifier may put a time or a random value in a test's name.
        if runs[0].rewards and not all(test in each for each in tallies):
            continue
        seen = [each.get(test, Tally()) for each in tallies]
        if len({(tally.passed, tally.failed, tally.not_run, tally.pattern) for tally in seen}) > 1:
            counts = ", then ".join(f"{tally.failed} of {tally.passed + tally.failed}" for tally in seen)
            example = next((tally.example for tally in seen if tally.example), "")
            problems.append(
                TEST_VARIES(test=test, candidate=name, detail=f"failed {counts}\n{example}".strip())
            )
    if not problems and len({run.outcome for run in runs}) > 1:
        return [OUTCOME_VARIES(candidate=name, detail=", then ".join(run.outcome for run in runs))]
    return problems


def _drawing(proof: Proof) -> Iterator[Problem]:
    """The starter may fail, and the reference pass, whichever input is drawn."""
    for file, text in proof.subject.tests.items() if proof.tells("calls") else ():
        if (found := _DRAW.search(text)) and "seed(" not in text:
            yield DRAWS(file=file, detail=found[0].strip())


def _downloading(proof: Proof) -> Iterator[Problem]:
    if found := list(downloads(proof.subject.tests, "test.sh")):
        detail = "\n".join(f"{each.file}:{each.line}: {each.command}" for each in found[:10])
        yield DOWNLOADS(
            file=found[0].file, line=found[0].line, about=[each.command for each in found], detail=detail
        )


RULE = Rule("deterministic", 4, decide, repetitions, [full_check])
