"""A Harbor task on disk, as far as running it needs."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Container:
    """Where the agent or the verifier runs."""

    context: Path
    """The folder of its Dockerfile."""
    cpus: float | None
    memory_mb: int | None
    image: str | None = None
    """A ready image, to use in place of the Dockerfile."""
    workdir: str | None = None
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Phase:
    """The agent's turn, or the verifier's."""

    user: str | None
    seconds: float
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    agent_container: Container
    verifier_container: Container | None
    """None where the verifier shares the agent's container."""
    agent: Phase
    verifier: Phase
    artifacts: tuple[str, ...]
    native: bool = False
    """Compiled by this fairpatch just now, so that its grader's flags and report can be relied on."""
    needs_engine: str | None = None
    """Why the local runtime cannot stand in for its images."""
