"""The command line: arguments and terminal output, and no logic."""

import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from fairpatch import __version__
from fairpatch.cli import commands
from fairpatch.cli.boundary import guarded
from fairpatch.cli.options import debug_option


class _Commands(click.Group):
    """Finds each command in the module of its name, under one error boundary."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name.rstrip("_") for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module in pkgutil.iter_modules(commands.__path__):
            if module.name.rstrip("_") == cmd_name:
                command: click.Command = importlib.import_module(f"{commands.__name__}.{module.name}").command
                known = any(parameter.name == "debug" for parameter in command.params)
                return command if known else debug_option(command)
        return None

    def invoke(self, ctx: click.Context) -> Any:
        # In an ASCII locale, a task's accents must not end the command.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        with guarded(ctx):
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="fairpatch", message="%(prog)s %(version)s")
@debug_option
def main() -> None:
    """Build security patching tasks for AI agents, and prove that they grade fairly.

    \b
    Example:
      fairpatch new tasks/xmlattr --from pypi:Jinja2 --vulnerable 3.1.2 --fix 3.1.3 --cwe 79
      fairpatch check tasks/xmlattr

    Exit codes: 0 all well; 1 a gate, verdict or verification failed; 2 bad input; 3 could not run.
    """
