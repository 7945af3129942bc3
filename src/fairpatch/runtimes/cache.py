"""Runs that need not be repeated, each stored under all that it depends on."""

from pydantic import ValidationError

from fairpatch import __version__
from fairpatch.model.base import Model, fingerprint, sha256
from fairpatch.model.run import Candidate, Observations, Run
from fairpatch.runtimes.base import grader_flags
from fairpatch.storage import cache_folder, write_file


class _Entry(Model):
    run: Run
    observations: Observations


def run_key(runtime: str, prepared: str, candidate: Candidate) -> str:
    content = (sha256(candidate.patch or b""), candidate.script, candidate.solution)
    return fingerprint(__version__, runtime, prepared, content, grader_flags(candidate), candidate.repeat)


def _seal(key: str, body: bytes) -> bytes:
    """Ties an entry to its name, so that a damaged or misplaced one is run again and not believed."""
    return sha256(key.encode() + body).encode()


def load(key: str) -> Run | None:
    try:
        seal, _, body = (cache_folder("runs") / key).read_bytes().partition(b"\n")
        entry = _Entry.model_validate_json(body)
    except (OSError, ValidationError):
        return None
    intact = seal == _seal(key, body)
    return (
        entry.run.model_copy(update={"observations": entry.observations, "cached": True}) if intact else None
    )


def store(key: str, run: Run) -> None:
    body = _Entry(run=run, observations=run.observations).model_dump_json().encode()
    write_file(cache_folder("runs") / key, _seal(key, body) + b"\n" + body)
