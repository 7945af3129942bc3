"""Leave no process of a submission alive."""

import contextlib
import ctypes
import os
import signal
from collections.abc import Iterator
from pathlib import Path

from .config import APP_UID, STARTER_UID, SWEEPER_UID, Setting

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38


def adopt_orphans() -> None:
    """Become the parent of whatever a submission leaves behind, and deny it set-uid programs."""
    libc = ctypes.CDLL(None)
    for option in (_PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS):
        libc.prctl(option, *map(ctypes.c_ulong, (1, 0, 0, 0)))


@contextlib.contextmanager
def reaping() -> Iterator[None]:
    """As under init, an orphan that ends is gone at once. A test may look for it."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def sweep(setting: Setting, *, tests_too: bool = False) -> None:
    """Kill every process of both roles, however it detached itself. Only the tests' own share our session."""
    spared = None if tests_too else os.getsid(0)
    if setting.one_user:
        _kill_children(spared)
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
    _kill_children(spared)


def _kill_children(spared: int | None) -> None:
    """Orphans become our children, so killing and reaping those until none is left reaches them all."""
    while children := [int(entry) for entry in os.listdir("/proc") if _is_child(entry, spared)]:
        for child in children:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


def _is_child(entry: str, spared: int | None) -> bool:
    try:
        status = Path("/proc", entry, "stat").read_bytes() if entry.isdigit() else b""
        fields = status.rpartition(b")")[2].split()
        return bool(fields) and int(fields[1]) == os.getpid() and int(fields[3]) != spared
    except OSError:
        return False
