"""Some lines of code without what makes no difference to a run, so that two versions can be compared."""

import re

from tree_sitter import Node

from fairpatch.validators.candidates.shapes import is_error, nodes_in
from fairpatch.validators.candidates.syntax import Code, ancestors, text, within

_SPELLING = re.compile(r"""[,;]|\w?["']+""")


def tokens(code: Code, span: slice) -> list[Node]:
    """The smallest nodes, but for mere spelling, the words of messages, and the marks before annotations."""
    syntax = code.syntax
    return [
        node
        for node in nodes_in(code, span)
        if (not node.child_count or node.type == "string_content")
        and not _SPELLING.fullmatch(text(node))
        and not (within(node, syntax.strings) and any(is_error(parent, syntax) for parent in ancestors(node)))
        and not (node.type in (":", "->") and node.next_sibling and node.next_sibling.type == "type")
    ]


def words(code: Code, span: slice) -> tuple[set[str], list[str]]:
    """Those of the imports, and the rest."""
    imports, rest = set(), []
    for token in tokens(code, span):
        if within(token, code.syntax.imports):
            imports.add(text(token))
        else:
            rest += [*_depth(code, token), text(token)]
    return imports - {"(", ")"}, rest


def _depth(code: Code, token: Node) -> list[str]:
    """Where indentation makes blocks, a statement's depth is part of its meaning."""
    line = [token, *ancestors(token)]
    statements = [node for node in line if node.parent and node.parent.type in code.syntax.blocks]
    starts_one = statements and statements[0].start_byte == token.start_byte
    return [str(len(statements))] if code.syntax.indented and starts_one else []
