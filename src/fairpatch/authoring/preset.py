"""A language times a build system: how such projects are installed, built and tested."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from fairpatch import presets
from fairpatch.model.base import Many, Model
from fairpatch.model.errors import InputError
from fairpatch.model.spec import ReportFormat


class Preset(Model):
    """LANGUAGE/environment.yaml, with what a build system adds. Commands are bash, and see its variables."""

    assumes: Many[str] = []
    """Where task.yaml names none, the first of these whose marker the starter has, or else the submission."""
    apt: Many[str] = []
    tools: str | None = None
    """A folder below templates/presets/, whose scripts go on the images' PATH."""
    toolchain: Many[str] = []
    """Run as root before anything of the task, so that tasks share the layers."""
    after_conda: Many[str] = []
    """Run as root once `environment.toolchain` is in the folder $TOOLCHAIN."""
    install: str | None = None
    """Installs the packages that the file $PACKAGES lists, as of the day $AS_OF if that is set."""
    install_in_period: str | None = None
    """Takes the place of `install` where task.yaml has a `toolchain` or an `as_of`."""
    own_locks: Many[str] = []
    """Globs of the project's lock files. While a lock is made as of a day, they are in the folder $OWN_LOCKS."""
    freeze: str | None = None
    """Prints what is installed, in the form that `install` reads, or what `fetch` got, with hashes."""
    fetch: str | None = None
    """Run as root in a copy of the starter, to download what the project's own files ask for."""
    agent_setup: str | None = None
    """Run as root in the agent's image, to tie the project's own commands to $APP."""
    variables: dict[str, str] = {}
    build: str | None = None
    drivers: dict[str, str] = {}
    warm: str | None = None
    warm_submission: str | None = None
    forbidden: str | None = None
    clean: Many[str] = []
    test_files: Many[str] = []
    build_files: dict[str, str] = {}
    fatal_output: str | None = None
    report: ReportFormat = "junit"
    runner_files: Many[str] = []
    """Made as in the starter before the suite runs."""
    runner_shadows: Many[str] = []
    """Removed before the suite runs, unless the starter has them."""
    local: bool = False
    """Whether the local runtime can stand in for the image."""


def assumed_system(language: str, starter: Path) -> str | None:
    known = presets.build_systems(language)
    for name in presets.stated(language, "environment").get("assumes", []):
        if any((starter / marker).is_file() for marker in known[name]["markers"]):
            return str(name)
    return None


def preset_of(language: str, build_system: str | None, from_conda: Collection[str] = ()) -> Preset:
    """Where one of `from_conda` is among the preset's `from_conda.packages`, the keys beside those replace its own."""
    stated, known = dict(presets.stated(language, "environment")), presets.build_systems(language)
    instead = dict(stated.pop("from_conda", {}))
    if not set(from_conda).isdisjoint(instead.pop("packages", ())):
        stated |= instead | {"variables": stated.get("variables", {}) | instead.get("variables", {})}
    if build_system is None:
        for name in reversed(stated.get("assumes", [])):
            stated = presets.joined(_where_marked(known[name], stated), stated)
    elif build_system in known:
        stated = presets.joined(known[build_system]["environment"], stated)
    else:
        raise InputError(
            f"environment.build_system: there is no preset for {build_system!r} in {language}.",
            f"Choose one of {', '.join(known)}." if known else "Remove the key.",
        )
    return Preset.model_validate(stated)


def _where_marked(system: dict[str, Any], otherwise: dict[str, Any]) -> dict[str, Any]:
    """The build system's environment, with commands that run only in a tree that has one of its markers."""
    marked = " || ".join(f"[ -f {marker} ]" for marker in system["markers"])
    environment = dict(system["environment"])
    for key in environment.keys() & {"fetch", "build"}:
        rest = f" else {otherwise[key]};" if key in otherwise else ""
        environment[key] = f"if {marked}; then {environment[key]};{rest} fi"
    return environment
