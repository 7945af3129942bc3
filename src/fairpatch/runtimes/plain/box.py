"""A foreign image's container, started as Harbor starts it. Only bash is counted on, as Harbor does."""

import io
import re
import shlex
import tarfile
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docker.errors import APIError

from fairpatch.harbor.compose import HEALTH_SECONDS, health_command
from fairpatch.harbor.files import entries
from fairpatch.model.bundle import Bundle, Container, Step
from fairpatch.runtimes.base import folder_hash
from fairpatch.runtimes.boxes import Box, Boxes, Exit
from fairpatch.runtimes.images import Images

CHORE_SECONDS = 120
_LOG_FOLDERS = ("logs/agent", "logs/verifier", "logs/artifacts")
_STARTED = "/logs/agent/.started"
# An entrypoint that never hands over to its command gets this long, as it would while an agent is installed.
_ENTRYPOINT_SECONDS = 5
_IDLE = re.compile(r"(\S*sh -c )?(sleep infinity|tail -f /dev/null)")


class NotStarted(Exception):
    """Harbor would end the trial here, with no reward."""


@contextmanager
def started(bundle: Bundle, container: Container, images: Images, boxes: Boxes) -> Iterator[Box]:
    image = images.get(container)
    settings = images.settings(image)
    with boxes.fresh(image, container) as box:
        make_folders(box, *_LOG_FOLDERS)
        _start_entrypoint(box, container, settings)
        if container.uploads_context:
            send_folder(box, container.context, bundle.folder, working_folder(box))
        own = health_command((settings.get("Healthcheck") or {}).get("Test") or [])
        for step in container.health or ([Step(own, HEALTH_SECONDS)] if own else []):
            _wait_for(step, box, container.user)
        yield box


def shell(
    box: Box, command: str, *, user: str | None, seconds: float, env: Mapping[str, str] | None = None
) -> Exit:
    return box.run(["bash", "-c", command], user=user, seconds=seconds, env=env)


def working_folder(box: Box) -> str:
    ended = shell(box, "pwd -P", user="root", seconds=CHORE_SECONDS)
    if ended.code != 0:
        raise NotStarted(f"bash does not run in the image, and Harbor needs it: {ended.output}")
    return ended.output.removesuffix("\n")


def make_folders(box: Box, *names: str) -> None:
    """Folders that anyone can write."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in names:
            member = tarfile.TarInfo(name.lstrip("/"))
            member.type, member.mode = tarfile.DIRTYPE, 0o777
            archive.addfile(member)
    box.upload("/", buffer.getvalue())


def send_folder(box: Box, folder: Path, task: Path, target: str, *, script: str | None = None) -> None:
    """Copy one of the task's folders over what is at `target`. Links go as links; `script` is made executable."""
    with tempfile.TemporaryFile() as spool:
        with tarfile.open(fileobj=spool, mode="w") as archive:
            for path in entries(folder, task):
                name = path.relative_to(folder).as_posix()
                member = archive.gettarinfo(path, f"{target}/{name}".lstrip("/"))
                member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
                member.mode = member.mode & 0o777 | (0o111 if name == script else 0)
                if member.isreg():
                    with path.open("rb") as file:
                        archive.addfile(member, file)
                else:
                    archive.addfile(member)
        spool.seek(0)
        try:
            box.upload("/", spool)
        except APIError as error:
            raise NotStarted(f"{folder.name}/ cannot be copied to {target}: {error.explanation}") from error


def folder_state(folder: Path, task: Path) -> str:
    """A hash of what `send_folder` sends."""
    return folder_hash(folder, entries(folder, task))


def _start_entrypoint(box: Box, container: Container, settings: dict[str, Any]) -> None:
    """It runs beside the process that keeps the box alive, so that a box still ends by itself."""
    entrypoint = (settings.get("Entrypoint") or ()) if container.entrypoint is None else container.entrypoint
    command = () if _IDLE.fullmatch(" ".join(container.command or ())) else container.command
    if not entrypoint and not command:
        return
    argv = [*entrypoint, *(command or ("sh", "-c", f": > {_STARTED}; sleep infinity"))]
    wait = f"for ((n = 0; n < {_ENTRYPOINT_SECONDS * 10}; n++)); do [ -e {_STARTED} ] || sleep 0.1; done"
    script = f"{shlex.join(argv)} < /dev/null > /dev/null 2>&1 & {wait}; rm -f {_STARTED}"
    if shell(box, script, user=container.user, seconds=CHORE_SECONDS).code is None:
        raise NotStarted("the image's entrypoint cannot be started")


def _wait_for(check: Step, box: Box, user: str | None) -> None:
    deadline = time.monotonic() + check.seconds
    while (ended := shell(box, check.command, user=user, seconds=check.seconds)).code != 0:
        if ended.code is None or time.monotonic() > deadline:
            raise NotStarted(f"the health check `{check.command}` never passed: {ended.output[-500:]}")
        time.sleep(0.5)
