"""Mutants that leave out one hunk of the reference, or one file."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from fairpatch.sources.files import File
from fairpatch.sources.roles import only_bumps_version
from fairpatch.validators.candidates.edits import Edit, Variant
from fairpatch.validators.candidates.fix import Fix, FixedFile, Hunk, mentions, occurrences
from fairpatch.validators.candidates.shapes import (
    bound,
    functions_around,
    is_guard,
    is_name,
    nodes_in,
)
from fairpatch.validators.candidates.syntax import Code, as_text, text, walk, within
from fairpatch.validators.candidates.words import tokens, words

_COMMENT = re.compile(r"\s*(#|//|<!--|\{#|;|--\s|/?\*)")


def dropped_hunks(fix: Fix) -> Iterator[Variant]:
    acting = {file: [hunk for hunk in file.hunks if _acts(fix, file, hunk)] for file in fix.files if file.old}
    acting = {file: hunks for file, hunks in acting.items() if hunks}
    # Without its only hunk, the reference is the starter.
    if sum(map(len, acting.values())) < 2:
        return
    for file, hunks in acting.items():
        for hunk in hunks:
            if not _is_needed(fix, file, hunk) and not _adds_one_guard(file, hunk):
                edit = Edit(file, hunk.new.start, hunk.new.stop, file.old[hunk.old])
                yield Variant("drop-hunk", "leaves out one hunk of the reference", [edit])
    for file, hunks in acting.items():
        whole = Hunk(slice(0, len(file.old)), slice(0, len(file.new)))
        if len(acting) > 1 and len(hunks) > 1 and not _is_needed(fix, file, whole):
            yield Variant("drop-file", "leaves this file as it was", [Edit(file, 0, len(file.new), file.old)])


def _acts(fix: Fix, file: FixedFile, hunk: Hunk) -> bool:
    """Whether the hunk changes what the program does, by itself."""
    if only_bumps_version(File(file.old[hunk.old]), File(file.new[hunk.new])):
        return False
    if not file.code or not file.old_code:
        return _plain_words(file.old[hunk.old]) != _plain_words(file.new[hunk.new])
    old_imports, old = words(file.old_code, hunk.old)
    new_imports, new = words(file.code, hunk.new)
    # To import a name from elsewhere can be the whole fix. To import more or less is none.
    if not (old_imports <= new_imports or new_imports <= old_imports):
        return True
    if old == new or _only_renames(file, old, new):
        return False
    if old and new:
        return True
    before, after = b"".join(each.old for each in fix.files), b"".join(each.new for each in fix.files)
    if new:
        return not _only_helpers(file.code, hunk.new, after, absent_from=before)
    # To put back a guard that the reference has outgrown weakens nothing.
    outgrown = _is_one_guard(file.old_code, hunk.old)
    return not outgrown and not _only_helpers(file.old_code, hunk.old, before, absent_from=after)


def _plain_words(content: bytes) -> list[str]:
    return [
        word for line in as_text(content).splitlines() if not _COMMENT.match(line) for word in line.split()
    ]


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
    return bool(span.start <= node.start_byte and node.end_byte <= span.stop)


def _consists_of(code: Code, span: slice, nodes: list[Node]) -> bool:
    """The lines hold nothing but these nodes, and imports."""
    spans = [slice(node.start_byte, node.end_byte) for node in nodes if _inside(node, span)]
    words = (each for each in tokens(code, span) if each.is_named and not within(each, code.syntax.imports))
    return all(any(_inside(word, each) for each in spans) for word in words)


def _is_one_guard(code: Code, span: slice) -> bool:
    guards = [node for node in nodes_in(code, span) if _inside(node, span) and is_guard(node, code.syntax)]
    return bool(guards) and _consists_of(code, span, guards[:1])


def _adds_one_guard(file: FixedFile, hunk: Hunk) -> bool:
    """Then to leave the hunk out is to disable the guard, which another mutant does."""
    if file.old[hunk.old].strip() or not file.code or not _is_one_guard(file.code, hunk.new):
        return False
    return file.is_fresh(tokens(file.code, hunk.new)[0])


def _only_helpers(code: Code, span: slice, content: bytes, *, absent_from: bytes) -> bool:
    """The lines only define what other lines of the patch use, so that alone they do nothing."""
    helpers = [
        node.parent if node.parent and node.type.endswith(("_declarator", "_spec")) else node
        for node in nodes_in(code, span)
        for name in map(text, bound(node, code.syntax))
        if not functions_around(node, code.syntax)
        and len(list(occurrences(content, name))) > 1
        and not mentions(absent_from, name)
    ]
    return _consists_of(code, span, helpers)


def _is_needed(fix: Fix, file: FixedFile, hunk: Hunk) -> bool:
    """Without the hunk a name would be undefined, and to reject that takes no test of the flaw."""
    if not (code := file.code):
        return False
    for node in nodes_in(code, hunk.new):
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
