"""Over-fixes: a function that the reference touches refuses everything, returns nothing, or is gone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant, inserting, quoted, replacing
from fairpatch.validators.candidates.fix import Fix, FixedFile, occurrences
from fairpatch.validators.candidates.shapes import (
    bare,
    bound,
    function_name,
    functions_around,
    is_error,
    nodes_in,
    statements,
)
from fairpatch.validators.candidates.syntax import Code, Snippet, ancestors, as_text, text

_WRAPPERS = ("decorated_definition", "export_statement")
_IDLE = ("pass", "return", "return None")


@dataclass(frozen=True)
class _Function:
    file: FixedFile
    code: Code
    node: Node

    @property
    def does_work(self) -> bool:
        """If the reference itself takes the feature away, there is nothing left to overdo."""
        body = self.node.child_by_field_name("body")
        done = statements(body, self.code.syntax) if body else []
        if len(done) != 1:
            return bool(done)
        return not is_error(bare(done[0]), self.code.syntax) and text(done[0]).rstrip(";") not in _IDLE

    def ending(self, snippets: list[Snippet]) -> list[Edit]:
        """The old body stays behind the new statement, so that no import or variable falls out of use."""
        body, syntax = self.node.child_by_field_name("body"), self.code.syntax
        if body is None or not self.does_work:
            return []
        header = " ".join(as_text(self.file.new[self.node.start_byte : body.start_byte]).split())
        for snippet in snippets:
            if match := snippet.when.search(header):
                filled = snippet.model_copy(update={"code": match.expand(snippet.code)})
                if body.type not in syntax.blocks:
                    return [replacing(self.file, body, f"{{ {filled.code} }}")]
                return inserting(self.file, self.code, statements(body, syntax)[0], filled)
        return []


def over_fixes(fix: Fix) -> Iterator[Variant]:
    if fix.whole_program:
        yield from _of_whole_program(fix)
        return
    for each in _functions(fix):
        name, syntax = quoted(function_name(each.node)), each.code.syntax
        yield from _variant(
            "refuse-everything", f"makes {name} refuse everything", each.ending(syntax.refusals)
        )
        yield from _variant("return-nothing", f"makes {name} return nothing", each.ending(syntax.nothings))
        # Where code is compiled, to remove a function that is in use only breaks the build.
        if not syntax.compiled and each.node.child_by_field_name("name"):
            whole = each.node.parent if each.node.parent and each.node.parent.type in _WRAPPERS else each.node
            yield Variant(
                "remove", f"removes {name}", [replacing(each.file, whole, "pass" * syntax.indented)]
            )


def _variant(operator: str, says: str, edits: list[Edit]) -> list[Variant]:
    return [Variant(operator, says, list(dict.fromkeys(edits)))] if edits else []


def _of_whole_program(fix: Fix) -> Iterator[Variant]:
    """All functions at once: of any single one, the specification may well ask nothing."""
    functions = _found(fix, _touched)
    refusing = [edit for each in functions for edit in each.ending(each.code.syntax.refusals)]
    idle = [edit for each in functions for edit in each.ending(each.code.syntax.nothings)]
    yield from _variant("refuse-everything", "makes every function refuse", refusing)
    yield from _variant("return-nothing", "makes every function return nothing", idle)


def _was_there(file: FixedFile, name: str) -> bool:
    if not (old := file.old_code):
        return False
    places = (
        old.root.descendant_for_byte_range(span.start, span.stop) for span in occurrences(file.old, name)
    )
    near = (
        node
        for place in places
        if place
        for parent in islice(ancestors(place), 4)
        for node in (parent, *parent.children[-1:])
    )
    return any(node.type in old.syntax.functions and function_name(node) == name for node in near)


def _functions(fix: Fix) -> list[_Function]:
    """The starter's own functions that the fix reaches; failing those, the ones that it adds."""
    touched = _found(fix, _touched)
    old = [each for each in touched if _was_there(each.file, function_name(each.node))]
    return [each for each in old or _found(fix, _users) or touched if each.does_work]


def _found(fix: Fix, find: Callable[[FixedFile, Code], list[Node]]) -> list[_Function]:
    return [_Function(file, code, node) for file, code in fix.parsed for node in find(file, code)]


def _touched(file: FixedFile, code: Code) -> list[Node]:
    tokens = [
        node for node in file.fresh_nodes() if not node.named_child_count and not file.is_cosmetic(node)
    ]
    removals = [
        hunk.new.start
        for hunk in file.hunks
        if hunk.new.start == hunk.new.stop and _removes_code(file, hunk.old)
    ]
    gaps = (code.root.descendant_for_byte_range(at, at) for at in removals)
    return _holders([*tokens, *filter(None, gaps)], code)


def _removes_code(file: FixedFile, span: slice) -> bool:
    return bool(file.old_code and any(not node.child_count for node in nodes_in(file.old_code, span)))


def _users(file: FixedFile, code: Code) -> list[Node]:
    """The functions that use a constant which the reference changes."""
    names = [
        name
        for node in file.fresh_nodes()
        for name in bound(node, code.syntax)
        if not functions_around(name, code.syntax)
    ]
    spans = (span for name in names for span in occurrences(file.new, text(name)))
    uses = (code.root.descendant_for_byte_range(span.start, span.stop) for span in spans)
    return _holders([use for use in uses if use and not use.is_extra], code)


def _holders(nodes: list[Node], code: Code) -> list[Node]:
    """For each node the outermost function that has a name: a module may be wrapped in one that has none."""
    holders: dict[Node, None] = {}
    for node in nodes:
        around = [each for each in (node, *ancestors(node)) if each.type in code.syntax.functions]
        holders.update(dict.fromkeys([each for each in around if function_name(each)][-1:]))
    return list(holders)
