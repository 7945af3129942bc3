"""Recognise guards, messages and definitions, in any language that has a syntax.yaml."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fairpatch.validators.candidates.syntax import Code, Syntax, ancestors, parts, text, walk

_WRAPPERS = ("parenthesized_expression", "condition_clause", "expression_statement", "try_expression")
_HEAD = 120


def bare(node: Node) -> Node:
    """The expression inside parentheses, or inside a statement that is nothing else."""
    while node.type in _WRAPPERS and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def outermost(node: Node) -> Node:
    """The node with all that `bare` would take off it."""
    while node.parent and bare(node.parent) == bare(node):
        node = node.parent
    return node


def callee(node: Node, syntax: Syntax) -> str:
    """The name of what the node calls, with whatever qualifies it. Empty if the node is no call."""
    name = node.child_by_field_name(syntax.calls[node.type]) if node.type in syntax.calls else None
    return text(node)[: name.end_byte - node.start_byte] if name else ""


def is_inert(node: Node, syntax: Syntax) -> bool:
    """A comment, an annotation, a docstring, or a statement that only logs."""
    if node.type in syntax.inert and node.is_named:
        return True
    if node.type != "expression_statement":
        return False
    if syntax.indented and bare(node).type in syntax.strings:
        return True
    return bool(syntax.logging.match(text(node)[:_HEAD]))


def nodes_in(code: Code, span: slice) -> Iterator[Node]:
    """The nodes that reach between these offsets, without the inert ones."""
    return walk(
        code.root,
        lambda node: (
            max(node.start_byte, span.start) < min(node.end_byte, span.stop)
            and not is_inert(node, code.syntax)
        ),
    )


def is_error(node: Node, syntax: Syntax) -> bool:
    """The node throws or makes an error, so that what it holds is only a message."""
    return node.type in syntax.throws or bool(syntax.errors.search(callee(node, syntax)))


def is_constant(node: Node, syntax: Syntax) -> bool:
    return node.type in syntax.literals or node.type in syntax.strings


def statements(body: Node, syntax: Syntax) -> list[Node]:
    """What a branch, a loop or a function does, whether or not it has braces."""
    if body.type not in (*syntax.blocks, "else_clause"):
        return [body]
    inner = [part for part in parts(body) if not is_inert(part, syntax)]
    return statements(inner[0], syntax) if len(inner) == 1 else inner


def leaves(body: Node | None, syntax: Syntax) -> bool:
    """The branch ends by throwing, returning, or leaving a loop's turn."""
    last = statements(body, syntax)[-1:] if body else []
    return any(bare(node).type in syntax.exits or is_error(bare(node), syntax) for node in last)


def refuses(body: Node | None, syntax: Syntax) -> bool:
    """The branch ends in an error."""
    last = [bare(node) for node in statements(body, syntax)[-1:]] if body else []
    returned = [part for node in last if node.type in syntax.exits for part in walk(node)]
    return any(is_error(node, syntax) for node in (*last, *returned))


def is_guard(node: Node, syntax: Syntax) -> bool:
    """A branch that leaves when its condition holds, and otherwise lets the work go on."""
    return node.type in syntax.branches and leaves(node.child_by_field_name("consequence"), syntax)


def bound(node: Node, syntax: Syntax) -> Iterator[Node]:
    """The names that this node defines."""
    if node.type not in syntax.binders:
        return
    for target in node.children_by_field_name(syntax.binders[node.type]):
        # C wraps a name in one declarator for each `*`, `[]` and `()`.
        while inner := target.child_by_field_name("declarator"):
            target = inner
        several = target.type in ("pattern_list", "tuple_pattern", "expression_list")
        yield from (name for name in (parts(target) if several else [target]) if is_name(name))


def is_name(node: Node) -> bool:
    return node.type.endswith("identifier") and not node.child_count


def function_name(function: Node) -> str:
    """Its own name, or that of the variable or property which holds it."""
    named = function.child_by_field_name("name") or function.child_by_field_name("declarator")
    if named is None and (holder := function.parent):
        named = next(filter(None, map(holder.child_by_field_name, ("name", "left", "key"))), None)
    words = re.findall(r"[\w$]+", text(named).partition("(")[0])
    return words[-1] if words else ""


def functions_around(node: Node, syntax: Syntax) -> list[Node]:
    """From the innermost out."""
    return [parent for parent in ancestors(node) if parent.type in syntax.functions]
