"""`judge` for plain tasks. The panel's answers go beside the audit's evidence, never into the task."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from fairpatch.harbor.config import CONFIG_FILE
from fairpatch.model.errors import FairpatchError, InputError
from fairpatch.model.evidence import CHECK_FILE, Evidence
from fairpatch.model.options import RunOptions
from fairpatch.model.panel import Estimate, Panel
from fairpatch.model.reading import read_json
from fairpatch.model.settings import SETTINGS_FILE, read_settings
from fairpatch.model.task import find_folders
from fairpatch.panels.bench import Bench, Secret, seat
from fairpatch.panels.budget import OverBudget
from fairpatch.panels.calls import CallOptions
from fairpatch.panels.panel import convene
from fairpatch.runtimes.engine import NoImage
from fairpatch.workflows.judge import judge_all, judge_subject
from fairpatch.workflows.plain import store
from fairpatch.workflows.plain.subject import (
    AuditOptions,
    inputs_of,
    is_plain,
    open_plain_runner,
    read_subject,
    try_reference,
    with_project,
)
from fairpatch.workflows.steps.runner import Progress, Runner

Result = Panel | Estimate | FairpatchError


def judge_any(
    paths: Sequence[Path], out: Path | None, running: RunOptions, asking: CallOptions, progress: Progress
) -> Generator[tuple[Path, Path | None, Result], None, None]:
    """Each task's folder, its folder under `out` if it is a plain one, and its result."""
    plain = [path for path in paths if is_plain(path)]
    if own := [path for path in paths if path not in plain]:
        if out:
            raise InputError(f"--out is for plain Harbor tasks, and {own[0]} holds none.", "Leave it out.")
        with closing(judge_all(own, running, asking, progress)) as results:
            yield from ((folder, None, result) for folder, result in results)
    if plain:
        yield from _judge_plain(find_folders(plain, CONFIG_FILE), out, running, asking, progress)


def _judge_plain(
    folders: list[Path], out: Path | None, running: RunOptions, asking: CallOptions, progress: Progress
) -> Iterator[tuple[Path, Path | None, Result]]:
    """`out` is by default where each task was last audited to."""
    fresh = store.homes_in(out, folders) if out else {}
    with ExitStack() as stack:
        runner = cache(lambda: stack.enter_context(open_plain_runner(running, progress)))
        for folder, audited in store.audited(folders, out).items():
            home = audited or fresh.get(folder)
            try:
                if home is None:
                    raise InputError(
                        "The panel's answers cannot go into a plain task.", "Give a folder with --out."
                    )
                yield folder, home, _judge(folder, home, _bench(folder, home, asking), runner)
            except FairpatchError as error:
                yield folder, home, error
                if isinstance(error, OverBudget):
                    return


def _judge(folder: Path, home: Path, bench: Bench, runner: Callable[[], Runner]) -> Panel | Estimate:
    inputs, given, evidence = inputs_of(folder), AuditOptions(), None
    if (home / store.RECORD_FILE).exists():
        record = store.read_record(home)
        if record.folder != str(folder):
            raise InputError(f"{home} holds the audit of {record.folder}.", "Give --out another folder.")
        given = AuditOptions(record.reward_key, record.project)
        with suppress(InputError):
            evidence = read_json(home / CHECK_FILE, Evidence, "")
    subject = read_subject(folder, home.name, given)
    if not subject.bundle.unrunnable:
        with suppress(NoImage):
            subject, _ = try_reference(with_project(subject, runner(), given), runner())
    subject = replace(subject, flaw=replace(subject.flaw, upstream=store.stored_upstream(home)))
    # A judge's patch shows something only where the reference, as a patch, is accepted.
    run = partial(runner().run, subject.bundle) if subject.reference else None
    if bench.options.dry_run:
        return Estimate(
            task=subject.name, usage=convene(bench, subject, {}, run)[0].usage, warnings=bench.warnings
        )
    gates = evidence.gates if evidence and evidence.inputs == inputs else []
    panel = judge_subject(bench, subject, inputs, home / store.PANEL_FOLDER, run, gates)
    if evidence:
        store.write_page(home)
    return panel


def _bench(task: Path, home: Path, asking: CallOptions) -> Bench:
    file = _own_settings(task, home)
    settings = read_settings(file)
    secret = Secret(f"{home.name} is not in the public split", "List it under `splits: {public: [...]}`")
    return seat(settings, file, asking, None if settings.splits.of(home.name) == "public" else secret)


def _own_settings(task: Path, home: Path) -> Path | None:
    """Settings name commands to run and servers to send keys to, so those that came with a task are not read."""
    checkout = next((folder for folder in task.parents if (folder / ".git").exists()), task)
    for start in (home.parent, Path.cwd()):
        for folder in (start, *start.parents):
            in_a_task = any((each / CONFIG_FILE).exists() for each in (folder, *folder.parents))
            if (folder / SETTINGS_FILE).is_file() and not in_a_task and not folder.is_relative_to(checkout):
                return folder / SETTINGS_FILE
    return None
