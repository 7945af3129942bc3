"""The frame of every HTML page: one file, whose policy lets nothing load and only our own code run."""

import base64
import hashlib
import re
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup, escape

from fairpatch.model.text import count, printable
from fairpatch.rendering import render

_CODE = re.compile(r"(?<![^\s(])`([^`\n]+)`(?![^\s.,;:)])")


def render_document(
    template: str, /, *, styles: Sequence[str] = (), script: str | None = None, **values: Any
) -> str:
    """Fill in a template that extends review/base.html.j2. `styles` and `script` name further templates."""
    css = "".join(render(name) for name in ("review/style.css", *styles))
    code = render(script) if script else ""
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_source(css)}"
    if code:
        policy += f"; script-src {_source(code)}; require-trusted-types-for 'script'"
    frame = {"policy": Markup(policy), "css": Markup(css), "script": Markup(code)}
    # Over the whole page, so that no template can forget it.
    return printable(render(template, **frame, count=count, prose=_prose, **values))


def _source(code: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def _prose(message: str) -> Markup:
    """A message with its `quoted` words set as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(message))))
