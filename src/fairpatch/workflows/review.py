"""`review`: write the review pages from the stored evidence. Nothing is built or run."""

import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fairpatch.model.errors import CannotRun, FairpatchError, InputError
from fairpatch.model.evidence import CHECK_FILE, Evidence
from fairpatch.model.panel import PANEL_FILE, Panel
from fairpatch.model.reading import read_json, read_text
from fairpatch.model.task import SPEC_FILE, Task, changed_inputs, find_folders
from fairpatch.review.decisions import shown_verdict
from fairpatch.review.index import Entry, render_index
from fairpatch.review.page import render_page
from fairpatch.storage import write_file

PAGE_FILE = "review.html"
INDEX_FILE = "index.html"


@dataclass(frozen=True)
class Review:
    pages: dict[Path, Entry]
    errors: dict[str, FairpatchError]
    """The tasks of a set that got no page, by their folders within it."""
    index: Path | None = None

    @property
    def front(self) -> Path:
        """The page to open."""
        return self.index or next(iter(self.pages))

    def reports(self) -> Iterator[dict[str, object]]:
        for page, entry in self.pages.items():
            yield {
                "task": entry.evidence.task,
                "page": str(page),
                "index": str(self.index) if self.index else None,
                "verdict": shown_verdict(entry.evidence),
                "preview": entry.preview,
                "current": not entry.changed,
                "changed": list(entry.changed),
            }


def review(path: Path) -> Review:
    """Write a task's page; for a folder of tasks, each one's page and an index."""
    folders = find_folders([path])
    root = (path.parent if path.name == SPEC_FILE else path).resolve()
    if folders == [root]:
        return Review(dict([_write(Task.open(root))]), {})
    pages: dict[Path, Entry] = {}
    errors: dict[str, FairpatchError] = {}
    for folder in folders:
        name = folder.relative_to(root).as_posix()
        try:
            pages.update([_write(Task.open(folder))])
        except FairpatchError as error:
            errors[name] = error
        except OSError as error:
            errors[name] = CannotRun(str(error), "Check the disk's space and the folder's permissions.")
    # A task may itself be named `build`, and a new file among its own would outdate its evidence.
    home = root / "build" / "build" if root / "build" in folders else root / "build"
    entries = [replace(entry, page=os.path.relpath(page, home)) for page, entry in pages.items()]
    write_file(home / INDEX_FILE, render_index(entries, errors, []))
    return Review(pages, errors, home / INDEX_FILE)


def write_task_page(task: Task) -> Path:
    """Write build/review.html from the task's stored evidence."""
    return _write(task)[0]


def _write(task: Task) -> tuple[Path, Entry]:
    inputs = task.inputs()
    evidence, panel = _evidence(task, inputs), _panel(task)
    changed = changed_inputs(evidence.inputs, inputs)
    panel_changed = changed_inputs(panel.inputs, inputs) if panel else []
    html = render_page(
        evidence,
        instruction=read_text(task.instruction_file),
        panel=panel,
        changed=changed,
        panel_changed=panel_changed,
        sign_command=_command("sign", task) + " --key ~/.ssh/id_ed25519 --as NAME",
    )
    page = task.build_folder / PAGE_FILE
    write_file(page, html)
    return page, Entry(evidence, changed=changed, panel=panel, panel_changed=panel_changed)


def _evidence(task: Task, inputs: dict[str, str]) -> Evidence:
    """Of the stored check and the preview: one that is current, or else the stored check."""
    remedy = f"Run `{_command('check', task)}`."
    found: list[Evidence] = []
    damaged: list[InputError] = []
    for file in (task.evidence_folder / CHECK_FILE, task.build_folder / CHECK_FILE):
        try:
            found += [read_json(file, Evidence, remedy)] if file.exists() else []
        except InputError as error:
            damaged.append(error)
    if not found:
        raise damaged[0] if damaged else InputError(f"{task.folder} has no evidence yet.", remedy)
    # One runtime's check does not rewrite the other's file, so a damaged one must not stand in its way.
    evidence = next((each for each in found if each.inputs == inputs), found[0])
    return evidence.model_copy(update={"notes": [*evidence.notes, *(error.problem for error in damaged)]})


def _panel(task: Task) -> Panel | None:
    file = task.evidence_folder / PANEL_FILE
    remedy = f"Delete it, or run `{_command('judge', task)}`."
    return read_json(file, Panel, remedy) if file.exists() else None


def _command(name: str, task: Task) -> str:
    """A command to paste. The path is relative where it can be, since pages travel to other checkouts."""
    here = Path.cwd()
    path = str(task.folder.relative_to(here) if task.folder.is_relative_to(here) else task.folder)
    return shlex.join(["fairpatch", name, f"./{path}" if path.startswith("-") else path])
