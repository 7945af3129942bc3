"""What the grader is told, and where things are."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

# No user of a host has these ids, so nothing of the host's can be signalled or counted with them.
APP_UID = 61001
STARTER_UID = 61002
SWEEPER_UID = 61003

# A root-owned file of the agent's image, which Harbor carries over beside /app.
RECEIPT = "/var/lib/workspace/ready"
# In /tests, for `--replay`: patches, each with batches of calls.
REPLAY_FILE = "replay.json"
# For `--reach`, a marked submission prints this and a number on stderr.
MARKER = "fairpatch-reached-"


@dataclass(frozen=True)
class BuildConfig:
    """project.json: how the code is built and run."""

    variables: dict[str, str]
    build: str | None
    warm: str | None
    """Run on the starter while the image is built, to fill the build caches."""
    clean: list[str]
    """Names of build products, which are removed from a submission so that its source is what counts."""
    fatal_output: str | None
    """A pattern, such as a sanitizer's report, that fails a test when it appears on stderr."""
    freeze: str | None
    """Prints the installed packages, one a line."""
    warm_submission: str | None = None
    """Run after `warm`, in the submission's place alone: only there is the suite ever built."""
    drivers: dict[str, str] = field(default_factory=dict)
    """For a probe's suffix, the command that builds $SOURCE against the project, as $PROGRAM."""
    forbidden: str | None = None
    """A pattern that a submission may not add to a file, since it would turn a sanitizer off."""
    test_files: list[str] = field(default_factory=list)
    """Names of tests. Those that a submission adds are removed."""
    build_files: dict[str, str] = field(default_factory=dict)
    """For a build file's name, what a fix may need to add to it. For the suite, other changes are undone.

    In the pattern, @ADDED@ matches the name of a file that the submission adds, less its suffix.
    """


@dataclass(frozen=True)
class Suite:
    run: str
    report: str
    files: list[str]
    runner_files: list[str]
    """Names that steer a test runner from anywhere in the tree. They are made as in the starter."""
    runner_shadows: list[str]
    """Names that would be imported in the runner's place. They go, unless the starter has them."""
    tests: list[str]
    left_out: list[str]
    """The starter did not pass them. A fix may fail these, and those that the task has `excluded`."""
    excluded: list[str]

    @property
    def paths(self) -> list[str]:
        """Unlike a runner's file, one of the suite's is named by its path even where that has no slash."""
        return [f"/{path}" for path in self.files]


@dataclass(frozen=True)
class Rules:
    """rules.json: what is graded. It is apart from project.json so that a change to it rebuilds nothing."""

    seconds: float
    call_seconds: float
    starter_loads: bool
    """False where the agent writes the program, so that there is nothing yet for a probe to load."""
    suite: Suite | None


@dataclass
class Setting:
    """The command line, the two files above, and the folders that follow from them."""

    tests: Path
    root: Path
    deps: Path
    one_user: bool = False
    memory_mb: int | None = None
    quick: bool = False
    settle: bool = False
    spare_suite: bool = False
    memo: bool = False
    trace: bool = False
    survey: bool = False
    replay: bool = False
    reach: bool = False

    def __post_init__(self) -> None:
        self.hidden = self.tests / "hidden"
        self.app = self.root / "app"
        self.logs = self.root / "logs" / "verifier"
        self.receipt = self.root / RECEIPT.lstrip("/")
        self.work = self.root / "grading"
        self.private = self.work / "private"
        self.pristine = self.private / "pristine"
        self.markers = self.private / "markers"
        self.products = self.private / "products.json"
        """The folders that the starter's build made."""
        self.started = self.private / "started"
        """Made before the hidden tests are loaded."""
        self.snapshot = self.private / "snapshot"
        self.suite_build_files = self.private / "build-files"
        """What the suite gets in place of the submission's build files."""

    @cached_property
    def project(self) -> BuildConfig:
        return BuildConfig(**json.loads((self.tests / "project.json").read_bytes()))

    @cached_property
    def rules(self) -> Rules:
        data = json.loads((self.tests / "rules.json").read_bytes())
        return Rules(**data | {"suite": data["suite"] and Suite(**data["suite"])})
