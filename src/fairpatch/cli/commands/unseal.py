"""`fairpatch unseal`."""

import shlex
from pathlib import Path

import click

from fairpatch.cli.options import PATH, json_option


@click.command("unseal")
@click.argument("file", type=PATH)
@click.option(
    "--identity", required=True, type=PATH, metavar="KEY", help="An age identity or SSH private key."
)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="A new folder, which only you can read.")
@json_option
def command(file: Path, identity: Path, out: Path, as_json: bool) -> None:
    """Decrypt a held-out release into a dataset that Harbor runs.

    \b
    Example:
      fairpatch unseal patching-1.0.tar.age --identity ~/.ssh/id_ed25519 --out held-out
    """
    from fairpatch.cli.terminal import print_json, stdout, text
    from fairpatch.model.text import count
    from fairpatch.workflows.unseal import unseal

    release = unseal(file, identity.expanduser(), out)
    if as_json:
        told = release.model_dump(include={"name", "version", "split"})
        print_json({**told, "tasks": {task.name: task.digest for task in release.tasks}, "out": str(out)})
        return
    lines = (
        f"unsealed: {release.name}@{release.version}, {count(len(release.tasks), 'task')}, in {out}",
        "Anyone can encrypt to your key, so verify it before you run it:",
        f"  fairpatch verify {shlex.quote(str(out))} --signers FILE --against PUBLIC_RELEASE",
        f"  harbor run --path {shlex.quote(str(out / 'tasks'))} --agent AGENT",
    )
    stdout().print(text("\n".join(lines)), soft_wrap=True)
