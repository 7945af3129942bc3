"""`judge`: ask the panel the six questions, run its claims, and store its answers as evidence."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from os import PathLike
from pathlib import Path

from fairpatch.model.errors import FairpatchError, InputError
from fairpatch.model.evidence import CHECK_FILE, Evidence
from fairpatch.model.gate import Gate
from fairpatch.model.options import RunOptions, RuntimeName
from fairpatch.model.panel import PANEL_FILE, Estimate, Panel
from fairpatch.model.reading import read_json
from fairpatch.model.settings import find_settings
from fairpatch.model.subject import Subject
from fairpatch.model.task import Task, find_folders
from fairpatch.panels.bench import Bench, Secret, seat
from fairpatch.panels.budget import Budget, OverBudget
from fairpatch.panels.calls import CallOptions
from fairpatch.panels.claims import CLAIM_FILES, CLAIMS_FOLDER, RunCandidates
from fairpatch.panels.panel import convene
from fairpatch.storage import write_file, write_model
from fairpatch.workflows.review import write_task_page
from fairpatch.workflows.steps.runner import Progress, Runner, open_runner
from fairpatch.workflows.steps.subject import exclusive, subject_of


def judge(
    path: str | PathLike[str],
    *,
    runtime: RuntimeName = "auto",
    jobs: int | None = None,
    fresh: bool = False,
    sandbox: bool = True,
    budget: float | None = None,
    ask_again: bool = False,
) -> Panel:
    """Judge one task, as `fairpatch judge` does. A failed question is a result, not an error.

    `budget` is in US dollars. `fresh` uses no cached run, and `ask_again` no cached reply.
    """
    task = Task.open(Path(path))
    bench = _bench(task, CallOptions(Budget.of(budget), ask_again))
    with open_runner(RunOptions(runtime, jobs, fresh, sandbox)) as runner:
        return _judge_task(task, bench, runner)


def judge_all(
    paths: Sequence[Path], running: RunOptions, asking: CallOptions, progress: Progress
) -> Generator[tuple[Path, Panel | Estimate | FairpatchError], None, None]:
    """One task after another, since one task's calls already fill a judge's `concurrency`."""
    work = _estimate_task if asking.dry_run else _judge_task
    with ExitStack() as stack:
        runner = cache(lambda: stack.enter_context(open_runner(running, progress)))
        for folder in find_folders(paths):
            try:
                task = Task.open(folder)
                yield folder, work(task, _bench(task, asking), runner())
            except FairpatchError as error:
                yield folder, error
                if isinstance(error, OverBudget):
                    return


def judge_subject(
    bench: Bench,
    subject: Subject,
    inputs: dict[str, str],
    evidence_folder: Path,
    run: RunCandidates | None,
    gates: Sequence[Gate] = (),
) -> Panel:
    """Judge any subject, whoever made it. `panels.bench.seat` makes a bench from a set's settings."""
    panel, patches = convene(bench, subject, inputs, run, gates)
    # In this order, panel.json never names a patch that is not there.
    for name, patch in patches.items():
        write_file(evidence_folder / name, patch)
    write_model(evidence_folder / PANEL_FILE, panel)
    for file in (evidence_folder / CLAIMS_FOLDER).glob(CLAIM_FILES):
        if f"{CLAIMS_FOLDER}/{file.name}" not in patches:
            file.unlink()
    return panel


def _judge_task(task: Task, bench: Bench, runner: Runner) -> Panel:
    with exclusive(task, runner):
        # Hashed before they are read, so that an edit in between outdates the evidence.
        inputs = task.inputs()
        subject = subject_of(Task.open(task.folder), runner)
        inputs |= {name: digest for name, digest in task.inputs().items() if name == task.lock_file.name}
        checks = _checks(task)
        gates = next((check.gates for check in checks if check.inputs == inputs), [])
        run = partial(runner.run, subject.bundle)
        panel = judge_subject(bench, subject, dict(sorted(inputs.items())), task.evidence_folder, run, gates)
        if checks:
            write_task_page(task)
        return panel


def _estimate_task(task: Task, bench: Bench, runner: Runner) -> Estimate:
    # The claims of cached replies are run, since the later prompts depend on them.
    with exclusive(task, runner):
        subject = subject_of(task, runner)
        panel, _ = convene(bench, subject, {}, partial(runner.run, subject.bundle))
    return Estimate(task=task.name, usage=panel.usage, warnings=bench.warnings)


def _bench(task: Task, asking: CallOptions) -> Bench:
    secret = Secret(f"{task.name} is not in the public split", "List it under `splits: {public: [...]}`")
    public = task.settings.splits.of(task.name) == "public"
    if public and (namesake := _namesake(task)):
        public, secret = False, Secret(f"{task.name} is also the name of {namesake}", "Rename one of them")
    return seat(task.settings, task.settings_file, asking, None if public else secret)


def _namesake(task: Task) -> Path | None:
    """A split lists names, so it cannot tell a public task from a secret draft of the same name."""
    folders = find_folders([task.settings_file.parent]) if task.settings_file else []
    others = (folder for folder in folders if folder.name == task.name and folder != task.folder)
    return next((folder for folder in others if find_settings(folder) == task.settings_file), None)


def _checks(task: Task) -> list[Evidence]:
    """The stored check and the preview. A damaged one is for `check` to mend, and does not stop the panel."""
    checks = []
    for folder in (task.evidence_folder, task.build_folder):
        with suppress(InputError):
            checks.append(read_json(folder / CHECK_FILE, Evidence, ""))
    return checks
