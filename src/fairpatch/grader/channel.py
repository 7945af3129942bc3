"""The grader's end of the line to a worker. Every reply has a size cap, and one deadline for all of it."""

import json
import os
import re
import select
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .drivers import worker_of
from .faults import Fault, FaultKind
from .processes import Process
from .results import Raised, Result
from .roles import Role
from .words import Words
from .worker import pack, spell, unpack

MAX_REPLY = 16 << 20
# Loading has time of its own, so that a slow import is not taken for a slow call.
LOAD_SECONDS = 60

# A probe's suffix, its interpreter, and the worker that this runs.
WORKERS = {
    ".py": ("python3", "worker.py"),
    **dict.fromkeys((".js", ".cjs", ".mjs", ".ts", ".cts", ".mts"), ("node", "worker.js")),
}
_CLAIMABLE: tuple[FaultKind, ...] = ("load", "limit", "unreadable")
# The innermost frame. Python knows a probe by its bare name, and worker.js adds a number to that.
# A probe's mocks and libraries of assertions count as the probe.
_IN_A_PROBE = re.compile(
    r"at .*((\(probe[^/]*\.py|/probe[^/]*-\d+\.\w+):\d"
    r"|/python[\d.]+/unittest/|-packages/(mock|_pytest)/|/node_modules/(chai|sinon)/)"
)


class Channel:
    """To a worker that loads any probe of its language, and speaks worker.py's protocol."""

    spent = False
    """The worker has ended with its last reply."""

    def __init__(self, role: Role, probe: Path) -> None:
        self._suffix = probe.suffix
        their_requests, self._requests = os.pipe()
        self._replies, their_replies = os.pipe()
        theirs = (their_requests, their_replies)
        try:
            # Java can only open them anew, by name.
            os.fchmod(their_requests, 0o444)
            os.fchmod(their_replies, 0o222)
            self._process = Process(role, [*self._command(role, probe), *map(str, theirs)], keep=theirs)
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        os.set_blocking(self._requests, False)
        self._loaded: dict[str, Path] = {}
        """A worker knows a probe by its stem, which two folders may share."""

    def load(self, probe: Path, source: str | None = None) -> None:
        if self._loaded.get(probe.stem) == probe:
            return
        try:
            source = probe.read_text("utf-8") if source is None else source
            self._ask({"probe": probe.name, "source": source}, LOAD_SECONDS)
        except Fault as fault:
            kind: FaultKind = "hang" if fault.kind == "hang" else "load"
            raise Fault(kind, f"{probe.name} does not load: {fault}") from fault
        self._loaded[probe.stem] = probe

    def find(self, probe: Path, function: str) -> None:
        self._ask({"probe": probe.name, "function": function}, LOAD_SECONDS)

    def call(self, probe: Path, function: str, args: Sequence[Any], seconds: float) -> Result:
        self.load(probe)
        return self._ask({"probe": probe.name, "function": function, "args": args}, seconds)

    def said(self) -> str:
        """What the last call printed, and where it raised."""
        return "\n".join(filter(None, (self._process.output_since(self._printed), self._frames[:2000])))

    def close(self) -> None:
        self._process.close()
        os.close(self._requests)
        os.close(self._replies)

    def _command(self, role: Role, probe: Path) -> list[str]:
        interpreter, worker = WORKERS[probe.suffix]
        return [interpreter, str(role.setting.work / "workers" / worker)]

    def _spell(self, request: dict[str, Any]) -> bytes:
        # Node reads a lone surrogate only as an escape.
        return spell(pack(request)) if self._suffix == ".py" else json.dumps(pack(request)).encode()

    def _read(self, line: bytes) -> Any:
        return unpack(line)

    def _ask(self, request: dict[str, Any], seconds: float) -> Result:
        self._frames, self._printed = "", self._process.sizes()
        line = self._exchange(self._spell(request) + b"\n", seconds)
        self._process.inspect()
        try:
            reply = self._read(line)
        except (ValueError, TypeError, RecursionError):
            reply = None
        match reply:
            case {"value": value, **others} if not others:
                return Result(value)
            case {"raised": [str(name), str(message), *frames], **others} if not others:
                self._frames = "".join(each for each in frames if isinstance(each, str))
                in_probe = bool(_IN_A_PROBE.match(self._frames))
                return Result(
                    raised=Raised(name, message, in_python=self._suffix == ".py", in_probe=in_probe)
                )
            case {"fault": [kind, str(message)]} if kind in _CLAIMABLE:
                raise Fault(kind, message)
        raise Fault("unreadable", f"the worker's reply cannot be read: {line[:80]!r}")

    def _exchange(self, request: bytes, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        unsent, received = self._send(memoryview(request)), bytearray()
        while not received.endswith(b"\n"):
            if time.monotonic() > deadline:
                raise Fault("hang", f"no answer within {seconds:g} s")
            readable, writable, _ = select.select(
                [self._replies], [self._requests] if unsent else [], [], 0.02
            )
            if writable:
                unsent = self._send(unsent)
            chunk = os.read(self._replies, 1 << 16) if readable else b""
            received += chunk
            if len(received) > MAX_REPLY:
                raise Fault("limit", f"its reply is longer than {MAX_REPLY >> 20} MB")
            if not chunk:
                # A closed line is always readable, so give the worker time to end.
                time.sleep(0.005 if readable else 0)
                self._process.expect_alive("crash", "the worker")
        return bytes(received)

    def _send(self, data: memoryview) -> memoryview:
        try:
            return data[os.write(self._requests, data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return data[:0]


class DriverChannel(Channel):
    """To a worker that a driver has built around one probe, and that speaks words.py's protocol."""

    def __init__(self, role: Role, probe: Path) -> None:
        if not worker_of(role.drivers[probe.name]).exists():
            raise Fault("load", f"{probe.name} has a main function, or none that can be called: `run` it")
        super().__init__(role, probe)
        self._words = Words("utf-16-be", "surrogatepass") if probe.suffix == ".java" else Words()

    def call(self, probe: Path, function: str, args: Sequence[Any], seconds: float) -> Result:
        result = super().call(probe, function, args, seconds)
        # PHP and Java cannot go on after an exit.
        self.spent = result.raised is not None and result.raised.type == "SystemExit"
        return result

    def _command(self, role: Role, probe: Path) -> list[str]:
        return [str(worker_of(role.drivers[probe.name]))]

    def _spell(self, request: dict[str, Any]) -> bytes:
        return self._words.spell([request[key] for key in ("function", "args") if key in request]).encode()

    def _read(self, line: bytes) -> Any:
        return self._words.reply(line)
