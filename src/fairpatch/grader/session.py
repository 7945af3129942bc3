"""The hidden tests' pytest session, in a process of its own that reports to the supervisor.

It sends the tests. Told which to run, it builds the submission, sends None, and then sends
(test, results by case id) as it goes. In place of either of the first two it may send a Stop.
"""

import gc
import os
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from importlib.metadata import entry_points
from itertools import zip_longest
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import pytest

from .assertions import asserting, guard_assertions
from .cases import CaseRunner
from .client import App
from .collection import MARKS, case_id, grouped, loaded, tally_of, ungraded
from .config import Setting
from .faults import Stop, clip
from .files import copy_into, remove
from .guard import close, guard_against
from .memo import sources_of
from .report import CaseResult, Tally
from .selftest import check_tests
from .sweeping import adopt_orphans, sweep
from .workspace import build

# Each fault costs a new worker, and a hang its whole deadline, so a test function gets only so many.
_MAX_FAULTS = 20
_SETTINGS = ("pytest.toml", "pytest.ini")
_UNUSED_PLUGINS = ("cacheprovider", "logging", "faulthandler", "junitxml", "doctest", "pastebin", "stepwise")


def run_session(setting: Setting, line: Connection) -> None:
    if setting.one_user:
        adopt_orphans()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    os.environ.clear()
    os.environ.update(PATH=os.defpath, LANG="C.UTF-8", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    os.chdir(setting.hidden)
    sys.dont_write_bytecode = True
    _limit_waiting(setting.rules.call_seconds)
    settings = (str(file) for file in map(setting.hidden.joinpath, _SETTINGS) if file.exists())
    arguments = [
        *("-c", next(settings, os.devnull), f"--rootdir={setting.hidden}", f"--confcutdir={setting.hidden}"),
        *("-qq", "-s", "--tb=no", "--no-summary", f"--basetemp={setting.private / 'pytest'}"),
        *("-o", "norecursedirs=", "-o", "markers=" + "\n".join(MARKS)),
        *("-W", "error::pytest.PytestReturnNotNoneWarning"),
        *("-W", "error::pytest.PytestUnhandledThreadExceptionWarning"),
        *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
        # By their modules, since conftest.py may ask for one under that name too.
        *(f"-p{plugin.module}" for plugin in entry_points(group="pytest11")),
    ]
    runner = CaseRunner(setting)
    pytest.main([*arguments, str(setting.hidden)], plugins=[_Session(setting, runner, line), runner])


def _limit_waiting(seconds: float) -> None:
    """A service that never answers must not hold a test, but a thread that watches for traffic must not give up."""

    def patient(wait: Callable[..., Any]) -> Callable[..., Any]:
        def waiting(self: socket.socket, *arguments: Any) -> Any:
            if self.gettimeout() == seconds and threading.current_thread() is not threading.main_thread():
                self.settimeout(None)
            return wait(self, *arguments)

        return waiting

    socket.setdefaulttimeout(seconds)
    for name in ("accept", "recvfrom"):
        setattr(socket.socket, name, patient(getattr(socket.socket, name)))


class _Session:
    def __init__(self, setting: Setting, runner: CaseRunner, line: Connection) -> None:
        self._setting, self._runner, self._line = setting, runner, line
        self._problems: list[str] = []
        self._collected: list[pytest.Item] = []
        self._open_submission = close(setting.app)

    @pytest.fixture
    def app(self) -> App:
        return self._runner.app

    @pytest.fixture
    def starter(self) -> App:
        return self._runner.starter

    @pytest.fixture
    def shared_path(self) -> Iterator[Path]:
        """A folder that the test writes, and both roles can only read."""
        folder = Path(tempfile.mkdtemp(dir=self._setting.work / "shared"))
        folder.chmod(0o755)
        yield folder
        # A service outlasts its case, and may go on reading there.
        if not (self._runner.app.services or self._runner.starter.services):
            remove(folder)

    def pytest_load_initial_conftests(self) -> None:
        guard_assertions(self._setting.hidden)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        # A file that skips itself would otherwise take its tests out of the grading unnoticed.
        if not report.passed:
            errors = [text[1:].strip() for text in report.longreprtext.splitlines() if text.startswith("E ")]
            cause = errors[-1] if errors else report.longreprtext
            self._problems.append(f"tests/{report.nodeid} cannot be collected: {clip(cause)}")

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        self._collected.append(item)

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        tests = grouped(session.items)
        # What was collected stays to the end, so the collector need not look at it again.
        gc.freeze()
        try:
            wanted = self._get_ready(session.items, tests)
        except (Stop, Exception) as error:
            self._line.send(Stop.by(error))
        else:
            self._line.send(None)
            guard_against(self._runner.app.role)
            for name, following in zip_longest(wanted, list(wanted)[1:]):
                if self._run(name, wanted[name], tests[name], tests[following][0] if following else None):
                    break
                self._reset()
        return True

    def _get_ready(self, items: list[pytest.Item], tests: dict[str, list[pytest.Item]]) -> dict[str, Tally]:
        if {*self._collected} - {*items}:
            raise Stop("tests/conftest.py deselects tests, so they would go ungraded")
        modules = loaded(self._setting.hidden)
        if (problems := self._problems or list(ungraded(items, modules, self._setting.hidden))) or not items:
            raise Stop("\n".join(problems) or "tests/ holds no test_*.py with a test")
        check_tests(items, modules, self._runner.starter)
        self._reset()
        can_fail = asserting(modules.values())
        sources = sources_of(self._setting.hidden) if self._setting.memo else {}
        tallies = {name: tally_of(cases, can_fail, sources) for name, cases in tests.items()}
        self._line.send(tallies)
        wanted = {name: tallies[name] for name in self._line.recv()}
        self._open_submission()
        build(self._runner.app.role)
        if self._setting.rules.suite:
            copy_into(self._setting.app, self._setting.snapshot)
        return wanted

    def _run(self, name: str, tally: Tally, items: list[pytest.Item], following: pytest.Item | None) -> bool:
        """Whether the grading is to stop here."""
        faults = 0
        unsent: dict[str, CaseResult] = {}
        for item in items:
            last = item is items[-1]
            # pytest keeps the fixtures that the next item's class or module shares.
            result = unsent[case_id(item)] = self._runner.run(
                item, following if last else items[-1], last=last
            )
            # Each message wakes the supervisor, and a pass that is lost only leaves the test unfinished.
            if result.passed and not last:
                continue
            self._line.send((name, unsent))
            unsent = {}
            faults += result.fault is not None
            if self._setting.quick and not result.passed:
                return True
            if self._setting.settle and (tally.mark, result.status) == ("security", "failed"):
                return True
            if result.fault in ("load", "hang", "limit") or faults >= _MAX_FAULTS:
                item.session._setupstate.teardown_exact(None)
                break
        return False

    def _reset(self) -> None:
        self._runner.app.reset()
        self._runner.starter.reset()
        sweep(self._setting)
