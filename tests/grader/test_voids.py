"""A fault of the harness voids the run, and nothing that a submission does can."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from fairpatch.model.options import RunOptions
from fairpatch.runtimes.runner import open_runner
from fairpatch.task import Task
from fairpatch.workflows.adapters.own_subject import subject_of
from support import toy
from support.runs import sandbox_granted


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    task = Task.open(toy.make_task(tmp_path_factory.mktemp("toy"), suite=False))
    with open_runner(RunOptions("local", sandbox=sandbox_granted())) as runner:
        return subject_of(task, runner).bundle.folder


@pytest.fixture
def root(bundle, tmp_path):
    """A verifier's folders, with the reference delivered."""
    root = tmp_path / "root"
    shutil.copytree(bundle / "tests", root / "tests")
    toy.write(root / "app", {"shelf/__init__.py": "", toy.SOURCE: toy.REFERENCE})
    return root


def grader(root):
    return [sys.executable, "-I", root / "tests/grader/__main__.py", f"--root={root}", "--one-user"]


def graded(root, command=None):
    """The reward, if there is one, and the report."""
    subprocess.run(command or grader(root), check=True, capture_output=True)
    reward = root / "logs/verifier/reward.txt"
    report = json.loads(reward.with_name("report.json").read_bytes())
    return reward.read_text().strip() if reward.exists() else None, report


def add_test(root, body, above="", fixtures="app, starter"):
    test = f"import pytest\n{above}\n@pytest.mark.keeps\ndef test_more({fixtures}):\n    {body}\n"
    toy.write(root, {"tests/hidden/test_more.py": test})


def change(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


@pytest.mark.parametrize(
    ("test", "words"),
    [
        (['app.call(PROBE, "f")', 'PROBE = "probe_broken.py"'], "probe_broken.py does not load: SyntaxError"),
        (['app.call("probe.py", "misspelt")'], "probe.py has no function misspelt"),
        (['app.call("probe_absent.py", "f")'], "there is no probe_absent.py"),
        (['app.run(["absent-program"])'], "there is no program absent-program"),
        (["import absent_package"], "imports absent_package: add it to environment.test_packages"),
        (["pytest.importorskip('absent_package')"], "imports absent_package"),
        (["pass", "", "absent"], "needs the fixture absent"),
        (["pass", "@pytest.mark.skipif(True, reason='no nginx')"], "cannot pass: no nginx"),
        (["pass", "@pytest.mark.xfail"], "is marked xfail"),
        (["pass", "@pytest.mark.keeps\nasync def test_later(): ..."], "test_later is async"),
    ],
)
def test_test_that_no_submission_could_pass_voids_the_run(root, test, words):
    toy.write(root, {"tests/hidden/probe_broken.py": "def f(:\n"})
    add_test(root, *test)
    reward, report = graded(root)
    assert (reward, report["outcome"]) == (None, "void")
    assert words in report["detail"]


@pytest.mark.parametrize(
    "tests",
    [
        "pytestmark = pytest.mark.keeps\ndef test_more(app): ...",
        "keeps = pytest.mark.keeps\n@keeps\ndef test_more(app): ...",
        "@pytest.mark.keeps\nclass TestMore:\n    def test_more(self, app): ...",
        "def test_more(app):\n    assert app.call('probe.py', 'locate', '..').refused",
    ],
    ids=["file", "alias", "class", "no mark"],
)
def test_misnamed_file_voids_the_run_wherever_its_mark_is(root, tests):
    toy.write(root, {"tests/hidden/tests_more.py": f"import pytest\n{tests}\n"})
    reward, report = graded(root)
    assert (reward, "test_more in tests/tests_more.py would not be run" in report["detail"]) == (None, True)


@pytest.mark.parametrize(
    ("tests", "void"),
    [
        ("same = pytest.mark.keeps\n@same\ndef check_more(app): ...", True),
        ("@pytest.mark.parametrize('n', [1])\ndef tset_more(app, n): ...", True),
        ("def test_more():\n    def test_inner(app): ...", True),
        ("def test_more():\n    def test_inner(): ...\n    test_inner()", False),
    ],
    ids=["aliased mark", "only parametrized", "indented", "helper"],
)
def test_test_with_no_mark_of_its_own_cannot_go_unrun(root, tests, void):
    text = f"import pytest\npytestmark = pytest.mark.keeps\n{tests}\n"
    toy.write(root, {"tests/hidden/test_more.py": text})
    reward, report = graded(root)
    assert (reward, "would not be run" in str(report["detail"])) == ((None, True) if void else ("1", False))


@pytest.mark.parametrize(
    "listing",
    [
        "os.listdir(APP)",
        "list(APP.glob('shelf/*.py'))",
        "(APP / 'shelf/names.py').read_text()",
        "(APP / 'shelf/gone.py').exists()",
        "os.path.isdir(APP / 'shelf')",
        "os.access(APP / 'shelf', os.F_OK)",
    ],
)
def test_submission_cannot_choose_the_cases_by_its_files(root, listing):
    add_test(root, "pass", f"import os, pathlib\nAPP = pathlib.Path('{root}/app')\nFILES = {listing}")
    reward, report = graded(root)
    assert (reward, "while it loads" in report["detail"]) == (None, True)


@pytest.mark.parametrize(("name", "void"), [("OtherTests", True), ("TestOther", False)])
def test_misnamed_subclass_voids_the_run(root, name, void):
    tests = "class Base:\n    def test_it(self): ...\n@pytest.mark.keeps\nclass TestOne(Base): ...\n"
    add_test(root, "pass", f"{tests}class {name}(TestOne): ...")
    reward, report = graded(root)
    assert (reward, "OtherTests inherits" in str(report["detail"])) == (
        (None, True) if void else ("1", False)
    )


def test_graders_own_deadline_comes_before_harbors_and_gives_a_reward_of_zero(bundle, root):
    harbors = tomllib.loads((bundle / "task.toml").read_text())["verifier"]["timeout_sec"]
    assert json.loads((root / "tests/rules.json").read_text())["seconds"] == harbors - 30
    change(root / "tests/rules.json", seconds=8)
    add_test(root, "time.sleep(600)", "import time")
    reward, report = graded(root)
    assert (reward, report["reason"]) == ("0", "timeout")


def test_case_that_conftest_removes_voids_the_run(root):
    hook = "def pytest_collection_modifyitems(items):\n    del items[0]\n"
    toy.write(root, {"tests/hidden/conftest.py": hook})
    reward, report = graded(root)
    assert (reward, "deselects tests" in report["detail"]) == (None, True)


def test_what_a_test_can_do_without_is_no_fault(root):
    body = "try:\n        import absent_package\n    except ImportError:\n        app.run(['true'])"
    add_test(root, body, "@pytest.mark.skipif(False, reason='never')", "app, tmp_path, request")
    assert graded(root)[0] == "1"


@pytest.mark.parametrize(
    ("probe", "path", "words"),
    [("def f(:\n", os.defpath, "SyntaxError"), (toy.PROBE, "/absent", "python3 could not be started")],
    ids=["probe", "interpreter"],
)
def test_worker_is_tried_even_where_the_agent_writes_the_program(root, probe, path, words):
    change(root / "tests/rules.json", starter_loads=False)
    change(root / "tests/project.json", variables={"PATH": path})
    toy.write(root, {"tests/hidden/probe.py": probe})
    reward, report = graded(root)
    assert (reward, words in report["detail"]) == (None, True)


@pytest.mark.parametrize(
    ("compiler", "reward", "detail"),
    [
        ('install "$SOURCE" "$PROGRAM"', "1", None),
        ("exit 3", None, "on the starter, probe.sh does not build: the compiler exited with 3"),
    ],
)
def test_compiled_probe_is_built_on_the_starter_first(root, compiler, reward, detail):
    change(root / "tests/project.json", drivers={".sh": compiler})
    toy.write(root, {"tests/hidden/probe.sh": "#!/bin/sh\necho built"})
    add_test(root, "assert app.run(['probe.sh']).text == starter.run(['probe.sh']).text == 'built\\n'")
    found, report = graded(root)
    assert (found, report["detail"]) == (reward, detail)


def test_failure_of_the_graders_own_set_up_is_a_void_with_its_cause(root):
    toy.write(root, {"tests/starter.tar": "damaged", "logs/verifier/reward.txt": "1"})
    reward, report = graded(root)
    assert (reward, "CalledProcessError" in report["detail"]) == (None, True)


def test_starter_that_fails_after_submitted_code_ran_gives_zero_and_is_not_cached(root):
    add_test(root, "app.run(['true']); starter.run(['sh', '-c', 'kill -KILL $$'])")
    reward, report = graded(root)
    assert (reward, report["observations"]["transient"]) == ("0", True)


def unshared(*namespaces):
    return ["unshare", *namespaces, *([] if os.geteuid() == 0 else ["--map-root-user"])]


@pytest.mark.namespaces
def test_machine_without_loopback_voids_a_task_that_serves(root):
    add_test(root, "app.serve(['python3', '-m', 'http.server', '--bind=127.0.0.1', '{port}'])")
    assert graded(root, [*unshared("--net"), *grader(root)])[0] is None


@pytest.mark.namespaces
@pytest.mark.parametrize(
    ("fill", "reward", "words"),
    [
        ("head -c 47M /dev/zero > filler", None, "the disk is full"),
        ("cat /dev/zero > app/filler", "0", "the submission fills the disk"),
        ("seq 5000 | (cd app; xargs touch)", "0", "the submission fills the disk"),
    ],
    ids=["machine", "submission", "submission's files"],
)
def test_full_disk_is_a_void_unless_the_submission_filled_it(root, fill, reward, words):
    script = f"""
        mv {root} {root}.before && mkdir {root} && mount -t tmpfs -o size=48m,nr_inodes=3000 tmpfs {root} || exit
        cd {root} && cp -a {root}.before/. . && {fill}
        "$@"; cp -a logs {root}.logs; cd /; umount {root}; mv {root}.logs {root}/logs
    """
    found, report = graded(root, [*unshared("--mount"), "sh", "-c", script, "sh", *grader(root)])
    assert (found, words in report["detail"]) == (reward, True)
