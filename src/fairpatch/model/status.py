"""Where a task stands on its way to a release."""

from typing import Literal

from .base import Model
from .settings import Split

State = Literal["draft", "failing", "checked", "judged", "signed", "stale", "rejected"]


class Row(Model):
    task: str
    state: State
    detail: str
    next: str
    changed: list[str] = []
    """For a stale task, the files that made it so."""
    signed_by: list[str]
    """The people whose approvals count."""
    signoffs_needed: int
    problems: list[str]
    """Each sign-off that does not count, and why."""
    split: Split | None
    cwe: list[int]
    language: str
