"""A task's review page."""

from fairpatch.model.evidence import Evidence
from fairpatch.model.panel import Panel
from fairpatch.rendering import render


def render_page(
    evidence: Evidence,
    *,
    instruction: str,
    panel: Panel | None,
    changed: list[str],
    panel_changed: list[str],
    sign_command: str | None,
) -> str:
    """One HTML file that needs no other. `changed` lists the inputs that differ from the evidence's."""
    return render("review/page.html.j2", evidence=evidence, instruction=instruction, changed=changed)
