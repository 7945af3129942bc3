"""Arguments that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)

paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
max_generated_option = click.option(
    "--max-generated",
    type=click.IntRange(min=0),
    metavar="N",
    help="Run at most N mutants, N rewrites, N over-fixes and N tampering candidates.",
)
debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, _, value: value and ctx.meta.update(debug=True),
    help="Show a traceback on an error.",
)


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the flags of a command that runs patches, and hand them to it as `options: RunOptions`."""

    @click.option(
        "--runtime",
        type=click.Choice(["auto", "docker", "local"]),
        default="auto",
        help="Where to run. auto is docker where an engine answers, else local.",
    )
    @click.option("--jobs", type=click.IntRange(min=1), metavar="N", help="How many runs at once.")
    @click.option("--fresh", is_flag=True, help="Use no cached run.")
    @click.option("--no-sandbox", is_flag=True, help="Let the local runtime run code without namespaces.")
    @functools.wraps(command)
    def collected(*, runtime: Any, jobs: int | None, fresh: bool, no_sandbox: bool, **rest: Any) -> None:
        from fairpatch.model.options import RunOptions

        cap = rest.pop("max_generated", None)
        command(options=RunOptions(runtime, jobs, fresh, sandbox=not no_sandbox, max_generated=cap), **rest)

    return collected
