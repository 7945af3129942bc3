"""A table of labels that a user brings. A row names a task's folder, or holds an instance of SWE-bench's form."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from fairpatch.model.errors import InputError
from fairpatch.model.gate import QUESTIONS
from fairpatch.reading import decode, first_problem, read_text
from fairpatch.sources.files import LINK, read_files, walk

TABLES = (".csv", ".jsonl")
Label = Literal["sound", "defective"]
_PARTS = ("instruction.md", "reference.patch", "tests/", "starter/", "solution/")
_REMEDY = "A row needs `question`, `label`, and either `task`, or `instance_id`, `problem_statement` and `test_patch`."


class Row(BaseModel):
    """Other columns are ignored, so that no judge sees a hint or an annotator's note."""

    name: str = Field(validation_alias=AliasChoices("instance_id", "task"))
    question: int = Field(ge=min(QUESTIONS), le=max(QUESTIONS))
    label: Label
    public: bool = False
    task: str = ""
    problem_statement: str = ""
    test_patch: str = ""
    patch: str = ""
    must_pass: str | list[str] = Field("", validation_alias=AliasChoices("FAIL_TO_PASS", "fail_to_pass"))

    def files(self, root: Path) -> dict[str, str]:
        """As a case has them. A task is only read: nothing is fetched or built."""
        if self.task:
            return _files_of(root / self.task)
        if not self.problem_statement or not self.test_patch:
            raise InputError(f"{self.name} has no problem_statement, or no test_patch.", _REMEDY)
        must_pass = self.must_pass if isinstance(self.must_pass, str) else json.dumps(self.must_pass)
        files = {"instruction.md": self.problem_statement, "reference.patch": self.patch}
        files |= {"tests/test.patch": self.test_patch, "tests/FAIL_TO_PASS": must_pass}
        return {name: text for name, text in files.items() if text}


def _files_of(task: Path) -> dict[str, str]:
    if not (task / "instruction.md").is_file():
        raise InputError(f"{task} has no instruction.md.", "Name a task's folder, relative to the table.")
    files = read_files(task, (path for path, _ in walk(task) if path.startswith(_PARTS)))
    texts = {path: decode(file.content) for path, file in files.items() if file and file.mode != LINK}
    return {"instruction.md": read_text(task / "instruction.md")} | {
        path: text for path, text in texts.items() if "\0" not in text
    }


def read_rows(table: Path) -> Iterator[Row]:
    if not (records := list(_records(table))):
        raise InputError(f"{table} has no row.", _REMEDY)
    for line, row in records:
        try:
            yield Row.model_validate_json(row) if isinstance(row, str) else Row.model_validate(row)
        except ValidationError as error:
            location, what = first_problem(error)
            raise InputError(f"{table}:{line}: {': '.join([*map(str, location), what])}", _REMEDY) from None


def _records(table: Path) -> Iterator[tuple[int, Any]]:
    text = read_text(table)
    if table.suffix == ".jsonl":
        yield from ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
        return
    # A patch is longer than the usual limit of a field.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    rows = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.partition("\n")[0].count))
    header = [key.strip().lower() for key in next(rows, [])]
    if "label" not in header:
        raise InputError(f"{table}:1: the first row must name the columns, and has no `label`.", _REMEDY)
    for cells in rows:
        if row := {key: cell.strip() for key, cell in zip(header, cells, strict=False) if cell.strip()}:
            yield rows.line_num, row
