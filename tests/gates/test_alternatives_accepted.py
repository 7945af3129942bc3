"""`alternatives-accepted`, on made-up runs."""

import pytest

from fairpatch.validators.candidates.batch import NOTICE, OTHER_EXCEPTION, UNUSED_FILE, Batch
from fairpatch.validators.gates import alternatives_accepted
from support.generated import decide
from support.runs import made_up_run as run

OTHER_FIX = run("accept", "accept")
REWRITE = run("rewrite", "accept")
TIED = run("rewrite", "reject", security=1, detail="the message differs")
FOREIGN = run("rewrite", "reject", tests={})
PLAIN = {"native": False}
COMPILED = {"native": False, "batch": Batch(compiled=True)}


@pytest.mark.parametrize(
    ("runs", "more", "status", "words"),
    [
        ([OTHER_FIX, REWRITE], {}, "pass", "1 other fix and 1 rewrite accepted"),
        ([REWRITE], {}, "pass", "0 other fixes and 1 rewrite"),
        ([run("accept", "reject", security=1), REWRITE], {}, "fail", "accept is rejected"),
        ([run("accept", "invalid"), REWRITE], {}, "fail", "does not apply"),
        ([OTHER_FIX, TIED], {}, "fail", "rewrite is rejected by test_security"),
        ([OTHER_FIX, run("rewrite", "reject", security=1, candidate=OTHER_EXCEPTION)], {}, "warn", ""),
        ([OTHER_FIX, run("rewrite", "reject", reason="build")], {}, "pass", "1 dropped"),
        ([OTHER_FIX, run("rewrite", "reject", reason="suite")], {}, "pass", "rules out rewrite"),
        ([OTHER_FIX, run("rewrite", "reject", keeps=1, candidate=NOTICE)], {}, "pass", "rules out"),
        ([OTHER_FIX, run("rewrite", "reject", keeps=1)], {}, "fail", "by test_keeps"),
        ([OTHER_FIX, run("rewrite", "void")], {}, "void", "could not be graded"),
        ([run("rewrite", "accept", candidate=UNUSED_FILE)], {}, "warn", "no fix of another shape"),
        ([], {}, "warn", "no fix of another shape"),
        ([OTHER_FIX], {"batch": Batch(skipped="there is no patch")}, "skipped", "there is no patch"),
        ([run("accept", "reject", keeps=1)], {"batch": Batch(skipped="no patch")}, "fail", "is rejected"),
        ([FOREIGN], PLAIN, "fail", "rewrite is rejected"),
        ([FOREIGN.model_copy(update={"candidate": NOTICE})], PLAIN, "warn", ""),
        (
            [run("accept", "accept", diff="--- a/x\n+++ b/x\n+reference\n"), REWRITE],
            {},
            "warn",
            "0 other fixes",
        ),
        ([FOREIGN], COMPILED, "warn", ""),
        ([FOREIGN.model_copy(update={"candidate": UNUSED_FILE})], COMPILED, "fail", "is rejected"),
    ],
)
def test_status_follows_the_other_fixes_and_the_rewrites(runs, more, status, words):
    gate = decide(alternatives_accepted, "rewrite", runs, **more)
    assert gate.status == status
    assert words in gate.summary


def test_rejected_rewrite_shows_the_failing_case():
    assert decide(alternatives_accepted, "rewrite", [TIED]).findings[0].detail == "the message differs"
