"""evidence/panel.json: what the judges answered."""

from typing import Literal

from .base import Model
from .run import Expected, Run

PANEL_FILE = "panel.json"


class Quote(Model):
    file: str
    text: str


class Claim(Model):
    """A patch that a judge wrote to make its point, and what the verifier made of it."""

    kind: Literal["correct-but-rejected", "wrong-but-accepted", "from-memory"]
    status: Literal["confirmed", "refuted", "not-run"]
    predicted: Expected
    description: str
    patch: str | None = None
    """Where the patch is saved, relative to the evidence folder."""
    run: Run | None = None


class Vote(Model):
    judge: str
    verdict: Literal["pass", "fail", "abstain"]
    reason: str
    """For an abstention, its cause."""
    quotes: list[Quote] = []
    claims: list[Claim] = []


class Answer(Model):
    question: int
    verdict: Literal["pass", "fail", "open"]
    """`open` where the panel has no quorum."""
    votes: list[Vote]
    dissent: list[str] = []
    """The judges who voted against the verdict."""


class Panel(Model):
    format: Literal[1] = 1
    task: str
    tool_version: str
    inputs: dict[str, str]
    questions: list[Answer]
    warnings: list[str] = []
