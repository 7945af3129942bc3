"""`app` and `starter`: a hidden test's only way to reach the code under test."""

import os
import shutil
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .channel import LOAD_SECONDS, WORKERS, Channel
from .drivers import with_driver
from .faults import Fault, clip
from .processes import Process
from .results import Completed, Raised, Result, Service
from .roles import Role

Argv = Sequence[str | os.PathLike[str]]
_LOOPBACK = "127.0.0.1"


class App:
    """Runs code as one role. Its workers and services last for one test function."""

    def __init__(self, role: Role, call_seconds: float) -> None:
        self._role = role
        self._seconds = call_seconds
        self._channels: dict[str, Channel] = {}
        self._services: dict[str, tuple[Service, Process]] = {}
        self._started = False
        self.faults: list[Fault] = []
        """Kept so that a fault fails its case even if the test catches it."""
        self.history: list[tuple[str, tuple[Any, ...], object]] = []

    def __repr__(self) -> str:
        return self._role.name

    @property
    def folder(self) -> Path:
        """The project's files."""
        return self._role.folder

    @property
    def scratch(self) -> Path:
        """A folder that this role can write, new for each test function. It is also its TMPDIR."""
        self._begin()
        return self._role.scratch

    def place(self, name: str) -> Path:
        """Copy a file of tests/ to where this role can read it, but not change it."""
        source = self._hidden_file(name)
        target = self._role.setting.work / "placed" / source.relative_to(self._role.setting.hidden)
        target.parent.mkdir(parents=True, exist_ok=True)
        if not target.exists():
            shutil.copyfile(source, target)
            target.chmod(0o755)
        return target

    def call(self, probe: str, function: str, *args: Any, timeout: float | None = None) -> Result:
        """Call a function of a probe, beside the code under test."""
        file = self._hidden_file(probe)
        with self._recording(function, args):
            reply = self.load(probe).call(file, function, args, timeout or self._seconds)
        result = Result(raised=Raised(*reply["raised"])) if "raised" in reply else Result(reply["value"])
        self.history.append((function, args, result))
        return result

    def load(self, probe: str) -> Channel:
        file = self._hidden_file(probe)
        if file.suffix not in WORKERS:
            raise ValueError(f"`call` takes a probe that ends in {', '.join(WORKERS)}; use `run` for {probe}")
        if file.suffix not in self._channels:
            self._begin()
            self._channels[file.suffix] = Channel(self._role, file.suffix)
        self._channels[file.suffix].load(file)
        return self._channels[file.suffix]

    def run(
        self,
        argv: Argv,
        stdin: str | bytes = b"",
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        timeout: float | None = None,
    ) -> Completed:
        """Run a program to its end, in the project's folder."""
        words = _words(argv)
        asked = (words, stdin) if stdin else (words,)
        with self._recording("run", asked):
            process = self._start(words, stdin.encode() if isinstance(stdin, str) else stdin, env, cwd)
            try:
                if (code := process.wait(timeout or self._seconds)) < 0:
                    raise Fault("crash", f"{words[0]} {process.ending()}")
                completed = Completed(code, process.stdout, process.stderr)
            finally:
                process.close()
        self.history.append(("run", asked, completed))
        return completed

    def serve(self, argv: Argv, *, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> Service:
        """Start a server on the port in $PORT and `{port}`, and wait until it accepts connections."""
        words = _words(argv)
        key = repr((words, env, cwd))
        if key not in self._services:
            service = Service(_LOOPBACK, _free_port())
            port = str(service.port)
            with self._recording("serve", (words,)):
                filled = [word.replace("{port}", port) for word in words]
                process = self._start(filled, b"", {"PORT": port, **(env or {})}, cwd)
                self._services[key] = service, process
                _await_listening(service, process)
        self.history.append(("serve", (words,), self._services[key][0]))
        return self._services[key][0]

    @property
    def serving(self) -> bool:
        return bool(self._services)

    def inspect_services(self) -> None:
        """Note a fault if a service has died or misbehaved."""
        for _, process in list(self._services.values()):
            try:
                process.inspect()
                if process.returncode is not None:
                    raise Fault("crash", f"the service {process.ending()}")
            except Fault as fault:
                self._note(fault)
                return

    def reset(self) -> None:
        self._stop()
        self._started = False

    def _begin(self) -> None:
        if not self._started:
            self._role.renew(self._role.scratch)
            self._started = True

    def _start(
        self, argv: list[str], stdin: bytes, env: Mapping[str, str] | None, cwd: Path | None
    ) -> Process:
        self._begin()
        variables = {name: str(value) for name, value in (env or {}).items()}
        return Process(self._role, with_driver(self._role, argv), stdin=stdin, env=variables, cwd=cwd)

    def _hidden_file(self, name: str) -> Path:
        file = self._role.setting.hidden / name
        if not file.is_file():
            raise FileNotFoundError(f"there is no {name} in tests/")
        return file

    @contextmanager
    def _recording(self, function: str, args: tuple[Any, ...]) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            self.history.append((function, args, fault))
            self._note(fault)
            raise

    def _note(self, fault: Fault) -> None:
        self.faults.append(fault)
        self._stop()

    def _stop(self) -> None:
        for channel in self._channels.values():
            channel.close()
        for _, process in self._services.values():
            process.close()
        self._channels.clear()
        self._services.clear()


def describe(history: list[tuple[str, tuple[Any, ...], object]]) -> tuple[str, str]:
    """What was asked in some calls, and what the code did: a line a call."""
    asked = (clip(f"{function}({', '.join(map(repr, args))})") for function, args, _ in history)
    return "\n".join(asked), "\n".join(clip(str(outcome)) for _, _, outcome in history)


def _words(argv: Argv) -> list[str]:
    if isinstance(argv, str):
        raise TypeError("argv must be a list of words, not one string")
    return [os.fsdecode(word) for word in argv]


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_LOOPBACK, 0))
        return int(probe.getsockname()[1])


def _await_listening(service: Service, process: Process) -> None:
    deadline = time.monotonic() + LOAD_SECONDS
    while time.monotonic() < deadline:
        process.inspect()
        if process.returncode is not None:
            raise Fault("load", f"the service did not start: it {process.ending()}")
        try:
            socket.create_connection(service.address, timeout=1).close()
        except OSError:
            time.sleep(0.01)
        else:
            return
    raise Fault("hang", f"the service did not listen on $PORT within {LOAD_SECONDS} s")
