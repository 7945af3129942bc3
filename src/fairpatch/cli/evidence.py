"""Evidence as a table that an author can act on."""

import os
from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fairpatch.cli.terminal import status, stdout, text
from fairpatch.model.evidence import Evidence
from fairpatch.model.gate import Finding, Gate
from fairpatch.model.text import count, shorten

_FINDINGS = 5
_DETAIL_LINES = 12
_LEFT_OUT = 5


def print_evidence(evidence: Evidence, places: dict[str, Path]) -> None:
    console = stdout()
    table = Table(box=None, pad_edge=False, show_header=False)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for gate in evidence.gates:
        table.add_row(gate.id, status(gate.status), Group(*_explanation(gate)))
    console.print(text(evidence.task, "bold"))
    lines = console.render_lines(Padding(table, (0, 0, 0, 2), expand=False), pad=False)
    for line in lines:
        row = Text.assemble(*((segment.text, segment.style or "") for segment in line))
        row.rstrip()
        console.print(row, soft_wrap=True)
    for note in (*_left_out(evidence.suite_left_out), *evidence.notes):
        console.print(text(f"  {note}", "dim"), soft_wrap=True)
    cached = sum(run.cached for run in evidence.runs)
    runs = count(len(evidence.runs), "run") + (f", {cached} from the cache" if cached else "")
    console.print(text("verdict: ") + status(evidence.verdict) + text(f" ({runs}, on {evidence.runtime})"))
    for label, path in places.items():
        console.print(text(f"{label + ':':8} {nearby(path)}"), soft_wrap=True)


def nearby(path: Path) -> str:
    """The path as the user would type it from here."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _explanation(gate: Gate) -> Iterator[RenderableType]:
    if not gate.findings or not gate.summary.startswith(gate.findings[0].message):
        yield text(gate.summary)
    for finding in gate.findings[:_FINDINGS]:
        yield from _finding(gate, finding)
    if more := len(gate.findings[_FINDINGS:]):
        yield text(f"and {more} more, on the page")


def _finding(gate: Gate, finding: Finding) -> Iterator[RenderableType]:
    yield text(finding.message, "bold" if finding.waived is None else "")
    if finding.waived is not None:
        yield _indented(text(f"waived: {finding.waived}", "dim"))
        return
    if finding.detail:
        lines = [shorten(line, 240) for line in finding.detail.expandtabs(4).splitlines()]
        yield _indented(text("\n".join(lines[:_DETAIL_LINES]), "dim"))
    yield _indented(text("next: ", "cyan") + text(finding.remedy))
    if finding.waivable:
        yield _indented(text(f"to waive: {{gate: {gate.id}, finding: {finding.id}, reason: ...}}", "dim"))


def _indented(line: Text) -> Padding:
    line.overflow = "fold"
    return Padding(line, (0, 0, 0, 2), expand=False)


def _left_out(tests: dict[str, str]) -> Iterator[str]:
    if tests:
        yield f"Left out of the suite: {count(len(tests), 'test')}" + (
            ", all on the page" * (len(tests) > _LEFT_OUT)
        )
    for test, why in list(tests.items())[:_LEFT_OUT]:
        yield f"  {test} ({shorten(why.splitlines()[0], 100)})"
