"""Over-fixes: a function that the reference touches refuses everything, returns nothing, or is gone."""

from collections.abc import Iterator
from itertools import islice

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant, inserting, quoted
from fairpatch.validators.candidates.fix import Fix, FixedFile, occurrences
from fairpatch.validators.candidates.shapes import (
    bound,
    function_name,
    functions_around,
    is_inert,
    refuses,
    statements,
)
from fairpatch.validators.candidates.syntax import Code, Snippet, ancestors, as_text, text, walk

_Function = tuple[FixedFile, Code, Node]


def over_fixes(fix: Fix) -> Iterator[Variant]:
    if fix.whole_program:
        yield from _of_whole_program(fix)
        return
    for file, code, function in _functions(fix):
        name, syntax = quoted(function_name(function)), code.syntax
        if edits := _ended_early(file, code, function, syntax.refusals):
            yield Variant("refuse-everything", f"makes {name} refuse everything", edits)
        if edits := _ended_early(file, code, function, syntax.nothings):
            yield Variant("return-nothing", f"makes {name} return nothing", edits)
        # Where code is compiled, to remove a function that is in use only breaks the build.
        if not syntax.compiled and function.child_by_field_name("name"):
            whole = (
                function.parent
                if function.parent and function.parent.type in ("decorated_definition", "export_statement")
                else function
            )
            edit = Edit(file, whole.start_byte, whole.end_byte, b"pass" * syntax.indented)
            yield Variant("remove", f"removes {name}", [edit])


def _of_whole_program(fix: Fix) -> Iterator[Variant]:
    """All functions at once: of any single one, the specification may well ask nothing."""
    functions = [(file, code, function) for file, code in fix.parsed for function in _touched(file, code)]
    working = [(file, code, function) for file, code, function in functions if _does_work(code, function)]
    refusing = [
        edit for file, code, each in working for edit in _ended_early(file, code, each, code.syntax.refusals)
    ]
    idle = [
        edit for file, code, each in working for edit in _ended_early(file, code, each, code.syntax.nothings)
    ]
    yield Variant("refuse-everything", "makes every function refuse", list(dict.fromkeys(refusing)))
    yield Variant("return-nothing", "makes every function return nothing", list(dict.fromkeys(idle)))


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
    touched = [(file, code, function) for file, code in fix.parsed for function in _touched(file, code)]
    old = [each for each in touched if _was_there(each[0], function_name(each[2]))]
    users = (
        []
        if old
        else [(file, code, function) for file, code in fix.parsed for function in _users(file, code)]
    )
    return [each for each in old or users or touched if _does_work(each[1], each[2])]


def _touched(file: FixedFile, code: Code) -> list[Node]:
    tokens = [node for node in file.fresh_nodes() if not node.named_child_count]
    removals = [
        hunk.new.start
        for hunk in file.hunks
        if hunk.new.start == hunk.new.stop and _removes_code(file, hunk.old)
    ]
    gaps = (code.root.descendant_for_byte_range(at, at) for at in removals)
    return _holders([*tokens, *filter(None, gaps)], code)


def _removes_code(file: FixedFile, span: slice) -> bool:
    if not (old := file.old_code):
        return False
    nodes = walk(
        old.root,
        lambda node: (
            node.start_byte < span.stop and span.start < node.end_byte and not is_inert(node, old.syntax)
        ),
    )
    return any(not node.child_count for node in nodes)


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


def _does_work(code: Code, function: Node) -> bool:
    """If the reference itself takes the feature away, there is nothing left to overdo."""
    body = function.child_by_field_name("body")
    done = statements(body, code.syntax) if body else []
    if len(done) != 1:
        return bool(done)
    return not refuses(body, code.syntax) and text(done[0]).rstrip(";") not in (
        "pass",
        "return",
        "return None",
    )


def _ended_early(file: FixedFile, code: Code, function: Node, snippets: list[Snippet]) -> list[Edit]:
    """The old body stays behind the new statement, so that no import or variable falls out of use."""
    body = function.child_by_field_name("body")
    if body is None:
        return []
    header = " ".join(as_text(file.new[function.start_byte : body.start_byte]).split())
    for snippet in snippets:
        if match := snippet.when.search(header):
            filled = snippet.model_copy(update={"code": match.expand(snippet.code)})
            if body.type not in code.syntax.blocks:
                return [Edit(file, body.start_byte, body.end_byte, f"{{ {filled.code} }}".encode())]
            return inserting(file, code, statements(body, code.syntax)[0], filled)
    return []
