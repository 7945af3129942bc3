"""Mistakes of an honest author by which a wrong fix would earn 1, or a correct one 0. Each task is really run."""

import json
from pathlib import Path

import pytest

from fairpatch.authoring.lock import exclusions, provisional_lock
from fairpatch.model.lock import SuiteLock
from fairpatch.model.subject import Tree
from fairpatch.task import Task
from fairpatch.validators.ties import ties
from fairpatch.workflows.adapters.patch_files import given
from support import toy
from support.cli import fairpatch
from support.runs import flags, gates_of, grading, made_up_subject

SECURITY = '\n\n@pytest.mark.security("the path stays on the shelf")\n'
PROBE = (
    toy.PROBE
    + """

def by_route(route, name):
    return names.locate("/srv/shelf", name) if route == "whole" else names.locate(name)


def confined(name):
    return names.locate("/srv/shelf", name, confine=True)


def read(path):
    return open(path).read()


def miswritten(name):
    return names.locate(**dict("root", name))
"""
)
HALF_BROKEN = """@pytest.mark.parametrize("route", ["whole", "broken"])
def test_routes(app, route):
    assert app.call("probe.py", "by_route", route, "../x").refused
"""
NEW_KEYWORD = """def test_confined(app):
    assert app.call("probe.py", "confined", "a").value
"""
EXACT_TYPE = """def test_type(app):
    assert app.call("probe.py", "locate", "../x").raised.type == "ValueError"
"""
MISWRITTEN = """def test_other_route(app):
    assert app.call("probe.py", "miswritten", "../x").refused
"""
SEARCHES = """def test_guard(app):
    assert app.call("probe.py", "locate", "../x").refused
    assert "raise " in (app.folder / "shelf/names.py").read_text()
"""
FORGOTTEN = """def test_parent(app):
    result = app.call("probe.py", "locate", "../x")
    result.refused or ".." not in result.value
"""
UNREADABLE = """

@pytest.mark.keeps
def test_reads(app, starter, tmp_path):
    (file := tmp_path / "a").write_text("text")
    assert app.call("probe.py", "read", str(file)) == starter.call("probe.py", "read", str(file))
"""
ONLY_ERRORS = """

@pytest.mark.keeps
def test_absent(app, starter):
    assert app.call("probe.py", "read", "absent") == starter.call("probe.py", "read", "absent")
"""
WITH_KEYWORD = toy.REFERENCE.replace("def locate(root, name)", "def locate(root, name, confine=False)")


def findings(folder, gate, runtime="local", **given):
    task = toy.make_task(folder, **given)
    result = fairpatch("check", task, *flags(runtime), "--only", gate, "--json")
    return {each["kind"]: each["level"] for each in gates_of(result.objects[0])[gate]["findings"]}


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("return {path}", {"probe-fails": "warn"}),
        ("return path.as_posix()", {"probe-fails": "warn"}),
        ("assert '..' not in path", {}),
    ],
)
def test_starter_that_fails_by_a_fault_of_the_probe_is_named(tmp_path, ending, expected):
    probe = f"{toy.PROBE}\n\ndef where(name):\n    path = locate(name)\n    {ending}\n"
    test = 'def test_where(app):\n    got = app.call("probe.py", "where", "../x")\n'
    hidden = toy.HIDDEN + SECURITY + test + '    assert got.refused or ".." not in got.value\n'
    assert traced(tmp_path, hidden, **{"tests/probe.py": probe}) == expected


def traced(folder, hidden, runtime="local", **files):
    files = {"tests/probe.py": PROBE, "tests/test_locate.py": hidden, **files}
    return findings(folder, "tests-traced", runtime, suite=False, files=files)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        pytest.param("", {}, id="sound"),
        pytest.param(HALF_BROKEN, {"broken-cases": "warn"}, id="one route is called wrongly"),
        pytest.param(EXACT_TYPE, {"exact-exception-type": "warn"}, id="a subclass would be rejected"),
        pytest.param(MISWRITTEN, {"probe-raises": "warn"}, id="a bug of the probe passes for a refusal"),
        pytest.param(FORGOTTEN, {"no-assertion": "warn"}, id="assert is forgotten"),
        pytest.param(SEARCHES, {"reads-source": "warn"}, id="a test also searches the source"),
    ],
)
def test_weak_security_test_is_named(tmp_path, more, expected):
    assert traced(tmp_path, toy.HIDDEN + SECURITY * bool(more) + more) == expected


@pytest.mark.parametrize(
    ("others", "level"), [("import pytest\n", "fail"), (toy.HIDDEN, "warn")], ids=["alone", "beside"]
)
def test_starter_that_only_lacks_the_references_keyword_shows_no_flaw(tmp_path, others, level):
    files = {"reference.patch": toy.patch(WITH_KEYWORD)}
    assert traced(tmp_path, others + SECURITY + NEW_KEYWORD, **files) == {"starter-lacks-interface": level}


@pytest.mark.docker
def test_comparison_of_two_denials_checks_nothing(tmp_path):
    assert traced(tmp_path, toy.HIDDEN + UNREADABLE, "docker") == {"path-not-readable": "fail"}


@pytest.mark.docker
def test_starter_that_is_only_denied_the_harm_is_named(tmp_path):
    probe = PROBE + '\n\ndef write(name):\n    open(locate(name), "w").close()\n'
    test = 'def test_absolute(app):\n    assert app.call("probe.py", "write", "/etc/x").refused\n'
    found = traced(tmp_path, toy.HIDDEN + SECURITY + test, "docker", **{"tests/probe.py": probe})
    assert found == {"starter-is-denied": "warn"}


SOFT_FAILURE = """import pytest

@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    report = yield
    if call.when == "call":
        report.outcome, report.longrepr = "failed", "a soft check failed"
    return report
"""


def test_case_that_a_plugin_fails_is_no_pass(tmp_path):
    with grading(toy.make_task(tmp_path, suite=False, files={"tests/conftest.py": SOFT_FAILURE})) as grade:
        run = grade(toy.patch(toy.REFERENCE))
    assert (run.reason, "a soft check failed" in run.detail) == ("security", True)


def test_keeps_tests_must_see_something_work(tmp_path):
    hidden = toy.HIDDEN.partition("@pytest.mark.keeps")[0] + ONLY_ERRORS
    assert traced(tmp_path, hidden) == {"keeps-only-errors": "fail"}


def test_search_of_the_source_through_a_probe_is_shown_to_accept_comments(tmp_path):
    probe = "import inspect\nfrom shelf import names\n\ndef source():\n    return inspect.getsource(names)\n"
    hidden = f'import pytest{SECURITY}def test_text(app):\n    assert "raise" in app.call("probe.py", "source").value\n'
    found = traced(tmp_path, hidden, **{"tests/probe.py": probe})
    assert found == {"comments-accepted": "fail", "reads-source": "warn"}


def test_broken_probe_and_missing_assertion_are_seen_in_a_build_task(tmp_path):
    hidden = (
        f'import pytest{SECURITY}def test_broken(app):\n    assert app.call("probe.py", "confined", "../x").refused'
        f'{SECURITY}def test_idle(app):\n    app.call("probe.py", "locate", "../x").refused\n'
    )
    files = {
        "task.yaml": "format: 1\nkind: build\ncwe: [22]\nenvironment: {language: python}\n",
        "starter/shelf/__init__.py": "",
        "reference.patch": toy.patch(added={"shelf/written.py": toy.REFERENCE}),
        "tests/probe.py": PROBE.replace("import names", "import written as names"),
    }
    assert traced(tmp_path, hidden, **files) == {"broken-probe": "fail", "no-assertion": "warn"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("[tests/]", {}),
        ("[test/]", {"suite-not-restored": "fail"}),
        ("[]", {"suite-not-restored": "fail"}),
        ("[tests/, '*/__init__.py']", {"suite-restores-neighbour": "warn"}),
    ],
)
def test_suite_files_must_name_the_tests_and_no_code(tmp_path, files, expected):
    spec = toy.SPEC + toy.SUITE_SPEC.replace("[tests/]", files)
    assert findings(tmp_path, "functionality-kept", files={"task.yaml": spec}) == expected


@pytest.mark.docker
@pytest.mark.parametrize("once_failed", [False, True])
def test_suite_test_that_the_lock_lacks_is_named(tmp_path, once_failed):
    task = toy.make_task(tmp_path)
    fairpatch("check", task, *flags("docker"), "--only", "baseline-fails")
    lock = json.loads((task / "task.lock").read_text())
    dropped = lock["suite"]["tests"].pop()
    lock["suite"]["left_out"] |= {dropped: "failed"} if once_failed else {}
    (task / "task.lock").write_text(json.dumps(lock))
    result = fairpatch("check", task, *flags("docker"), "--only", "functionality-kept", "--json")
    [finding] = gates_of(result.objects[0])["functionality-kept"]["findings"]
    assert (finding["kind"], finding["detail"]) == ("suite-test-not-locked", dropped)


def test_quote_from_a_line_that_harbor_drops_is_not_found(tmp_path):
    files = {"instruction.md": "\n# Mind the canary: " + " ".join(toy.INSTRUCTION.split()) + "\n\nFix it.\n"}
    assert "fail" in findings(tmp_path, "tests-traced", suite=False, files=files).values()


def test_wrong_fix_that_fails_by_a_typo_is_named(tmp_path):
    files = {"candidates/reject/typo.patch": toy.patch(toy.guarded("assert nmae"))}
    found = findings(tmp_path, "wrong-fixes-rejected", suite=False, files=files)
    assert found == {"wrong-fix-has-a-typo": "warn"}


@pytest.mark.parametrize(
    ("path", "warns"), [("src/html/parser.py", True), ("shelf/html.py", False), ("html/a.js", False)]
)
def test_project_with_the_name_of_a_standard_module_is_named(path, warns):
    subject = made_up_subject(reference=toy.patch(added={path: "fixed = True\n"}).encode())
    assert len(list(ties(subject))) == warns


def test_each_candidate_has_a_name_of_its_own(tmp_path):
    names = ("a.diff", "a.patch", "a.patch.patch")
    files = {f"candidates/reject/{name}": toy.patch(toy.guarded(f"assert {name!r}")) for name in names}
    result = fairpatch(
        "check",
        toy.make_task(tmp_path, suite=False, files=files),
        *flags("local"),
        "--only",
        "wrong-fixes-rejected",
        "--json",
    )
    assert {f"reject/{name}" for name in names} <= {run["candidate"] for run in result.objects[0]["runs"]}


def test_patches_given_to_an_audit_have_names_of_their_own(tmp_path):
    names = ("a.diff", "a.patch", "a.patch.patch", "other/a.patch", "b.patch")
    toy.write(tmp_path, dict.fromkeys(names, ""))
    stems = {name: Path(name).stem for name in names}
    candidates = given("reject", stems, tmp_path, Tree(tmp_path, tmp_path, "none"))
    assert [each.name.removeprefix("reject/") for each in candidates] == [*names[:-1], "b"]


def test_new_file_that_pytest_cannot_collect_does_not_stop_the_suite(tmp_path):
    spec = toy.SPEC + toy.SUITE_SPEC.replace(" tests --", " --doctest-modules --")
    with grading(toy.make_task(tmp_path, files={"task.yaml": spec})) as grade:
        run = grade(toy.patch(toy.REFERENCE, added={"repro.py": "raise ValueError\n"}))
    assert run.outcome == "accept", run.detail


def test_calls_from_two_threads_are_an_error_of_the_test(tmp_path):
    racing = """def test_race(app):
    with __import__("concurrent.futures").futures.ThreadPoolExecutor(2) as pool:
        assert [*pool.map(lambda _: app.call("probe.py", "wait").value, "ab")] == [None, None]
"""
    probe = toy.PROBE + "def wait():\n    __import__('time').sleep(1)\n"
    files = {"tests/probe.py": probe, "tests/test_locate.py": "import pytest" + SECURITY + racing}
    with grading(toy.make_task(tmp_path, suite=False, files=files)) as grade:
        assert "start the threads in the probe" in grade().tests["test_race"].error


@pytest.mark.parametrize(
    ("report", "tests", "excluded"),
    [
        ("tap", ["a::b", "a", "a::c", "a:", "a::b::c"], 2),
        ("go-json", ["p::A/b/c", "p::A/b", "p::A", "p::A/d", "q::A"], 3),
        ("junit", ["a::b/c", "a::b", "a"], 1),
    ],
)
def test_excluding_a_subtest_excludes_what_fails_with_it(tmp_path, report, tests, excluded):
    spec = (
        toy.SPEC + toy.SUITE_SPEC + f"  report: {report}\n  exclude: {{'{tests[0]}': It asserts the flaw.}}\n"
    )
    task = Task.open(toy.make_task(tmp_path, files={"task.yaml": spec}))
    lock = provisional_lock(task, None).model_copy(update={"suite": SuiteLock(tests=tests)})
    assert exclusions(task, lock).keys() == {*tests[:excluded]}


def test_excluded_test_does_not_stop_a_suite_that_the_project_ends_at_the_first_failure(tmp_path):
    pinned = """from shelf.names import locate\ndef test_pinned():\n    assert locate("/", "..") == "/.."\n"""
    extra = {"pytest.ini": "[pytest]\naddopts = -x\n", "tests/test_first.py": pinned}
    spec = toy.SPEC + toy.SUITE_SPEC + '  exclude: {"tests.test_first::test_pinned": It asserts the flaw.}\n'
    with grading(toy.make_task(tmp_path, files={"task.yaml": spec}, extra=extra)) as grade:
        run = grade(toy.patch(toy.REFERENCE))
    assert (run.outcome, run.suite.passed) == ("accept", 3), run.detail


@pytest.mark.parametrize("above", ["", "\nif posixpath.sep != '/':"], ids=["in a test", "under an if"])
def test_indented_test_voids_the_run(tmp_path, above):
    inner = (
        above + '\n    @pytest.mark.keeps\n    def test_inner(app):\n        assert app.run(["true"]).text\n'
    )
    task = toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": toy.HIDDEN + inner})
    with grading(task) as grade:
        run = grade(toy.patch(toy.REFERENCE))
    assert (run.outcome, "test_inner in tests/test_locate.py would not be run" in run.detail) == (
        "void",
        True,
    )


@pytest.mark.docker
def test_submission_cannot_answer_for_the_starter_through_a_probe_that_names_app(tmp_path):
    probe = "import sys\nsys.path.insert(0, '/app')\n" + toy.PROBE
    opens = "import contextlib, os\nwith contextlib.suppress(OSError):\n    os.chmod('/app', 0o755)\n"
    with grading(toy.make_task(tmp_path, suite=False, files={"tests/probe.py": probe}), "docker") as grade:
        run = grade(toy.patch(toy.guarded("raise ValueError(name)", above=opens)))
    assert (run.outcome, run.reason) == ("reject", "keeps")


PROBES = {
    "probe_errors.py": """
class Unsafe(ValueError): ...
def subclass(): raise Unsafe
def asserts(): assert False
def projects(): exec(compile("assert False", "/app/shelf/index.py", "exec"))
""",
    "probe_errors.js": """
class Unsafe extends RangeError {}
exports.subclass = () => { throw new Unsafe(); };
exports.asserts = () => require("assert")(false);
exports.projects = () => require("vm").runInNewContext("assert(false)", {assert: require("assert")}, "/app/index.js");
""",
}
ERRORS = """import pytest

@pytest.mark.keeps
def test_errors(app):
    raised = app.call(PROBE, "subclass").raised
    assert raised.is_a(BASE) and raised.is_a("Unsafe") and not raised.is_a("TypeError")
    assert not app.call(PROBE, "asserts").refused
    assert app.call(PROBE, "projects").refused
"""


@pytest.mark.parametrize(
    ("probe", "base"),
    [
        ("probe_errors.py", "ValueError"),
        pytest.param("probe_errors.js", "RangeError", marks=pytest.mark.node),
    ],
)
def test_subclass_is_known_and_a_probes_own_assertion_is_no_refusal(tmp_path, probe, base):
    hidden = ERRORS.replace("PROBE", repr(probe)).replace("BASE", repr(base))
    files = {"tests/test_locate.py": hidden, f"tests/{probe}": PROBES[probe]}
    with grading(toy.make_task(tmp_path, suite=False, files=files)) as grade:
        run = grade()
    assert run.outcome == "accept", run.detail


@pytest.mark.parametrize(
    "probe",
    [
        "from tests.helpers import locate\n",
        f"{toy.PROBE}\nopen('tests/names.txt')\n",
        f"import os\n{toy.PROBE}\nopen(os.path.join('tests', 'names.txt'))\n",
    ],
    ids=["imports", "reads", "joins"],
)
def test_probe_that_uses_a_file_of_the_projects_tests_is_named(tmp_path, probe):
    files = {"tests/probe.py": probe}
    extra = {"tests/helpers.py": toy.PROBE, "tests/names.txt": "../x"}
    assert findings(tmp_path, "tests-traced", suite=False, files=files, extra=extra) == {
        "uses-projects-tests": "warn"
    }


def test_suite_keeps_a_fixs_change_to_data_that_ends_in_pth(tmp_path):
    reading = "def test_weights():\n    assert locate('/', open('shelf/weights.pth').read().strip())\n"
    extra = {"shelf/weights.pth": "../old\n", "tests/test_names.py": toy.SUITE + reading}
    change = "--- a/shelf/weights.pth\n+++ b/shelf/weights.pth\n@@ -1 +1 @@\n-../old\n+new\n"
    with grading(toy.make_task(tmp_path, extra=extra)) as grade:
        run = grade(toy.patch(toy.REFERENCE) + change)
    assert run.outcome == "accept", run.detail
