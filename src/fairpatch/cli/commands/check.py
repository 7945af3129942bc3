"""`fairpatch check`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairpatch.cli.boundary import complain
from fairpatch.cli.markdown import markdown_option, write_markdown
from fairpatch.cli.options import json_option, max_generated_option, paths_argument, run_options, shard_option
from fairpatch.model.errors import FairpatchError, worst_exit_code

if TYPE_CHECKING:
    from fairpatch.model.options import RunOptions


@click.command("check")
@paths_argument
@click.option("--update-lock", is_flag=True, help="Resolve the source, packages and suite again.")
@click.option("--strict", is_flag=True, help="Exit 1 when a gate could not be decided.")
@shard_option
@markdown_option
@max_generated_option
@run_options
@json_option
def command(
    paths: tuple[Path, ...],
    update_lock: bool,
    strict: bool,
    shard: tuple[int, int],
    markdown: Path | None,
    options: "RunOptions",
    as_json: bool,
) -> None:
    """Build each task's bundle, and prove that it grades fairly.

    \b
    Example:
      fairpatch check tasks/jinja2-xmlattr
    """
    from fairpatch.cli.evidence import print_evidence
    from fairpatch.cli.progress import live_progress
    from fairpatch.cli.terminal import print_json
    from fairpatch.workflows.check import check_all

    evidences, errors = [], {}
    with (
        live_progress() as progress,
        closing(check_all(paths, options, progress, update_lock=update_lock, shard=shard)) as results,
    ):
        for folder, result in results:
            with progress.paused():
                if isinstance(result, FairpatchError):
                    complain(result, folder.name)
                    errors[folder.name] = result
                    continue
                if as_json:
                    print_json(result.evidence)
                else:
                    print_evidence(result.evidence, {"bundle": result.bundle, "page": result.page})
                evidences.append(result.evidence)
    write_markdown(markdown, evidences, errors)
    codes = [*(each.exit_code(strict) for each in evidences), *(each.exit_code for each in errors.values())]
    raise click.exceptions.Exit(worst_exit_code(codes))
