"""The project as a user gets it."""

import subprocess
from pathlib import Path

from support.toy import commit

CHECKOUT = Path(__file__).parents[2]


def copy_of_checkout(folder):
    """A repository with the checkout's files as they are now, committed or not."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")
    commit(
        folder,
        "A copy",
        {name: (CHECKOUT / name).read_bytes() for name in names if (CHECKOUT / name).is_file()},
    )
    return folder
