"""`fairpatch audit`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairpatch.cli.boundary import complain
from fairpatch.cli.markdown import markdown_option, write_markdown
from fairpatch.cli.options import PATH, json_option, max_generated_option, paths_argument, run_options
from fairpatch.cli.plain import plain_options, print_set
from fairpatch.model.errors import FairpatchError, worst_exit_code

if TYPE_CHECKING:
    from fairpatch.model.options import RunOptions
    from fairpatch.review.index import Entry


@click.command("audit")
@paths_argument
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the evidence and the pages go.")
@click.option("--upstream", type=PATH, metavar="PATCH", help="The public fix, which should be rejected.")
@click.option(
    "--accept", type=PATH, multiple=True, metavar="PATCH", help="A correct fix. Repeat it for more."
)
@click.option("--reject", type=PATH, multiple=True, metavar="PATCH", help="A wrong fix. Repeat it for more.")
@plain_options
@click.option("--strict", is_flag=True, help="Exit 1 when a gate could not be decided.")
@markdown_option
@max_generated_option
@run_options
@json_option
def command(
    *,
    paths: tuple[Path, ...],
    out: Path,
    upstream: Path | None,
    accept: tuple[Path, ...],
    reject: tuple[Path, ...],
    reward_key: str | None,
    project: str | None,
    strict: bool,
    markdown: Path | None,
    options: "RunOptions",
    as_json: bool,
) -> None:
    """Put any Harbor task, or a folder of them, through the gates.

    The task is never changed, runs only in containers, and gets nothing of this machine's that it asks for.

    \b
    Example:
      fairpatch audit their-tasks --out audit
      fairpatch audit their-tasks/zip-slip --out audit --upstream fix.patch
    """
    from fairpatch.cli.evidence import print_evidence
    from fairpatch.cli.progress import live_progress
    from fairpatch.cli.terminal import print_json
    from fairpatch.workflows.audit import audit_all
    from fairpatch.workflows.plain.subject import AuditOptions

    def tell(home: Path, result: "Entry | FairpatchError", alone: bool) -> None:
        with progress.paused():
            if isinstance(result, FairpatchError):
                complain(result, home.name)
            elif as_json:
                print_json(result.evidence)
            elif alone:
                print_evidence(result.evidence, {"page": home.parent / result.page})

    given = AuditOptions(reward_key, project, upstream, accept, reject)
    with live_progress() as progress:
        audit = audit_all(paths, out, given, options, progress, tell)
    evidences = [entry.evidence for entry in audit.entries.values()]
    if len(evidences) + len(audit.errors) > 1 and not as_json:
        print_set(audit)
    write_markdown(markdown, evidences, audit.errors, audit.duplicates)
    codes = [
        *(each.exit_code(strict) for each in evidences),
        *(each.exit_code for each in audit.errors.values()),
    ]
    raise click.exceptions.Exit(worst_exit_code(codes))
