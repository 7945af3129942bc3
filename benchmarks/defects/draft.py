"""A project and a task for it, as text that can be edited before it is written."""

import difflib
from dataclasses import dataclass, field, replace
from pathlib import Path

from tests.support import toy

Files = dict[str, str]


@dataclass(frozen=True)
class Draft:
    starter: Files
    fixes: list[Files]
    """The files that the public fix changes, then those of a follow-up. A build task has none."""
    task: Files
    patches: dict[str, Files] = field(default_factory=dict)
    """For each patch, by its path without the suffix, the files as it leaves them. An empty one is deleted."""
    waived_as: "Draft | None" = None
    """An earlier state of the task, all of whose findings the author waived."""
    void_says: str | None = None
    """Words of the void that the defect should cause. Any other void may be the machine's doing."""

    def edit(self, path: str, old: str, new: str) -> "Draft":
        """Change some words in a file of the task."""
        if old not in self.task[path]:
            raise ValueError(f"{path} does not hold {old!r}, so nothing would be planted")
        return self.put(path, self.task[path].replace(old, new))

    def append(self, path: str, text: str) -> "Draft":
        return self.put(path, self.task[path] + text)

    def put(self, path: str, text: str) -> "Draft":
        return replace(self, task={**self.task, path: text})

    def patched(self, name: str, files: Files | None) -> "Draft":
        """Add or replace one of the task's patches, or with None remove it."""
        patches = {**self.patches, name: files}
        return replace(self, patches={name: files for name, files in patches.items() if files is not None})

    def shipping(self, files: Files) -> "Draft":
        """Add files to the vulnerable commit."""
        return replace(self, starter={**self.starter, **files})

    def write(self, root: Path) -> Path:
        task = root / "task"
        if self.fixes:
            toy.commit(root / "project", "Start", self.starter)
        else:
            toy.write(task / "starter", self.starter)
        for tag, files in zip(("fixed", "fixed-again"), self.fixes, strict=False):
            toy.commit(root / "project", "Mend", files, tag=tag)
        toy.write(task, {f"{name}.patch": self._patch(files) for name, files in self.patches.items()})
        toy.write(task, {name: text.encode(errors="surrogateescape") for name, text in self.task.items()})
        return task

    def _patch(self, files: Files) -> str:
        return "".join(
            line
            for path, text in files.items()
            for line in difflib.unified_diff(
                self.starter.get(path, "").splitlines(True),
                text.splitlines(True),
                f"a/{path}",
                f"b/{path}" if text else "/dev/null",
            )
        )
