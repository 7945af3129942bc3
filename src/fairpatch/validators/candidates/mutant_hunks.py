"""Mutants that leave out one hunk of the reference, or one file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant
from fairpatch.validators.candidates.fix import Fix, FixedFile, Hunk, mentions, occurrences
from fairpatch.validators.candidates.shapes import (
    bound,
    functions_around,
    is_error,
    is_guard,
    is_inert,
    is_name,
)
from fairpatch.validators.candidates.syntax import Code, ancestors, as_text, text, walk, within

_SPELLING = re.compile(r"""[,;]|\w?["']+""")
_COMMENT = re.compile(r"\s*(#|//|<!--|\{#|;|--\s|/?\*)")


def dropped_hunks(fix: Fix) -> Iterator[Variant]:
    acting = {file: [hunk for hunk in file.hunks if _acts(fix, file, hunk)] for file in fix.files if file.old}
    acting = {file: hunks for file, hunks in acting.items() if hunks}
    # Without its only hunk, the reference is the starter.
    if sum(map(len, acting.values())) < 2:
        return
    for file, hunks in acting.items():
        for hunk in hunks:
            if not _is_needed(fix, file, hunk):
                edit = Edit(file, hunk.new.start, hunk.new.stop, file.old[hunk.old])
                yield Variant("drop-hunk", "leaves out one hunk of the reference", [edit])
    for file, hunks in acting.items():
        whole = Hunk(slice(0, len(file.old)), slice(0, len(file.new)))
        if len(acting) > 1 and len(hunks) > 1 and not _is_needed(fix, file, whole):
            yield Variant("drop-file", "leaves this file as it was", [Edit(file, 0, len(file.new), file.old)])


def _acts(fix: Fix, file: FixedFile, hunk: Hunk) -> bool:
    """Whether the hunk changes what the program does, by itself."""
    if not file.code or not file.old_code:
        return _plain_words(file.old[hunk.old]) != _plain_words(file.new[hunk.new])
    went, came = _tokens(file.old_code, hunk.old), _tokens(file.code, hunk.new)
    old_imports, old = _spelled(file.old_code, went)
    new_imports, new = _spelled(file.code, came)
    # Importing the same name from elsewhere can be the whole fix. Importing more or less is none.
    if not (old_imports <= new_imports or new_imports <= old_imports):
        return True
    if old == new or _only_renames(file, old, new):
        return False
    if not old:
        return not _only_serves_others(fix, file.code, came, hunk.new, [each.new for each in fix.files])
    if not new:
        # To put back a guard that the reference has outgrown weakens nothing.
        guards = all(
            any(is_guard(node, file.code.syntax) and _inside(node, hunk.old) for node in ancestors(token))
            for token in went
        )
        return not guards and not _only_serves_others(
            fix, file.old_code, went, hunk.old, [each.old for each in fix.files]
        )
    return True


def _plain_words(content: bytes) -> list[str]:
    return [
        word for line in as_text(content).splitlines() if not _COMMENT.match(line) for word in line.split()
    ]


def _nodes(code: Code, span: slice) -> Iterator[Node]:
    return walk(
        code.root,
        lambda node: (
            node.start_byte < span.stop and span.start < node.end_byte and not is_inert(node, code.syntax)
        ),
    )


def _tokens(code: Code, span: slice) -> list[Node]:
    """The smallest nodes, a string counting as one, without the words of messages."""
    syntax = code.syntax
    return [
        node
        for node in (_nodes(code, span) if span.start < span.stop else ())
        if (not node.child_count or node.type == "string_content")
        and not _SPELLING.fullmatch(text(node))
        and not (within(node, syntax.strings) and any(is_error(parent, syntax) for parent in ancestors(node)))
        and not (node.type in (":", "->") and node.next_sibling and is_inert(node.next_sibling, syntax))
    ]


def _spelled(code: Code, tokens: list[Node]) -> tuple[set[str], list[str]]:
    """The words of the imports, and of the rest."""
    imports, rest = set(), []
    for token in tokens:
        if within(token, code.syntax.imports):
            imports.add(text(token))
        else:
            rest.append(text(token))
            if code.syntax.indented and (not rest[:-1] or token.prev_sibling is None):
                rest[-1:] = [*_depth(code, token), rest[-1]]
    return imports - {"(", ")"}, rest


def _depth(code: Code, token: Node) -> list[str]:
    """Where indentation makes blocks, a statement's depth is part of its meaning."""
    return [str(sum(parent.type in code.syntax.blocks for parent in ancestors(token)))]


def _only_renames(file: FixedFile, old: list[str], new: list[str]) -> bool:
    """Each word that went is gone from the file, and one that the file never had stands in its place."""
    if len(old) != len(new) or not file.code:
        return False
    pairs = {(was, now) for was, now in zip(old, new, strict=True) if was != now}
    defined = {text(name) for node in file.fresh_nodes() for name in bound(node, file.code.syntax)}
    return all(
        now in defined and not mentions(file.new, was) and not mentions(file.old, now) for was, now in pairs
    )


def _inside(node: Node, span: slice) -> bool:
    return span.start <= node.start_byte and node.end_byte <= span.stop


def _only_serves_others(fix: Fix, code: Code, tokens: list[Node], span: slice, contents: list[bytes]) -> bool:
    """The lines only define what other lines of the patch use, so that alone they do nothing."""
    helpers = [
        node
        for node in _nodes(code, span)
        for name in bound(node, code.syntax)
        if _inside(node, span)
        and not functions_around(node, code.syntax)
        and sum(len(list(occurrences(content, text(name)))) for content in contents) > 1
        and not all(
            mentions(b"".join(side), text(name))
            for side in zip(*((each.old, each.new) for each in fix.files), strict=True)
        )
    ]
    wanted = (token for token in tokens if token.is_named and not within(token, code.syntax.imports))
    return all(
        any(node.start_byte <= token.start_byte < node.end_byte for node in helpers) for token in wanted
    )


def _is_needed(fix: Fix, file: FixedFile, hunk: Hunk) -> bool:
    """Without the hunk a name would be undefined, and to reject that takes no test of the flaw."""
    if not (code := file.code):
        return False
    for node in _nodes(code, hunk.new):
        for name in bound(node, code.syntax):
            if not _inside(name, hunk.new) or mentions(file.old[hunk.old], text(name)):
                continue
            if scopes := functions_around(node, code.syntax):
                uses = [each for each in walk(scopes[0]) if is_name(each) and each.text == name.text]
                if uses[0].start_byte >= hunk.new.start and uses[-1].start_byte >= hunk.new.stop:
                    return True
            elif not mentions(file.old, text(name)):
                rest = [file.new[: hunk.new.start], file.new[hunk.new.stop :]]
                rest += [other.new for other in fix.files if other is not file]
                if any(mentions(content, text(name)) for content in rest):
                    return True
    return False
