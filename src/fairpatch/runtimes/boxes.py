"""Fresh containers with no network, which never outlast the run that made them."""

import contextlib
import io
import os
import socket
import tarfile
import tempfile
import threading
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import docker
from docker.errors import APIError, NotFound

from fairpatch.model.bundle import Container
from fairpatch.model.errors import CannotRun
from fairpatch.runtimes.base import is_alive

_OWNER_LABEL = "org.fairpatch.owner"
_COMPOSE_LABEL = "com.docker.compose.project.working_dir"
_MAX_PROCESSES = 2048
KILLED = 137
_KEPT_OUTPUT = 64 << 10
_MAX_DOWNLOAD = 8 << 30
# Even if fairpatch is killed, the container stops by itself.
_LIFETIME = 4 * 3600


@dataclass(frozen=True)
class Exit:
    code: int | None
    """None where the time ran out."""
    output: str


class Box:
    def __init__(self, api: docker.APIClient, container_id: str) -> None:
        self._api = api
        self._id = container_id

    def run(
        self,
        argv: Sequence[str],
        *,
        seconds: float,
        user: str | None = None,
        env: Mapping[str, str] | None = None,
    ) -> Exit:
        """The engine has no timeout for a command, so running out of time stops the whole container."""
        command = self._api.exec_create(self._id, list(argv), user=user or "", environment=dict(env or {}))[
            "Id"
        ]
        late = threading.Event()
        timer = threading.Timer(seconds, self._stop, [late])
        timer.daemon = True
        timer.start()
        output = b""
        try:
            with contextlib.closing(self._api.exec_start(command, stream=True)) as stream:
                for chunk in stream:
                    output = (output + chunk)[-_KEPT_OUTPUT:]
        finally:
            timer.cancel()
        code = None if late.is_set() else self._api.exec_inspect(command)["ExitCode"]
        # What a command left behind when its container was stopped from outside is no result.
        if code in (None, KILLED) and not late.is_set() and not self._answers():
            raise CannotRun("A container was stopped in the middle of a run.", "Run the command again.")
        return Exit(code, output.decode(errors="replace"))

    def _answers(self) -> bool:
        """The engine calls a container running for a moment after its processes are gone, so try one."""
        try:
            command = self._api.exec_create(self._id, ["sleep", "0"])["Id"]
            self._api.exec_start(command)
            return bool(self._api.exec_inspect(command)["ExitCode"] == 0)
        except APIError:
            return False

    def _stop(self, late: threading.Event) -> None:
        late.set()
        with contextlib.suppress(APIError):
            self._api.kill(self._id)

    def changed_paths(self) -> list[str]:
        """What differs from the image."""
        return [each["Path"] for each in self._api.diff(self._id) or ()]

    def put(self, files: Mapping[str, bytes]) -> None:
        """Root-owned files that anyone can read and run, by absolute path."""
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            for path, content in files.items():
                member = tarfile.TarInfo(path.lstrip("/"))
                member.size, member.mode = len(content), 0o755
                archive.addfile(member, io.BytesIO(content))
        self.upload("/", buffer.getvalue())

    def upload(self, folder: str, tar: bytes | IO[bytes]) -> None:
        self._api.put_archive(self._id, folder, tar)

    def read_files(self, folder: str, names: Collection[str], limit: int) -> dict[str, bytes]:
        """The last `limit` bytes of each of these files that the folder has. No link is followed."""
        files = {}
        with self.download(folder) as archive:
            for member in archive or ():
                name = member.name.partition("/")[2]
                regular = member.isreg() or member.islnk()
                if archive and name in names and regular and (file := archive.extractfile(member)):
                    file.seek(max(file.seek(0, os.SEEK_END) - limit, 0))
                    files[name] = file.read()
        return files

    @contextlib.contextmanager
    def download(self, path: str) -> Iterator[tarfile.TarFile | None]:
        """The file or folder as a tar whose names start with its last part; None if it is absent or too big."""
        with tempfile.SpooledTemporaryFile(4 << 20) as spool:
            try:
                chunks, _ = self._api.get_archive(self._id, path)
            except NotFound:
                self._api.inspect_container(self._id)
                yield None
                return
            if any(spool.write(chunk) and spool.tell() > _MAX_DOWNLOAD for chunk in chunks):
                yield None
                return
            spool.seek(0)
            with tarfile.open(fileobj=spool, mode="r:") as archive:
                yield archive


class Boxes:
    def __init__(self, api: docker.APIClient) -> None:
        self._api = api
        self._open: set[str] = set()
        self._closed = False
        self._cores: int | None = None
        self._owner = f"{socket.gethostname()} {os.getpid()}"

    @contextlib.contextmanager
    def fresh(self, image: str, container: Container) -> Iterator[Box]:
        created = self._api.create_container(
            image,
            entrypoint=["sleep", str(_LIFETIME)],
            command=[],
            working_dir=container.workdir,
            environment=container.env,
            labels={_OWNER_LABEL: self._owner},
            host_config=self._limits(container),
            use_config_proxy=False,
        )["Id"]
        self._open.add(created)
        try:
            if self._closed:
                raise CannotRun.interrupted()
            self._api.start(created)
            yield Box(self._api, created)
        finally:
            self._remove(created)

    def _limits(self, container: Container) -> docker.types.HostConfig:
        self._cores = self._cores or int(self._api.info()["NCPU"])
        memory = f"{container.memory_mb}m" if container.memory_mb else None
        return self._api.create_host_config(
            network_mode="none",
            mem_limit=memory,
            memswap_limit=memory,
            # The engine refuses a share of more cores than it has.
            nano_cpus=int(min(container.cpus or self._cores, self._cores) * 1e9),
            pids_limit=_MAX_PROCESSES,
        )

    def _remove(self, container_id: str) -> None:
        with contextlib.suppress(APIError):
            self._api.remove_container(container_id, force=True, v=True)
        self._open.discard(container_id)

    def clear_orphans(self) -> None:
        """Remove the containers of any fairpatch on this machine that was killed."""
        for container in self._api.containers(all=True, filters={"label": _OWNER_LABEL}):
            host, _, pid = container["Labels"][_OWNER_LABEL].rpartition(" ")
            if host == socket.gethostname() and pid.isdigit() and not is_alive(int(pid)):
                self._remove(container["Id"])

    def clear_composed(self, folder: Path) -> None:
        """Remove what `docker compose` started from a project under this folder."""
        for container in self._api.containers(all=True, filters={"label": _COMPOSE_LABEL}):
            if Path(container["Labels"][_COMPOSE_LABEL]).is_relative_to(folder):
                self._remove(container["Id"])

    def close(self) -> None:
        self._closed = True
        for container_id in list(self._open):
            self._remove(container_id)
