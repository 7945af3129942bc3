"""`try`: grade some patches, and keep them as candidates if asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairpatch.model.errors import InputError
from fairpatch.model.options import RunOptions
from fairpatch.model.run import Candidate, Expected, Run
from fairpatch.model.task import Task
from fairpatch.sources import patches
from fairpatch.storage import write_file
from fairpatch.workflows.runner import Progress, open_runner
from fairpatch.workflows.subject import exclusive, subject_of


@dataclass(frozen=True)
class Tried:
    run: Run
    kept: Path | None


def try_patches(
    folder: Path, files: Sequence[Path], keep: Expected | None, options: RunOptions, progress: Progress
) -> list[Tried]:
    task = Task.open(folder)
    contents = [patches.read_patch(file) for file in files]
    with open_runner(options, progress) as runner, exclusive(task, runner):
        subject = subject_of(task, runner)
        if subject.starter:
            contents = [patches.fit(content, subject.starter.folder) for content in contents]
        candidates = [
            Candidate(str(file), "trial", keep, content)
            for file, content in zip(files, contents, strict=True)
        ]
        runs = runner.run(subject.bundle, candidates)
    return [
        Tried(run, _keep(task, keep, file, content) if keep and run.outcome != "invalid" else None)
        for run, file, content in zip(runs, files, contents, strict=True)
    ]


def _keep(task: Task, expected: Expected, file: Path, content: bytes) -> Path:
    target = task.candidates_folder / expected / f"{file.stem}.patch"
    if not target.exists():
        write_file(target, content)
    elif target.read_bytes() != content and not target.samefile(file):
        raise InputError(f"{target} exists and holds another patch.", f"Rename {file}, or remove that one.")
    return target
