"""Sound tasks, on which any finding is a false alarm. Each defect is planted in one of the first four."""

from benchmarks.defects.projects import (
    BADGE,
    INSTRUCTION,
    MAIL,
    REFERENCE,
    RIGHT,
    SHELF,
    SHELF_WITH_SUITE,
    WALLET,
    mail,
)
from tests.support import toy

_DOCUMENTED = toy.guarded(
    "# A leading slash makes `join` forget the root.",
    'if name.startswith("/") or ".." in name.split("/"):',
    '    log.debug("refused %r", name)',
    '    raise ValueError("outside the shelf")',
    above="import logging\nimport os\n\nlog = logging.getLogger(__name__)\n",
).replace("def title(name):\n", 'def title(name: str) -> str:\n    """The name, fit for a heading."""\n')

_OWN_EXCEPTION = '''

class HeaderError(ValueError):
    """A header would not stay on its line."""
'''

CONTROLS = {
    "path-traversal": SHELF,
    "helper-and-regex": MAIL,
    "exception-type-is-named": WALLET,
    "needs-its-own-conftest": SHELF_WITH_SUITE,
    "program-built-from-nothing": BADGE,
    "reference-cleans": SHELF.patched(REFERENCE, {toy.SOURCE: toy.CLEANING}).patched(
        RIGHT, {toy.SOURCE: toy.REFERENCE}
    ),
    "reference-also-logs-and-documents": SHELF.patched(REFERENCE, {toy.SOURCE: _DOCUMENTED}),
    "reference-has-its-own-exception": MAIL.patched(
        REFERENCE,
        mail(
            'if any(mark in name + value for name, value in headers for mark in ("\\r", "\\n")):',
            '    raise HeaderError(f"cannot send {headers!r}")',
            above=_OWN_EXCEPTION,
        ),
    ),
    "instruction-speaks-of-tests": SHELF.append(
        INSTRUCTION,
        "\nHidden files such as `.index` are ordinary names too. Add a test of your own if you like.\n",
    ),
}
