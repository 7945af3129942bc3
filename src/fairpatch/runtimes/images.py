"""The images that the engine pulls and builds for us."""

import math
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, ImageNotFound
from e2b_dockerfile_utils import DockerfileInstruction, DockerfileSyntaxError, parse_dockerfile_ast
from filelock import FileLock
from urllib3.exceptions import ReadTimeoutError

from fairpatch.cache import cache_folder
from fairpatch.model.base import fingerprint
from fairpatch.model.bundle import Build, Container
from fairpatch.model.errors import BrokenDockerfile, CannotRun, NoImage
from fairpatch.reading import read_text
from fairpatch.runtimes.base import folder_hash
from fairpatch.runtimes.disk import note_use, trim_images
from fairpatch.runtimes.engine import engine_errors

_LABEL = "org.fairpatch.image"
_REPOSITORY = "fairpatch"
_SHOWN_LINES = 30
_IMAGE_NAME = re.compile(r"\w(?!.*\.\.)[\w.:/@+-]*", re.ASCII)
_NO_BUILDKIT = re.compile(r"buildx component is missing|buildkit not supported|requires BuildKit", re.I)
_MISSING_FILE = re.compile(
    r"(COPY|ADD) failed: (file not found|no source|forbidden path)|checksum of ref .*: not found"
)
_CLIENT_VARIABLES = ("PATH", "HOME", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "DOCKER_", "BUILDX_")


class Images:
    """Builds each context once, under a tag made from its content and its base."""

    def __init__(self, api: docker.APIClient, say: Callable[[str], None]) -> None:
        self._api = api
        self._say = say
        self._known: dict[tuple[Path, Build, int, int], tuple[str, str]] = {}
        """The tag and the id of each that a task under way has asked for."""
        self._released: set[str] = set()
        self._grown = False
        self._trimming = threading.Lock()
        self._closed = False

    def get(self, container: Container) -> str:
        """The image's id."""
        if container.image:
            return self._present(container.image)
        # A bundle is replaced whole, so its folder's identity tells whether it is still the same one.
        status = container.context.stat()
        key = (container.context, container.build, status.st_ino, status.st_ctime_ns)
        if key not in self._known:
            tag = self._tag(container)
            with self._trimming:
                self._known[key] = tag, ""
        tag, image = self._known[key]
        note_use(tag)
        if not image:
            self._known[key] = tag, (image := self._built(container, tag))
        return image

    def release(self, task: Path) -> None:
        """The task is done, so its images may be removed if the others need the room."""
        with self._trimming:
            for key in [key for key in list(self._known) if key[0].is_relative_to(task)]:
                self._released.add(self._known.pop(key)[0])
            if self._grown and not self._closed:
                self._grown = False
                with engine_errors():
                    trim_images(
                        self._api, done=self._released, busy={tag for tag, _ in list(self._known.values())}
                    )

    def find(self, name: str) -> str | None:
        with suppress(ImageNotFound):
            return str(self.details(name)["Id"])
        return None

    def settings(self, image: str) -> dict[str, Any]:
        """What the image says of its containers: Entrypoint, Healthcheck, User and the like."""
        return self.details(image).get("Config") or {}

    def digest(self, name: str) -> str | None:
        digests = self.details(name).get("RepoDigests") or []
        repository = re.sub(r":[^/]*$", "", name.partition("@")[0])
        own = [entry for entry in digests if entry.partition("@")[0].endswith(repository)]
        return str(own[0].partition("@")[2]) if own else None

    def export(self, image: str) -> Iterable[bytes]:
        """What `docker save` writes."""
        chunks: Iterable[bytes] = self._api.get_image(image)
        return chunks

    def commit(self, container_id: str, tag: str) -> str:
        repository, _, name = tag.partition(":")
        return str(self._api.commit(container_id, repository, name, changes=f"LABEL {_LABEL}=1")["Id"])

    def close(self) -> None:
        """Ctrl-C reaches only the main thread. A build in another ends at its next line of output."""
        self._closed = True

    def details(self, name: str) -> dict[str, Any]:
        return dict(self._api.inspect_image(name))  # type: ignore[no-untyped-call]

    def _present(self, name: str) -> str:
        # The name becomes part of a path in the engine's API.
        if not _IMAGE_NAME.fullmatch(name):
            raise NoImage(f"{name!r} is not the name of an image.", "Write it as `docker pull` takes it.")
        if found := self.find(name):
            return found
        self._say(f"pulling {name}")
        try:
            self._api.pull(name)
            return str(self.details(name)["Id"])
        except APIError as error:
            raise NoImage(
                f"The image {name} is not here and cannot be pulled: {error.explanation}",
                "Check that `docker pull` gets it, which also tries your credentials, or load it with `docker load`.",
            ) from error

    def _tag(self, container: Container) -> str:
        context, build = container.context, container.build
        dockerfile = read_text(context / build.dockerfile)
        parts: list[object] = [folder_hash(context), [self._present(name) for name in _bases(dockerfile)]]
        if build != Build(seconds=build.seconds):
            parts.append((dockerfile, build.args, build.target))
        return tag_for(*parts)

    def _built(self, container: Container, tag: str) -> str:
        if found := self.find(tag):
            return found
        dockerfile = read_text(container.context / container.build.dockerfile)
        # Builds that start alike take turns, so that the second finds the first one's layers.
        with FileLock(cache_folder("builds") / f"{_shared_steps(dockerfile)}.lock"):
            if not self.find(tag):
                self._say(f"building the image of {container.context.name}/")
                self._grown = True
                if needing := buildkit_line(dockerfile):
                    _build_with_client(container, tag, needing)
                else:
                    self._build(container, tag)
        return str(self.details(tag)["Id"])

    def _build(self, container: Container, tag: str, *, tries: int = 3) -> None:
        build, started = container.build, time.monotonic()
        output = ""
        try:
            events = self._api.build(
                path=str(container.context),
                dockerfile=build.dockerfile,
                buildargs=dict(build.args),
                target=build.target,
                timeout=math.ceil(build.seconds or 0) or None,
                tag=tag,
                labels={_LABEL: "1"},
                rm=True,
                forcerm=True,
                decode=True,
            )
            with closing(events):
                for event in events:
                    if self._closed:
                        raise CannotRun.interrupted()
                    text = event.get("stream", "")
                    output = text if re.match(r"Step \d+/", text) else (output + text)[-50_000:]
                    # The builder looks through all images for a cached step, and fails if one is removed meanwhile.
                    if tries > 1 and event.get("error", "").startswith('unable to find image "sha256:'):
                        return self._build(container, tag, tries=tries - 1)
                    if "error" in event:
                        raise _unbuilt(container, [*_telling_lines(output), event["error"][:300]])
                    if build.seconds and time.monotonic() - started > build.seconds:
                        raise _too_slow(container)
        except APIError as error:
            raise _unbuilt(container, [str(error.explanation)[:300]]) from error
        except ReadTimeoutError as error:
            raise _too_slow(container) from error


def tag_for(*parts: object) -> str:
    return f"{_REPOSITORY}:{fingerprint(*parts)[:32]}"


def client_variables() -> dict[str, str]:
    """All of the environment that the docker command needs."""
    return {name: value for name, value in os.environ.items() if name.startswith(_CLIENT_VARIABLES)}


def _instructions(dockerfile: str) -> list[DockerfileInstruction]:
    """None where it cannot be read: the builder will say why."""
    with suppress(DockerfileSyntaxError):
        return parse_dockerfile_ast(dockerfile).instructions
    return []


def buildkit_line(dockerfile: str) -> str | None:
    """The first instruction that is beyond the engine's own builder, the only one that the SDK reaches."""
    for each in _instructions(dockerfile):
        newer = [flag for flag in each.flags if not flag.startswith(("--from=", "--chown="))]
        # The older builder copies several files only to a name that ends in a slash.
        loose = each.name != "RUN" and len(each.args) > 2 and not each.args[-1].endswith("/")
        if each.name in ("RUN", "COPY", "ADD") and (newer or loose or each.heredocs):
            return each.original
    return None


def _shared_steps(dockerfile: str) -> str:
    """A hash of the instructions up to the first RUN."""
    steps = [each.original for each in _instructions(dockerfile)]
    runs = [at for at, each in enumerate(_instructions(dockerfile)) if each.name == "RUN"]
    return fingerprint(steps[: runs[0] + 1] if runs else steps)


def _bases(dockerfile: str) -> list[str]:
    starts = [each.args for each in _instructions(dockerfile) if each.name == "FROM" and each.args]
    stages = {stage.lower() for words in starts for stage in words[2:]} | {"scratch"}
    return [image for image, *_ in starts if image.lower() not in stages and "$" not in image]


def _build_with_client(container: Container, tag: str, needing: str) -> None:
    build = container.build
    argv = ["docker", "build", "--progress=plain", f"--tag={tag}", f"--label={_LABEL}=1"]
    argv += [f"--file={container.context / build.dockerfile}", str(container.context.absolute())]
    argv += [f"--build-arg={name}={value}" for name, value in build.args]
    argv += [f"--target={build.target}"] if build.target else []
    lacking = NoImage(
        f"The Dockerfile of {container.context} needs BuildKit for `{needing[:100]}`, "
        "and this machine's docker command cannot build with it.",
        "Install Docker's client with its buildx plugin, or write that line without the newer syntax.",
    )
    try:
        ended = subprocess.run(
            argv,
            env={**client_variables(), "DOCKER_BUILDKIT": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=build.seconds or None,
            check=False,
        )
    except FileNotFoundError as error:
        raise lacking from error
    except subprocess.TimeoutExpired as error:
        raise _too_slow(container) from error
    if ended.returncode:
        output = ended.stderr.decode(errors="replace")
        raise lacking if _NO_BUILDKIT.search(output) else _unbuilt(container, _telling_lines(output))


def _telling_lines(output: str) -> list[str]:
    lines = re.sub(r"\x1b\[[0-9;]*m", "", output).splitlines()
    told = [
        line[:300] for line in lines if line.strip() and not line.startswith((" --->", "Removing interm"))
    ]
    # An installer names the package first, and the cause last.
    return told if len(told) <= _SHOWN_LINES else [*told[:4], "...", *told[4 - _SHOWN_LINES :]]


def _unbuilt(container: Container, lines: Iterable[str]) -> NoImage:
    problem = "\n".join((f"The image of {container.context} does not build:", *lines))
    if _MISSING_FILE.search(problem):
        return BrokenDockerfile(problem, "Put the file in the Dockerfile's folder: a build sees no other.")
    return NoImage(
        problem, "Fix the packages or commands named above, and check that the engine reaches their index."
    )


def _too_slow(container: Container) -> NoImage:
    return NoImage(
        f"The image of {container.context} was not built within {container.build.seconds:g} s.",
        "Run the command again, which keeps the finished layers, or raise build_timeout_sec in task.toml.",
    )


def clear_images(api: docker.APIClient) -> int:
    """Remove the images that fairpatch tagged, and the untagged stages that they were built from."""
    removed = 0
    for image in api.images(name=_REPOSITORY):
        for tag in image["RepoTags"] or ():
            # One that a running check uses stays.
            with suppress(APIError):
                if tag.startswith(f"{_REPOSITORY}:"):
                    api.remove_image(tag)
                    removed += 1
    api.prune_images(filters={"dangling": True, "label": _LABEL})  # type: ignore[no-untyped-call]
    return removed
