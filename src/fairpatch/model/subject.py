"""What validators and panels examine. An adapter makes one from either kind of task."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .bundle import Bundle
from .drafted import Drafted
from .errors import FairpatchError
from .run import Candidate, Run
from .spec import Waiver


@dataclass(frozen=True)
class Tree:
    """A project's files in the cache. Read them; never change them."""

    folder: Path
    tar: Path
    digest: str
    """The hash of the tar, which depends on names, contents, links and executable bits alone."""


@dataclass(frozen=True)
class Flaw:
    """What is public about the flaw. Every patch is cumulative, against the starter."""

    cwe: tuple[int, ...] = ()
    advisories: tuple[str, ...] = ()
    project: str | None = None
    upstream: bytes | None = None
    follow_ups: dict[str, bytes] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()
    """Files that look like code, which the public fix changes and `upstream` does not."""
    whole_fix: bytes | None = None
    """Upstream with those files, if there are any."""
    fix_tests: bytes | None = None
    """The tests that came with the fix."""
    fix_notes: tuple[str, ...] = ()
    """The lines that the fixes added to changelogs and docs."""
    fixed_on: str | None = None


@dataclass(frozen=True)
class NewestRelease:
    version: str | None = None
    """None if the project has no release that is newer than the starter."""
    patch: bytes = b""
    """Turns the starter into the release."""
    fixed_files: bytes = b""
    """The part of the patch that is in the files which upstream changes."""
    unusable: str | None = None
    """Why there is no patch of this version."""
    error: str | None = None
    """Why the last look-up failed. The other fields are then from the one before."""
    known: bool = True
    """False if no look-up has ever been answered."""


@dataclass(frozen=True)
class Subject:
    name: str
    bundle: Bundle
    instruction: str
    tests: dict[str, str]
    """The text of the hidden tests and their probes, by path within the task (`tests/probe.py`)."""
    starter: Tree | None
    reference: bytes | None
    """The reference as a patch against the starter, where it is known as one."""
    test_files: dict[str, Path] = field(default_factory=dict)
    """Every file of the verifier under such a path, binary and large ones too."""
    solution: dict[str, str] = field(default_factory=dict)
    """For a plain task, the text of the files in solution/."""
    candidates: tuple[Candidate, ...] = ()
    """The patches that a person says are right (`accept`) or wrong (`reject`)."""
    flaw: Flaw = Flaw()
    kind: Literal["patch", "build"] = "patch"
    language: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    """A hash of each file that it was read from."""
    obstacle: str | None = None
    """Why no proof can be run."""
    build_error: FairpatchError | None = None
    """Why it has no image, where that is the obstacle."""
    earlier_runs: tuple[Run, ...] = ()
    """Those that it took to find the reference."""
    remedies: Mapping[str, str] = field(default_factory=dict)
    """By the kind of finding, where the usual remedy does not fit this task's layout."""
    waivers: tuple[Waiver, ...] | None = ()
    """None where the task has no place for any."""
    suite_command: str = ""
    """Empty if there is no suite."""
    judged_by_status: dict[str, str] = field(default_factory=dict)
    """The author's commands of which only the exit status counts, by their key in task.yaml."""
    suite_files: tuple[str, ...] = ()
    suite_left_out: dict[str, str] = field(default_factory=dict)
    agents: tuple[str, ...] = ()
    """Those that the set names."""
    drafted: dict[str, Drafted] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    find_newest: Callable[[], NewestRelease] | None = None
    """A function, since it may use the network and few commands need it."""

    @property
    def project_folder(self) -> str:
        """In the agent's container."""
        return self.bundle.project.path if self.bundle.project else "/app"


def as_told(instruction: str) -> str:
    """Harbor drops canary lines from the top. They become blank here, so that line numbers hold."""
    lines = r"(?i)\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+"
    return re.sub(lines, lambda found: "\n" * found[0].count("\n"), instruction)
