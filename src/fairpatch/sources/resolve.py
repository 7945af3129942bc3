"""From `source` in task.yaml to the starter, the public fixes and their lock."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from fairpatch.model.base import canonical, fingerprint, sha256_file
from fairpatch.model.errors import InputError
from fairpatch.model.lock import SourceLock
from fairpatch.model.spec import Source
from fairpatch.model.subject import Flaw, Tree
from fairpatch.sources.fixes import flaw_of
from fairpatch.sources.locations import commit_of, git_folder, local_path, moved
from fairpatch.sources.origin import open_origin
from fairpatch.sources.roles import covered
from fairpatch.sources.trees import cached_tree
from fairpatch.storage import cache_folder, write_file


@dataclass(frozen=True)
class Resolved:
    starter: Tree
    lock: SourceLock
    flaw: Flaw


def resolve(source: Source, base: Path, locked: SourceLock | None) -> Resolved:
    """`base` is the task's folder. With a lock and a warm cache, no network is used."""
    if locked and (resolved := _recalled(source, locked)):
        _check_local_refs(source, base, locked)
        return resolved
    resolved = _fetched(source, base, locked)
    _remember(source, resolved)
    return resolved


def _fetched(source: Source, base: Path, locked: SourceLock | None) -> Resolved:
    refs = [*source.fix, *source.follow_ups]
    stated = [source.vulnerable, *refs] if source.vulnerable else refs
    if locked and (unknown := [ref for ref in stated if ref not in locked.refs]):
        raise InputError(f"task.lock does not know {unknown[0]}.", "Run `fairpatch check --update-lock`.")
    with open_origin(source.origin, base) as origin:
        found = {ref: origin.find(ref, locked.refs[ref] if locked else None) for ref in stated}
        start = found[source.vulnerable] if source.vulnerable else origin.parent(found[refs[0]])
        starter = origin.tree(start, lambda path: not covered(source.exclude, path))
        if locked and starter.digest != locked.starter:
            raise moved("The starter", locked.starter, starter.digest)
        flaw = flaw_of(origin, source, start, [found[ref] for ref in refs], starter.folder)
    pins = {ref: revision.pin for ref, revision in found.items()}
    lock = locked or SourceLock(refs=pins, starter=starter.digest, fixed_on=found[source.fix[-1]].date)
    return Resolved(starter, lock, replace(flaw, fixed_on=lock.fixed_on))


def _check_local_refs(source: Source, base: Path, locked: SourceLock) -> None:
    """A repository on this machine can be asked for nothing, so a warm cache does not hide a moved ref."""
    if (path := local_path(source.origin, base)) and (folder := git_folder(path)):
        for ref, pin in locked.refs.items():
            if not pin.startswith(ref) and (now := commit_of(folder, ref)) and now != pin:
                raise moved(ref, pin, now)


def _entry(source: Source, lock: SourceLock) -> Path:
    key = fingerprint(_code_version(), source.model_dump(exclude={"license"}), lock.refs, lock.starter)
    return cache_folder("flaws") / f"{key}.json"


@cache
def _code_version() -> list[str]:
    """What counts as the fix is decided by this package's code, so an entry lasts only as long as that."""
    return [sha256_file(file) for file in sorted(Path(__file__).parent.glob("*.py"))]


def _remember(source: Source, resolved: Resolved) -> None:
    flaw = resolved.flaw
    kept = {
        "project": flaw.project,
        "notes": flaw.fix_notes,
        "patches": [(patch or b"").decode("latin-1") for patch in (flaw.upstream, flaw.fix_tests)],
        "follow_ups": [(ref, patch.decode("latin-1")) for ref, patch in flaw.follow_ups.items()],
    }
    write_file(_entry(source, resolved.lock), canonical([fingerprint(kept), kept]))


def _recalled(source: Source, lock: SourceLock) -> Resolved | None:
    with suppress(OSError, ValueError, TypeError):
        seal, kept = json.loads(_entry(source, lock).read_bytes())
        if seal == fingerprint(kept) and (starter := cached_tree(lock.starter)):
            return Resolved(starter, lock, _flaw_from(kept, lock))
    return None


def _flaw_from(kept: dict[str, Any], lock: SourceLock) -> Flaw:
    upstream, fix_tests = (patch.encode("latin-1") or None for patch in kept["patches"])
    return Flaw(
        project=kept["project"],
        upstream=upstream,
        follow_ups={ref: patch.encode("latin-1") for ref, patch in kept["follow_ups"]},
        fix_tests=fix_tests,
        fix_notes=tuple(kept["notes"]),
        fixed_on=lock.fixed_on,
    )
