"""One module a provider, each with `async def send(judge, request, folder) -> Reply`."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, cast

from fairpatch.model.base import Model
from fairpatch.model.judge import Judge

REFUSED = "the judge refused"
CUT_OFF = "the reply was cut off at `max_output_tokens`"


@dataclass(frozen=True)
class Request:
    step: str
    question: int
    system: str
    prompt: str
    schema: dict[str, Any]


class Reply(Model):
    text: str
    unfinished: str | None = None
    """Why the text is no answer, however well formed it may look."""
    input_tokens: int | None = None
    output_tokens: int | None = None


class Failure(Exception):
    """No reply came.

    `busy` asks for backoff, after `wait` seconds where the server named a time.
    `lasting` means that the judge's other calls would fail in the same way.
    """

    def __init__(
        self, cause: str, *, busy: bool = False, wait: float | None = None, lasting: bool = False
    ) -> None:
        super().__init__(cause)
        self.busy, self.wait, self.lasting = busy, wait, lasting


class Provider(Protocol):
    async def send(self, judge: Judge, request: Request, folder: Path) -> Reply:
        """Make one call, with no retry and no deadline. `folder` holds fairpatch.yaml."""


def provider_of(judge: Judge) -> Provider:
    # An SDK takes seconds to import, which a run from the cache need not pay.
    return cast(Provider, importlib.import_module(f"{__name__}.{judge.provider}"))
