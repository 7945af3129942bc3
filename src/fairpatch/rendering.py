"""Fill in the templates under templates/."""

import json
import shlex
from contextlib import suppress
from functools import cache
from typing import Any

from jinja2 import BytecodeCache, Environment, PackageLoader, StrictUndefined, select_autoescape
from jinja2.bccache import Bucket

from fairpatch import __version__
from fairpatch.cache import Entries


class _Compiled(BytecodeCache):
    """Compiling the templates would be a fifth of an unchanged check."""

    _entries = Entries("templates")

    def load_bytecode(self, bucket: Bucket) -> None:
        if code := self._entries.load(f"{__version__}-{bucket.key}"):
            bucket.bytecode_from_string(code)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            self._entries.store(f"{__version__}-{bucket.key}", bucket.bytecode_to_string())


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("fairpatch"),
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        bytecode_cache=_Compiled(),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(json=json.dumps, shell=shlex.quote)
    return templates


def render(template: str, /, **values: Any) -> str:
    """A template named `*.html.j2` escapes its values; others use the `json` and `shell` filters."""
    return _templates().get_template(template).render(values)
