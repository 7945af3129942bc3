"""What a test asked of one side and what came of it: as data for programs, and as text for people."""

import contextlib
import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from .faults import Fault, clip
from .results import Completed, Raised, Result, Service
from .worker import pack

Reply = Result | Completed | Service | Fault
_MAX_VALUE = 16 << 10
_MAX_DEPTH = 150
UNDEFINED_NAME = re.compile(r"\b(NameError|UnboundLocalError|ReferenceError)\b")
_NOT_LOADED = re.compile(
    r"(?m)^(ModuleNotFound|Import|Indentation)Error: |^ +\^+\n+SyntaxError: (?!.*JSON)|: No module named "
    r"|: can't open file |: Cannot find (module|package) |Could not find or load main class"
)


@dataclass(frozen=True)
class Call:
    """The arguments of `call`, `run` or `serve`. It names no side, so the same one can go to any."""

    how: Literal["call", "run", "serve"]
    args: Sequence[Any]
    kwargs: dict[str, Any] = field(default_factory=dict)
    probe: str = ""
    function: str = ""

    def __str__(self) -> str:
        shown = (*self.args, self.kwargs["stdin"]) if self.kwargs.get("stdin") else self.args
        return f"{self.function or self.how}({', '.join(map(repr, shown))})"


def describe(history: list[tuple[Call, Reply]]) -> tuple[str, str]:
    """What was asked in some calls, and what the code did: a line a call."""
    asked = "\n".join(clip(str(call)) for call, _ in history)
    return asked, "\n".join(clip(str(reply)) for _, reply in history)


def record(side: str, call: Call, reply: Reply) -> dict[str, Any]:
    """An entry of a case's `calls` in the report."""
    given = {name: os.fspath(v) if isinstance(v, os.PathLike) else v for name, v in call.kwargs.items() if v}
    return {
        **vars(call),
        "side": side,
        "args": [_data(argument) for argument in call.args],
        "kwargs": {name: _data(value) for name, value in given.items()},
        "reply": reply_data(reply),
    }


def reply_data(reply: Reply) -> dict[str, Any]:
    match reply:
        case Fault():
            return {"kind": reply.kind, "message": clip(str(reply))}
        case Result(raised=Raised() as raised):
            flags = {
                "slip": raised.is_slip,
                "wrong_arguments": raised.is_about_arguments,
                "in_probe": raised.in_probe,
            }
            return {"kind": "raised", "type": clip(raised.type), "message": clip(raised.message), **flags}
        case Result():
            return {"kind": "returned", "value": _data(reply.value)}
        case Completed():
            status, said = int(reply.returncode), errors(reply.stderr)
            # A shell gives these two for a command that it cannot start.
            slip = status in (126, 127) or (status != 0 and said["slip"])
            return {"kind": "exited", "status": status, "stdout": _data(reply.stdout), **said, "slip": slip}
    return {"kind": "serving"}


def errors(stderr: bytes) -> dict[str, Any]:
    """The end of a program's stderr, and whether it tells of a slip or of code that was never loaded."""
    text = stderr[-4000:].decode(errors="replace")
    raised = (Raised(*found) for found in re.findall(r"(?m)^(\w*Error): (.*)", text))
    slip = bool(_NOT_LOADED.search(text)) or any(each.is_slip or each.is_about_arguments for each in raised)
    return {"stderr": text[-1000:], "slip": slip}


def lacks_a_name(reply: Reply) -> bool:
    """Whether the code used a name that is not defined. A probe may also return the exception that it caught."""
    match reply:
        case Result(raised=Raised() as raised):
            said = raised.type
        case Completed():
            said = (reply.stdout[-1000:] + reply.stderr[-1000:]).decode(errors="replace")
        case _:
            said = str(reply)
    return bool(UNDEFINED_NAME.search(said))


def _data(value: Any) -> Any:
    """JSON that any reader takes, and that is equal only for equal values."""
    try:
        text = json.dumps(pack(value), ensure_ascii=False)
    except RecursionError:
        return {"$sha256": None}
    if len(text) > _MAX_VALUE:
        return {"$sha256": hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()}
    # Strict readers refuse a lone surrogate, NaN and deep nesting.
    with contextlib.suppress(ValueError):
        if text.count("[") + text.count("{") <= _MAX_DEPTH:
            return json.loads(json.dumps(pack(value), ensure_ascii=False, allow_nan=False).encode())
    return {"$json": json.dumps(pack(value))}
