"""`app` and `starter`: a hidden test's only way to reach the code under test."""

import contextlib
import os
import shutil
import socket
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .calls import Call, Reply, record
from .channel import LOAD_SECONDS, WORKERS, Channel, DriverChannel
from .faults import Fault, Misuse
from .processes import Process
from .results import Completed, Result, Service
from .roles import Role

Argv = Sequence[str | os.PathLike[str]]
LOOPBACK = "127.0.0.1"
_RECORDED_CALLS = 100


class App:
    """Runs code as one role. Its workers and services last for one test function."""

    def __init__(self, role: Role, records: list[dict[str, Any]]) -> None:
        self.role, self._setting, self._records = role, role.setting, records
        self._channels: dict[str, Channel] = {}
        self._calling = threading.Lock()
        self.services: dict[str, tuple[Service, Process]] = {}
        self.history: list[tuple[Call, Reply]] = []
        self._started = self.reached = False
        """`reached`: this test function has made a call, or asked where the project's files are."""
        self.fault: Fault | None = None
        """The case's first, kept so that it fails the case even if the test catches it."""

    def __repr__(self) -> str:
        return self.role.name

    @property
    def folder(self) -> Path:
        """The project's files."""
        self.reached = True
        return self.role.folder

    @property
    def scratch(self) -> Path:
        """A folder that this role can write, new for each test function. It is also its TMPDIR."""
        return self._ready().scratch

    def place(self, name: str) -> Path:
        """Copy a file of tests/ to where this role can read it, but not change it."""
        source = self._hidden_file(name)
        target = self._setting.work / "placed" / source.relative_to(self._setting.hidden)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            shutil.copyfile(source, target).chmod(0o755)
        return target

    def call(self, probe: str, function: str, *args: Any, timeout: float | None = None) -> Reply:
        """Call a function of a probe, beside the code under test."""
        return self.make(Call("call", args, {"timeout": timeout}, probe, function))

    def run(
        self,
        argv: Argv,
        stdin: str | bytes = b"",
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        timeout: float | None = None,
    ) -> Reply:
        """Run a program to its end, in the project's folder."""
        return self.make(_command("run", argv, env, stdin=stdin, cwd=cwd, timeout=timeout))

    def serve(self, argv: Argv, *, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Reply:
        """Start a server on the port in $PORT and `{port}`, and wait until it accepts connections."""
        return self.make(_command("serve", argv, env, cwd=cwd))

    def make(self, call: Call) -> Reply:
        """Every call passes here, whoever asserts on its reply."""
        self.reached = True
        seconds = call.kwargs.get("timeout") or self._setting.rules.call_seconds
        try:
            reply: Reply = getattr(self, f"_{call.how}")(call, seconds)
        except Fault as fault:
            reply = self._noted(fault)
        self.history.append((call, reply))
        # At once, since the test may yet change an argument or the value.
        if self._setting.trace and len(self.history) <= _RECORDED_CALLS:
            self._records.append(record("submission" if self.role.name == "app" else "starter", call, reply))
        if isinstance(reply, Fault):
            raise reply
        return reply

    def _call(self, call: Call, seconds: float) -> Result:
        file = self._hidden_file(call.probe)
        if not self._calling.acquire(blocking=False):
            raise Misuse("a worker answers one `call` at a time: start the threads in the probe")
        try:
            self._last_worker = self.worker(file)
            return self._last_worker.call(file, call.function, call.args, seconds)
        finally:
            self._calling.release()

    def _run(self, call: Call, seconds: float) -> Completed:
        process, ended = self._start(call, call.args[0], {}), False
        try:
            if (code := process.wait(seconds)) < 0:
                raise Fault("crash", f"{call.args[0][0]} {process.ending()}")
            ended = True
            return Completed(code, process.stdout, process.stderr)
        finally:
            # What it left running may yet do the harm that the test looks for.
            process.close(kill=not ended)

    def _serve(self, call: Call, _: float) -> Service:
        if (key := repr(call)) not in self.services:
            with socket.create_server((LOOPBACK, 0)) as free:
                service = Service(*free.getsockname())
            argv = [word.replace("{port}", str(service.port)) for word in call.args[0]]
            self.services[key] = service, self._start(call, argv, {"PORT": str(service.port)})
            _await_listening(*self.services[key])
        return self.services[key][0]

    def worker(self, probe: Path) -> Channel:
        kind: type[Channel]
        if probe.name in self.role.drivers and probe.parent == self._setting.hidden:
            key, kind = probe.name, DriverChannel
        elif probe.suffix in WORKERS:
            key, kind = probe.suffix, Channel
        else:
            names = [
                *(f"tests/probe*{suffix}" for suffix in self._setting.project.drivers),
                *(f"*{suffix}" for suffix in WORKERS),
            ]
            raise ValueError(f"`call` takes a probe named {', '.join(names)}; `run` {probe.name}")
        if key in self._channels and self._channels[key].spent:
            self._channels.pop(key).close()
        if key not in self._channels:
            self._channels[key] = kind(self._ready(), probe)
        return self._channels[key]

    def said(self) -> str:
        """What the last call printed, where its reply does not show that. A fault's message has it already."""
        match self.history[-1:]:
            case [(_, Result())] if self._last_worker in self._channels.values():
                return self._last_worker.said()
            case [(_, Completed() as ended)]:
                return ended.stderr[-2000:].decode(errors="replace").rstrip()
        return ""

    def inspect_services(self, *, last: bool) -> None:
        """Note a fault if a service has died or misbehaved. After the `last` case, no other would notice."""
        try:
            for _, process in self.services.values():
                if last:
                    process.await_idle()
                process.expect_alive("crash", "the service")
        except Fault as fault:
            self._noted(fault)

    def reset(self) -> None:
        self._stop()
        self._started = self.reached = False

    def _ready(self) -> Role:
        if not self._started:
            self.role.renew(self.role.scratch)
            self._started = True
        return self.role

    def _start(self, call: Call, argv: list[str], env: dict[str, str]) -> Process:
        program = str(self.role.drivers.get(argv[0], argv[0]))
        if argv[0] in self.role.drivers and not os.path.exists(program):
            raise Fault("load", f"{argv[0]} has no main function: `call` one of its functions")
        stdin, cwd = call.kwargs.get("stdin", b""), call.kwargs.get("cwd")
        return Process(self._ready(), [program, *argv[1:]], env | call.kwargs.get("env", {}), stdin, cwd)

    def _hidden_file(self, name: str) -> Path:
        if not (file := self._setting.hidden / name).is_file():
            raise FileNotFoundError(f"there is no {name} in tests/")
        return file

    def _noted(self, fault: Fault) -> Fault:
        self.fault = self.fault or fault
        self._stop()
        return fault

    def _stop(self) -> None:
        while self._channels:
            self._channels.popitem()[1].close()
        while self.services:
            self.services.popitem()[1][1].close()


def _command(how: Any, argv: Argv, env: Mapping[str, object] | None, **options: Any) -> Call:
    if isinstance(argv, str):
        raise TypeError("argv must be a list of words, not one string")
    variables = {
        name: os.fsdecode(value) if isinstance(value, bytes) else str(value)
        for name, value in (env or {}).items()
    }
    return Call(how, [[os.fsdecode(word) for word in argv]], {"env": variables, **options})


def _await_listening(service: Service, process: Process) -> None:
    deadline = time.monotonic() + LOAD_SECONDS
    while time.monotonic() < deadline:
        process.expect_alive("load", "the service did not start: it")
        with contextlib.suppress(OSError), socket.create_connection(service.address, timeout=1):
            return
        time.sleep(0.01)
    raise Fault("hang", f"the service did not listen on $PORT within {LOAD_SECONDS} s")
