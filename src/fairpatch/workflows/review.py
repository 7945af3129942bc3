"""`review`: write the review pages from the stored evidence."""

import shlex
from pathlib import Path

from fairpatch.model.errors import InputError
from fairpatch.model.evidence import CHECK_FILE, Evidence
from fairpatch.model.panel import PANEL_FILE, Panel
from fairpatch.model.reading import read_json, read_text
from fairpatch.model.task import Task, changed_inputs
from fairpatch.review.page import render_page
from fairpatch.storage import write_file

PAGE_FILE = "review.html"


def write_task_page(task: Task) -> Path:
    """Write build/review.html from the task's stored evidence."""
    inputs, folder = task.inputs(), shlex.quote(str(task.folder))
    remedy = f"Run `fairpatch check {folder}`."
    files = (task.evidence_folder / CHECK_FILE, task.build_folder / CHECK_FILE)
    stored = [read_json(file, Evidence, remedy) for file in files if file.exists()]
    if not stored:
        raise InputError(f"{task.folder} has no evidence yet.", remedy)
    evidence = next((each for each in stored if each.inputs == inputs), stored[0])
    panel_file = task.evidence_folder / PANEL_FILE
    panel = read_json(panel_file, Panel, f"Run `fairpatch judge {folder}`.") if panel_file.exists() else None
    page = render_page(
        evidence,
        instruction=read_text(task.instruction_file),
        panel=panel,
        changed=changed_inputs(evidence.inputs, inputs),
        panel_changed=changed_inputs(panel.inputs, inputs) if panel else [],
        sign_command=f"fairpatch sign {folder} --key KEY --as NAME",
    )
    write_file(task.build_folder / PAGE_FILE, page)
    return task.build_folder / PAGE_FILE
