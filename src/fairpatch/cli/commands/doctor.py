"""`fairpatch doctor`."""

import click

from fairpatch.cli.options import json_option
from fairpatch.model.errors import CannotRun


@click.command("doctor")
@click.option("--clean", is_flag=True, help="Clear the cache, and remove the images that fairpatch built.")
@json_option
def command(clean: bool, as_json: bool) -> None:
    """Show what this machine can run, and how to mend what it cannot.

    Exits 3 if no task could be checked here.

    \b
    Example:
      fairpatch doctor --clean
    """
    from fairpatch.cli.terminal import print_json, status, stdout, text
    from fairpatch.workflows import doctor

    diagnoses = [doctor.clean()] if clean else doctor.diagnose()
    for each in diagnoses:
        if as_json:
            print_json(each)
            continue
        said = f"{each.detail}. {each.remedy}" if each.remedy else each.detail
        gap = " " * (len("missing") + 2 - len(each.status))
        stdout().print(text(f"{each.part:12}") + status(each.status) + text(gap + said), soft_wrap=True)
    if not clean and not doctor.can_check(diagnoses):
        raise click.exceptions.Exit(CannotRun.exit_code)
