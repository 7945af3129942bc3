"""Terminal output in which a task's text stays text."""

import json
from typing import Any

import click
from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from fairpatch.model.text import printable

_STYLES = {
    **dict.fromkeys(("pass", "ok"), "green"),
    **dict.fromkeys(("fail", "missing"), "bold red"),
    **dict.fromkeys(("warn", "waived", "incomplete", "open", "abstain"), "yellow"),
    **dict.fromkeys(("void", "invalid"), "magenta"),
    **dict.fromkeys(("skipped", "not-applicable"), "dim"),
}
_PIPE_WIDTH = 120


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    return console


def stdout() -> Console:
    return _console(stderr=False)


def stderr() -> Console:
    return _console(stderr=True)


def text(value: object, style: str = "") -> Text:
    """Anything at all, free of markup and of characters that steer a terminal."""
    return Text(printable(str(value)), style=style)


def status(word: str) -> Text:
    return text(word, _STYLES.get(word, ""))


def print_json(data: BaseModel | dict[str, Any]) -> None:
    click.echo(json.dumps(data.model_dump(mode="json") if isinstance(data, BaseModel) else data))
