"""Handle, as root, a tree that a submission wrote: never follow a link, never open anything but a file."""

import os
import stat
import subprocess
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path


def read_regular(path: Path, limit: int) -> bytes | None:
    """The content of a regular file of at most `limit` bytes. A FIFO would block; a link could point anywhere."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    status = os.fstat(descriptor)
    if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
        os.close(descriptor)
        return None
    with open(descriptor, "rb") as file:
        return file.read(limit)


def remove(*paths: Path) -> None:
    # Unlike shutil.rmtree, rm copes with any depth. A command line does not hold any number of paths.
    for some in (paths[at : at + 200] for at in range(0, len(paths), 200)):
        if subprocess.run(["rm", "-rf", "--", *some], stderr=subprocess.DEVNULL).returncode:
            # Only an ordinary user gets here, kept out by the mode of a folder that is their own.
            subprocess.run(["chmod", "-R", "u+rwX", "--", *filter(is_folder, some)], check=True)
            subprocess.run(["rm", "-rf", "--", *some], check=True)


def copy_into(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    subprocess.run(["cp", "-a", "--", f"{source}/.", target], check=True)


def hand_over(folder: Path, uid: int | None) -> None:
    if uid is not None:
        subprocess.run(["chown", "-hRP", f"{uid}:{uid}", "--", folder], check=True)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def matching(root: Path, patterns: Iterable[str]) -> Iterator[str]:
    """The topmost entries that match. A pattern with a slash is a path from the root; any other, a name."""
    paths = [pattern.strip("/") for pattern in patterns if "/" in pattern]
    names = [pattern for pattern in patterns if "/" not in pattern]
    pending = [""]
    while pending:
        prefix = pending.pop()
        for entry in list(os.scandir(root / prefix)):
            relative = prefix + entry.name
            if any(fnmatchcase(entry.name, name) for name in names) or any(
                relative == path or fnmatchcase(relative, path) for path in paths
            ):
                yield relative
            elif entry.is_dir(follow_symlinks=False):
                pending.append(relative + "/")


def restore(tree: Path, pristine: Path, patterns: list[str]) -> None:
    """Make everything that matches as it is in `pristine`; what only the submission has, goes."""
    remove(*(tree / relative for relative in matching(tree, patterns)))
    for relative in matching(pristine, patterns):
        parent = tree
        for part in Path(relative).parent.parts:
            parent /= part
            if not is_folder(parent):
                parent.unlink(missing_ok=True)
                parent.mkdir()
        # The copies get new times, or a build tool could keep what it made from the submission's version.
        subprocess.run(["cp", "-RP", "--preserve=mode", "--", pristine / relative, parent], check=True)


def remove_added(tree: Path, pristine: Path, patterns: list[str]) -> None:
    """Remove what matches, unless the starter has it too."""
    added = set(matching(tree, patterns)) - set(matching(pristine, patterns))
    remove(*(tree / relative for relative in added))


def drop_leaving_links(tree: Path) -> None:
    """Harbor drops these when it carries a tree; do the same to one that came another way."""
    inside = tree.resolve()
    for folder, folders, files in os.walk(tree):
        for name in (*folders, *files):
            path = Path(folder, name)
            if path.is_symlink() and (
                os.path.isabs(os.readlink(path)) or not Path(os.path.realpath(path)).is_relative_to(inside)
            ):
                path.unlink()
