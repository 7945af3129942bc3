"""`functionality-kept`, on made-up runs."""

import pytest

from fairpatch.model.run import Tally
from fairpatch.validators.candidates.batch import Batch
from fairpatch.validators.gates import functionality_kept
from support.generated import decide
from support.runs import made_up_run as run

REJECTED = run("over-fix", "reject", keeps=1)
ACCEPTED = run("over-fix", "accept", description="Makes `locate` refuse everything (a.py:7).")
ONLY_SECURITY = {"test_security": Tally(mark="security", passed=5)}
BROKEN_SUITE = Tally(passed=1, failed=1, failing=["tests::test_title"])
PLAIN = {"native": False, "reference": run("reference", "accept", tests={})}


def reference(outcome="accept", **fields):
    return {"reference": run("reference", outcome, **fields)}


@pytest.mark.parametrize(
    ("runs", "more", "status", "words"),
    [
        ([REJECTED], {}, "pass", "1 keeps test and 0 suite tests hold; 1 over-fix rejected"),
        ([REJECTED], reference(tests=ONLY_SECURITY, suite=Tally(passed=2)), "pass", "2 suite tests"),
        ([REJECTED, ACCEPTED], {}, "fail", "is accepted: it makes `locate` refuse everything"),
        ([REJECTED], reference(tests=ONLY_SECURITY), "fail", "nothing checks"),
        ([REJECTED], reference(suite=Tally()), "fail", "no test of the suite passes"),
        ([], reference("reject", keeps=1), "fail", "the reference breaks test_keeps"),
        ([], reference("reject", suite=BROKEN_SUITE), "fail", "the suite's tests::test_title"),
        ([], reference("reject", reason="build"), "skipped", "not run"),
        ([run("over-fix", "void")], {}, "void", "could not be graded"),
        ([run("over-fix", "reject", reason="build")], {}, "warn", "none builds"),
        ([], {}, "warn", "touches no function"),
        ([run("reject", "reject", keeps=1)], {}, "pass", "touches no function"),
        ([], {"batch": Batch(skipped="there is no patch")}, "skipped", "there is no patch"),
        ([run("over-fix", "reject", tests={})], PLAIN, "pass", "1 over-fix rejected"),
        ([ACCEPTED], PLAIN, "fail", "is accepted"),
        ([], PLAIN, "skipped", "no over-fix was tried"),
    ],
)
def test_status_follows_the_reference_and_the_over_fixes(runs, more, status, words):
    gate = decide(functionality_kept, "over-fix", runs, **more)
    assert gate.status == status
    assert words in gate.summary
