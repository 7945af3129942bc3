"""Run the command line as a user would."""

import json
from dataclasses import dataclass

from click.testing import CliRunner

from fairpatch.cli import main


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def words(self):
        """All output on one line, since the terminal wraps it."""
        return " ".join((self.stdout + self.stderr).split())


def fairpatch(*arguments, stdin=None):
    result = CliRunner().invoke(main, [str(each) for each in arguments], input=stdin, catch_exceptions=False)
    return Result(result.exit_code, result.stdout, result.stderr)
