"""How to run candidates."""

from dataclasses import dataclass
from typing import Literal, get_args

from .errors import InputError

RuntimeName = Literal["auto", "docker", "local", "harbor"]


@dataclass(frozen=True)
class RunOptions:
    runtime: RuntimeName = "auto"
    jobs: int | None = None
    fresh: bool = False
    sandbox: bool = True
    max_generated: int | None = None
    """At most this many candidates of each generated kind, in place of the usual caps."""
    harbor_arguments: tuple[str, ...] = ()
    """Passed to `harbor run` as they are."""

    def __post_init__(self) -> None:
        if self.runtime not in (known := get_args(RuntimeName)):
            raise InputError(f"There is no runtime {self.runtime!r}.", f"Choose one of {', '.join(known)}.")
