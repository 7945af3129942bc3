"""The hidden tests run as root, so they must not run the submission's code or follow its links."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .roles import Role


def close(folder: Path) -> Callable[[], None]:
    """Until the result is called, this process opens and lists nothing there. The folder's mode does not stop root."""
    closed = [folder]

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if not closed or event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        if Path(path := os.path.realpath(os.fsdecode(arguments[0] or "."))).is_relative_to(closed[0]):
            raise AssertionError(f"a hidden test must not read {path} while it loads: use a probe")

    sys.addaudithook(watch)
    return closed.clear


def guard_against(role: Role) -> None:
    """For the rest of this process. It raises no OSError, which a test might take for a missing file and pass."""
    own = (role.folder, role.home, role.scratch, role.setting.work / "placed", role.setting.work / "shared")

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and (file := getattr(arguments[0], "co_filename", "")).startswith(
            f"{role.folder}/"
        ):
            raise AssertionError(f"a hidden test must not run {file} itself: use a probe")
        if event != "open" or role.uid is None or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        planted = any(each.is_symlink() and each.lstat().st_uid == role.uid for each in (path, *path.parents))
        if planted and not any(Path(os.path.realpath(path)).is_relative_to(folder) for folder in own):
            raise AssertionError(f"{path} leads out of the submission's folders, through a link that it made")

    sys.addaudithook(watch)
