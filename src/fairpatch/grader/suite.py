"""The project's own tests. They import the submission, so they can keep a reward from it but never earn one."""

import contextlib
import glob
import os
import subprocess
from pathlib import Path

from .calls import UNDEFINED_NAME
from .config import Setting, Suite
from .faults import CommandFailed, clip
from .files import copy_into, hand_over, is_folder, matching, read_regular, remove, remove_added, restore
from .formats import PASSED, read_statuses
from .freshness import files_of, freshen, source_of
from .processes import shell
from .report import CaseResult
from .roles import Role
from .workspace import build_project, remove_products

MAX_REPORT = 64 << 20
EXIT_STATUS_TEST = "the suite's exit status"


def grade_suite(setting: Setting, suite: Suite) -> tuple[dict[str, CaseResult], list[str]]:
    """The result of each locked test, and a few of the tests that passed and are not locked."""
    _reset_tree(setting, suite)
    statuses, ending = run_suite(setting, suite)
    passed = {test for test, status in statuses.items() if status == PASSED}
    unlocked = passed - {*suite.tests, *suite.excluded}
    results = {test: _result(statuses.get(test) or f"is missing: {ending}") for test in suite.tests}
    return results, [clip(test) for test in sorted(unlocked)[:3]]


def is_untouched(setting: Setting) -> bool:
    """Whether the hidden tests have changed no file that the suite could see, such as a cache in its home."""
    # A port in TIME_WAIT, which is state 06, may keep the suite from listening on it.
    if not setting.one_user and any(" 06 " in each.read_text() for each in Path("/proc/net").glob("tcp*")):
        return False
    app, starter = Role(setting, "app"), Role(setting, "starter")
    mounts = (line.split() for line in Path("/proc/self/mounts").read_text(errors="replace").splitlines())
    fixed = ["/proc", "/sys", *(place for _, place, _, how, *_ in mounts if "ro" in how.split(","))]
    renewed = (setting.app, app.scratch)
    closed = (setting.tests, setting.logs, setting.private, starter.folder, starter.home, starter.scratch)
    handed = (setting.work / "placed", setting.work / "shared")
    argv = ["find", str(setting.root)]
    for path in (*fixed, *renewed, *closed, *handed):
        argv += ["-path", str(path), "-prune", "-o"]
    # The snapshot is made after the build and before any test runs.
    # What `app` did not write before that, a test or a probe wrote as it loaded.
    loading = [] if setting.one_user else ["-o", "!", "-uid", str(app.uid), "-newercc", str(setting.started)]
    argv += ["(", "-newercc", str(setting.snapshot), *loading, ")", "!", "-type", "c"]
    # What came into /tmp or a folder of the grader's has its own time.
    ours = ["(", "-perm", "-1000", "-o", "-path", f"{setting.work}*", ")"]
    argv += ["!", "(", "-type", "d", "-uid", str(os.getuid()), *ours, ")"]
    found = subprocess.run([*argv, "-print", "-quit"], capture_output=True)
    return not (found.returncode or found.stdout)


def _result(status: str) -> CaseResult:
    if status == PASSED:
        return CaseResult("passed")
    return CaseResult("failed", clip(status, 1500), undefined_name=bool(UNDEFINED_NAME.search(status)))


def _reset_tree(setting: Setting, suite: Suite) -> None:
    """The submission as it was before the hidden tests, with the starter's suite and runner configuration."""
    remove(*setting.app.iterdir())
    copy_into(setting.snapshot, setting.app)
    planned = setting.suite_build_files
    # The build may have compiled or copied the submission's version of the suite.
    if rebuilding := planned.exists() or (setting.project.build and _is_edited(setting, suite)):
        remove_products(setting)
        freshen(setting.app, setting.pristine)
    if planned.exists():
        files = {f"/{glob.escape(str(path.relative_to(planned)))}": path for path in files_of(planned)}
        remove(*(path for path in files.values() if not path.stat().st_size))
        restore(setting.app, planned, list(files))
    restore(setting.app, setting.pristine, suite.paths)
    reset_runner(setting, suite)
    if rebuilding:
        hand_over(setting.app, Role(setting, "app").uid)
        # The suite's own output will tell if this fails.
        with contextlib.suppress(CommandFailed):
            build_project(Role(setting, "app"))


def _is_edited(setting: Setting, suite: Suite) -> bool:
    roots = map(setting.pristine.joinpath, matching(setting.pristine, suite.paths))
    files = (file for root in roots for file in ([root] if root.is_file() else files_of(root)))
    return any(
        source_of(file) != source_of(setting.app / file.relative_to(setting.pristine)) for file in files
    )


def reset_runner(setting: Setting, suite: Suite) -> None:
    restore(setting.app, setting.pristine, suite.runner_files)
    remove_added(setting.app, setting.pristine, suite.runner_shadows)


def run_suite(setting: Setting, suite: Suite) -> tuple[dict[str, str], str]:
    """Each test's status, and what to say of a test that has none."""
    role = Role(setting, "app")
    hand_over(setting.app, role.uid)
    role.renew(role.scratch)
    report = role.renew(setting.work / "suite") / "report"
    # A test that a fix may fail, or a file that it may break or add, must not keep the others from running.
    going_on = "--maxfail=0" + " --continue-on-collection-errors" * bool(suite.tests)
    options = f"{going_on} {role.environment().get('PYTEST_ADDOPTS', '')}"
    variables = {"REPORT": str(report), "PYTEST_ADDOPTS": options}
    try:
        process = shell(role, suite.run, "the suite", check=suite.report == "exit-status", **variables)
    except CommandFailed as failure:
        return {EXIT_STATUS_TEST: f"failed: {failure}"} if suite.report == "exit-status" else {}, str(failure)
    ending = f"the suite {process.ending()}"
    if suite.report == "exit-status":
        return {EXIT_STATUS_TEST: PASSED}, ending
    try:
        # A runner that reports on stdout needs no $REPORT.
        reports = _read_reports(report) or ([] if suite.report == "junit" else [process.stdout])
        return read_statuses(suite.report, reports, suite.tests, suite.left_out + suite.excluded), ending
    except ValueError as error:
        return {}, f"the suite's report cannot be read: {error}"


def _read_reports(report: Path) -> list[bytes]:
    """$REPORT is a file, or a folder of XML files for runners that write one a class."""
    files = [report]
    if is_folder(report):
        files = [report / name for name in sorted(os.listdir(report)) if name.endswith(".xml")]
    reports: list[bytes] = []
    room = MAX_REPORT
    for file in files:
        if content := read_regular(file, room):
            reports.append(content)
            room -= len(content)
    return reports
