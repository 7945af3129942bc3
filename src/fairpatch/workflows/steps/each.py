"""Work on several tasks at once, so that one that is broken does not stop the rest."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from fairpatch.model.errors import CannotRun, FairpatchError

T = TypeVar("T")


def each_folder(
    folders: Sequence[Path], work: Callable[[Path], T], at_once: int
) -> Iterator[tuple[Path, T | FairpatchError]]:
    """Each folder with its result or its error, in the order given."""

    def attempt(folder: Path) -> tuple[Path, T | FairpatchError]:
        try:
            return folder, work(folder)
        except FairpatchError as error:
            return folder, error
        except OSError as error:
            return folder, CannotRun.by(error)

    if len(folders) == 1:
        yield attempt(folders[0])
        return
    pool = ThreadPoolExecutor(at_once, thread_name_prefix="task")
    try:
        yield from pool.map(attempt, folders)
    finally:
        # Waiting here would hold up Ctrl-C: the threads end when the runner is closed.
        pool.shutdown(wait=False, cancel_futures=True)
