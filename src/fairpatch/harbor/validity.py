"""What would keep Harbor from loading a task, or from handing the submission to its verifier."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fairpatch.harbor.config import Config, read_config
from fairpatch.model.errors import InputError
from fairpatch.model.reading import read_text

Problem = tuple[str, str]


def problems(folder: Path) -> Iterator[Problem]:
    """Each problem, with its remedy."""
    try:
        config = read_config(folder)
    except InputError as error:
        yield error.problem, error.remedy
        return
    instruction = folder / "instruction.md"
    if not instruction.is_file() or not read_text(instruction).strip():
        yield "instruction.md is missing or empty", "Write what the agent is asked to do."
    if not config.environment.docker_image and not _defines_container(folder / "environment"):
        yield "environment/ has no Dockerfile", "Add one, or set environment.docker_image in task.toml."
    if not (folder / "tests" / "test.sh").is_file():
        yield "tests/test.sh is missing", "Add the script that writes /logs/verifier/reward.txt."
    for path in sorted(folder.rglob("*")):
        if path.is_symlink() and not path.resolve().is_relative_to(folder.resolve()):
            yield f"{path.relative_to(folder)} is a link that leaves the task", "Put a copy in its place."
    if config.verifier.separate:
        yield from _handover_problems(folder, config)


def _defines_container(context: Path) -> bool:
    return any((context / name).is_file() for name in ("Dockerfile", "docker-compose.yaml"))


def _handover_problems(folder: Path, config: Config) -> Iterator[Problem]:
    if not config.artifact_paths:
        yield (
            "the verifier is separate and `artifacts` is empty, so it never sees the submission",
            "List the project's folder in the top-level `artifacts` of task.toml.",
        )
    for source in config.artifact_paths:
        path, logs = PurePosixPath(source), PurePosixPath("/logs/verifier")
        if path.is_relative_to(logs) or logs.is_relative_to(path):
            yield f"the artifact {source} overlaps {logs}", "List only the submission in `artifacts`."
    dockerfile = folder / "tests" / "Dockerfile"
    if dockerfile.is_file() and not re.search(r"(?im)^\s*(COPY|ADD)\s", read_text(dockerfile)):
        yield "tests/Dockerfile copies nothing, so /tests/test.sh is missing", "Add `COPY . /tests`."
