"""Mutants: the reference, weakened in one place on the lines that it wrote."""

import re
from collections.abc import Iterator
from itertools import filterfalse

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant, quoted, replacing
from fairpatch.validators.candidates.fix import Fix, FixedFile, mentions
from fairpatch.validators.candidates.mutant_conditions import conditions
from fairpatch.validators.candidates.mutant_hunks import dropped_hunks
from fairpatch.validators.candidates.mutant_members import members
from fairpatch.validators.candidates.shapes import callee, function_name, leaves, outermost, statements
from fairpatch.validators.candidates.syntax import Syntax, as_bytes, as_text, parts, text

_CLEANS = re.compile(
    r"(?i)escape|quote|saniti[sz]|clean|norm(al|path)|canonical|realpath|abspath|basename|safe"
)
_CHECKS = re.compile(r"(?i)check|valid|verify|ensure|require|assert|authori[sz]|authenticat|guard|reject")
_QUESTION = re.compile(r"_?(?i:is|has|can|contains)(_|[A-Z])")
_TESTS = ("not", "!", "and", "or", "&&", "||", "==", "!=", "<", ">")


def mutants(fix: Fix) -> Iterator[Variant]:
    helpers = set() if fix.whole_program else _new_functions(fix)
    for file, code in fix.parsed:
        for node in filterfalse(file.is_cosmetic, file.fresh_nodes(messages=False)):
            yield from conditions(file, code.syntax, node)
            yield from members(file, code.syntax, node)
            yield from _first_only(file, code.syntax, node)
            yield from _skipped_call(file, code.syntax, node, helpers)
            yield from _swapped(file, code.syntax, node)
    # Part of a program is no weaker program: it is a broken one.
    if not fix.whole_program:
        yield from dropped_hunks(fix)


def _new_functions(fix: Fix) -> set[str]:
    return {
        name
        for file, code in fix.parsed
        for node in file.fresh_nodes()
        if node.type in code.syntax.functions
        and (name := function_name(node))
        and not mentions(file.old, name)
    }


def _first_only(file: FixedFile, syntax: Syntax, loop: Node) -> Iterator[Variant]:
    body = loop.child_by_field_name("body") if loop.type in syntax.loops else None
    if not body or not file.starts_fresh(loop) or leaves(body, syntax) or not statements(body, syntax):
        return
    last = statements(body, syntax)[-1]
    margin = as_text(file.new[file.new.rfind(b"\n", 0, last.start_byte) + 1 : last.start_byte])
    if body.type not in syntax.blocks:
        edit = replacing(file, body, f"{{ {text(body)} {syntax.stop} }}")
    else:
        separator = "; " if margin.strip() else f"\n{margin}"
        edit = Edit(file, last.end_byte, last.end_byte, as_bytes(separator + syntax.stop))
    yield Variant("first-only", "leaves the loop after its first turn", [edit])


def _skipped_call(file: FixedFile, syntax: Syntax, call: Node, helpers: set[str]) -> Iterator[Variant]:
    name = re.split(r"[^\w$]", callee(call, syntax))[-1]
    if not name or not file.starts_fresh(call):
        return
    says = f"skips the call of {quoted(name)}"
    arguments = call.child_by_field_name("arguments")
    given = parts(arguments) if arguments else []
    if (statement := outermost(call)).type == "expression_statement":
        if name in helpers or _CHECKS.search(name):
            yield Variant("skip-call", says, [replacing(file, statement, syntax.no_statement)])
    elif len(given) == 1 and (name in helpers or _CLEANS.search(name)) and not _asks(call, name, syntax):
        yield Variant("skip-call", says, [replacing(file, call, text(given[0]))])


def _asks(node: Node, name: str, syntax: Syntax) -> bool:
    """The call answers a question about its argument, which therefore cannot stand in its place."""
    if _QUESTION.match(name) or (syntax.compiled and _CHECKS.search(name)):
        return True
    parent = outermost(node).parent
    if parent is None or parent.type in syntax.branches or parent.type in syntax.filters:
        return True
    return any(child.type in _TESTS for child in parent.children)


def _swapped(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    for swap in syntax.swaps:
        if swap.node == node.type and (match := swap.find.fullmatch(text(node))):
            edit = _narrowed(replacing(file, node, match.expand(swap.put)))
            if file.has_fresh(edit.start, edit.end + 1):
                yield Variant(swap.operator, match.expand(swap.says), [edit])


def _narrowed(edit: Edit) -> Edit:
    """The edit without what it leaves as it was."""
    old, new = edit.file.new[edit.start : edit.end], edit.content
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    return Edit(edit.file, edit.start + head, edit.end - tail, new[head : len(new) - tail])


def _shared_start(one: bytes, other: bytes) -> int:
    shortest = min(len(one), len(other))
    return next((at for at in range(shortest) if one[at] != other[at]), shortest)
