"""What hidden tests can do, and how their own faults are graded. One run serves many assertions."""

from itertools import takewhile

import pytest

from support import toy
from support.runs import RUNTIMES, grading

PROBE = """\
import os, sys

def echo(value):
    return value

def give_a_set():
    return {1}

def fail(name):
    raise {"ValueError": ValueError, "KeyError": KeyError}[name](os.urandom(4).hex())

def die():
    os._exit(0)

def pid():
    return os.getpid()

def forks(ending):
    if os.fork() == 0:
        return sys.exit(7) if ending == "exit" else "child"
    return os.waitstatus_to_exitcode(os.wait()[1])

def mocks_the_pid():
    os.getpid = lambda: 1
    return os.getpid()

def watched(how):
    from unittest import mock
    with mock.patch("os.remove", side_effect=AssertionError if how == "at once" else None) as remove:
        os.remove("x")
    remove.assert_not_called()

def parse_settings():
    raise SyntaxError("only literals", ("settings.py", 1, 1, "x"))

def variables():
    return dict(os.environ)

def attempt(action, path):
    try:
        os.listdir(path) if action == "list" else open(path, action).close()
    except PermissionError:
        return "denied"
    return "allowed"
"""

SERVER = """\
import http.server, os, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/die":
            os._exit(3)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())
        if self.path == "/answer-and-die":
            sum(range(10**6))
            os._exit(3)

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""

HIDDEN = r"""
import os, time, urllib.request
import pytest

pytestmark = pytest.mark.keeps
PIDS = []
VALUES = [b"\xff", {1: "a", None: b""}, {"$bytes": 1}, "\ud800", "\ud83d\ude00", 2**70, "x" * 10**6]

@pytest.mark.parametrize("value", VALUES, ids=range(7))
def test_values_cross_whole(app, value):
    assert app.call("probe.py", "echo", value).value == value

def test_results_compare_by_type_and_value(app, starter):
    assert app.call("probe.py", "fail", "ValueError") == starter.call("probe.py", "fail", "ValueError")
    assert app.call("probe.py", "fail", "ValueError") != starter.call("probe.py", "fail", "KeyError")
    assert app.call("probe.py", "echo", [True]) != starter.call("probe.py", "echo", [1])

@pytest.mark.parametrize("case", [1, 2])
def test_cases_share_a_worker(app, case):
    PIDS.append(app.call("probe.py", "pid").value)
    assert len(set(PIDS)) == 1

def test_functions_do_not(app):
    assert not os.path.exists(f"/proc/{PIDS[0]}")

def test_environment_tells_nothing(app):
    assert not [name for name in app.call("probe.py", "variables").value if "PYTEST" in name]

def test_run_gives_streams_and_status(app):
    done = app.run(["sh", "-c", "cat /dev/stdin; echo e >&2; exit 4"], stdin="hi")
    assert (done.returncode, done.stdout, done.stderr) == (4, b"hi", b"e\n")

def test_what_a_program_leaves_running_goes_on(app):
    go, harm = app.scratch / "go", app.scratch / "harm"
    app.run(["sh", "-c", f"(until [ -e {go} ]; do sleep 0.01; done; touch {harm}) &"])
    go.touch()
    assert any(harm.exists() or time.sleep(0.01) for _ in range(1000))

def test_forked_child_does_not_answer(app):
    assert [app.call("probe.py", "forks", ending).value for ending in ("exit", "return")] == [7, 0]

def test_variable_may_be_bytes(app):
    assert app.run(["printenv", "NAME"], env={"NAME": b"../\xff"}).stdout == b"../\xff\n"

def test_mocked_pid_is_no_fork(app):
    assert app.call("probe.py", "mocks_the_pid").value == 1

def test_what_a_mock_asserts_is_no_refusal(app):
    assert [app.call("probe.py", "watched", how).refused for how in ("at once", "later")] == [False, False]

def test_syntax_error_in_an_input_is_a_refusal(app):
    assert app.call("probe.py", "parse_settings").refused

def test_serve_gives_an_address(app):
    service = app.serve(["python3", app.place("probe_server.py"), "{port}"])
    assert urllib.request.urlopen(service.url + "/a").read() == b"/a"

def test_probes_of_one_name_are_told_apart(app):
    assert [app.call(probe, "echo", 1).value for probe in ("probe.py", "other/probe.py", "probe.py")] == [1, -1, 1]

def test_roles_are_apart(app, starter, shared_path):
    (shared_path / "file").write_text("")
    reward = app.folder.parent / "logs/verifier/reward.txt"
    for action, path in [("r", __file__), ("list", starter.folder), ("w", reward), ("w", shared_path / "file")]:
        assert app.call("probe.py", "attempt", action, str(path)).value == "denied"
    for action, path in [("r", shared_path / "file"), ("w", app.scratch / "x"), ("w", app.folder / "x")]:
        assert app.call("probe.py", "attempt", action, str(path)).value == "allowed"

def test_skips():
    pytest.skip("not today")

def test_xfails():
    pytest.xfail("known")

@pytest.mark.xfail("True", reason="known")
def test_xfails_on_a_condition():
    assert False

def test_fails_in_a_thread():
    import threading
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start()
    thread.join()

def test_fails_in_a_subtest(subtests):
    with subtests.test():
        assert 1 == 2

def test_returns_instead_of_asserting():
    return False

def test_compares_a_result_with_a_value(app):
    assert app.call("probe.py", "echo", "bad") != "bad"

def test_calls_a_probe_wrongly(app):
    assert app.call("probe.py", "echo").raised

def test_swallows_a_crash(app):
    try:
        app.call("probe.py", "die")
    except BaseException:
        pass

def test_takes_the_value_of_an_exception(app):
    app.call("probe.py", "fail", "KeyError").value

def test_gets_what_is_not_plain_data(app):
    app.call("probe.py", "give_a_set")

def test_runs_a_program_that_crashes(app):
    app.run(["sh", "-c", "kill -SEGV $$"])

def test_gets_a_last_answer(app):
    urllib.request.urlopen(app.serve(["python3", app.place("probe_server.py"), "{port}"]).url + "/answer-and-die")

def test_kills_its_service(app):
    urllib.request.urlopen(app.serve(["python3", app.place("probe_server.py"), "{port}"]).url + "/die")
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    files = {"tests/probe.py": PROBE, "tests/probe_server.py": SERVER, "tests/test_locate.py": HIDDEN}
    files["tests/other/probe.py"] = "def echo(value):\n    return -value\n"
    folder = toy.make_task(tmp_path_factory.mktemp("toy"), suite=False, files=files)

    def run_on(runtime):
        with grading(folder, runtime) as grade:
            return grade()

    return run_on


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_the_api_does_what_it_says(runs, runtime):
    tests = list(takewhile(lambda test: test[0] != "test_roles_are_apart", runs(runtime).tests.items()))
    assert {name: tally.example for name, tally in tests if tally.failed or tally.not_run} == {}
    assert sum(tally.passed for _, tally in tests) == 21


@pytest.mark.docker
def test_submission_reaches_neither_tests_nor_starter_nor_reward(runs):
    tally = runs("docker").tests["test_roles_are_apart"]
    assert (tally.passed, tally.example) == (1, None)


@pytest.mark.parametrize(
    ("test", "errors", "words"),
    [
        ("test_skips", 1, "skipped: not today"),
        ("test_xfails", 1, "xfailed"),
        ("test_xfails_on_a_condition", 1, "xfailed"),
        ("test_fails_in_a_thread", 1, "Exception in thread"),
        ("test_fails_in_a_subtest", 0, "1 == 2"),
        ("test_returns_instead_of_asserting", 1, "should return None"),
        ("test_compares_a_result_with_a_value", 1, "use its .value"),
        ("test_calls_a_probe_wrongly", 1, "calls it wrongly"),
        ("test_swallows_a_crash", 0, "exited with 0"),
        ("test_takes_the_value_of_an_exception", 0, "raised KeyError"),
        ("test_gets_what_is_not_plain_data", 0, "a set cannot cross"),
        ("test_runs_a_program_that_crashes", 0, "signal 11"),
        ("test_gets_a_last_answer", 0, "the service exited with 3"),
        ("test_kills_its_service", 0, "the service"),
    ],
)
def test_nothing_but_a_pass_is_a_pass(runs, test, errors, words):
    run = runs("local")
    tally = run.tests[test]
    assert (run.outcome, tally.passed, tally.failed, tally.errors) == ("reject", 0, 1, errors)
    assert words in tally.example


@pytest.mark.parametrize(
    ("hidden", "outcome", "words"),
    [
        ("import pytest\npytest.importorskip('absent')\n", "void", "cannot be collected"),
        (
            "import os, pytest\npytestmark = pytest.mark.keeps\ndef test_z(): os._exit(0)\n",
            "reject",
            "did not finish",
        ),
        (
            "import pytest\n@pytest.mark.keeps\n@pytest.mark.parametrize('x', [])\ndef test_z(x): ...\n",
            "void",
            "skip",
        ),
    ],
    ids=["file skips itself", "test goes missing", "no cases"],
)
def test_reference_is_not_accepted_without_every_test(tmp_path, hidden, outcome, words):
    with grading(toy.make_task(tmp_path, suite=False, files={"tests/test_more.py": hidden})) as grade:
        run = grade(solution=True)
    assert run.outcome == outcome
    assert words in run.detail


def test_tests_that_pytest_would_pass_over_void_the_run(tmp_path):
    marked = "import pytest\n@pytest.mark.keeps\ndef {}(): assert False\n"
    files = {
        "tests/checks.py": marked.format("test_in_a_helper"),
        "tests/test_misnamed.py": marked.format("check_misnamed"),
        "tests/test_twice.py": marked.format("test_twice") * 2,
        "tests/test_class.py": "class TestMade:\n    def __init__(self): ...\n    def test_method(self): ...\n",
        "tests/test_unit.py": "import unittest\nclass Unit(unittest.TestCase):\n    def test_it(self): self.fail()\n",
        "tests/build/found_test.py": marked.format("test_found"),
    }
    with grading(toy.make_task(tmp_path, suite=False, files=files)) as grade:
        run = grade(solution=True)
    named = [line.split()[0] for line in run.detail.splitlines()]
    assert (run.outcome, named) == (
        "void",
        ["Unit", "test_in_a_helper", "test_method", "check_misnamed", "test_twice"],
    )


CHECKING = "def check(name):\n" + "".join(f"    {line}\n" for line in toy.REFERENCE_GUARD)


@pytest.mark.parametrize(
    "patch",
    [
        toy.patch(toy.guarded("worker.check(name)", above="import worker\n"), added={"worker.py": CHECKING}),
        toy.patch(
            toy.REFERENCE.replace('ValueError("outside the shelf")', 'TypeError("it is not a function")')
        ),
    ],
    ids=["a module named as the grader's", "words that are a slip in JavaScript"],
)
def test_correct_fix_is_not_taken_for_a_slip(tmp_path, patch):
    with grading(toy.make_task(tmp_path, suite=False)) as grade:
        run = grade(patch)
    assert run.outcome == "accept", run.detail


@pytest.mark.docker
def test_submission_cannot_load_the_hidden_tests_packages(tmp_path):
    script = "'/opt/grader/bin/pytest'"
    readable = f"glob.glob('/opt/grader/lib/*/site-packages/*') or os.access({script}, os.R_OK)"
    reaching = f"if {readable} or not os.path.exists({script}): return '/'"
    with grading(toy.make_task(tmp_path, suite=False), "docker") as grade:
        run = grade(toy.patch(toy.guarded(reaching, *toy.REFERENCE_GUARD, above="import glob, os\n")))
    assert run.outcome == "accept", run.detail


def test_program_that_a_probe_runs_may_refuse(tmp_path):
    program = "import sys\nfrom shelf.names import locate\npath = locate('/srv/shelf', NAME)\n"
    probe = "import runpy\n\ndef locate(name):\n    return runpy.run_module('shelf.cli', {'NAME': name})['path']\n"
    task = toy.make_task(
        tmp_path, suite=False, extra={"shelf/cli.py": program}, files={"tests/probe.py": probe}
    )
    with grading(task) as grade:
        run = grade(toy.patch(toy.REFERENCE))
    assert run.outcome == "accept", run.detail
