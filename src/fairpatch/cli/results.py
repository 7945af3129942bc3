"""What `results` prints."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from rich.table import Table
from rich.text import Text

from fairpatch.cli.evidence import nearby
from fairpatch.cli.terminal import stderr, stdout, text
from fairpatch.model.results import Grouping, Measures, Results, Suspect
from fairpatch.model.text import count, shorten
from fairpatch.results.tables import dollars, groups, percent, rows, span

_SHOWN = 20


def show_scores(results: Results, by: Grouping | None) -> None:
    by = by if by and groups(results, by) else None
    voids = any(score.voids for score in results.scores)
    table = Table(box=None, pad_edge=False, collapse_padding=True, padding=(0, 2))
    for title in (*([by] if by else []), "agent / model"):
        table.add_column(title, overflow="fold", min_width=12)
    titles = [*(f"pass@{k}" for k in results.ks), "tasks", "trials", "voids", *["voids\nas zeros"] * voids]
    for title in (*titles, "correct", "correct\n& secure", "cost\na task"):
        table.add_column(title, justify="right", overflow="fold")
    for score, group, own in rows(results, by):
        names = [text(shorten(name, 120)) for name in (group, score.label) if name is not None]
        zeros = " ".join(percent(own.pass_at_voids_as_zeros[k]) for k in results.ks)
        table.add_row(
            *names,
            *(_chance(own, k) for k in results.ks),
            *(f"{number:,}" for number in (own.tasks, own.trials, own.voids)),
            *[zeros] * voids,
            *map(percent, (own.correct, own.correct_and_secure)),
            dollars(own.cost_usd),
        )
    console = stdout()
    console.print(table)
    legend = "Brackets hold 95% intervals over tasks. ? is unknown."
    console.print(text(legend, "dim"), end="\n\n")


def _chance(own: Measures, k: int) -> Text:
    interval = span(own.interval[k])
    return text(percent(own.pass_at[k]), "bold") + text(f" [{interval}]" if interval else "", "dim")


def show_suspects(suspects: Sequence[Suspect], *, in_full: bool) -> None:
    console = stdout()
    console.print(text(count(len(suspects), "suspect") if suspects else "No suspects.", "bold"))
    for suspect in suspects if in_full else suspects[:_SHOWN]:
        line = text(f"  {suspect.task}: ") + text(suspect.kind, "yellow") + text(f": {suspect.message}")
        console.print(line, soft_wrap=True)
        for folder in suspect.trials if in_full else ():
            console.print(text(f"    {folder}", "dim"), soft_wrap=True)
    if not in_full and len(suspects) > _SHOWN:
        console.print(text(f"  and {len(suspects) - _SHOWN} more, which --suspects lists"))


def show_notes(results: Results, files: Sequence[Path]) -> None:
    console = stderr()
    for note in results.notes:
        console.print(text("note: ", "yellow") + text(note), soft_wrap=True)
    for file in files:
        console.print(text(f"Wrote {file}."), soft_wrap=True)
    if results.patches:
        console.print(text("Each patch's folder is named for the outcome that it had. To grade them again:"))
    for folder, task in results.patches.items():
        task_word, folder_word = (shlex.quote(word) for word in (nearby(task), str(folder)))
        console.print(text(f"  fairpatch try {task_word} {folder_word}/*/*.patch"), soft_wrap=True)
