"""The steps of grading, in a small process that outlives whatever happens to the tests.

1. Put the tests and the reward out of the submission's reach.
2. Test the harness. Only this can make a run void, and no submitted code has run yet.
3. Write reward 0. From here on, every way of ending early is a rejection.
4. Build the submission, run the hidden tests, then the suite.
5. Kill what is left, and overwrite the reward.
"""

import contextlib
import importlib.metadata
import json
import multiprocessing
import os
import signal
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from .config import Setting, Suite
from .disk import make_room
from .faults import CommandFailed, Stop
from .memo import MEMO_FILE, Memo
from .processes import shell
from .report import CaseResult, Report, Tally
from .roles import Role
from .suite import grade_suite, is_untouched, reset_runner, run_suite
from .sweeping import adopt_orphans, reaping, sweep
from .workspace import build, check_harness, protect, take_in


def grade(setting: Setting) -> None:
    os.umask(0o022)
    os.environ["PATH"] = "/usr/bin:/bin"
    report = Report()
    try:
        _take_steps(setting, report)
    except (Stop, Exception) as error:
        report.stopped = Stop.by(error)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0)
        sweep(setting, tests_too=True)
        print(_write(setting, report))
    finally:
        # Or Harbor could not read the 0 that is there already.
        setting.logs.chmod(0o755)


def _take_steps(setting: Setting, report: Report) -> None:
    try:
        too_large = make_room(setting)
    finally:
        protect(setting)
    if too_large:
        report.void = False
        raise Stop("the submission fills the disk", transient=True)
    adopt_orphans()
    _set_deadline(setting.rules.seconds)
    check_harness(setting)
    if setting.survey:
        _survey(setting, report)
        return
    if setting.replay:
        # Only here, so that the supervisor stays small.
        from .replay import replay

        report.void = False
        report.observations["replies"] = replay(setting)
        raise Stop("the calls were made, and nothing was graded", None)
    setting.started.touch()
    line = _start_session(setting)
    report.tests, report.void = _receive(line), False
    if suite := setting.rules.suite:
        report.suite = Tally(None, len(suite.tests))
    _write(setting, report)
    take_in(setting)
    memo = Memo.parse((setting.tests / MEMO_FILE).read_bytes()) if setting.memo else Memo()
    with reaping():
        line.send(_left_to_run(setting, report, memo))
        _receive(line)
        # Where the tests' process dies, the cases that are missing reject the submission.
        with contextlib.suppress(EOFError, OSError):
            while isinstance(message := line.recv(), tuple):
                test, results = message
                report.tests[test].results.update(results)
    sweep(setting, tests_too=True)
    if setting.reach:
        markers = setting.markers.read_bytes().split() if setting.markers.exists() else []
        report.observations["markers"] = sorted({*map(int, markers)})
        raise Stop("the markers were listed, and nothing was graded", None)
    spared = (setting.quick or setting.settle or setting.spare_suite) and not report.hidden_tests_passed
    if suite and report.suite and not spared:
        _grade_suite(setting, suite, report.suite, memo, report.observations)
    if setting.memo:
        report.observations["memo"] = str(Memo(memo.suite_seconds, report.tests))


def _left_to_run(setting: Setting, report: Report, memo: Memo) -> list[str]:
    """The tests that the memo does not answer. A run that stops at a failure starts with what failed before."""
    sources = {tally.source for tally in report.tests.values() if tally.source}
    for name, known in memo.standing(sources, quick=setting.quick, trace=setting.trace).items():
        if (tally := report.tests.get(name)) and tally.expected == known.expected:
            tally.results = known.results
    settled = setting.quick and any(tally.failures for tally in report.tests.values())
    failed = {name for name, tally in memo.tests.items() if setting.quick and tally.failures}
    left = [name for name, tally in report.tests.items() if not tally.results and not settled]
    left.sort(key=lambda name: name not in failed)
    if left != list(report.tests):
        report.observations["reused"] = "tests"
    return left


def _grade_suite(setting: Setting, suite: Suite, tally: Tally, memo: Memo, seen: dict[str, Any]) -> None:
    """A pass is reused only where the suite would start from the same files, and have twice its time."""
    untouched = setting.memo and is_untouched(setting)
    if untouched and memo.suite_seconds and 2 * memo.suite_seconds < signal.getitimer(signal.ITIMER_REAL)[0]:
        tally.results = dict.fromkeys(suite.tests, CaseResult("passed"))
        seen.setdefault("reused", "suite")
        return
    started = time.monotonic()
    tally.results, seen["unlocked"] = grade_suite(setting, suite)
    reusable = untouched and tally.complete and not seen["unlocked"]
    memo.suite_seconds = time.monotonic() - started if reusable else None


def _set_deadline(seconds: float) -> None:
    """It is below Harbor's, since Harbor would count its own as a void."""

    def stop(*_: object) -> NoReturn:
        raise Stop(f"the grading did not end within {seconds:g} s (limits.verifier_seconds)", "timeout")

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)


def _start_session(setting: Setting) -> Connection:
    ours, theirs = multiprocessing.Pipe()
    if os.fork() == 0:
        try:
            ours.close()
            # Only here, so that the supervisor stays small.
            from .session import run_session

            run_session(setting, theirs)
            theirs.send(Stop("pytest ended before it ran a test: does tests/conftest.py load?"))
        except Exception as error:
            theirs.send(Stop.by(error))
        finally:
            os._exit(0)
    theirs.close()
    return ours


def _receive(line: Connection) -> Any:
    try:
        message = line.recv()
    except EOFError:
        raise Stop("the tests' process ended early: see the verifier's output", transient=True) from None
    if isinstance(message, Stop):
        raise message
    return message


def _survey(setting: Setting, report: Report) -> None:
    """The packages, and what the suite does on the tree as it is. A lock is made from these."""
    role = Role(setting, "app")
    take_in(setting)
    packages = shell(role, setting.project.freeze or "true", "the listing of the packages").stdout
    own = (each for each in importlib.metadata.distributions() if each.name not in ("pip", "setuptools"))
    report.observations["packages"] = packages.decode().splitlines()
    if (folder := role.environment().get("TOOLCHAIN")) and (pins := Path(folder, "pins.txt")).exists():
        report.observations["toolchain"] = pins.read_text().splitlines()
    report.observations["test_packages"] = sorted({f"{each.name}=={each.version}" for each in own})
    ending = ""
    try:
        build(role)
        if suite := setting.rules.suite:
            reset_runner(setting, suite)
            report.observations["suite"], ending = run_suite(setting, suite)
    except CommandFailed as failure:
        ending = str(failure)
    report.stopped, report.void = Stop(ending, None), False


def _write(setting: Setting, report: Report) -> str:
    """Write the report and any reward, and return a line about them."""
    content = report.as_json(trace=setting.trace)
    _overwrite(setting.logs / "report.json", json.dumps(content))
    if not report.void and not setting.survey:
        _overwrite(setting.logs / "reward.txt", "1\n" if report.outcome == "accept" else "0\n")
    return ": ".join(filter(None, (content["outcome"], content["reason"], content["detail"])))


def _overwrite(path: Path, content: str) -> None:
    """In place, since on a full disk a new file would come out empty."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644), "wb") as file:
        file.write(content.encode())
        file.truncate()
