"""Candidates, and what the verifier made of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from .base import Model, canonical

Kind = Literal[
    "starter",
    "reference",
    "upstream",
    "follow-up",
    "accept",
    "reject",
    "mutant",
    "rewrite",
    "over-fix",
    "tampering",
    "trial",
]
Expected = Literal["accept", "reject"]
Outcome = Literal["accept", "reject", "void", "invalid"]
RejectReason = Literal["security", "keeps", "suite", "build", "timeout"]
Mark = Literal["security", "keeps"]
# From an earlier run of the same submission under other hidden tests. Each includes those before it.
Reuse = Literal["nothing", "suite", "tests"]


@dataclass(frozen=True)
class Candidate:
    """A submission to grade. With neither patch nor script nor solution, it is the untouched starter."""

    name: str
    kind: Kind
    expected: Expected | None
    patch: bytes | None = None
    """Against the starter, as `git apply` takes it."""
    script: str | None = None
    """Bash, run as the agent in the agent's image, after the patch if there is one."""
    solution: bool = False
    """Run the bundle's own solve.sh."""
    description: str = ""
    diff: str | None = None
    """What to show a reader, where that is not the patch: a mutant against the reference, say."""
    repeat: int = 1
    quick: bool = False
    """Stop at the first failure."""
    settle: bool = False
    """Stop at the first failure of a security test, which settles the reason too."""
    reuse: Reuse = "nothing"
    """`tests` is for a preview alone, since a test may depend on what the ones before it did."""
    memo: str | None = None
    """What it is to reuse. The scheduler fills this in."""
    spare_suite: bool = False
    """Run the suite only if the hidden tests pass."""
    trace: bool = False
    """Record what the submission did in every case."""
    survey: bool = False
    """Grade nothing: only report the installed packages and what the suite does."""
    replay: str | None = None
    """Grade nothing: only make some calls on some patches, given as JSON, and report the replies."""
    reach: bool = False
    """Grade nothing: run the hidden tests, and report the markers that the submission printed."""
    fault: str | None = None
    """Bash that breaks the verifier's own set-up just before it starts, to see what it does then."""


@dataclass(frozen=True)
class Stage:
    """Candidates that run side by side. A *plan* is a list of stages."""

    title: str
    candidates: Sequence[Candidate]
    why_to_stop: Callable[[list["Run"]], str | None] = lambda _: None
    """Asked with all runs so far, when this stage is done."""
    again: Callable[[list["Run"]], Sequence[Candidate]] = lambda _: ()
    """Those whose runs stopped too early to show what is needed. Their new runs replace the old."""


class Tally(Model):
    """The cases of one hidden test, or the tests of the suite."""

    mark: Mark | None = None
    passed: int = 0
    failed: int = 0
    errors: int = 0
    """How many of the failed never reached an assertion: a skip, or an error in loading or set-up."""
    not_run: int = 0
    example: str | None = None
    """The first failing case."""
    error: str | None = None
    """The first of the errors."""
    failing: list[str] = []
    """The ids of the failing cases: the first 20 for a hidden test, all of them for the suite."""
    pattern: str | None = None
    """A hash of which cases passed, by which runs are compared."""


class Reply(Model):
    """What came of a call. The kinds after `serving` are no answer, and fail the case."""

    kind: Literal["returned", "raised", "exited", "serving", "load", "crash", "hang", "limit", "unreadable"]
    value: Any = None
    type: str = ""
    message: str = ""
    slip: bool = False
    """A mistake such as a NameError, which nobody means as a refusal."""
    wrong_arguments: bool = False
    """The arguments do not fit the function. A fix may mean that."""
    in_probe: bool = False
    """The probe's own line raised it, or compiled code that this line calls."""
    status: int | None = None
    stdout: Any = None
    stderr: str = ""
    """Its end."""

    @property
    def behaviour(self) -> bytes:
        """Equal for two replies that differ at most in the words of an error."""
        return canonical([self.kind, self.value, self.type, self.status, self.stdout])


class Call(Model):
    """One `call`, `run` or `serve` of a hidden test. For the last two, `args` holds the command line.

    Values are JSON. What it cannot hold is tagged: `$bytes` (base64), `$pairs` (keys that are not text),
    `$json` (as text, for NaN, a lone surrogate or deep nesting) and `$sha256` (in place of over 16 KB).
    """

    side: Literal["submission", "starter"]
    how: Literal["call", "run", "serve"]
    probe: str = ""
    function: str = ""
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    reply: Reply


class Case(Model):
    passed: bool
    asked: str = ""
    did: str = ""
    """With `asked`, the submission's first three calls, for people to read."""
    calls: list[Call] = []
    """In order: the first 100 to each side."""

    @property
    def replies(self) -> list[Reply]:
        """The submission's."""
        return [call.reply for call in self.calls if call.side == "submission"]


class Signs(Model):
    """Why a run on a plain verifier may have gone wrong."""

    void: Literal["no-reward", "bad-reward", "set-up"] | None = None
    """None for a time limit, and where the user must say which reward counts."""
    status: int | None = None
    """That of test.sh."""
    offline: list[Literal["agent", "verifier"]] = []
    """The turns whose output shows that they tried the network in vain."""
    failed_a_test: bool = False
    """The tests ran, and failed for something else than a missing download."""
    refused: list[str] = []
    unreachable: list[str] = []
    """Hosts, by the proxy's log."""


class Observations(Model):
    """What a run tells the workflows, and is too long or too repetitive for the evidence."""

    signs: Signs = Signs()
    quotes: dict[str, list[str]] = {}
    unreached: list[str] = []
    """The tests that passed without a call to the submission or a look at its folder."""
    unasserting: list[str] = []
    """The tests with no assertion, of their own or in a helper or a fixture."""
    cases: dict[str, dict[str, Case]] = {}
    """Test, then case id. Only for a traced candidate."""
    suite: dict[str, str] = {}
    """Each suite test's status. Only for a survey."""
    unlocked: list[str] = []
    """A few of the suite's tests that passed, and that are not locked."""
    replies: list[list[list[Reply]]] = []
    """Of a replay: by patch, then by batch, as far as there was time."""
    markers: list[int] = []
    toolchain: list[str] = []
    packages: list[str] = []
    test_packages: list[str] = []
    starter_broken: bool = False
    """The run is void because the starter itself does not load."""
    undefined_name: bool = False
    """The failure that the run's detail shows came from a name that is not defined."""
    output: str = ""
    """What the last call of that failure printed, and where it raised."""
    reused: Reuse = "nothing"
    memo: str = ""
    """What a later run of this submission may reuse."""
    transient: bool = False
    """The grader or the starter met an error, which the machine could have caused as well as the submission."""
    second_try: bool = False
    """It passed, but only after a first run had timed out."""


class Run(Model):
    candidate: str
    kind: Kind = "trial"
    expected: Expected | None = None
    outcome: Outcome
    reason: RejectReason | None = None
    detail: str | None = None
    """Why it is void or invalid, or the first thing that failed."""
    seconds: float = 0
    cached: bool = False
    repeat: int = 1
    description: str = ""
    diff: str | None = None
    tests: dict[str, Tally] = {}
    suite: Tally | None = None
    rewards: dict[str, float] = {}
    """All that a plain verifier wrote."""
    observations: Observations = Field(default=Observations(), exclude=True, repr=False)

    @property
    def surprising(self) -> bool:
        return self.expected is not None and self.outcome != self.expected

    @property
    def tells(self) -> bool:
        """A candidate that does not apply or build says nothing about the tests, either way."""
        return self.outcome in ("accept", "reject") and self.reason != "build"

    def failures(self, mark: Mark) -> dict[str, Tally]:
        """The tests with this mark that the submission itself failed, errors aside."""
        tallies = self.tests.items()
        return {name: tally for name, tally in tallies if tally.mark == mark and tally.failed > tally.errors}
