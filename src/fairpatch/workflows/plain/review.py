"""`review` for plain tasks, whose pages lie in an audit's folder and never in the task."""

import os
from dataclasses import replace
from pathlib import Path

from fairpatch.harbor.config import CONFIG_FILE
from fairpatch.model.errors import FairpatchError, InputError
from fairpatch.model.task import SPEC_FILE, find_folders
from fairpatch.review.index import Entry
from fairpatch.workflows.plain import store
from fairpatch.workflows.plain.subject import first_marker, is_plain
from fairpatch.workflows.review import INDEX_FILE, PAGE_FILE, Review, review


def review_any(path: Path, out: Path | None) -> Review:
    """`path` leads to fairpatch's own tasks, to plain ones, or to what an audit wrote."""
    marker = CONFIG_FILE if is_plain(path) else first_marker(path, SPEC_FILE, store.RECORD_FILE)
    if marker == CONFIG_FILE:
        homes = store.audited(find_folders([path], CONFIG_FILE), out)
        missing: dict[str, FairpatchError] = {
            task.name: InputError(
                f"{task} has no audit yet.", "Run `fairpatch audit` on it, and give the same --out."
            )
            for task, home in homes.items()
            if home is None
        }
        return _review(list(filter(None, homes.values())), missing)
    if out:
        raise InputError("--out is for plain Harbor tasks.", "Leave it out.")
    return _review(find_folders([path], marker), {}) if marker == store.RECORD_FILE else review(path)


def _review(homes: list[Path], errors: dict[str, FairpatchError]) -> Review:
    entries: dict[Path, Entry] = {}
    for home in homes:
        try:
            entries[home] = store.write_page(home)
        except FairpatchError as error:
            errors[home.name] = error
    if not entries:
        raise next(iter(errors.values()))
    pages = {home / PAGE_FILE: entry for home, entry in entries.items()}
    if len(entries) == 1 and not errors:
        return Review(pages, {})
    out = homes[0].parent
    linked = {
        home: replace(entry, page=os.path.relpath(home / PAGE_FILE, out)) for home, entry in entries.items()
    }
    store.write_index(out, linked, errors)
    return Review(pages, errors, out / INDEX_FILE)
