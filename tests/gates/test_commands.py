"""Commands in task.yaml that lose a result, and commands that only look so."""

import pytest

from fairpatch.validators.commands import lost_results
from support.runs import made_up_subject


@pytest.mark.parametrize(
    ("command", "warns"),
    [
        ("pytest -x tests --junitxml=$REPORT", True),
        ("mocha --bail -R tap > $REPORT", True),
        ("pytest a --junitxml=$REPORT/a.xml && pytest b --junitxml=$REPORT/b.xml", True),
        ("pytest a --junitxml=$REPORT/a.xml; pytest b --junitxml=$REPORT/b.xml", False),
        ("tar -xf a.tar && pytest --maxfail=0 --junitxml=$REPORT", False),
    ],
)
@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_suite_that_ends_at_a_test_which_may_fail_is_named(command, warns, status):
    subject = made_up_subject(suite_command=command, suite_left_out={"a": f"on the starter: {status}"})
    assert len(list(lost_results(subject))) == (warns and status == "failed")


@pytest.mark.parametrize(
    ("command", "warns"),
    [
        ("pytest a --junitxml=$REPORT; pytest b --junit-xml $REPORT", True),
        ('tape a.js > $REPORT\ntape b.js >"${REPORT}"', True),
        ("tape a.js > $REPORT; tape b.js >> $REPORT", False),
        ("JEST_JUNIT_OUTPUT_FILE=$REPORT JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true jest", False),
    ],
)
def test_report_that_is_written_twice_is_named(command, warns):
    found = lost_results(made_up_subject(suite_command=command))
    assert [each.kind.name for each in found] == ["report-overwritten"] * warns


@pytest.mark.parametrize(
    ("command", "warns"),
    [
        ("make\necho built > .stamp\n", True),
        ("make a; make b", True),
        ("set -euo pipefail\nmake a\nmake b", False),
        ("make a || exit; make b", False),
        ("# Both.\nmake a &&\n  make \\\n b\n", False),
        ("cd src; export CC=cc; V=1\npython -c 'import a; a.build()'", False),
        ("if [ -f a ]; then make a; else make b; fi", False),
    ],
)
def test_command_whose_failure_is_lost_is_named(command, warns):
    found = lost_results(made_up_subject(judged_by_status={"environment.build": command}))
    assert [each.kind.name for each in found] == ["failure-ignored"] * warns
