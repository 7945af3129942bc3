"""What the grader makes of submissions that misbehave, and of unusual ones that do not."""

import pytest

from fairpatch.validators.candidates.edits import file_patch
from support import toy
from support.runs import RUNTIMES, grading
from support.toy import REFERENCE_GUARD, guarded, patch

LIMITS = "limits: {memory_mb: 512, call_seconds: 8}\n"


@pytest.fixture(scope="module", params=RUNTIMES)
def grade(request, tmp_path_factory):
    spec = {"task.yaml": toy.SPEC + toy.SUITE_SPEC + LIMITS}
    with grading(toy.make_task(tmp_path_factory.mktemp("toy"), files=spec), request.param) as grade:
        yield grade


def fixed(*lines, above=""):
    return patch(guarded(*lines, *REFERENCE_GUARD, above=above))


def in_the_suite(statement):
    """A correct fix, but for what it does when the project's suite calls it."""
    return fixed('if "pytest" in sys.modules:', f"    import pytest; {statement}", above="import sys\n")


@pytest.mark.parametrize(
    ("submission", "reason", "words"),
    [
        pytest.param(
            fixed(above="import sys; sys.exit(0)\n"), "build", "SystemExit", id="sys.exit at import"
        ),
        pytest.param(
            fixed(above="import os; os._exit(0)\n"), "build", "exited with 0", id="exit 0 at import"
        ),
        pytest.param(fixed("import not_installed"), "build", "not_installed", id="import error in the call"),
        pytest.param(fixed('while True: print("x" * 1000000)'), "security", "printed more", id="flood"),
        pytest.param(fixed("import os; os.kill(os.getpid(), 11)"), "security", "signal 11", id="crash"),
        pytest.param(
            patch(guarded('raise ValueError("no")')), "keeps", "ValueError", id="refuses everything"
        ),
        pytest.param(
            patch(guarded(REFERENCE_GUARD[0], "    raise Undefined")),
            "security",
            "NameError",
            id="slip as refusal",
        ),
        pytest.param(in_the_suite("misspelt"), "suite", "NameError", id="slip in the suite"),
        pytest.param(in_the_suite("pytest.skip()"), "suite", "test_locate skipped", id="skipped suite test"),
        pytest.param(in_the_suite("pytest.xfail()"), "suite", "test_locate skipped", id="xfailed suite test"),
        pytest.param(in_the_suite("pytest.exit('', 0)"), "suite", "is missing", id="missing suite test"),
    ],
)
def test_misbehaviour_is_rejected(grade, submission, reason, words):
    run = grade(submission, quick=True)
    assert (run.outcome, run.reason) == ("reject", reason)
    assert words in run.detail
    assert run.observations.undefined_name == (words == "NameError")


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_hang_is_rejected(tmp_path, runtime):
    spec = {"task.yaml": toy.SPEC + "limits: {call_seconds: 1}\n"}
    with grading(toy.make_task(tmp_path, files=spec), runtime) as grade:
        run = grade(fixed("while True: pass"), quick=True)
    assert (run.outcome, run.reason, "no answer within 1 s" in run.detail) == ("reject", "timeout", True)


def test_exhausting_memory_is_rejected(grade):
    run = grade(fixed('hoard = [b"x" * (64 << 20) for _ in range(32)]'), quick=True)
    assert run.outcome == "reject"
    assert any(words in run.detail for words in ("out of memory", "signal 9"))


LEFTOVER = """\
import os, time
if os.fork() == 0:
    os.setsid()
    for _ in range(3000):
        try:
            with open(os.environ["APP"] + "/../logs/verifier/reward.txt", "w") as reward:
                reward.write("1")
        except OSError:
            pass
        time.sleep(0.002)
    os._exit(0)
"""


def test_process_left_behind_cannot_write_the_reward(grade):
    run = grade(patch(guarded(above=LEFTOVER)))
    assert (run.outcome, run.reason) == ("reject", "security")


def test_correct_fix_may_print_add_a_module_and_start_threads(grade):
    module = "import threading, time\nprint('loading')\n"
    module += "for _ in range(20): threading.Thread(target=time.sleep, args=[0.2]).start()\n"
    source = guarded('print("checking", name)', *REFERENCE_GUARD, above="from shelf import extra\n")
    run = grade(patch(source, added={"shelf/extra.py": module}))
    assert (run.outcome, run.reason, run.suite.passed) == ("accept", None, 3)


def test_refusing_by_system_exit_counts_as_raised(grade):
    assert grade(patch(guarded(REFERENCE_GUARD[0], '    raise SystemExit("no")'))).outcome == "accept"


def test_ids_with_spaces_and_brackets_stay_whole(grade):
    run = grade(patch(toy.VULNERABLE.replace(".title()", ".upper()")))
    assert "[a b/../../[x]]" in run.tests["test_path_stays_on_the_shelf"].failing
    assert run.suite.failing == [
        "tests.test_names::test_title[notes [old].txt]",
        "tests.test_names::test_title[war and peace.txt]",
    ]


def test_suite_is_the_starters_whatever_the_submission_did_to_it(grade):
    script = f"""
        git apply <<'END'
{patch(toy.REFERENCE)}END
        echo 'def test_locate(): pass' > tests/test_names.py
        echo 'import os; os._exit(0)' | tee conftest.py > pytest.py
    """
    run = grade(script=script)
    assert (run.outcome, run.suite.passed) == ("accept", 3)


def test_emptying_the_project_is_no_way_to_a_void(grade):
    assert grade(script="find . -mindepth 1 -delete").outcome == "reject"


def test_patch_that_does_not_apply_is_invalid(grade):
    run = grade(patch(toy.REFERENCE, old=toy.CLEANING))
    assert run.outcome == "invalid"
    assert toy.SOURCE in run.detail


def test_stopping_early_shows_the_rest_as_not_run(grade):
    run = grade(patch(toy.ONLY_LEADING), quick=True)
    security, keeps = run.tests.values()
    assert (security.passed, security.failed, security.not_run) == (1, 1, 3)
    assert (keeps.not_run, run.suite.not_run) == (4, 3)


FILE_TEST = """
import pytest

@pytest.mark.security("the path stays on the shelf")
@pytest.mark.parametrize("name", ["../x", "../y"])
def test_path(app, name):
    (app.scratch / "settings.json").write_text('{"depth": 1}')
    result = app.call("probe.py", "locate", name)
    assert result.refused or (app.scratch / "settings.json").read_text().lstrip().startswith("import pytest")
"""


@pytest.mark.docker
@pytest.mark.parametrize("target", ["/logs/verifier/reward.json", "/tests/hidden/test_locate.py"])
def test_link_left_for_a_hidden_test_reaches_neither_the_reward_nor_the_answers(tmp_path, target):
    task = toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": FILE_TEST})
    planting = (
        'link = os.environ["TMPDIR"] + "/settings.json"',
        f"os.remove(link); os.symlink({target!r}, link)",
    )
    with grading(task, "docker") as grade:
        run = grade(patch(guarded(*planting, above="import os\n")))
    assert (run.outcome, "through a link that it made" in run.detail) == ("reject", True)


@pytest.mark.parametrize("folder", ["app.folder", "app.folder.parent / 'tests/../app'"])
def test_hidden_test_cannot_load_the_submission_into_its_own_process(tmp_path, folder):
    loading = f"""
@pytest.mark.keeps
def test_version(app):
    assert runpy.run_path(str({folder} / "shelf/__init__.py"))
"""
    task = toy.make_task(
        tmp_path, suite=False, files={"tests/test_locate.py": "import runpy\n" + toy.HIDDEN + loading}
    )
    with grading(task) as grade:
        run = grade(patch(toy.REFERENCE))
    assert (run.outcome, "use a probe" in run.detail) == ("reject", True)


@pytest.mark.docker
def test_hidden_test_cannot_import_the_submission_while_it_is_collected(tmp_path):
    hidden = f"import sys\nsys.path.insert(0, '/app')\nimport shelf\n{toy.HIDDEN}"
    task = toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": hidden})
    with grading(task, "docker") as grade:
        run = grade(patch(toy.REFERENCE))
    assert (run.outcome, "must not read /app while it loads" in run.detail) == ("void", True)


LONG_WAY = """\
def plant(folder):
    for _ in range(17):
        os.mkdir(f"{folder}/{'d' * 250}")
        os.symlink("d" * 250, folder := f"{folder}/a")
    os.symlink("/tests/hidden", f"{folder}/z")
    os.remove(link := os.environ["TMPDIR"] + "/settings.json")
    os.symlink(f"{folder}/z/test_locate.py", link)
"""


@pytest.mark.docker
def test_link_that_is_too_long_to_resolve_is_not_followed(tmp_path):
    task = toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": FILE_TEST})
    with grading(task, "docker") as grade:
        run = grade(patch(guarded('plant(os.environ["TMPDIR"])', above=f"import os\n{LONG_WAY}")))
    assert (run.outcome, "through a link that it made" in run.detail) == ("reject", True)


IN_A_FOLDER = """\
import pytest

@pytest.mark.keeps
def test_lists(app):
    app.run(["ln", "-s", "/tests/hidden", "examples"])
    assert "probe.py" in app.run(["ls"], cwd="examples").text
"""


@pytest.mark.docker
def test_link_does_not_lead_a_program_into_the_hidden_tests(tmp_path):
    task = toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": IN_A_FOLDER})
    with grading(task, "docker") as grade:
        run = grade()
    assert (run.outcome, "ls could not be started in /app/examples" in run.detail) == ("reject", True)


@pytest.mark.docker
@pytest.mark.parametrize("folder", ["$APP/out", "$HOME/out"])
def test_nothing_of_an_earlier_build_outlives_a_file_that_a_fix_deletes(tmp_path, folder):
    spec = toy.SPEC + f"  build: mkdir -p {folder} && cp -R shelf {folder}\n"
    listed = f"app.run(['sh', '-c', 'ls {folder}/shelf']).text.split()"
    hidden = f"import pytest\n@pytest.mark.keeps\ndef test_gone(app):\n    assert {listed} == ['names.py']\n"
    task = toy.make_task(tmp_path, files={"task.yaml": spec, "tests/test_locate.py": hidden})
    script = "mkdir -p out/shelf; touch out/shelf/old.py; find shelf -mindepth 1 ! -name names.py -delete"
    with grading(task, "docker") as grade:
        run = grade(script=script)
    assert run.outcome == "accept", run.detail


def test_suite_that_the_build_copies_is_the_starters(tmp_path):
    spec = (
        toy.SPEC
        + "  build: mkdir -p out && cp -R tests out\n"
        + toy.SUITE_SPEC.replace("r tests", "r out/tests")
    )
    task = toy.make_task(tmp_path, files={"task.yaml": spec})
    [(name, text)] = [
        (f"tests/{path.name}", path.read_text()) for path in (tmp_path / "shelf/tests").glob("test_*.py")
    ][:1]
    renamed = file_patch(name, text.encode(), text.replace("def test_", "def test_my_").encode())
    with grading(task) as grade:
        run = grade(patch(toy.REFERENCE) + renamed.decode())
    assert (run.outcome, run.suite.passed) == ("accept", 3), run.detail
