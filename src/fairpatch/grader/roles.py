"""The two unprivileged roles, `app` and `starter`."""

import resource
from dataclasses import dataclass
from pathlib import Path
from string import Template

from .config import APP_UID, STARTER_UID, Setting
from .files import hand_over, remove

_MAX_FILE = 2 << 30
# Generous, since the kernel counts the threads of every container that uses this uid.
_MAX_PROCESSES = 4096


@dataclass(frozen=True)
class Role:
    name: str
    folder: Path
    uid: int | None
    setting: Setting

    @classmethod
    def app(cls, setting: Setting) -> "Role":
        return cls("app", setting.app, None if setting.options.one_user else APP_UID, setting)

    @classmethod
    def starter(cls, setting: Setting) -> "Role":
        uid = None if setting.options.one_user else STARTER_UID
        return cls("starter", setting.work / "starter", uid, setting)

    @property
    def home(self) -> Path:
        return self.setting.work / f"{self.name}-home"

    @property
    def scratch(self) -> Path:
        return self.setting.work / f"{self.name}-scratch"

    def renew(self, folder: Path) -> Path:
        """Make `folder` empty and this role's alone."""
        remove(folder)
        folder.mkdir(mode=0o700)
        hand_over(folder, self.uid)
        return folder

    def environment(self) -> dict[str, str]:
        """Built from nothing: an inherited PYTEST_CURRENT_TEST would tell a submission when to refuse."""
        variables = {
            "APP": str(self.folder),
            "DEPS": str(self.setting.options.deps),
            "HOME": str(self.home),
            "TMPDIR": str(self.scratch),
            "USER": self.name,
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
        }
        for name, value in self.setting.project.variables.items():
            variables[name] = Template(value).safe_substitute(variables)
        return variables

    def limit(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        _lower(resource.RLIMIT_FSIZE, _MAX_FILE)
        if self.uid is not None:
            _lower(resource.RLIMIT_NPROC, _MAX_PROCESSES)
        if megabytes := self.setting.options.memory_mb:
            _lower(resource.RLIMIT_DATA, megabytes << 20)


def _lower(which: int, limit: int) -> None:
    hard = resource.getrlimit(which)[1]
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(which, (limit, limit))
