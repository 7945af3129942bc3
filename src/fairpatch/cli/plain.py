"""Arguments and output for plain Harbor tasks."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

from fairpatch.cli.options import PATH

if TYPE_CHECKING:
    from fairpatch.workflows.audit import Audit

F = TypeVar("F", bound=Callable[..., None])

out_option = click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="For plain Harbor tasks: the audit's folder. By default, the last one.",
)
_OPTIONS = (
    click.option(
        "--reward-key", metavar="KEY", help="Which reward counts, where a plain task writes several."
    ),
    click.option(
        "--project",
        metavar="DIR",
        help="The folder in a plain task's container that patches apply to. By default it is found from solve.sh.",
    ),
)


def plain_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def print_set(audit: "Audit") -> None:
    """One row a task, the worst first."""
    from rich.table import Table
    from rich.text import Text

    from fairpatch.cli.evidence import nearby
    from fairpatch.cli.terminal import status, stdout, text
    from fairpatch.model.text import shorten
    from fairpatch.review.decisions import troubled_gates
    from fairpatch.review.index import totals, worst_first

    entries = worst_first(audit.entries.values())
    table = Table(box=None, pad_edge=False)
    for title in ("task", "verdict", "gate", "first finding"):
        table.add_column(title, overflow="fold", no_wrap=title in ("verdict", "gate"))
    for entry in entries:
        head = [text(entry.evidence.task), status(entry.state)]
        gates = troubled_gates(entry.evidence)
        # Gates that were skipped for one reason take one row.
        firsts = {
            gate.summary if gate.status == "skipped" and not gate.findings else gate.id: gate
            for gate in gates
        }
        for gate in firsts.values():
            said = gate.findings[0].message if gate.findings else gate.summary
            table.add_row(*head, text(f"{gate.id} ") + status(gate.status), text(shorten(said, 110)))
            head = [Text(), Text()]
        if not gates:
            table.add_row(*head)
    for name, error in audit.errors.items():
        table.add_row(text(name), text("not examined", "magenta"), Text(), text(shorten(error.problem, 110)))
    console = stdout()
    console.print(table)
    for first, second, reason in audit.duplicates:
        console.print(text(f"near-duplicates: {first} and {second} have {reason}", "yellow"), soft_wrap=True)
    console.print(text(totals(entries, audit.errors)))
    console.print(text(f"index: {nearby(audit.index)}"), soft_wrap=True)
