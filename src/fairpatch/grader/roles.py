"""The two unprivileged roles, `app` and `starter`, and the processes that run as them."""

import contextlib
import ctypes
import os
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import IO

from .config import APP_UID, STARTER_UID, SWEEPER_UID, Setting
from .faults import Fault
from .files import hand_over, remove

MAX_OUTPUT = 64 << 20
_MAX_FILE = 2 << 30
# Generous, since the kernel counts the threads of every container that uses this uid.
_MAX_PROCESSES = 4096
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38


@dataclass(frozen=True)
class Role:
    name: str
    folder: Path
    uid: int | None
    setting: Setting

    @classmethod
    def app(cls, setting: Setting) -> "Role":
        return cls("app", setting.app, None if setting.options.one_user else APP_UID, setting)

    @classmethod
    def starter(cls, setting: Setting) -> "Role":
        uid = None if setting.options.one_user else STARTER_UID
        return cls("starter", setting.work / "starter", uid, setting)

    @property
    def home(self) -> Path:
        return self.setting.work / f"{self.name}-home"

    @property
    def scratch(self) -> Path:
        return self.setting.work / f"{self.name}-scratch"

    def renew(self, folder: Path) -> Path:
        """Make `folder` empty and this role's alone."""
        remove(folder)
        folder.mkdir(mode=0o700)
        hand_over(folder, self.uid)
        return folder

    def environment(self) -> dict[str, str]:
        """Built from nothing: an inherited PYTEST_CURRENT_TEST would tell a submission when to refuse."""
        variables = {
            "APP": str(self.folder),
            "DEPS": str(self.setting.options.deps),
            "HOME": str(self.home),
            "TMPDIR": str(self.scratch),
            "USER": self.name,
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
        }
        for name, value in self.setting.project.variables.items():
            variables[name] = Template(value).safe_substitute(variables)
        return variables

    def limit(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _lower(resource.RLIMIT_FSIZE, _MAX_FILE)
        if self.uid is not None:
            _lower(resource.RLIMIT_NPROC, _MAX_PROCESSES)
        if megabytes := self.setting.options.memory_mb:
            _lower(resource.RLIMIT_DATA, megabytes << 20)


def _lower(which: int, limit: int) -> None:
    hard = resource.getrlimit(which)[1]
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(which, (limit, limit))


class Process:
    """A process of a role. Its streams are files, so that nothing that it does with them can block us."""

    def __init__(
        self,
        role: Role,
        argv: Sequence[str],
        *,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        keep: Sequence[int] = (),
    ) -> None:
        self._role = role
        self._stdout, self._stderr = self._stream(), self._stream()
        self._scanned = 0
        with self._stream() as source:
            source.write(stdin)
            source.seek(0)
            try:
                self._popen = subprocess.Popen(
                    argv,
                    stdin=source,
                    stdout=self._stdout,
                    stderr=self._stderr,
                    env={**role.environment(), **(env or {})},
                    cwd=role.folder / (cwd or ""),
                    user=role.uid,
                    group=role.uid,
                    extra_groups=None if role.uid is None else [],
                    pass_fds=keep,
                    start_new_session=True,
                    preexec_fn=role.limit,
                )
            except OSError as error:
                raise Fault("load", f"{argv[0]} could not be started: {error.strerror}") from error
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
    def returncode(self) -> int | None:
        return self._popen.poll()

    @property
    def stdout(self) -> bytes:
        return _read(self._stdout)

    @property
    def stderr(self) -> bytes:
        return _read(self._stderr)

    def last_words(self) -> str:
        return (self.stderr or self.stdout)[-1200:].decode(errors="replace").strip()

    def ending(self) -> str:
        code = self.returncode or 0
        how = (
            f"was killed by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with {code}"
        )
        return f"{how}\n{self.last_words()}".strip()

    def inspect(self) -> None:
        """Raise a Fault if the output so far is one."""
        if max(_size(self._stdout), _size(self._stderr)) > MAX_OUTPUT:
            raise Fault("limit", f"it printed more than {MAX_OUTPUT >> 20} MB")
        pattern = self._role.setting.project.fatal_output
        if pattern and _size(self._stderr) != self._scanned:
            # The overlap finds a report that was half written at the last look.
            fresh = _read(self._stderr, max(0, self._scanned - 256)).decode(errors="replace")
            self._scanned = _size(self._stderr)
            if found := re.search(pattern, fresh):
                raise Fault("crash", fresh[found.start() :][:1200])

    def wait(self, seconds: float, *, watched: bool = True) -> int:
        """The exit status. `watched` is False for a build or a suite, whose output may quote anything."""
        deadline, pause = time.monotonic() + seconds, 0.0005
        while True:
            code = self.returncode
            if watched or max(_size(self._stdout), _size(self._stderr)) > MAX_OUTPUT:
                self.inspect()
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

    def close(self) -> None:
        self.end()
        self._stdout.close()
        self._stderr.close()


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _read(file: IO[bytes], start: int = 0) -> bytes:
    return os.pread(file.fileno(), max(0, min(_size(file) - start, MAX_OUTPUT)), start)


def shell(role: Role, command: str, env: Mapping[str, str] | None = None) -> Process:
    """Run a build or a suite to its end, under no deadline but the grader's own."""
    process = Process(role, ["/bin/bash", "-o", "pipefail", "-c", command], env=env)
    try:
        process.wait(float("inf"), watched=False)
    finally:
        process.end()
        sweep(role.setting)
    return process


def adopt_orphans() -> None:
    """Become the parent of whatever a submission leaves behind, and deny it set-uid programs."""
    libc = ctypes.CDLL(None)
    for option in (_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS):
        libc.prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def sweep(setting: Setting) -> None:
    """Kill every process of both roles, however it detached itself."""
    if setting.options.one_user:
        _kill_children()
        return
    for uid in (APP_UID, STARTER_UID):
        if (sweeper := os.fork()) == 0:
            try:
                # The effective id lets it signal the role; the other two keep the role from signalling it.
                os.setresuid(SWEEPER_UID, uid, SWEEPER_UID)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(-1, signal.SIGKILL)
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(sweeper, 0)[1] != 0:
            raise OSError(f"the processes of user {uid} could not be killed")
    _kill_children()


def _kill_children() -> None:
    """Orphans become our children, so killing and reaping those until none is left reaches them all."""
    while children := [int(entry) for entry in os.listdir("/proc") if _is_child(entry)]:
        for child in children:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _is_child(entry: str) -> bool:
    try:
        status = Path("/proc", entry, "stat").read_bytes() if entry.isdigit() else b""
        return bool(status) and int(status.rpartition(b")")[2].split()[1]) == os.getpid()
    except OSError:
        return False
