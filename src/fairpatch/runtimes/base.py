"""What a runtime is, and what all of them do alike."""

import errno
import json
import os
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from pydantic import ValidationError

from fairpatch.model.base import fingerprint, sha256_file
from fairpatch.model.bundle import Bundle
from fairpatch.model.errors import CannotRun
from fairpatch.model.run import Candidate, Run

MAX_REPORT = 256 << 20


class Capacity(NamedTuple):
    cores: int
    memory_mb: int

    @classmethod
    def of_this_machine(cls) -> "Capacity":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return cls(cores, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20)


class Runtime(Protocol):
    name: str
    isolates: bool
    """Whether a run has the bundle's own images and users, as under Harbor."""

    def prepare(self, bundle: Bundle, candidate: Candidate) -> str:
        """Build what running this candidate needs, and name exactly what that is, for the cache's key."""

    def run(self, bundle: Bundle, candidate: Candidate) -> Run: ...

    def image_digest(self, image: str) -> str | None: ...

    def close(self) -> None:
        """End every run that is under way."""


@runtime_checkable
class RunsJobs(Protocol):
    """A runtime that does its own scheduling, and takes many candidates at once."""

    def run_job(
        self, bundle: Bundle, candidates: Sequence[Candidate], at_once: int
    ) -> Generator[tuple[int, Run], None, None]: ...


def folder_hash(folder: Path) -> str:
    """Names, contents and executable bits. A link counts as where it points, and is not followed."""
    entries = []
    for path in sorted(folder.rglob("*")):
        content = str(path.readlink()) if path.is_symlink() else sha256_file(path) if path.is_file() else ""
        entries.append((path.relative_to(folder).as_posix(), content, path.lstat().st_mode & 0o100))
    return fingerprint(entries)


def grader_flags(candidate: Candidate) -> list[str]:
    flags = {
        "--quick": candidate.quick,
        # No gate asks more of a wrong fix than that it is rejected.
        "--spare-suite": candidate.kind == "reject",
        "--trace": candidate.trace,
        "--survey": candidate.survey,
    }
    return [flag for flag, wanted in flags.items() if wanted]


def invalid(candidate: Candidate, output: str) -> Run:
    if os.strerror(errno.ENOSPC) in output:
        raise CannotRun(
            f"{candidate.name} could not be set up: the disk is full.", "Free some space, and try again."
        )
    return Run(
        candidate=candidate.name, outcome="invalid", detail=output.strip()[-1500:] or "it does not apply"
    )


def native_run(candidate: Candidate, logs: dict[str, bytes], output: str) -> Run:
    """The run that fairpatch's grader left in its log folder. As under Harbor, the reward alone decides."""
    reward = read_reward(logs)
    try:
        report: dict[str, Any] = json.loads(logs["report.json"])
        told = {key: report[key] for key in Run.model_fields if report.get(key) is not None}
        run = Run.model_validate({**told, "candidate": candidate.name})
    except (KeyError, ValueError, ValidationError):
        detail = f"the grader left no report: {output.strip()[-1500:]}"
        run = Run(candidate=candidate.name, outcome="void", detail=detail)
    if candidate.survey:
        return run
    return run.model_copy(update={"outcome": outcome_of(reward)})


def read_reward(logs: dict[str, bytes]) -> float | None:
    """As Harbor reads it: reward.json wins over reward.txt."""
    try:
        if "reward.json" in logs:
            rewards = json.loads(logs["reward.json"])
            return float(rewards["reward"] if len(rewards) > 1 else next(iter(rewards.values())))
        return float(logs["reward.txt"])
    except (KeyError, ValueError, TypeError, AttributeError, StopIteration):
        return None


def outcome_of(reward: float | None) -> str:
    return "void" if reward is None else "accept" if reward >= 1 else "reject"


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
