"""task.toml, as far as fairpatch acts on it."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairpatch.model.errors import InputError
from fairpatch.model.reading import read_text

CONFIG_FILE = "task.toml"


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="ignore", coerce_numbers_to_str=True, defer_build=True)


class Package(_Table):
    name: str = Field(pattern=r"^[a-zA-Z0-9][a-zA-Z0-9._-]*/[a-zA-Z0-9][a-zA-Z0-9._-]*$")


class Machine(_Table):
    docker_image: str | None = None
    cpus: float | None = None
    memory_mb: int | None = None
    workdir: str | None = None
    env: dict[str, str] = {}


class Agent(_Table):
    timeout_sec: float | None = None
    user: str | None = None


class Verifier(_Table):
    timeout_sec: float = 600
    user: str | None = None
    env: dict[str, str] = {}
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Machine | None = None

    @property
    def separate(self) -> bool:
        return self.environment_mode == "separate" or (not self.environment_mode and bool(self.environment))


class Solution(_Table):
    env: dict[str, str] = {}


class Artifact(_Table):
    source: str


class Config(_Table):
    task: Package | None = None
    metadata: dict[str, Any] = {}
    environment: Machine = Machine()
    agent: Agent = Agent()
    verifier: Verifier = Verifier()
    solution: Solution = Solution()
    artifacts: list[str | Artifact] = []

    @property
    def artifact_paths(self) -> tuple[str, ...]:
        return tuple(entry if isinstance(entry, str) else entry.source for entry in self.artifacts)


def read_config(folder: Path) -> Config:
    file = folder / CONFIG_FILE
    try:
        return Config.model_validate(tomllib.loads(read_text(file)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{file} is not valid TOML: {error}", "Mend that line.") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise InputError(f"{file}: {key}: {first['msg']}", "Mend that value.") from error
