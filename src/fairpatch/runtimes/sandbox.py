"""Run by `unshare` as the first process of new namespaces: make a folder the root, then become a command.

Usage: sandbox.py ROOT READ_ONLY_PATH... -- COMMAND...
It imports nothing of fairpatch, so that it starts quickly.
"""

import ctypes
import fcntl
import os
import socket
import struct
import sys

_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _RELATIME, _DETACH = 1, 32, 4096, 16384, 1 << 21, 2
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_DROP_CAPABILITY = 24
_SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_DEVICES = ("null", "zero", "full", "random", "urandom")

_libc = ctypes.CDLL(None, use_errno=True)


def _check(result: int, what: str) -> None:
    if result != 0:
        sys.exit(f"sandbox: {what}: {os.strerror(ctypes.get_errno())}")


def _mount(source: str, target: str, kind: str | None, flags: int) -> None:
    arguments = (
        os.fsencode(source),
        os.fsencode(target),
        kind and kind.encode(),
        ctypes.c_ulong(flags),
        None,
    )
    _check(_libc.mount(*arguments), f"mount {target}")


def _share_read_only(path: str, root: str) -> None:
    if os.path.islink(path) and path in _SYSTEM:
        if not os.path.lexists(root + path):
            os.symlink(os.readlink(path), root + path)
    elif os.path.isdir(path):
        os.makedirs(root + path, exist_ok=True)
        _mount(path, root + path, None, _BIND | _RECURSIVE)
        # In a user namespace the kernel refuses a remount that would drop one of the mount's flags.
        flags = os.statvfs(path).f_flag
        kept = flags & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC | os.ST_NOATIME | os.ST_NODIRATIME)
        kept |= _RELATIME if flags & os.ST_RELATIME else 0
        _mount(path, root + path, None, _BIND | _REMOUNT | _READ_ONLY | kept)


def _add_devices(root: str) -> None:
    os.makedirs(f"{root}/dev/shm", exist_ok=True)
    os.chmod(f"{root}/dev/shm", 0o1777)
    for name in _DEVICES:
        os.close(os.open(f"{root}/dev/{name}", os.O_CREAT))
        _mount(f"/dev/{name}", f"{root}/dev/{name}", None, _BIND)
    for name, target in (("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")):
        if not os.path.lexists(f"{root}/dev/{name}"):
            os.symlink(f"/proc/self/fd{target}", f"{root}/dev/{name}")


def main() -> None:
    divider = sys.argv.index("--")
    (root, *shared), command = sys.argv[1:divider], sys.argv[divider + 1 :]
    with open("/proc/self/uid_map") as mapping:
        only_one_user = mapping.read().split()[2:] == ["1"]
    os.umask(0o022)
    _mount(root, root, None, _BIND)
    for path in (*_SYSTEM, *shared):
        _share_read_only(path, root)
    _add_devices(root)
    os.makedirs(f"{root}/proc", exist_ok=True)
    _mount("proc", f"{root}/proc", "proc", 0)
    os.chdir(root)
    _check(_libc.pivot_root(b".", b"."), "pivot_root")
    _check(_libc.umount2(b".", _DETACH), "detach the old root")
    os.chdir("/")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH14x", b"lo", _UP))
    if only_one_user:
        # The submission shares this user, and with its capabilities could make the mounts writable again.
        for capability in range(64):
            _libc.prctl(_DROP_CAPABILITY, *map(ctypes.c_ulong, (capability, 0, 0, 0)))
    os.execvp(command[0], command)


if __name__ == "__main__":
    main()
