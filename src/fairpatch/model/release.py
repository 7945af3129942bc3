"""A release's manifest, and what `publish` and `verify` report."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from .base import Model
from .settings import Split
from .signoff import SignOff

MANIFEST_FILE = "manifest.json"
SEALED_FILE = "sealed.json"
CARD_FILE = "README.md"
TASKS_FOLDER = "tasks"

WORD = r"[A-Za-z0-9][A-Za-z0-9._-]*"


class ReleasedTask(Model):
    name: str
    harbor_name: Annotated[str, Field(pattern=f"^{WORD}/{WORD}$")]
    digest: str
    salt: str | None = None
    """Opens the public release's commitment to a held-out task."""
    signoffs: list[SignOff]

    @property
    def path(self) -> str:
        return f"{TASKS_FOLDER}/{self.harbor_name.partition('/')[2]}"


class Changes(Model):
    since: str | None
    """The previous version."""
    added: list[str]
    changed: list[str]
    withdrawn: list[str]


class Label(Model):
    format: Literal[1] = 1
    name: str
    version: str
    split: Split


class Manifest(Label):
    org: str
    canary: str
    signoffs: PositiveInt
    """How many the set asked for."""
    changes: Changes
    tasks: list[ReleasedTask]
    commitments: list[str]
    """One for each held-out task, sorted."""
    files: dict[str, str]
    """The hash of every file but this one."""


class Sealed(Label):
    """All that may be said in the open of a held-out release."""

    digest: str
    """The hash of the manifest inside."""
    commitments: list[str]
    recipients: list[str]
    archive: str | None


class Record(Label):
    """A version that the set has released."""

    digest: str
    tasks: dict[str, str]
    changes: Changes


class Ledger(Model):
    releases: list[Record] = []


class Published(Record):
    out: str
    to: str | None
    commitments: int
    warnings: list[str]


class Verification(Label):
    verified: bool
    digest: str
    signed_by: dict[str, list[str]]
    """For each task, the people whose approvals count."""
    problems: list[str]
    warnings: list[str]
