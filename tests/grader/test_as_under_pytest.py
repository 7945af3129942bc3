"""A hidden test means what it would mean under plain pytest, in the author's own folder."""

import pytest

from support import toy
from support.runs import RUNTIMES, grading

HIDDEN = """
import pathlib, socket, subprocess, threading, time, warnings
import pytest

pytestmark = pytest.mark.keeps
HERE = pathlib.Path(__file__).parent
HELPER = subprocess.Popen(["sleep", "600"])
LISTENER = socket.create_server(("127.0.0.1", 0))
WATCHER = threading.Thread(target=LISTENER.accept, daemon=True)
WATCHER.start()

@pytest.fixture(scope="module")
def seen():
    return []

def test_first(seen):
    seen.append(1)

def test_fixture_lasts_for_its_scope(seen):
    assert seen == [1]

def test_own_process_outlives_a_test():
    assert HELPER.poll() is None

def test_watching_thread_outwaits_a_call():
    WATCHER.join(LISTENER.gettimeout() or 0)
    assert WATCHER.is_alive()

def test_settings_are_read():
    with pytest.raises(UserWarning):
        warnings.warn("a request came")

def test_plugin_is_loaded(request):
    assert request.config.getini("timeout") == "60"

def test_script_can_be_run():
    assert subprocess.check_output([HERE / "bin/mark"]) == b"marked\\n"

def test_folder_that_git_keeps_is_there():
    assert (HERE / "site/drafts").is_dir()
"""
LATIN_1 = """# -*- coding: latin-1 -*-
import pytest

@pytest.mark.keeps
def test_declared_encoding_holds():
    assert "\xa0".isspace()
"""
FILES = {
    "task.yaml": toy.SPEC + "  test_packages: [pytest-timeout]\nlimits: {call_seconds: 2}\n",
    "tests/test_locate.py": HIDDEN,
    "tests/test_latin.py": LATIN_1.encode("latin-1"),
    "tests/pytest.ini": "[pytest]\nfilterwarnings = error::UserWarning\ntimeout = 60\n",
    "tests/bin/mark": "#!/bin/sh\necho marked\n",
    "tests/site/drafts/.gitkeep": "",
}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_passes(tmp_path, runtime):
    with grading(toy.make_task(tmp_path, files=FILES), runtime) as grade:
        run = grade()
    assert {name: tally.example for name, tally in run.tests.items() if not tally.passed} == {}
    assert len(run.tests) == 9, run.detail


def test_plugin_may_also_be_named_in_conftest(tmp_path):
    files = {"task.yaml": FILES["task.yaml"], "tests/conftest.py": "pytest_plugins = ['pytest_timeout']\n"}
    with grading(toy.make_task(tmp_path, files=files)) as grade:
        run = grade(solution=True)
    assert run.outcome == "accept", run.detail


ORPHAN = """
import os, time
import pytest

@pytest.mark.keeps
def test_orphan(app):
    process = "/proc/" + app.run(["sh", "-c", "sleep 0.1 & echo $!"]).text.strip()
    deadline = time.monotonic() + 20
    while os.path.exists(process):
        assert time.monotonic() < deadline
        time.sleep(0.05)
"""


@pytest.mark.docker
def test_orphan_that_has_ended_is_gone(tmp_path):
    with grading(
        toy.make_task(tmp_path, suite=False, files={"tests/test_locate.py": ORPHAN}), "docker"
    ) as grade:
        run = grade()
    assert run.outcome == "accept", run.detail
