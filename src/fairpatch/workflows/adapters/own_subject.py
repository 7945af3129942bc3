"""From a task folder to a subject: sources, lock, bundle, and the author's candidates."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from filelock import FileLock, Timeout

from fairpatch.authoring import lock as locks
from fairpatch.authoring.compile import compile_bundle, hidden_files
from fairpatch.authoring.environment import Toolchain
from fairpatch.model.errors import InputError
from fairpatch.model.lock import Lock
from fairpatch.model.run import Candidate, Expected
from fairpatch.model.subject import Subject, Tree, as_told
from fairpatch.reading import decode, read_text
from fairpatch.runtimes.runner import Runner
from fairpatch.sources.resolve import newest_release
from fairpatch.task import SPEC_FILE, Task, authored_files, is_leftover
from fairpatch.validators import placeholders
from fairpatch.validators.gates import expect_gates
from fairpatch.workflows.adapters.own_lock import current_lock, origin_of, stored_lock
from fairpatch.workflows.adapters.patch_files import fitted_patch, given

_PATCH_SUFFIXES = (".patch", ".diff")


@contextmanager
def exclusive(task: Task, runner: Runner) -> Iterator[None]:
    """Keep another fairpatch from replacing the task's bundle while this one runs it."""
    task.build_folder.mkdir(exist_ok=True)
    lock = FileLock(task.build_folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        runner.progress.notice(f"Waiting for another fairpatch that is working on {task.name}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def subject_of(task: Task, runner: Runner, *, update_lock: bool = False, to_prove: bool = False) -> Subject:
    """Builds build/bundle, and writes the lock. A scaffold cannot be proved, so `to_prove` waits for no lock of one."""
    Toolchain.of(task.spec.environment)  # A misspelt language shows before anything is fetched.
    expect_gates((waiver.gate for waiver in task.spec.waivers), f"waivers in {task.folder / SPEC_FILE}")
    # A bundle drops the blank lines at the top.
    instruction = re.sub(r"(?s)\S.*", lambda rest: as_told(rest[0]), read_text(task.instruction_file))
    _expect_all_run(task)
    tests = {f"tests/{name}": decode(data) for name, data in hidden_files(task).items() if b"\0" not in data}
    _expect_fixtures_kept(task, "\n".join(tests.values()))
    # The runs of a scaffold would only bury the list of what to write.
    unwritten = any((*placeholders.in_instruction(instruction), *placeholders.in_tests(tests)))
    unlocked = unwritten and to_prove and not update_lock
    lock = None if update_lock else stored_lock(task, preview=not runner.runtime.isolates)
    runner.progress.say(f"{task.name}: reading the source")
    origin = origin_of(task, lock)
    reference = fitted_patch(task.reference_file, origin.starter)
    candidates = (*_authors(task, "accept", origin.starter), *_authors(task, "reject", origin.starter))
    if unlocked:
        lock = lock or locks.provisional_lock(task, None)
    else:
        task, lock = current_lock(task, lock, origin, runner, update=update_lock)
    source, suite, fresh = task.spec.source, task.spec.suite, runner.options.fresh
    return Subject(
        name=task.name,
        bundle=compile_bundle(task, lock, origin.starter, reference, task.build_folder / "bundle"),
        instruction=instruction,
        tests=tests,
        test_files={f"tests/{name}": path for name, path in authored_files(task.tests_folder).items()},
        starter=origin.starter,
        reference=reference,
        candidates=candidates,
        flaw=replace(origin.flaw, cwe=tuple(task.spec.cwe), advisories=tuple(task.spec.advisories)),
        kind=task.spec.kind,
        language=task.spec.environment.language,
        waivers=tuple(task.spec.waivers),
        drafted=task.drafted(),
        agents=tuple(task.settings.agents),
        suite_command=suite.run if suite else "",
        judged_by_status={
            "environment.build": task.spec.environment.build or "",
            "suite.run": suite.run if suite and suite.report == "exit-status" else "",
        },
        suite_files=tuple(suite.files if suite else ()),
        suite_left_out={} if unlocked else _left_out(task, lock),
        notes=() if unlocked else tuple(_notes(task, lock, runner)),
        obstacle="the task is still to write" if unwritten else None,
        find_newest=partial(newest_release, source, task.folder, origin, fresh=fresh) if source else None,
    )


def _authors(task: Task, expected: Expected, starter: Tree) -> Iterator[Candidate]:
    folder = task.candidates_folder / expected
    names = (name for name in authored_files(folder) if name.lower().endswith(_PATCH_SUFFIXES))
    return given(expected, {name: name.rpartition(".")[0] for name in names}, folder, starter)


def _expect_all_run(task: Task) -> None:
    for name, path in authored_files(task.candidates_folder).items():
        placed = name.startswith(("accept/", "reject/")) and path.suffix.lower() in _PATCH_SUFFIXES
        if not placed and path.stem.lower() != "readme":
            remedy = "Make it a .patch in candidates/accept/ or candidates/reject/, or move it elsewhere."
            raise InputError(f"{path} would not be run.", remedy)


def _expect_fixtures_kept(task: Task, tests: str) -> None:
    """Without its file, a test that is content with a refusal would pass on every submission."""
    for path in sorted(path for path in task.tests_folder.rglob("*") if is_leftover(path.name)):
        by_a_tool = path.name == "__pycache__" or (path.parent == task.tests_folder and path.name[0] == ".")
        if not by_a_tool and re.search(rf"""["'/]{re.escape(path.name)}["'/]""", tests):
            raise InputError(
                f"A hidden test names {path}, but a bundle takes no file with such a name.",
                "Remove it, and let the test write it in `shared_path`.",
            )


def _left_out(task: Task, lock: Lock) -> dict[str, str]:
    excluded = locks.exclusions(task, lock)
    known = {*lock.suite.tests, *lock.suite.left_out}
    if locks.WHOLE_SUITE not in known and (unknown := sorted(excluded.keys() - known)):
        raise InputError(
            f"suite.exclude in {task.folder / 'task.yaml'} names no test of the suite: {', '.join(unknown)}",
            "Use the ids as task.lock lists them.",
        )
    return {
        **{test: f"on the starter: {status}" for test, status in lock.suite.left_out.items()},
        **{test: f"excluded: {reason}" for test, reason in excluded.items()},
    }


def _notes(task: Task, lock: Lock, runner: Runner) -> Iterator[str]:
    if not lock.image.digest and "@" not in lock.image.name:
        why = "it came from no registry" if task.lock_file.exists() else "no engine was asked"
        yield f"The lock pins no digest for {lock.image.name}: {why}, so another machine may build on other bytes."
    if not runner.runtime.isolates and not task.lock_file.exists():
        yield "The task has no task.lock yet: a check on the docker runtime writes it."
    if task.spec.suite and task.spec.suite.report == "exit-status":
        yield "The suite is judged by its exit status alone, so a test that goes missing is not noticed."
