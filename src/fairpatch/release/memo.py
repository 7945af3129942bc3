"""Answers that `status` would otherwise work out again for every task, kept by what they depend on."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairpatch import __version__
from fairpatch.model.base import fingerprint, sha256
from fairpatch.storage import cache_folder, write_file


class Memo:
    """One file for a whole folder of tasks. What is released or verified never rests on it."""

    def __init__(self, folder: Path) -> None:
        self._name = fingerprint(__version__, str(folder.resolve()))
        self._known: dict[str, Any] = {}
        self._used: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            seal, _, body = (cache_folder("status") / self._name).read_bytes().partition(b"\n")
            self._known = json.loads(body) if seal == sha256(body).encode() else {}

    def get(self, content: bytes, work: Callable[[], Any]) -> Any:
        key = sha256(content)
        if key not in self._used:
            self._used[key] = self._known[key] if key in self._known else work()
        return self._used[key]

    def save(self) -> None:
        if self._used != self._known:
            body = json.dumps(self._used).encode()
            with suppress(OSError):
                write_file(cache_folder("status") / self._name, sha256(body).encode() + b"\n" + body)
