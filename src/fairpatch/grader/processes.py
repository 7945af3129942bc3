"""Run a program as a role, within limits on its time and its output."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from .config import MARKER
from .faults import CommandFailed, Fault, FaultKind
from .roles import Role
from .sweeping import sweep

MAX_OUTPUT = 64 << 20
_IDLE_SECONDS = 0.5


class Process:
    """A process of a role. Its streams are files, so that nothing that it does with them can block us."""

    def __init__(
        self,
        role: Role,
        argv: Sequence[str],
        env: Mapping[str, str] | None = None,
        stdin: str | bytes = b"",
        cwd: Path | None = None,
        keep: Sequence[int] = (),
    ) -> None:
        self._role = role
        self._stdout, self._stderr = self._stream(), self._stream()
        self._scanned = self._reported = 0
        folder = role.folder / (cwd or "")

        def enter() -> None:
            """As the role, since Popen would follow the submission's link to a folder as root."""
            role.limit()
            os.chdir(folder)

        with self._stream() as source:
            source.write(stdin.encode() if isinstance(stdin, str) else stdin)
            source.seek(0)
            try:
                self._popen = subprocess.Popen(
                    argv,
                    stdin=source,
                    stdout=self._stdout,
                    stderr=self._stderr,
                    env={**role.environment(), **(env or {})},
                    user=role.uid,
                    group=role.uid,
                    extra_groups=None if role.uid is None else [],
                    pass_fds=keep,
                    start_new_session=True,
                    preexec_fn=enter,
                )
            except OSError as error:
                raise Fault("load", f"{argv[0]} could not be started: {error.strerror}") from error
            except subprocess.SubprocessError as error:
                raise Fault("load", f"{argv[0]} could not be started in {folder}") from error
        # When memory runs out, the kernel should pick this process and not the grader.
        with contextlib.suppress(OSError):
            Path(f"/proc/{self._popen.pid}/oom_score_adj").write_text("1000")

    def _stream(self) -> IO[bytes]:
        file = tempfile.TemporaryFile("a+b", buffering=0, dir=self._role.setting.private)  # noqa: SIM115
        if self._role.uid is not None:
            # Or the process could not open /dev/stdout.
            os.fchown(file.fileno(), self._role.uid, self._role.uid)
        return file

    @property
    def stdout(self) -> bytes:
        return _read(self._stdout)

    @property
    def stderr(self) -> bytes:
        return _read(self._stderr)

    def new_errors(self) -> bytes:
        fresh = _read(self._stderr, self._reported)
        self._reported += len(fresh)
        return fresh

    def sizes(self) -> tuple[int, int]:
        return _size(self._stdout), _size(self._stderr)

    def output_since(self, sizes: tuple[int, int]) -> str:
        """The end of each stream."""
        streams = zip((self._stdout, self._stderr), sizes, strict=True)
        ends = (_read(file, max(size, _size(file) - 2000)) for file, size in streams)
        return b"".join(ends).decode(errors="replace").rstrip()

    def ending(self) -> str:
        code = self._popen.poll() or 0
        how = (
            f"exited with {code}"
            if code >= 0
            else f"was killed by signal {-code} ({signal.strsignal(-code)})"
        )
        last_words = (self.stderr or self.stdout)[-1200:].decode(errors="replace").strip()
        return f"{how}\n{last_words}".strip()

    def expect_alive(self, otherwise: FaultKind, what: str) -> None:
        self.inspect()
        if self._popen.poll() is not None:
            raise Fault(otherwise, f"{what} {self.ending()}")

    def await_idle(self) -> None:
        """Until none of its threads has work to do, as it has while it crashes."""
        deadline, threads = time.monotonic() + _IDLE_SECONDS, Path(f"/proc/{self._popen.pid}/task")
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                if not any(re.search(rb"\) [RD] ", each.read_bytes()) for each in threads.glob("*/stat")):
                    return
            time.sleep(0.002)

    def inspect(self, *, watched: bool = True) -> None:
        """Raise a Fault if the output is one. A build or a suite is not `watched`: it may quote anything."""
        if max(_size(self._stdout), _size(self._stderr)) > MAX_OUTPUT:
            raise Fault("limit", f"it printed more than {MAX_OUTPUT >> 20} MB")
        pattern = self._role.setting.project.fatal_output
        if watched and pattern and _size(self._stderr) != self._scanned:
            # The overlap finds a report that was half written at the last look.
            fresh = _read(self._stderr, max(0, self._scanned - 256)).decode(errors="replace")
            self._scanned = _size(self._stderr)
            if found := re.search(pattern, fresh):
                raise Fault("crash", fresh[found.start() :][:1200])

    def wait(self, seconds: float, *, watched: bool = True) -> int:
        deadline, pause = time.monotonic() + seconds, 0.0005
        while True:
            code = self._popen.poll()
            self.inspect(watched=watched)
            if code is not None:
                return code
            if time.monotonic() > deadline:
                raise Fault("hang", f"it did not end within {seconds:g} s")
            time.sleep(pause)
            pause = min(pause * 1.3, 0.02)

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()
        self._popen.wait()

    def close(self, *, kill: bool = True) -> None:
        if kill:
            self.end()
        if self._role.setting.reach:
            with self._role.setting.markers.open("ab") as markers:
                markers.writelines({*re.findall(MARKER.encode() + rb"(\d{1,9}\n)", self.stderr)})
        self._stdout.close()
        self._stderr.close()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read(file: IO[bytes], start: int = 0) -> bytes:
    return os.pread(file.fileno(), max(0, min(_size(file) - start, MAX_OUTPUT)), start)


def shell(role: Role, command: str, what: str, *, check: bool = True, **env: str) -> Process:
    """Run a build or a suite to its end, under no deadline but the grader's own."""
    try:
        process = Process(role, ["/bin/bash", "-o", "pipefail", "-c", command], env)
        try:
            failed = process.wait(float("inf"), watched=False) != 0
        finally:
            process.end()
            sweep(role.setting)
    except Fault as fault:
        raise CommandFailed(f"{what} was stopped: {fault}") from None
    if failed and check:
        raise CommandFailed(f"{what} {process.ending()}")
    return process
