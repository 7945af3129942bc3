"""A test that cannot fail does not count as one."""

import pytest

from fairpatch.validators.gates import tests_traced
from support import toy
from support.runs import grading, made_up_proof, made_up_subject

LOOSE = [
    *("X", "X != 3", "3 != X", "not X == 'a'", "'a' not in X", "X not in ['a']", "X is not None"),
    *("X > 0", "len(X)", "X[0]", "list(X)", "False or X", "X != None"),
]
MISUSES = {
    **{form.replace("X", name): "use its ." for name in ("called", "ran", "served") for form in LOOSE},
    "called != ran": "use its .value",
    "raised != 'KeyError'": "use its .type",
    "'secret' not in raised": "use its .type",
    "raised.type != KeyError": "never equals",
    "ran.stdout != 'secret'": "never equals",
    "ran.text != b'secret'": "never equals",
    "ran.returncode != '0'": "never equals",
    "ran.text.isdigit": "was not called",
    "'a' != called.value.lower": "was not called",
    "app.run": "was not called",
    "app.scratch.exists": "was not called",
    "(each == 'a' for each in called.value)": "generator",
    "(called.refused, 'message')": "always true",
    "called.value == 'a' or 'b'": "always true",
    "[each == '?' for each in called.value]": "always true",
}
SOUND = [
    "raised and raised != None and raised is not None and called.raised == None",
    "raised.type in ('ValueError', None) and raised.type in {'ValueError'}",
    "ran.returncode == 1 and ran.stdout == b'' and not ran.text and ran == app.run(['false'])",
    "served is app.serve(SERVER) and served.url and 'a message'",
    "'z' not in (each for each in called.value)",
]

HIDDEN = """\
import contextlib, urllib.request
import pytest
import helper

pytestmark = pytest.mark.security("the path stays on the shelf")
SERVER = ["python3", "-m", "http.server", "--bind=127.0.0.1", "{port}"]

@pytest.fixture
def checked(app):
    yield
    helper.check(app.run(["true"]))

def test_swallows_the_error(app):
    with contextlib.suppress(Exception):
        assert app.run(["false"])

def test_misuses_in_a_helper(app):
    helper.misuse(app.run(["true"]))

def test_misuses_after_a_crash(app):
    ran = app.run(["true"])
    with contextlib.suppress(BaseException):
        app.run(["sh", "-c", "kill -SEGV $$"])
    assert ran

def test_asks_only_the_starter(starter):
    assert starter.run(["true"]).returncode == 0

@pytest.mark.parametrize("value", [1])
def test_has_no_assertion(app, value):
    app.call("probe.py", "locate", str(value))
    assert True

def test_asserts_in_a_fixture(checked): ...

def test_takes_a_value(app):
    app.call("probe.py", "locate", "a").value

def test_reads_the_project(app):
    assert not (app.folder / "secret").exists()

def test_runs_a_slip(app):
    assert "secret" not in app.run(["python3", "-c", "import shelf; shelf.misspelt"]).text

def test_runs_no_script(app):
    assert app.run(["python3", "absent.py"]).returncode != 0

def test_runs_no_command(app, starter):
    assert app.run(["sh", "-c", "absent"]) == starter.run(["sh", "-c", "absent"])

def test_runs_a_refusal(app):
    assert app.run(["python3", "-c", "int('x')"]).returncode == 1

@pytest.mark.parametrize("case", [1, 2])
def test_serves_a_slip(app, case):
    with pytest.raises(OSError):
        urllib.request.urlopen(app.serve(["python3", app.place("probe_server.py"), "{port}"]).url)

def test_serves_well(app):
    assert urllib.request.urlopen(app.serve(SERVER).url).status == 200
"""

FORMS = """
@pytest.mark.parametrize("n", range({count}))
def test_{name}(app, n):
    called, ran, served = app.call("probe.py", "locate", "a"), app.run(["false"]), app.serve(SERVER)
    raised = app.call("probe.py", "fail").raised
"""

SERVER = """\
import http.server, sys

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        misspelt

http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""


def forms(name, expressions):
    lines = (f"    if n == {n}: assert {each}\n" for n, each in enumerate(expressions))
    return FORMS.format(name=name, count=len(expressions)) + "".join(lines)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    # Each misuse must be an error that gives its own advice.
    advised = f"""
@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except BaseException as error:
        if item.originalname == "test_misuses":
            assert {list(MISUSES.values())}[item.callspec.params["n"]] in str(error), "no advice"
        raise
"""
    files = {
        "tests/test_locate.py": HIDDEN + forms("misuses", MISUSES) + forms("sound", SOUND),
        "tests/conftest.py": f"import pytest\n{advised}",
        "tests/helper.py": "def check(ran): assert not ran.text\ndef misuse(ran): assert ran.text.strip\n",
        "tests/probe.py": toy.PROBE + "\ndef fail():\n    __import__('ipaddress').ip_address('x')\n",
        "tests/probe_server.py": SERVER,
    }
    with grading(toy.make_task(tmp_path_factory.mktemp("toy"), suite=False, files=files)) as grade:
        return grade(trace=True)


def test_every_loose_assertion_is_an_error_of_the_test_that_says_what_to_do(run):
    cases = run.observations.cases["test_misuses"].values()
    assert [form for form, case in zip(MISUSES, cases, strict=True) if case.passed] == []
    assert run.tests["test_misuses"].errors == len(MISUSES)
    assert run.failures("security") == {}


@pytest.mark.parametrize("test", ["swallows_the_error", "misuses_in_a_helper", "misuses_after_a_crash"])
def test_misuse_is_an_error_wherever_it_happens(run, test):
    assert run.tests[f"test_{test}"].errors == 1


def test_sound_assertions_on_the_fields_pass(run):
    assert (run.tests["test_sound"].passed, run.tests["test_sound"].example) == (len(SOUND), None)


def test_gate_names_the_tests_that_check_nothing(run):
    runs = [run.model_copy(update={"kind": kind, "candidate": kind}) for kind in ("starter", "reference")]
    subject = made_up_subject(instruction=toy.INSTRUCTION)
    problems = tests_traced.decide(made_up_proof(subject, runs)).problems
    slips = ("runs_a_slip", "runs_no_script", "runs_no_command", "serves_a_slip")
    assert {each.facts["test"]: (each.kind.name, each.level) for each in problems} == {
        **{f"test_{name}": ("broken-probe", "fail") for name in slips},
        "test_asks_only_the_starter": ("submission-not-reached", "fail"),
        "test_has_no_assertion": ("no-assertion", "warn"),
    }
