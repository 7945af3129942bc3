"""What the instruction itself gives away."""

from collections.abc import Iterator
from functools import partial

from fairpatch.model.base import fingerprint
from fairpatch.model.subject import Subject
from fairpatch.validators.leaks import Leak
from fairpatch.validators.leaks.lines import bare_lines, line_codes, squeezed, weight
from fairpatch.validators.leaks.needles import TELLING_LINE, in_solution, needles, shown

INSTRUCTION = "instruction.md"
# In characters, white space aside. An instruction quotes a line on purpose, so less is needed than in an image.
_ENOUGH = {"fix": 30, "hidden-test": 120, "fix-test": 120}
_PLENTY = 160


def instruction_leaks(subject: Subject) -> Iterator[Leak]:
    leak = partial(Leak, path=INSTRUCTION, content=fingerprint(subject.instruction))
    text = squeezed(subject.instruction.encode(errors="replace"))
    for needle in needles(subject):
        telling = {code: line for code, line in needle.new.items() if weight([code]) >= TELLING_LINE}
        found = {code: line for code, line in telling.items() if bare_lines(line)[0] in text}
        most = 2 * weight(found) >= weight(telling)
        # A specification rightly shares some lines with the program that meets it.
        plenty = needle.kind == "fix" and subject.kind == "patch" and weight(found) >= _PLENTY
        if needle.kind in _ENOUGH and weight(found) >= _ENOUGH[needle.kind] and (most or plenty):
            # The fix's own test may be quoted on purpose, to show the flaw.
            hidden = needle.kind == "hidden-test" and not in_solution(subject, found.values())
            certain = needle.kind == "fix" or hidden
            yield leak(kind=needle.kind, what=needle.held, detail=shown(found.values()), certain=certain)
        elif needle.kind == "fix" and subject.kind == "patch" and needle.in_copy(line_codes(text)):
            yield leak(kind=needle.kind, what=needle.held, detail=shown(needle.new.values()))
    for advisory in subject.flaw.advisories:
        if advisory.lower() in subject.instruction.lower():
            yield leak(kind="advisory", what=f"names {advisory}")
