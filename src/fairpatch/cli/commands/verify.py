"""`fairpatch verify`."""

from pathlib import Path

import click

from fairpatch.cli.options import PATH, json_option


@click.command("verify")
@click.argument("release", type=PATH)
@click.option("--signers", required=True, type=PATH, metavar="FILE", help="An OpenSSH allowed-signers file.")
@click.option("--revoked", type=PATH, metavar="FILE", help="Public keys, or a key revocation list.")
@click.option(
    "--signoffs",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many each task needs. The default is what the release states.",
)
@click.option(
    "--against", type=PATH, metavar="PUBLIC", help="The public release that commits to these tasks."
)
@json_option
def command(
    release: Path,
    signers: Path,
    revoked: Path | None,
    signoffs: int | None,
    against: Path | None,
    as_json: bool,
) -> None:
    """Check that a release is, byte for byte, what signers whom you trust approved.

    Nothing of the release is run.

    \b
    Example:
      fairpatch verify patching-1.0 --signers allowed_signers
    """
    from fairpatch.cli.terminal import print_json, status, stdout, text
    from fairpatch.model.text import count
    from fairpatch.workflows.verify import verify

    result = verify(release, signers, revoked=revoked, signoffs=signoffs, against=against)
    if as_json:
        print_json(result)
    else:
        console = stdout()
        signed = [f"{task}: approved by {', '.join(names)}" for task, names in result.signed_by.items()]
        lines = {"ok": signed if result.verified else [], "warn": result.warnings, "fail": result.problems}
        for word, messages in lines.items():
            for message in messages:
                console.print(status(word) + text(f"  {' '.join(message.split())}"), soft_wrap=True)
        what = f"{result.name}@{result.version} ({result.split}, {count(len(signed), 'task')})"
        verdict = (
            f"verified: {what}" if result.verified else f"NOT verified: {what}. Do not rely on this copy."
        )
        console.print(text(f"{verdict}\nmanifest: {result.digest}"), soft_wrap=True)
    raise click.exceptions.Exit(int(not result.verified))
