"""Scan the agent's image for leaks, reading only the layers that no earlier scan has read."""

import sqlite3
import tarfile
from contextlib import suppress
from pathlib import Path

import docker
from filelock import FileLock

from fairpatch.model.base import fingerprint, sha256
from fairpatch.model.errors import CannotRun
from fairpatch.model.subject import Subject
from fairpatch.model.text import count
from fairpatch.runtimes.base import folder_hash
from fairpatch.runtimes.engine import engine_errors
from fairpatch.runtimes.layers import folder_files, layer_ids, read_layers
from fairpatch.storage import cache_folder, write_model
from fairpatch.validators.leaks import LeakScan
from fairpatch.validators.leaks.index import Index, code_version
from fairpatch.validators.leaks.search import project_folder, search
from fairpatch.workflows.steps.runner import Runner


def scan_leaks(subject: Subject, runner: Runner) -> LeakScan | None:
    """None where there is no image to scan."""
    # The harbor runtime has only this machine's engine to show an image.
    runtime = getattr(runner.runtime, "engine", runner.runtime)
    if not hasattr(runtime, "images") or not hasattr(runtime, "api") or subject.bundle.unrunnable:
        return None
    with engine_errors():
        image = runtime.images.get(subject.bundle.agent_container)
    entry = cache_folder("leaks") / f"{_key(image, subject)}.json"
    if not runner.options.fresh:
        with suppress(OSError, ValueError):
            return LeakScan.model_validate_json(entry.read_bytes())
    try:
        layers = [*_layers(runtime.api, image, subject, runner), *_uploaded(subject)]
        scan = search(subject, layers, _starter(subject))
    except (OSError, sqlite3.Error, tarfile.TarError) as error:
        raise CannotRun(
            f"The agent's image could not be scanned for leaks: {error}",
            "Free some disk space, or clear the cache with `fairpatch doctor --clean`.",
        ) from error
    write_model(entry, scan)
    return scan


def _key(image: str, subject: Subject) -> str:
    starter = subject.starter and subject.starter.digest
    secrets = sha256(repr((subject.reference, subject.flaw, subject.tests)).encode())
    container = subject.bundle.agent_container
    uploaded = container.uploads_context and folder_hash(container.context)
    return fingerprint(
        code_version(), image, uploaded, starter, secrets, subject.bundle.native, project_folder(subject)
    )


def _layers(api: docker.APIClient, image: str, subject: Subject, runner: Runner) -> list[Index]:
    layers = layer_ids(api, image)
    indexes = {layer: Index(layer) for layer in layers}
    if not all(index.ready for index in indexes.values()):
        # Whoever waits here finds the shared layers done.
        with FileLock(cache_folder() / "layers.lock"):
            if missing := [layer for layer, index in indexes.items() if not index.ready]:
                runner.progress.say(f"{subject.name}: reading {count(len(missing), 'new layer')} for leaks")
                for layer, files in read_layers(api, image, missing):
                    indexes[layer].build(files)
    return [indexes[layer] for layer in layers]


def _uploaded(subject: Subject) -> list[Index]:
    """Beside a ready image, Harbor copies environment/ into the agent's folder: it counts as one more layer."""
    container = subject.bundle.agent_container
    if not (container.uploads_context and container.context.is_dir()):
        return []
    return [_indexed(f"uploaded {folder_hash(container.context)}", container.context)]


def _starter(subject: Subject) -> Index | None:
    starter = subject.starter
    return _indexed(f"starter {starter.digest}", starter.folder) if starter else None


def _indexed(name: str, folder: Path) -> Index:
    index = Index(name)
    with FileLock(cache_folder() / "folders.lock"):
        if not index.ready:
            index.build(folder_files(folder))
    return index
