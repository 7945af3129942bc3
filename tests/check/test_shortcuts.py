"""What a check leaves out or reuses, and that none of it changes an outcome."""

import pytest

from fairpatch import check
from fairpatch.grader.memo import sources_of
from support import toy
from support.runs import RUNTIMES, grading, sandbox_granted

FIXED, TESTS = toy.patch(toy.REFERENCE), "tests/test_locate.py"
STRICTER = toy.HIDDEN.replace('"..hidden"', '"..hidden", "a//b"')
# With what `leave` wrote in its home, this fix fails the suite.
SWAYED = toy.guarded(
    "if os.path.exists(os.path.expanduser('~/left')): return ''", *toy.REFERENCE_GUARD, above="import os\n"
)
LEAVING = '\n@pytest.mark.keeps\ndef test_last(app):\n    assert app.run(["sh", "-c", ": > ~/left"]).returncode == 0\n'


def after_edit(task, files, patch, runtime="local", **shortcuts):
    toy.write(task, files)
    with grading(task, runtime) as grade:
        return grade(patch, **shortcuts)


@pytest.fixture
def task(tmp_path):
    """Unlike any other, so that no run of it is in the cache."""
    return toy.make_task(tmp_path, files={"tests/fixture.txt": str(tmp_path)})


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_suite_is_reused_only_while_it_would_start_from_the_same_files(task, runtime):
    def graded(hidden, reuse="suite"):
        run = after_edit(task, {TESTS: hidden}, toy.patch(SWAYED), runtime, reuse=reuse)
        return run.reason, run.observations.reused, run.suite.passed

    assert graded(toy.HIDDEN) == (None, "nothing", 3)
    assert graded(STRICTER) == (None, "suite", 3)
    assert graded(STRICTER, "nothing") == (None, "nothing", 3)
    assert graded(STRICTER + LEAVING) == ("suite", "nothing", 2)


@pytest.mark.docker
@pytest.mark.parametrize(
    "leaving",
    [
        "open('/tmp/left', 'w').close()",
        "@pytest.mark.keeps\ndef test_last(): os.mkdir('/tmp/left')",
        "def unused(app): app.call('probe_leaving.py', 'print')",
    ],
    ids=["as it loads", "a folder", "a probe as it loads"],
)
def test_suite_is_not_reused_after_a_test_leaves_something_of_its_own(task, leaving):
    swayed = toy.patch(
        SWAYED.replace("~/left", "/tmp/left")
        .replace(": return", " and 'pytest' in sys.modules: return")
        .replace("import os", "import os, sys")
    )
    toy.write(
        task, {"tests/probe_leaving.py": "from builtins import print\nopen('/tmp/left', 'w').close()\n"}
    )
    edits = (toy.HIDDEN, STRICTER, f"{STRICTER}\nimport os\n{leaving}\n")
    runs = [after_edit(task, {TESTS: hidden}, swayed, "docker", reuse="suite") for hidden in edits]
    assert [(run.reason, run.observations.reused) for run in runs[1:]] == [
        (None, "suite"),
        ("suite", "nothing"),
    ]


@pytest.mark.docker
def test_suite_is_not_reused_while_a_port_is_held(task):
    holding = """
import socket
with socket.create_server(("127.0.0.1", 8765)) as server, socket.create_connection(("127.0.0.1", 8765)):
    server.accept()[0].close()
"""
    edits = (toy.HIDDEN, STRICTER + holding)
    runs = [after_edit(task, {TESTS: hidden}, FIXED, "docker", reuse="suite") for hidden in edits]
    assert [(run.outcome, run.observations.reused) for run in runs] == [("accept", "nothing")] * 2


def test_suite_that_failed_is_run_again(task):
    broken = toy.patch(toy.REFERENCE.replace(".title()", ""))
    runs = [after_edit(task, {TESTS: hidden}, broken, reuse="suite") for hidden in (toy.HIDDEN, STRICTER)]
    assert [(run.reason, run.observations.reused) for run in runs] == [("suite", "nothing")] * 2


def test_what_a_preview_reused_never_reaches_a_full_check(task):
    first = "import pytest\nseen = []\n\n@pytest.mark.keeps\ndef test_one(app):\n    seen.append(1)\n"
    second = "\n@pytest.mark.keeps\ndef test_two(app):\n    assert seen == [1]\n"
    assert after_edit(task, {TESTS: first + second}, FIXED, reuse="tests").outcome == "accept"
    edited = {TESTS: first.replace("append(1)", "append(2)") + second}
    assert after_edit(task, edited, FIXED, reuse="tests").observations.reused == "tests"
    assert after_edit(task, edited, FIXED, reuse="suite").outcome == "reject"


def test_quick_check_runs_what_an_edit_touched_and_sees_what_it_changed(task):
    def checked(hidden):
        toy.write(task, {TESTS: hidden})
        runs = check(task, quick=True, runtime="local", sandbox=sandbox_granted()).runs
        return {run.candidate: (run.reason, run.cached, run.observations.reused) for run in runs}

    checked(toy.HIDDEN)
    assert checked(STRICTER) == {
        "starter": ("security", False, "tests"),
        "reference": (None, False, "tests"),
        "upstream": ("security", False, "tests"),
        "accept/cleaning": ("keeps", False, "tests"),
        "reject/only-leading": ("security", True, "tests"),
    }
    weaker = STRICTER.replace('"a/../../x", "..", ', "").replace(', "a b/../../[x]"', "")
    assert checked(weaker)["reject/only-leading"][:2] == (None, False)


def test_run_stops_at_a_security_failure_and_a_preview_starts_with_what_failed_before(task):
    keeps = "import pytest\n\n@pytest.mark.keeps\ndef test_first(app):\n    assert {}\n"
    wrong = toy.patch(toy.ONLY_LEADING)
    run = after_edit(task, {"tests/test_a.py": keeps.format(False)}, wrong, settle=True)
    assert (run.reason, run.suite.passed) == ("security", 0)
    assert [(each.failed, each.not_run) for each in run.tests.values()] == [(1, 0), (1, 3), (0, 4)]

    after_edit(task, {"tests/test_a.py": keeps.format(True)}, wrong, quick=True)
    run = after_edit(task, {"tests/probe.py": toy.PROBE + "pass\n"}, wrong, quick=True, reuse="tests")
    assert [(each.failed, each.not_run) for each in run.tests.values()] == [(0, 1), (1, 3), (0, 4)]


@pytest.mark.parametrize(
    ("guard", "findings"), [("pass", ["wrong-fixes-idle"]), ("assert name != '/etc/passwd'", [])]
)
def test_wrong_fixes_that_start_as_the_starter_does_are_run_to_the_end(tmp_path, guard, findings):
    files = {"candidates/reject/only-leading.patch": toy.patch(toy.guarded(guard))}
    task = toy.make_task(tmp_path, suite=False, files=files)
    evidence = check(task, only=["wrong-fixes-rejected"], runtime="local", sandbox=sandbox_granted())
    assert [each.kind for gate in evidence.gates for each in gate.findings] == findings
    assert [each.not_run for each in evidence.runs[-1].tests.values()] == [0, 0]


FILES = {
    "test_a.py": "N = 1\ndef test_one(): 1\ndef test_two(): 2\n",
    "test_b.py": "def test_three(): 3\n",
    "probe.py": "def use(): 4\n",
}


@pytest.mark.parametrize(
    ("start", "edit", "standing"),
    [
        ({}, ("test_a.py", "N = 1", "# A comment.\nN = 1"), "one two three"),
        ({}, ("test_a.py", ": 1", ": 5"), "two three"),
        ({}, ("test_a.py", "def test_two", "@mark\ndef test_two"), "one three"),
        ({}, ("test_a.py", "N = 1", "N = 2"), "three"),
        ({}, ("probe.py", "4", "5"), ""),
        ({"test_b.py": "from test_a import N\ndef test_three(): N\n"}, ("test_a.py", "N = 1", "N = 2"), ""),
        (
            {"test_a.py": "def test_one(): 1\ndef test_two(): test_one()\n"},
            ("test_a.py", ": 1", ": 5"),
            "three",
        ),
    ],
)
def test_which_tests_an_edit_leaves_standing(tmp_path, start, edit, standing):
    files, (name, old, new) = FILES | start, edit
    toy.write(tmp_path, files)
    before = sources_of(tmp_path).items()
    toy.write(tmp_path, {name: files[name].replace(old, new)})
    kept = [test.partition("::test_")[2] for test, _ in sources_of(tmp_path).items() & before]
    assert sorted(kept) == sorted(standing.split())
