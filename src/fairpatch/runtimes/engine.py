"""The connection to a Docker engine, and the images that it builds for us."""

import re
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import docker
from docker.errors import APIError, DockerException, ImageNotFound
from filelock import FileLock
from requests import RequestException
from urllib3.exceptions import HTTPError

from fairpatch.model.base import fingerprint
from fairpatch.model.bundle import Container
from fairpatch.model.errors import CannotRun
from fairpatch.model.reading import read_text
from fairpatch.runtimes.base import folder_hash
from fairpatch.storage import cache_folder

IMAGE_LABEL = "org.fairpatch.image"
_REPOSITORY = "fairpatch"
_API_SECONDS = 300
_START_IT = "Start Docker (`fairpatch doctor` tells what is missing), and run the command again."


@contextmanager
def engine_errors() -> Iterator[None]:
    try:
        yield
    except APIError as error:
        raise CannotRun(
            f"The Docker engine refused: {error.explanation}", "Run `fairpatch doctor`."
        ) from error
    except (DockerException, RequestException, HTTPError, ConnectionError) as error:
        raise CannotRun(f"The Docker engine does not answer: {error}", _START_IT) from error


def connect() -> docker.APIClient:
    with engine_errors():
        api: docker.APIClient = docker.from_env(timeout=_API_SECONDS, max_pool_size=64).api
        api.ping()
    return api


class Images:
    """Builds each context once, under a tag made from its content and its base."""

    def __init__(self, api: docker.APIClient, say: Callable[[str], None]) -> None:
        self._api = api
        self._say = say
        self._known: dict[tuple[object, ...], str] = {}
        self._building = threading.Lock()

    def get(self, container: Container) -> str:
        """The image's id."""
        if container.image:
            return self.find(container.image) or self._pull(container.image)
        # A bundle is replaced whole, so its folder's identity tells whether it is still the same one.
        status = container.context.stat()
        key = (container.context, status.st_ino, status.st_ctime_ns)
        if key not in self._known:
            self._known[key] = self._built(container.context)
        return self._known[key]

    def find(self, name: str) -> str | None:
        try:
            return str(self._api.inspect_image(name)["Id"])
        except ImageNotFound:
            return None

    def digest(self, name: str) -> str | None:
        digests = self._api.inspect_image(name).get("RepoDigests") or []
        repository = re.sub(r":[^/]*$", "", name.partition("@")[0])
        own = [entry for entry in digests if entry.partition("@")[0].endswith(repository)]
        return str(own[0].partition("@")[2]) if own else None

    def _pull(self, name: str) -> str:
        self._say(f"pulling {name}")
        try:
            self._api.pull(name)
        except APIError as error:
            raise CannotRun(
                f"The image {name} is not here and cannot be pulled: {error.explanation}",
                "Check its name and the network, or load it with `docker load`.",
            ) from error
        return str(self._api.inspect_image(name)["Id"])

    def _built(self, context: Path) -> str:
        bases = [self.find(name) or self._pull(name) for name in _bases(read_text(context / "Dockerfile"))]
        tag = f"{_REPOSITORY}:{fingerprint(folder_hash(context), bases)[:32]}"
        if found := self.find(tag):
            return found
        # One build at a time, so that the second finds the first one's layers and does not repeat them.
        with self._building, FileLock(cache_folder() / "build.lock"):
            if not self.find(tag):
                self._build(context, tag)
        return str(self._api.inspect_image(tag)["Id"])

    def _build(self, context: Path, tag: str) -> None:
        self._say(f"building the image of {context.name}/")
        tail: deque[str] = deque(maxlen=15)
        events = self._api.build(path=str(context), tag=tag, rm=True, forcerm=True, decode=True)
        for event in events:
            lines = re.sub(r"\x1b\[[0-9;]*m", "", event.get("stream", "")).splitlines()
            tail.extend(line[:300] for line in lines if line.strip() and not line.startswith(" --->"))
            if "error" in event:
                raise CannotRun(
                    "\n".join((f"The image of {context} does not build:", *tail, event["error"][:300])),
                    "Mend the packages or commands named above, and check that the engine reaches their index.",
                )


def _bases(dockerfile: str) -> list[str]:
    starts = re.findall(r"(?im)^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?", dockerfile)
    stages = {stage.lower() for _, stage in starts} | {"scratch"}
    return [image for image, _ in starts if image.lower() not in stages and "$" not in image]
