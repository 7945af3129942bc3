"""Run `check` on each control and each planted defect, and count what it finds.

A defect is caught if `check` has a finding, or refuses the task as bad input. A control is a false alarm if
`check` has a finding, refuses it, or gives any verdict but `pass`.
"""

import json
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import click

from benchmarks.defects.controls import CONTROLS
from benchmarks.defects.draft import Draft
from benchmarks.defects.planted import DEFECTS
from fairpatch.model.errors import CannotRun, InputError
from fairpatch.workflows.check import check

# A higher cap runs all that a lower one does, so a task that fails under a low cap needs no further run.
_CAPS = (0, 1, 2, 3, 4, 5, 6, None)
_TARGET = 0.9


@dataclass(frozen=True)
class Result:
    verdict: str
    findings: dict[str, list[str]]
    """The messages, by gate."""

    @property
    def stops_the_task(self) -> bool:
        """Otherwise the findings are warnings, which leave the verdict as it is."""
        return self.verdict in ("fail", "void", "refused")


def with_waivers(draft: Draft, root: Path, jobs: int) -> Draft:
    if not draft.waived_as:
        return draft
    gates = check(draft.waived_as.write(root), runtime="docker", jobs=jobs, max_generated=0).gates
    waivers = [
        {"gate": gate.id, "finding": each.id, "reason": "Harmless."}
        for gate in gates
        for each in gate.findings
    ]
    return draft.append("task.yaml", f"waivers: {json.dumps(waivers)}\n")


def measure(draft: Draft, caps: tuple[int | None, ...], jobs: int) -> Result:
    with tempfile.TemporaryDirectory(prefix="fairpatch-defect-") as root:
        task = with_waivers(draft, Path(root, "earlier"), jobs).write(Path(root))
        for cap in caps:
            try:
                evidence = check(task, runtime="docker", jobs=jobs, max_generated=cap)
            except InputError as error:
                return Result("refused", {"(bad input)": [error.problem]})
            details = "".join(each.detail or "" for gate in evidence.gates for each in gate.findings)
            if evidence.verdict == "void" and not (draft.void_says and draft.void_says in details):
                raise CannotRun("A run was void.", "Run the benchmark again.")
            unwaived = {
                gate.id: [each.message for each in gate.findings if not each.waived]
                for gate in evidence.gates
            }
            findings = {gate: messages for gate, messages in unwaived.items() if messages}
            if evidence.verdict in ("fail", "void"):
                break
        return Result(evidence.verdict, findings)


def show(name: str, word: str, result: Result, verbose: bool) -> None:
    click.echo(f"{name:42} {word:12} {', '.join(result.findings)}".rstrip())
    for message in (message for messages in result.findings.values() for message in messages if verbose):
        click.echo(f"    {message}")


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*CONTROLS, *DEFECTS]), metavar="[NAME]...")
@click.option("--jobs", default=1, help="Runs at a time.")
@click.option("--list", "listing", is_flag=True, help="Print the names, and run nothing.")
@click.option("--verbose", is_flag=True, help="Print each finding.")
def main(names: tuple[str, ...], jobs: int, listing: bool, verbose: bool) -> None:
    if listing:
        click.echo("\n".join([*CONTROLS, *DEFECTS]))
        return
    controls, defects = {}, {}
    try:
        for name in names or (*CONTROLS, *DEFECTS):
            if name in CONTROLS:
                result = measure(CONTROLS[name], (None,), jobs)
                controls[name] = bool(result.findings) or result.verdict != "pass"
                show(name, "FALSE ALARM" if controls[name] else "sound", result, verbose)
            else:
                result = defects[name] = measure(DEFECTS[name], _CAPS, jobs)
                word = "caught" if result.stops_the_task else "warned" if result.findings else "MISSED"
                show(name, word, result, verbose)
    except CannotRun as error:
        click.echo(error, err=True)
        raise SystemExit(error.exit_code) from None
    raise SystemExit(0 if summarise(defects, controls) else 1)


def summarise(defects: dict[str, Result], controls: dict[str, bool]) -> bool:
    """Print the totals, and say whether they meet the target."""
    caught = [result for result in defects.values() if result.findings]
    warned = sum(not result.stops_the_task for result in caught)
    click.echo(f"\nCaught {len(caught)} of {len(defects)} defects, {warned} of them by a warning alone.")
    for gate, number in Counter(gate for result in caught for gate in result.findings).most_common():
        click.echo(f"  {gate:24}{number:3}")
    click.echo(f"Missed: {', '.join(name for name, each in defects.items() if not each.findings) or 'none'}")
    click.echo(f"False alarms: {sum(controls.values())} of {len(controls)} controls.")
    return len(caught) >= _TARGET * len(defects) and not any(controls.values())


if __name__ == "__main__":
    main()
