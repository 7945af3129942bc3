"""Carry a submission from the agent's container to the verifier's, as Harbor does."""

import posixpath
import tarfile
import tempfile

from fairpatch.runtimes.boxes import Box

_SETUP_SECONDS = 120


def carry(path: str, agent: Box, verifier: Box) -> None:
    """A folder is emptied, made 0777 and refilled with root's files. What is missing is passed over."""
    path = posixpath.normpath(path)
    with agent.download(path) as source, tempfile.TemporaryFile() as spool:
        if source is None:
            return
        with tarfile.open(fileobj=spool, mode="w") as target:
            folder = _copy_safe_members(source, target)
        spool.seek(0)
        script = 'mkdir -p "$1" && find "$1" -mindepth 1 -delete' if folder else 'mkdir -p "${1%/*}/"'
        verifier.run(["sh", "-c", script, "sh", path], user="root", seconds=_SETUP_SECONDS)
        verifier.upload(posixpath.dirname(path), spool)


def _copy_safe_members(source: tarfile.TarFile, target: tarfile.TarFile) -> bool:
    """Whether the artifact is a folder."""
    folder = False
    for member in source:
        top = "/" not in member.name
        if not (member.isreg() or member.isdir() or member.islnk() or _stays_inside(member)):
            continue
        folder |= top and member.isdir()
        member.uid, member.gid, member.uname, member.gname = 0, 0, "root", "root"
        member.pax_headers = {}
        member.mode = (0o777 if top else 0o755) if member.isdir() else member.mode & 0o755 | 0o600
        target.addfile(member, source.extractfile(member) if member.isreg() else None)
    return folder


def _stays_inside(member: tarfile.TarInfo) -> bool:
    if not member.issym() or "/" not in member.name:
        return False
    destination = posixpath.normpath(posixpath.join(posixpath.dirname(member.name), member.linkname))
    return destination.split("/")[0] == member.name.split("/")[0]
