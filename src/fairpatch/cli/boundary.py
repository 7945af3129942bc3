"""The one place where errors become messages and exit codes."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import click

from fairpatch.model.errors import CannotRun, FairpatchError

_INTERRUPTED = 130


def complain(error: FairpatchError, task: str | None = None) -> None:
    from fairpatch.cli.terminal import stderr, text

    stderr().print(text(f"{task}: " if task else "error: ", "bold red") + text(error.problem), soft_wrap=True)
    stderr().print(text(error.remedy), soft_wrap=True)


@contextmanager
def guarded(ctx: click.Context) -> Iterator[None]:
    # A polite kill unwinds as Ctrl-C does, so that containers and partial files are removed.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise
    except KeyboardInterrupt:
        click.echo("Interrupted. Run the command again to carry on.", err=True)
        ctx.exit(_INTERRUPTED)
    except Exception as error:
        if ctx.meta.get("debug"):
            raise
        explained = _explained(error)
        complain(explained)
        ctx.exit(explained.exit_code)
    finally:
        signal.signal(signal.SIGTERM, previous)


def _explained(error: Exception) -> FairpatchError:
    if isinstance(error, FairpatchError):
        return error
    if isinstance(error, OSError):
        return CannotRun.by(error)
    return CannotRun(
        f"fairpatch failed unexpectedly: {type(error).__name__}: {error}",
        "This is a bug. Run the command again with --debug, and report the traceback.",
    )
