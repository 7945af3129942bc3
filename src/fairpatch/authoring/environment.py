"""A language's preset, adjusted by task.yaml: how to install, build and test a project."""

import re
from dataclasses import dataclass
from pathlib import Path
from string import Template

from fairpatch import presets
from fairpatch.authoring.preset import Preset, assumed_system, preset_of
from fairpatch.model.errors import InputError
from fairpatch.model.spec import Environment
from fairpatch.task import authored_files

DEFAULT_IMAGE = "debian:bookworm-slim"
CONDA_FOLDER = "/opt/toolchain"
# A preset's tools come before the toolchain, since they wrap its programs.
_LOCAL_PATH, _SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin", "/usr/sbin:/usr/bin:/sbin:/bin"


def conda_names(requirements: list[str]) -> list[str]:
    return [re.split(r"[ =<>!~]", each)[0] for each in requirements]


@dataclass(frozen=True)
class Toolchain:
    preset: Preset
    stated: Environment

    @classmethod
    def of(cls, stated: Environment, starter: Path | None = None) -> "Toolchain":
        system = stated.build_system or (assumed_system(stated.language, starter) if starter else None)
        preset = preset_of(stated.language, system, conda_names(stated.toolchain))
        if stated.packages and not preset.install:
            raise InputError(
                f"environment.packages has no meaning for {stated.language}.",
                "The project's own build files name its dependencies. Put Debian's packages in environment.apt.",
            )
        return cls(preset, stated)

    @property
    def tools(self) -> dict[str, Path]:
        return authored_files(presets.FOLDER / self.preset.tools) if self.preset.tools else {}

    @property
    def of_a_period(self) -> bool:
        return bool(self.stated.toolchain or self.stated.as_of)

    @property
    def install(self) -> str | None:
        return (self.of_a_period and self.preset.install_in_period) or self.preset.install

    @property
    def image(self) -> str:
        return self.stated.image or DEFAULT_IMAGE

    def variables(self, **places: str) -> dict[str, str]:
        """$APP, $DEPS and $HOME differ by role, so they stay as they are unless given in `places`."""
        merged = {**places, "PATH": f"{_LOCAL_PATH}:{_SYSTEM_PATH}"}
        if self.stated.toolchain:
            merged |= {"PATH": f"{_LOCAL_PATH}:{CONDA_FOLDER}/bin:{_SYSTEM_PATH}", "TOOLCHAIN": CONDA_FOLDER}
        for name, value in (*self.preset.variables.items(), *self.stated.variables.items()):
            merged[name] = Template(value).safe_substitute(merged)
        return merged

    @property
    def needs_engine(self) -> str | None:
        """Why only an image will do, if so."""
        if not self.preset.local:
            return f"it is a {self.stated.language} task"
        if others := sorted({*conda_names(self.stated.toolchain)} - {"python"}):
            return f"its toolchain has {others[0]}"
        keys = [key for key in ("image", "apt", "setup") if getattr(self.stated, key)]
        return f"it sets environment.{keys[0]}" if keys else None
