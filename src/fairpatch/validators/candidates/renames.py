"""Which of the names that the reference introduces can change without changing what the program does."""

import re
from collections.abc import Iterator
from itertools import count

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, replacing
from fairpatch.validators.candidates.fix import Fix, FixedFile, mentions, occurrences
from fairpatch.validators.candidates.shapes import bound, functions_around, is_inert, is_name
from fairpatch.validators.candidates.syntax import Code, Syntax, ancestors, text, within

_QUALIFIERS = (".", "?.", "->", "::")
_OWN = ("self", "cls", "this", "Self")
_REFLECTION = re.compile(rb"\b(locals|globals|vars|eval|exec)\(")

Uses = list[tuple[FixedFile, Node]]


def renamings(fix: Fix) -> dict[str, list[Edit]]:
    """For each such name, the edits that give it another."""
    taken = b"".join(file.new for file in fix.files)
    numbers = (number for number in count(1) if not re.search(rb"(?i)renamed%d\b" % number, taken))
    renamed: dict[str, list[Edit]] = {}
    done: set[tuple[str, int]] = set()
    for file, code, binder, name in _definitions(fix):
        if (file.path, name.start_byte) in done or fix.instruction_names(text(name)):
            continue
        scopes = functions_around(binder, code.syntax)
        uses = _local_uses(file, code, binder, name) if scopes else _shared_uses(fix, code, binder, name)
        places = {(where.path, use.start_byte) for where, use in uses}
        if uses and not places & done:
            done |= places
            other = _in_the_style_of(text(name), f"renamed{next(numbers)}")
            renamed.setdefault(text(name), []).extend(replacing(where, use, other) for where, use in uses)
    return renamed


def _definitions(fix: Fix) -> Iterator[tuple[FixedFile, Code, Node, Node]]:
    for file, code in fix.parsed:
        for node in file.fresh_nodes():
            for name in bound(node, code.syntax):
                if file.is_fresh(name) and text(name).strip("_") and not text(name).endswith("__"):
                    yield file, code, node, name


def _in_the_style_of(name: str, word: str) -> str:
    """Leading underscores and capitals decide in some languages who may use a name."""
    stem = name.lstrip("_#")
    styled = word.upper() if stem.isupper() else word.title() if stem[0].isupper() else word
    return name.removesuffix(stem) + styled


def _places(code: Code, name: str, scope: Node) -> Iterator[Node]:
    """The node at each place in the scope where the word stands, outside comments."""
    for span in occurrences(code.content[scope.start_byte : scope.end_byte], name):
        node = scope.descendant_for_byte_range(scope.start_byte + span.start, scope.start_byte + span.stop)
        if node and not any(_is_prose(each, code.syntax) for each in (node, *ancestors(node))):
            yield node


def _is_prose(node: Node, syntax: Syntax) -> bool:
    is_docstring = node.type == "expression_statement" and node.children[0].type in syntax.strings
    return node.is_extra or (is_docstring and is_inert(node, syntax))


def _qualifier(node: Node) -> str | None:
    mark = node.prev_sibling
    return text(mark.prev_sibling) if mark and mark.type in _QUALIFIERS else None


def _is_label(node: Node, syntax: Syntax) -> bool:
    parent = node.parent
    return bool(
        parent
        and parent.type in syntax.labels
        and parent.child_by_field_name(syntax.labels[parent.type]) == node
    )


def _is_pinned(node: Node, syntax: Syntax) -> bool:
    return node.type in syntax.pins or bool(node.parent and node.parent.type in syntax.pins)


def _local_uses(file: FixedFile, code: Code, binder: Node, name: Node) -> Uses:
    syntax, function = code.syntax, functions_around(binder, code.syntax)[0]
    # In a class within a function, a name is a member.
    if within(binder, [*syntax.classes, *syntax.functions]) != function or _REFLECTION.search(
        function.text or b""
    ):
        return []
    places = list(_places(code, text(name), function))
    uses = [
        node for node in places if is_name(node) and _qualifier(node) is None and not _is_label(node, syntax)
    ]
    block = within(binder, syntax.blocks) or function
    value = binder.child_by_field_name("value") or binder.child_by_field_name("right")
    is_plain = (
        uses[:1] == [name]
        and all(file.is_fresh(use) and use.end_byte <= block.end_byte for use in uses)
        and not any(_is_pinned(use, syntax) or (value and value in (use, *ancestors(use))) for use in uses)
        # A format string or a macro may use the variable where the grammar sees only text.
        and not any(
            f"{{{text(name)}" in text(node) or node.type in syntax.pins
            for node in places
            if not is_name(node)
        )
        and not any(_is_parameter(use) for use in uses)
    )
    return [(file, use) for use in uses] if is_plain and not _is_pinned(binder, syntax) else []


def _is_parameter(node: Node) -> bool:
    return bool(node.parent and "parameter" in node.parent.type)


def _shared_uses(fix: Fix, code: Code, binder: Node, name: Node) -> Uses:
    """A function, a constant or a private member, if the reference alone defines and uses it."""
    word, syntax = text(name), code.syntax
    declaration = binder.parent if binder.type == "variable_declarator" and binder.parent else binder
    is_private = bool(syntax.private and syntax.private.match(text(declaration)))
    is_member = within(binder, syntax.classes) is not None
    if ((is_member or fix.whole_program) and not is_private) or _is_pinned(binder, syntax):
        return []
    unparsed = [*fix.others, *(file.new for file in fix.files if not file.code)]
    if fix.starter_may_have(word) or any(mentions(content, word) for content in unparsed):
        return []
    uses = [(file, each.syntax, node) for file, each in fix.parsed for node in _places(each, word, each.root)]
    is_plain = all(
        is_name(node)
        and _qualifier(node) in ((None, *_OWN) if is_member else (None,))
        and not (_is_label(node, its) or _is_pinned(node, its) or _is_parameter(node))
        for _, its, node in uses
    )
    # What the reference defines and never uses is there for something outside it.
    return [(file, node) for file, _, node in uses] if is_plain and len(uses) > 1 else []
