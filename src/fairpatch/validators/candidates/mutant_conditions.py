"""Mutants of a condition: a guard disabled, one of its tests dropped, a boundary moved or halved."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Variant, quoted, replacing
from fairpatch.validators.candidates.fix import FixedFile, mentions
from fairpatch.validators.candidates.shapes import bare, is_constant, leaves, outermost, refuses, statements
from fairpatch.validators.candidates.syntax import Syntax, ancestors, parts, text, walk

_OR, _AND, _NOT = ("or", "||"), ("and", "&&"), ("not", "!")
_MOVED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_HALVES = {"!=": ("<", ">"), "!==": ("<", ">"), "==": ("<=", ">="), "===": ("<=", ">=")}
_LENGTH = re.compile(r"(?:\b|_|str)(?:len|length|size)\b")
_OPERATIONS = ("binary_expression", "boolean_operator", "comparison_operator")


def conditions(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    condition = _condition(node, syntax)
    if condition and file.is_fresh(condition) and not _is_excused(node, condition, syntax):
        holds = _lets_pass(file, syntax, node)
        put = (syntax.always if holds else syntax.never).replace("{}", text(condition))
        says = f"takes {quoted(text(condition))} to be {'true' if holds else 'false'}"
        yield Variant("disable-guard", says, [replacing(file, condition, put)])
    if node.type in _OPERATIONS:
        yield from _dropped_operands(file, syntax, node)
        yield from _moved_boundaries(file, syntax, node)
        yield from _one_sided(file, syntax, node)


def _condition(node: Node, syntax: Syntax) -> Node | None:
    if node.type in syntax.filters:
        return bare(parts(node)[0])
    if node.type not in syntax.branches:
        return None
    # Python's `a if b else c` has no fields.
    condition = node.child_by_field_name("condition") or next(iter(parts(node)[1:]), None)
    if condition and condition.type == "condition_clause":
        condition = condition.child_by_field_name("value")
    # One that also defines a name cannot be replaced.
    return bare(condition) if condition and not condition.type.startswith(("let_", "declaration")) else None


def _is_excused(branch: Node, condition: Node, syntax: Syntax) -> bool:
    """No test could tell: the branch only logs, or it handles what a test cannot bring about."""
    body = branch.child_by_field_name("consequence")
    if body and not statements(body, syntax) and not branch.child_by_field_name("alternative"):
        return True
    context = f"{text(branch.prev_named_sibling)[-200:]}\n{text(condition)}"
    return bool(syntax.untestable and syntax.untestable.search(context))


def _lets_pass(file: FixedFile, syntax: Syntax, branch: Node) -> bool:
    """Whether the condition says that all is well, rather than that something is wrong."""
    if branch.type in syntax.filters:
        return True
    body, otherwise = map(branch.child_by_field_name, ("consequence", "alternative"))
    if not branch.type.endswith(("_statement", "_clause", "if_expression")):
        return is_constant(parts(branch)[-1], syntax)
    if body is None or refuses(body, syntax):
        return False
    if refuses(otherwise, syntax):
        return True
    if leaves(body, syntax):
        following = outermost(branch).next_named_sibling
        return following is not None and refuses(following, syntax)
    return _is_new(file, branch) and not any(map(file.is_fresh, statements(body, syntax)))


def _is_new(file: FixedFile, branch: Node) -> bool:
    """The reference added the branch, and did not merely change its condition."""
    replaced = (hunk.old for hunk in file.hunks if hunk.new.start <= branch.start_byte < hunk.new.stop)
    return not any(mentions(file.old[span], text(branch.children[0])) for span in replaced)


def _dropped_operands(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    left, operator, right = map(node.child_by_field_name, ("left", "operator", "right"))
    if not left or not right or not operator or operator.type not in (*_OR, *_AND):
        return
    # In `value or "default"` neither side is a test.
    is_default = is_constant(right, syntax) or right.type in syntax.collections
    if is_default or not _weakens(file, syntax, node, fewer_hold=operator.type in _OR):
        return
    for dropped, kept in ((left, right), (right, left)):
        # The operands of `a or b or c` are dropped one at a time.
        chained = text(dropped.child_by_field_name("operator")) == operator.type
        if file.is_fresh(dropped) and not chained:
            says = f"drops {quoted(text(dropped))} from the condition"
            yield Variant("drop-condition", says, [replacing(file, node, text(kept))])


def _weakens(file: FixedFile, syntax: Syntax, node: Node, *, fewer_hold: bool) -> bool:
    """Once the node holds for fewer inputs, or more, a guard may only refuse more. A correct fix may do that too."""
    for parent in ancestors(node):
        if condition := _condition(parent, syntax):
            if _is_excused(parent, condition, syntax):
                return False
            return fewer_hold != _lets_pass(file, syntax, parent)
        if parent.children[0].type in _NOT:
            fewer_hold = not fewer_hold
        elif parent.type not in _OPERATIONS and bare(parent) == parent:
            break
    return True


def _moved_boundaries(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    for operator in node.children:
        if operator.type in _MOVED and file.is_fresh(operator) and not _is_clamp(node, syntax):
            says = f"has `{_MOVED[operator.type]}` for `{operator.type}` in {quoted(text(node))}"
            yield Variant("move-boundary", says, [replacing(file, operator, _MOVED[operator.type])])


def _one_sided(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    """A check of an exact length, that lets the shorter through, or the longer."""
    sides = [text(part) for part in parts(node)]
    if len(sides) != 2 or "0" in sides or not any(map(_LENGTH.search, sides)):
        return
    for operator in node.children:
        halves = _HALVES.get(operator.type, ())
        if halves and file.is_fresh(operator) and _weakens(file, syntax, node, fewer_hold=halves[0] == "<"):
            for half in halves:
                says = f"has `{half}` for `{operator.type}` in {quoted(text(node))}"
                yield Variant("one-sided", says, [replacing(file, operator, half)])


def _is_clamp(comparison: Node, syntax: Syntax) -> bool:
    """`if a > b: a = b` and `a > b ? b : a` do the same wherever the boundary is."""
    branch = next((parent for parent in ancestors(comparison) if bare(parent) != comparison), None)
    if branch is None or branch.type not in syntax.branches:
        return False
    compared = {text(part) for part in parts(comparison)}
    if compared == {text(part) for part in parts(branch) if bare(part) != comparison}:
        return True
    body = branch.child_by_field_name("consequence")
    done = statements(body, syntax) if body else []
    assignments = (node for statement in done for node in walk(statement) if "assignment" in node.type)
    return len(done) == 1 and any(compared == set(map(text, parts(node))) for node in assignments)
