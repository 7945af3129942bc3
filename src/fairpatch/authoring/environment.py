"""A language's preset, adjusted by task.yaml: how to install, build and test a project."""

from dataclasses import dataclass
from string import Template

from fairpatch import presets
from fairpatch.model.base import Many, Model
from fairpatch.model.spec import Environment, ReportFormat

DEFAULT_IMAGE = "debian:bookworm-slim"
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Preset(Model):
    """templates/presets/LANGUAGE/environment.yaml. Its commands are bash, and see its variables."""

    apt: Many[str] = []
    toolchain: Many[str] = []
    """Run as root before anything of the task, so that tasks share the layers."""
    install: str | None = None
    """Installs the packages that the file $PACKAGES lists."""
    freeze: str | None = None
    """Prints what is installed, in the form that `install` reads."""
    variables: dict[str, str] = {}
    build: str | None = None
    warm: str | None = None
    clean: Many[str] = []
    fatal_output: str | None = None
    report: ReportFormat
    runner_files: Many[str] = []
    """Made as in the starter before the suite runs."""
    runner_shadows: Many[str] = []
    """Removed before the suite runs, unless the starter has them."""
    local: bool = False
    """Whether the local runtime can stand in for the image."""


@dataclass(frozen=True)
class Toolchain:
    preset: Preset
    stated: Environment

    @classmethod
    def of(cls, stated: Environment) -> "Toolchain":
        return cls(presets.load(stated.language, "environment", Preset), stated)

    @property
    def image(self) -> str:
        return self.stated.image or DEFAULT_IMAGE

    @property
    def build(self) -> str | None:
        return self.stated.build or self.preset.build

    def variables(self, **places: str) -> dict[str, str]:
        """$APP, $DEPS and $HOME differ by role, so they stay as they are unless given in `places`."""
        merged = {**places, "PATH": _SYSTEM_PATH}
        for name, value in (*self.preset.variables.items(), *self.stated.variables.items()):
            merged[name] = Template(value).safe_substitute(merged)
        return merged

    @property
    def needs_engine(self) -> str | None:
        """Why only an image will do, if so."""
        if not self.preset.local:
            return f"it is a {self.stated.language} task"
        keys = [key for key in ("image", "apt", "setup") if getattr(self.stated, key)]
        return f"it sets environment.{keys[0]}" if keys else None
