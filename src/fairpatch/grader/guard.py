"""The hidden tests run as root, so they must not run the submission's code or follow its links."""

import errno
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .roles import Role


def close(folder: Path) -> Callable[[], None]:
    """Until the result is called, this process sees nothing there. The folder's mode does not stop root."""
    closed = [folder]

    def expect_outside(path: str) -> None:
        if Path(path).is_relative_to(folder):
            raise AssertionError(f"a hidden test must not read {path} while it loads: use a probe")

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if closed and event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            expect_outside(os.path.realpath(os.fsdecode(arguments[0] or ".")))

    def watched(look: Callable[..., Any]) -> Callable[..., Any]:
        def looking(path: Any, *arguments: Any, **options: Any) -> Any:
            if (
                closed
                and not isinstance(path, int)
                and (whole := os.path.abspath(os.fsdecode(path))) != str(folder)
            ):
                expect_outside(whole)
            return look(path, *arguments, **options)

        return looking

    def reopen() -> None:
        closed.clear()
        vars(os).update(unaudited)

    # These tell whether a file exists, and raise no audit event.
    unaudited: dict[str, Any] = {"stat": os.stat, "access": os.access}
    vars(os).update({name: watched(look) for name, look in unaudited.items()})
    sys.addaudithook(watch)
    return reopen


def guard_against(role: Role) -> None:
    """For the rest of this process. It raises no OSError, which a test might take for a missing file and pass."""
    own = (role.folder, role.home, role.scratch, role.setting.work / "placed", role.setting.work / "shared")

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        # What is compiled from a string is named <string>, and lies in no folder.
        if event == "exec" and not (file := getattr(arguments[0], "co_filename", "<")).startswith("<"):
            places = (os.path.abspath(file), os.path.realpath(file))
            if any(place.startswith(f"{role.folder}/") for place in places):
                raise AssertionError(f"a hidden test must not run {file} itself: use a probe")
        if event != "open" or role.uid is None or isinstance(arguments[0], int):
            return
        path = Path(os.fsdecode(arguments[0])).absolute()
        planted = any(each.is_symlink() and each.lstat().st_uid == role.uid for each in (path, *path.parents))
        if planted and not _stays_in(own, path):
            raise AssertionError(f"{path} leads out of the submission's folders, through a link that it made")

    sys.addaudithook(watch)


def _stays_in(folders: tuple[Path, ...], path: Path) -> bool:
    """`realpath` passes over what it cannot read, such as a path that is too long, though the kernel may follow it."""
    try:
        os.path.realpath(path, strict=True)
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            return False
    return any(map(Path(os.path.realpath(path)).is_relative_to, folders))
