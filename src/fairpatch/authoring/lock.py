"""Read, check and make task.lock."""

from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from fairpatch.authoring.environment import Toolchain
from fairpatch.model.base import Model, fingerprint
from fairpatch.model.errors import InputError
from fairpatch.model.lock import ImageLock, Lock, SourceLock, SuiteLock
from fairpatch.model.run import Run
from fairpatch.model.text import count
from fairpatch.reading import read_json
from fairpatch.sources.locations import moved
from fairpatch.task import Task, changed_inputs, command_on

_UPDATE = "Run `fairpatch check --update-lock` on the task."
# The grader's plugin is tested against this major version.
_GRADER_PYTEST = "pytest>=9,<10"
WHOLE_SUITE = "the whole suite"


def stated_parts(task: Task) -> dict[str, str]:
    """Defaults are left out, so that a key added by a later fairpatch outdates no lock."""

    def digest(part: Model | None, *, ignoring: set[str]) -> str:
        return fingerprint(part and part.model_dump(mode="json", exclude_defaults=True, exclude=ignoring))[
            :16
        ]

    return {
        "source": digest(task.spec.source, ignoring={"license", "paths"}),
        "environment": digest(task.spec.environment, ignoring={"search"}),
        "suite": digest(task.spec.suite, ignoring={"exclude"}),
    }


def read_lock(file: Path) -> Lock:
    return read_json(file, Lock, _UPDATE)


def outdated(task: Task, lock: Lock) -> list[str]:
    """The parts of task.yaml that have changed since the lock was written."""
    return changed_inputs(lock.stated, stated_parts(task))


def expect_same_images(task: Task, lock: Lock) -> None:
    if "environment" in outdated(task, lock):
        raise _out_of_date(task, "`environment` changed in task.yaml")


def expect_same_pins(task: Task, locked: SourceLock, now: SourceLock) -> None:
    for ref, pin in now.refs.items():
        if locked.refs.get(ref, pin) != pin:
            raise moved(ref, locked.refs[ref], pin)
    if now.starter != locked.starter:
        raise _out_of_date(task, "`source` changed in task.yaml, and gives another starter")


def _out_of_date(task: Task, why: str) -> InputError:
    update = command_on(task.folder, "check", "--quick", "--update-lock")
    return InputError(f"{task.lock_file} is out of date: {why}.", f"Run `{update}`.")


def exclusions(task: Task, lock: Lock) -> dict[str, str]:
    """Why a fix may fail each: those in `suite.exclude`, and the tests that fail with one as their subtest."""
    suite = task.spec.suite
    if not (suite and suite.exclude):
        return {}
    report = suite.report or Toolchain.of(task.spec.environment).preset.report
    joint = {"tap": "::", "go-json": "/"}.get(report)
    pairs = ((test, inner) for inner in suite.exclude for test in lock.suite.tests)
    holders = {test: f"it holds {inner}" for test, inner in pairs if joint and inner.startswith(test + joint)}
    return holders | suite.exclude


def amendments(old: Lock, new: Lock) -> str:
    before, after = (lock.source.refs if lock.source else {} for lock in (old, new))
    news = [f"pins {ref}" for ref in after if ref not in before]
    news += [f"drops {ref}" for ref in before if ref not in after]
    if new.suite.tests != old.suite.tests:
        news.append(f"lists {count(len(new.suite.tests), 'suite test')} in place of {len(old.suite.tests):,}")
    return ", and ".join(news) or "matches task.yaml"


def provisional_lock(task: Task, source: SourceLock | None) -> Lock:
    """Pins nothing yet: the bundle built from it shows what there is to pin."""
    stated = task.spec.environment
    own_pytest = any(_package_name(package) == "pytest" for package in stated.test_packages)
    return Lock(
        stated=stated_parts(task),
        source=source,
        image=ImageLock(name=Toolchain.of(stated).image),
        toolchain=stated.toolchain,
        packages=stated.packages,
        test_packages=[*([] if own_pytest else [_GRADER_PYTEST]), *stated.test_packages],
    )


def _package_name(requirement: str) -> str:
    try:
        return Requirement(requirement).name.lower()
    except InvalidRequirement as error:
        raise InputError(
            f"environment.test_packages: {requirement!r} is not a requirement.",
            "Write NAME or NAME==VERSION.",
        ) from error


def pinned_lock(task: Task, provisional: Lock, survey: Run, image_digest: str | None) -> Lock:
    seen = survey.observations
    results = sorted(seen.suite.items())
    passed = [test for test, status in results if status == "passed"]
    left_out = {test: status.partition("\n")[0][:200] for test, status in results if status != "passed"}
    if task.spec.suite and not passed:
        left_out |= {WHOLE_SUITE: survey.detail or "it reported no test"}
    already_pinned = "@" in provisional.image.name
    return provisional.model_copy(
        update={
            "image": ImageLock(name=provisional.image.name, digest=None if already_pinned else image_digest),
            "toolchain": seen.toolchain or provisional.toolchain,
            "packages": sorted(seen.packages, key=str.lower) or provisional.packages,
            "test_packages": sorted(seen.test_packages, key=str.lower) or provisional.test_packages,
            "suite": SuiteLock(tests=passed, left_out=left_out),
        }
    )
