"""Arguments and output for plain Harbor tasks."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

import click

from fairpatch.cli.options import PATH

if TYPE_CHECKING:
    from fairpatch.model.evidence import Evidence
    from fairpatch.workflows.audit import Audit

F = TypeVar("F", bound=Callable[..., None])

_WIDTH = 140
_PAIRS = 20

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
    """Every task with what is wrong with it, the worst first."""
    from rich.table import Table

    from fairpatch.cli.evidence import nearby
    from fairpatch.cli.terminal import status, stdout, text
    from fairpatch.model.text import shorten
    from fairpatch.review.index import totals, worst_first

    entries = worst_first(audit.entries.values())
    table = Table(box=None, pad_edge=False)
    for title in ("task", "verdict", "gate", "first finding"):
        table.add_column(title, overflow="fold", no_wrap=title in ("verdict", "gate"))
    for entry in entries:
        table.add_row(text(entry.evidence.task), status(entry.state))
        for gate, word, said in _troubles(entry.evidence):
            table.add_row("", text("  ") + status(word), text(gate), text(shorten(said, _WIDTH)))
    for name, error in audit.errors.items():
        table.add_row(text(name), text("not examined", "magenta"), "", text(shorten(error.problem, _WIDTH)))
    console = stdout()
    console.print(table)
    for first, second, reason in audit.duplicates[:_PAIRS]:
        console.print(text(f"near-duplicates: {first} and {second} have {reason}", "yellow"), soft_wrap=True)
    if more := len(audit.duplicates[_PAIRS:]):
        console.print(text(f"and {more:,} more, in the index", "yellow"))
    console.print(text(totals(entries, audit.errors)))
    console.print(text(f"index: {nearby(audit.index)}"), soft_wrap=True)


def _troubles(evidence: "Evidence") -> Iterator[tuple[str, str, str]]:
    """Each gate with a finding, then the skipped ones as one."""
    from fairpatch.model.text import count
    from fairpatch.review.decisions import troubled_gates

    for gate in troubled_gates(evidence):
        if gate.findings:
            yield gate.id, gate.findings[0].level, gate.findings[0].message
    if skipped := [gate for gate in evidence.gates if gate.status == "skipped"]:
        yield (
            skipped[0].id if len(skipped) == 1 else count(len(skipped), "gate"),
            "skipped",
            skipped[0].summary,
        )
