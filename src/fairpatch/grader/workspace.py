"""Lay out the folders that grading needs, and take a submission in."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

from .build_files import for_the_suite
from .channel import WORKERS
from .config import Setting
from .drivers import build_drivers
from .faults import CommandFailed, Stop
from .files import copy_into, drop_leaving_links, hand_over, remove
from .freshness import (
    files_of,
    forbidden_addition,
    freshen,
    made_folders,
    remove_leftovers,
    remove_new_tests,
)
from .processes import shell
from .roles import Role


def prepare(setting: Setting, *, warm: bool = True) -> None:
    """Everything that no submission affects. An image does it while it is built.

    An image with drivers asks twice, so that a change to a hidden test does not build the project again.
    """
    problem = setting.private / "starter-problem"
    try:
        if not setting.work.exists():
            _lay_out(setting)
            _build_starter(setting, warm=warm)
        if not problem.exists():
            problem = setting.private / "driver-problem"
            build_drivers(Role(setting, "starter"))
    except CommandFailed as failure:
        problem.write_text(str(failure))


def _lay_out(setting: Setting) -> None:
    setting.work.mkdir(mode=0o755)
    setting.private.mkdir(mode=0o700)
    setting.pristine.mkdir()
    tar = setting.tests / "starter.tar"
    subprocess.run(["tar", "-xf", tar, "--no-same-owner", "-C", setting.pristine], check=True)
    # A role may use a path under the last two that a test gives it, but not look for others.
    for name, mode in (("workers", 0o755), ("placed", 0o711), ("shared", 0o711)):
        (setting.work / name).mkdir(mode)
    for _, worker in WORKERS.values():
        shutil.copyfile(Path(__file__).with_name(worker), setting.work / "workers" / worker)


def _build_starter(setting: Setting, *, warm: bool) -> None:
    app, starter = Role(setting, "app"), Role(setting, "starter")
    for role in (app, starter):
        role.renew(role.home)
        role.renew(role.scratch)
    _install(starter)
    build_project(starter)
    setting.products.write_text(json.dumps([*made_folders(starter.folder, setting.pristine)]))
    project = setting.project
    if warm and project.warm:
        shell(starter, project.warm, "warming the caches", check=False)
    if warm and project.warm_submission:
        # Build caches are keyed by path, so the submission's must be filled from the submission's place.
        _install(app)
        for command in filter(None, (project.build, project.warm, project.warm_submission)):
            shell(app, command, "warming the caches", check=False)
        remove(*setting.app.iterdir())


def _install(role: Role) -> None:
    copy_into(role.setting.pristine, role.folder)
    hand_over(role.folder, role.uid)
    role.folder.chmod(0o700)


def build(role: Role) -> None:
    """Build a submission and its drivers."""
    forbidden, pristine = role.setting.project.forbidden, role.setting.pristine
    removed = []
    for path in freshen(role.folder, pristine):
        if problem := forbidden and forbidden_addition(path, role.folder, pristine, forbidden):
            if (pristine / path.relative_to(role.folder)).exists():
                raise CommandFailed(problem)
            # It may well be a log, but any file can be included.
            path.unlink()
            removed.append(f"{problem}, so it was removed\n")
    try:
        build_project(role)
        build_drivers(role)
    except CommandFailed as failure:
        raise CommandFailed("".join(removed[:3]) + str(failure)) from None
    _keep_closed(role)


def _keep_closed(role: Role) -> None:
    """As its owner, a submission could open /app to `starter`, whose probe may then load from there."""
    if role.uid is not None:
        os.chown(role.folder, 0, role.uid)
        with contextlib.suppress(OSError):
            os.removexattr(role.folder, "system.posix_acl_access")
        role.folder.chmod(0o770)


def build_project(role: Role) -> None:
    if command := role.setting.project.build:
        shell(role, command, "the build")


def protect(setting: Setting) -> None:
    """Put the tests and the reward out of the roles' reach, and clear what an agent may have left there."""
    setting.logs.mkdir(parents=True, exist_ok=True)
    # Whoever can write the parent can put a folder of their own in the reward folder's place.
    setting.logs.parent.chmod(0o755)
    setting.logs.chmod(0o700)
    remove(*(setting.logs / name for name in ("reward.json", "reward.txt", "report.json")))
    if not setting.one_user:
        setting.tests.chmod(0o700)


def check_harness(setting: Setting) -> None:
    # Whatever the starter's path holds, nothing of the submission may load in the self-test.
    setting.app.chmod(0o700)
    # A bundle keeps no file's mode, and a script that cannot start would do no harm on any submission.
    for file in files_of(setting.hidden):
        with file.open("rb") as opened:
            if opened.read(2) == b"#!":
                file.chmod(0o755)
    if not setting.work.exists():
        prepare(setting, warm=False)
    for name in ("starter-problem",) if setting.survey else ("starter-problem", "driver-problem"):
        if setting.rules.starter_loads and (problem := setting.private / name).exists():
            raise Stop(f"on the starter, {problem.read_text()}", starter_broken=True)
    # An agent can empty /app but cannot remove the receipt, so it cannot get a void this way.
    if not setting.receipt.exists() and not any(setting.app.iterdir()):
        raise Stop("the submission did not arrive: /app is empty")


def take_in(setting: Setting) -> None:
    """Harbor delivers root-owned files, and builds and suites write in their tree."""
    subprocess.run(["chmod", "-R", "u+rwX", "--", setting.app], check=True)
    drop_leaving_links(setting.app)
    remove_products(setting)
    remove_leftovers(setting.app, setting.pristine, setting.project)
    # A survey may be there to run the tests that came with a fix.
    if not setting.survey:
        remove_new_tests(setting.app, setting.pristine, setting.project)
        _plan_build_files(setting)
    hand_over(setting.app, Role(setting, "app").uid)
    setting.app.chmod(0o700)


def remove_products(setting: Setting) -> None:
    made = json.loads(setting.products.read_bytes()) if setting.products.exists() else []
    # The submission's build may have put a link on the way.
    inside = (path for path in map(setting.app.joinpath, made) if not any(map(Path.is_symlink, path.parents)))
    remove(*inside)


def _plan_build_files(setting: Setting) -> None:
    """Before the build, which may write build files of its own."""
    suite, kept = setting.rules.suite, setting.project.build_files
    if suite and kept:
        for path, content in for_the_suite(setting.app, setting.pristine, kept, suite.paths).items():
            planned = setting.suite_build_files / path
            planned.parent.mkdir(parents=True, exist_ok=True)
            planned.write_bytes(content)
