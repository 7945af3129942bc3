"""`new`: scaffold a task from a project's public fix."""

import os
import re
from contextlib import nullcontext
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fairpatch.authoring.advisory import Advisory, is_id, read_advisory
from fairpatch.authoring.detect import detect
from fairpatch.authoring.detect.files import ProjectFiles
from fairpatch.authoring.scaffold import scaffold
from fairpatch.model.base import Model
from fairpatch.model.errors import CannotRun, FairpatchError, InputError
from fairpatch.model.spec import Source, is_package
from fairpatch.model.subject import Flaw
from fairpatch.model.text import count
from fairpatch.reading import first_problem
from fairpatch.sources import patches
from fairpatch.sources.locations import local_path, shown
from fairpatch.sources.origin import Origin, open_origin
from fairpatch.sources.resolve import resolve
from fairpatch.sources.tagged_tests import find_tagged_tests
from fairpatch.storage import replacing_folder, write_file
from fairpatch.task import SPEC_FILE

_FLAGS = {"origin": "from", "follow_ups": "follow-up", "paths": "path"}
_FEW_FILES = 3


class Created(Model):
    task: str
    folder: Path
    source: Source
    language: str
    toolchain: list[str]
    as_of: date | None
    packages: list[str]
    lists_packages: bool
    """False where the project's build tool fetches them."""
    suite: str | None
    fixed: list[str]
    """The files that the public fix changes."""
    files: list[str]
    notes: list[str]


def new(folder: Path, cwe: list[int], advisories: list[str], language: str | None, **stated: Any) -> Created:
    """`stated` holds the fields of `source` as the flags give them. An advisory supplies what they leave out."""
    _refuse_to_overwrite(folder, [SPEC_FILE])
    notes: list[str] = []
    has_fix = bool(stated["origin"] and stated["fix"])
    records = [_read(given, notes, has_fix=has_fix, has_cwe=bool(cwe)) for given in advisories]
    advisory = None if stated["fix"] else next((record for record in records if record.fixes), None)
    if advisory:
        location = stated["origin"] or next(iter(advisory.fixes))
        stated |= {"origin": location, "fix": advisory.fixes_in(location)}
    source = _source_of(stated, advised=bool(records))
    with open_origin(source.origin, Path.cwd()) as origin:
        if advisory:
            source = source.model_copy(update={"fix": _one_fix(origin, source, advisory, notes)})
            others = [each for each in records if not {*each.ids} & {*advisory.ids}]
            later = source.follow_ups or _follow_ups(origin, source, others, notes)
            source = source.model_copy(update={"follow_ups": later})
        source, summaries = _pinned(origin, source, notes)
        day = _day_after(origin.find(source.vulnerable or source.fix[0]).date)

    resolved = resolve(source, Path.cwd(), None)
    if not source.paths and (paths := _without_test_modules(resolved.flaw, resolved.starter.folder)):
        source = source.model_copy(update={"paths": paths})
        resolved = resolve(source, Path.cwd(), None)
    fixed = patches.touched(upstream := resolved.flaw.upstream or b"")
    found = detect(resolved.starter.folder, fixed, language, day)
    if not found.layout.run and is_package(source.origin):
        try:
            tests = find_tagged_tests(resolved.starter, origin.name, source.vulnerable or "", fixed)
        except FairpatchError as error:
            notes.append(f"No tests came from the release's repository: {error.problem}")
        else:
            source = source.model_copy(update={"tests": tests})
            resolved = resolve(source, Path.cwd(), None)
            found = detect(resolved.starter.folder, fixed, language, day)
    source = source.model_copy(update={"origin": _as_stored(source.origin, folder)})
    flaw = replace(
        resolved.flaw,
        cwe=tuple(cwe or next((record.cwe for record in records if record.cwe), ())),
        advisories=tuple(dict.fromkeys(name for record in records for name in record.ids)),
    )
    files = scaffold(source, flaw, found, fixed, summaries)
    _refuse_to_overwrite(folder, list(files))
    with nullcontext(folder) if folder.exists() else replacing_folder(folder) as place:
        for path, content in files.items():
            write_file(place / path, content)

    try:
        patches.before_and_after(upstream, resolved.starter.folder)
    except patches.PatchError:
        notes.append("The fix does not apply to the starter. Choose a `vulnerable` that is nearer to it.")
    if len(fixed) > _FEW_FILES and not source.paths:
        notes.append(
            f"The fix changes {count(len(fixed), 'file')}. If some are no part of it, name the others in "
            "`source.paths`, and cut reference.patch down; --path does both."
        )
    if not found.layout.run:
        notes.append(
            "No tests of the project's own were found, so nothing but the hidden tests guards its behaviour."
        )
    return Created(
        task=folder.resolve().name,
        folder=folder,
        source=source,
        language=found.language,
        toolchain=found.layout.toolchain,
        as_of=found.as_of,
        packages=found.layout.packages,
        lists_packages=found.lists_packages,
        suite=found.layout.run,
        fixed=fixed,
        files=sorted(files),
        notes=notes,
    )


def _without_test_modules(flaw: Flaw, starter: Path) -> list[str]:
    """The files that the fixes change, if some of the others only seem to be code by their names."""
    fixes = (flaw.upstream or b"", *flaw.follow_ups.values())
    changed = {path for fix in fixes for path in patches.touched(fix)}
    tests = set(filter(ProjectFiles(starter).is_test_module, changed))
    return sorted(changed - tests) if tests else []


def _day_after(written: str | None) -> date:
    """A release's last dependency may have come out within hours of it, in another time zone."""
    return min(date.fromisoformat(written) + timedelta(days=1), date.today()) if written else date.today()


def _read(given: str, notes: list[str], *, has_fix: bool, has_cwe: bool) -> Advisory:
    """Where the flags name the fix, an advisory that is out of reach or withdrawn is only a note."""
    try:
        advisory = Advisory(id=given) if is_id(given) and has_fix and has_cwe else read_advisory(given)
    except CannotRun as error:
        if not has_fix:
            remedy = "Save its OSV record and give the file, or give --from and --fix."
            raise CannotRun(f"{given} cannot be looked up: {error.problem}", remedy) from error
        notes.append(f"{given} could not be looked up, so it gave no CWE and no aliases.")
        return Advisory(id=given)
    if advisory.withdrawn:
        notes.append(
            f"{advisory.id} was withdrawn on {advisory.withdrawn[:10]}: it may be a duplicate, or no flaw."
        )
        if not has_fix:
            raise InputError(notes[-1], "Use the record that replaced it, or give --from and --fix.")
    return advisory


def _source_of(stated: dict[str, Any], *, advised: bool) -> Source:
    if not stated["origin"] or not stated["fix"]:
        missing = "--fix" if stated["origin"] else "--from"
        raise InputError(
            f"{missing} is missing" + (", and the advisory does not say." if advised else "."),
            "Name the project and its public fix, as in --from pypi:Jinja2 --fix 3.1.3.",
        )
    try:
        # A placeholder for a missing `vulnerable`, which the source will tell later.
        source = Source.model_validate(stated | {"vulnerable": stated["vulnerable"] or "0"})
    except ValidationError as error:
        (key, *_), problem = first_problem(error)
        raise InputError(
            f"--{_FLAGS.get(str(key), key)}: {problem}.", "See `fairpatch new --help`."
        ) from error
    return source.model_copy(update={"vulnerable": stated["vulnerable"]})


def _one_fix(origin: Origin, source: Source, advisory: Advisory, notes: list[str]) -> list[str]:
    fix = origin.one_fix(source.fix, source.vulnerable)
    if fix[1:]:
        notes.append(
            f"The fix is {len(fix)} commits of {advisory.id}. Check in task.yaml that each belongs to it."
        )
    for location, refs in advisory.fixes.items():
        if others := [ref for ref in refs if ref in source.fix and ref not in fix]:
            notes.append(
                f"{advisory.id} also names {', '.join(others)} of {shown(location)}: on another branch, inside a "
                "merge or not in this source. If the fix needs more, add it to `fix`."
            )
    return fix


def _follow_ups(origin: Origin, source: Source, records: list[Advisory], notes: list[str]) -> list[str]:
    """The fixes of the later advisories of a chain."""
    chain = [origin.find(ref) for ref in source.fix]
    for record in records:
        for ref in origin.one_fix(record.fixes_in(source.origin), chain[-1].lasting_ref):
            try:
                fix = origin.find(ref)
            except InputError as error:
                notes.append(f"{record.id} gave no follow-up: {error.problem}")
                continue
            if all(fix.pin != each.pin and (fix.date or "~") >= (each.date or "") for each in chain):
                chain.append(fix)
    return [each.lasting_ref for each in chain[len(source.fix) :]]


def _pinned(origin: Origin, source: Source, notes: list[str]) -> tuple[Source, dict[str, str]]:
    """The source with refs that will not move as a branch does, and each commit's summary."""
    fix, follow_ups = ([origin.find(ref) for ref in refs] for refs in (source.fix, source.follow_ups))
    start = [origin.find(source.vulnerable)] if source.vulnerable else []
    if start and start[0].date and fix[-1].date and fix[-1].date < start[0].date:
        notes.append(
            f"The fix ({fix[-1].date}) is older than the starter ({start[0].date}). Are they swapped?"
        )
    if not start and fix[0].release:
        start = [origin.release_before(fix[0])]
    revisions = [*start, *fix, *follow_ups]
    for each in revisions:
        if each.yanked:
            notes.append(f"{origin.name} {each.ref} was yanked from its index: {each.yanked}")
    refs = {
        "vulnerable": start[0].lasting_ref if start else None,
        "fix": [each.lasting_ref for each in fix],
        "follow_ups": [each.lasting_ref for each in follow_ups],
    }
    return source.model_copy(update=refs), {each.pin: each.summary for each in revisions}


def _as_stored(location: str, folder: Path) -> str:
    """task.yaml gets committed, so it holds no password, and a relative path counts from its folder."""
    if (path := local_path(location, Path.cwd())) and not location.startswith(("/", "~", "file:")):
        relative = os.path.relpath(path, folder.resolve())
        return relative if relative.startswith(".") else f"./{relative}"
    return shown(location) if re.match(r"https?://", location) else location


def _refuse_to_overwrite(folder: Path, paths: list[str]) -> None:
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Name a new folder for the task.")
    if taken := [path for path in paths if os.path.lexists(folder / path)]:
        raise InputError(f"{folder / taken[0]} already exists.", "Name a new folder; nothing was changed.")
