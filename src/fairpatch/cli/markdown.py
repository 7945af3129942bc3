"""`--markdown FILE`: a command's results as a pull-request comment."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairpatch.model.errors import FairpatchError

if TYPE_CHECKING:
    from fairpatch.model.evidence import Evidence
    from fairpatch.similarity import Duplicate

markdown_option = click.option(
    "--markdown",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Also write the results as a pull-request comment.",
)


def write_markdown(
    file: Path | None,
    evidences: Iterable["Evidence"],
    errors: Mapping[str, FairpatchError],
    duplicates: Iterable["Duplicate"] = (),
) -> None:
    """`errors` holds, by name, the tasks that could not be examined. Without a file, nothing is written."""
    if file is None:
        return
    from fairpatch.review.markdown import render_markdown
    from fairpatch.storage import write_file

    write_file(file, render_markdown(evidences, errors, duplicates))
