"""Fill in the templates under templates/."""

import json
import shlex
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("fairpatch"),
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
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
