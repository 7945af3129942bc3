"""Probes in a compiled language: programs that are built against a role's tree, and used through `run`."""

import shutil
from pathlib import Path

from .config import Setting
from .faults import Fault
from .files import hand_over
from .processes import shell
from .roles import Role


def _sources(setting: Setting) -> list[Path]:
    # A survey runs no hidden test, and the lock should not have to wait for a probe that compiles.
    if setting.options.survey:
        return []
    return [file for file in sorted(setting.hidden.glob("probe*")) if file.suffix in setting.project.drivers]


def _program(role: Role, probe: str) -> Path:
    return role.setting.work / f"{role.name}-drivers" / probe / Path(probe).stem


def build_drivers(role: Role) -> str | None:
    """Build each against the role's tree, which is built already, and say what went wrong."""
    for source in _sources(role.setting):
        program = _program(role, source.name)
        program.parent.parent.mkdir(exist_ok=True)
        copy = shutil.copyfile(source, role.renew(program.parent) / source.name)
        hand_over(program.parent, role.uid)
        command = role.setting.project.drivers[source.suffix]
        try:
            process = shell(role, command, {"SOURCE": str(copy), "PROGRAM": str(program)})
        except Fault as fault:
            return f"the build of {source.name} was stopped: {fault}"
        if process.returncode:
            return f"{source.name} does not build: the compiler {process.ending()}"
    return None


def with_driver(role: Role, argv: list[str]) -> list[str]:
    """The same command line, with a probe's name at its head replaced by the program built from it."""
    if argv and argv[0] in (source.name for source in _sources(role.setting)):
        return [str(_program(role, argv[0])), *argv[1:]]
    return argv
