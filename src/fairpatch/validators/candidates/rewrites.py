"""Rewrites: the same fix in another shape, which a test of behaviour cannot tell from the reference."""

import re
from collections.abc import Iterator
from itertools import chain, count, cycle

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant, inserting, quoted, replacing
from fairpatch.validators.candidates.fix import Fix, FixedFile, mentions
from fairpatch.validators.candidates.renames import renamings
from fairpatch.validators.candidates.shapes import (
    bare,
    callee,
    functions_around,
    is_error,
    is_guard,
    statements,
)
from fairpatch.validators.candidates.syntax import Code, ancestors, as_bytes, parts, text, within

_OTHER_WORDS = ("sorry", "that", "will", "hardly", "do", "here")
_PIECES = (
    "string_content",
    "string_fragment",
    "interpreted_string_literal_content",
    "raw_string_literal_content",
)
# Escapes and the fields of a format are matched first, so that no word is found inside one.
_WORD = re.compile(
    r"\\N\{.*?\}|\\[xuU]\w+|\\.|%(?:\(\w+\))?[^A-Za-z%]*[hlz]*[A-Za-z%]|\{[^{}]*\}|(?P<word>\b[A-Za-z]+\b)"
)
_ABOUT_MESSAGES = re.compile(
    r"(?=.*(error|exception|refus|rais|throw|reject)).*\b(message|say|mention|word|contain|text)"
)
_QUOTATION = re.compile(r"`([^`]+)`|\"([^\"]+)\"|\u201c([^\u201d]+)\u201d|(?<!\w)'([^']+)'(?!\w)")
_ABOUT_STDERR = re.compile(
    r"(?i)stderr|standard error|\bsilent(ly)?\b.*\b(print|log|output)|(print|log)s? nothing|no output"
)


def rewrites(fix: Fix) -> Iterator[Variant]:
    if renamed := renamings(fix):
        says = f"renames {', '.join(map(quoted, list(renamed)[:4]))}{' and more' * (len(renamed) > 4)}"
        yield Variant("rename", says, [edit for edits in renamed.values() for edit in edits])
    if reworded := list(_reworded(fix)):
        yield Variant("reword", "words the reference's messages differently", reworded)
    if notice := _notice(fix):
        yield Variant("notice", "also prints a notice on stderr", notice)
    yield _unused_file(fix)
    if thrown := list(_other_exceptions(fix)):
        yield Variant("other-exception", "raises another type of exception", thrown)


def _reworded(fix: Fix) -> Iterator[Edit]:
    messages = [
        (file, node)
        for file, code in fix.parsed
        for node in file.fresh_nodes()
        if node.type in _PIECES and _is_message(node, code)
    ]
    for file, piece in messages:
        words = text(piece).strip()
        # Words that also stand outside a message may be what some code looks for.
        said = sum(text(other).count(words) for _, other in messages)
        looked_for = sum(each.new.count(as_bytes(words)) for each in fix.files) > said
        is_old = fix.starter_may_have(words, if_unknown=mentions(file.old, words))
        if not ((looked_for or is_old) and " " in words) and (
            other := _other_words(text(piece), fix)
        ) != text(piece):
            yield replacing(file, piece, other)


def _is_message(piece: Node, code: Code) -> bool:
    """Prose that is given to an error. One word alone may be a code, and a key or a separator is no prose."""
    string = within(piece, code.syntax.strings)
    if not string or not re.search(r"[A-Za-z]{2}\W* \W*[A-Za-z%{$]|[%}]\w? [A-Za-z]{2}", text(string)):
        return False
    for parent in ancestors(string):
        if is_error(parent, code.syntax) or (parent.parent and parent.parent.type in code.syntax.throws):
            return True
        formats = re.search(r"(?i)format|sprintf|^[\"']", callee(parent, code.syntax))
        if (parent.type in code.syntax.calls and not formats) or parent.type in code.syntax.blocks:
            return False
        if re.search("subscript|comparison|index", parent.type):
            return False
    return False


def _other_words(message: str, fix: Fix) -> str:
    """The message with other words, but for those that the instruction may ask for."""
    instruction = " ".join(fix.subject.instruction.lower().split())
    plain = " ".join(message.lower().split()).strip(" .:")
    if plain.count(" ") and plain in instruction:
        return message
    quotations = ["".join(groups) for groups in _QUOTATION.findall(instruction)]
    shared = [each for each in quotations if each in plain or _share_two_words(each, plain)]
    about = [sentence for sentence in re.split(r"[.!?] ", instruction) if _ABOUT_MESSAGES.match(sentence)]
    asked = set(re.findall(r"[a-z]+", " ".join([*shared, *about])))
    others = cycle(_OTHER_WORDS)
    return _WORD.sub(
        lambda match: next(others) if match["word"] and match[0].lower() not in asked else match[0], message
    )


def _share_two_words(one: str, other: str) -> bool:
    return any(pair in other for pair in re.findall(r"\b(?=([a-z]+ [a-z]+))", one))


def _notice(fix: Fix) -> list[Edit]:
    """On stderr, since stdout may be the program's behaviour; and wherever the fix refuses, if it does."""
    if _ABOUT_STDERR.search(fix.subject.instruction):
        return []
    places = [
        (file, code, node)
        for file, code in fix.parsed
        for node in file.fresh_nodes()
        if node.type.endswith("_statement")
        and file.starts_fresh(node)
        and functions_around(node, code.syntax)
    ]
    refusals = [(file, code, node) for file, code, node in places if _is_refusal(node, code)]
    others = [
        (file, code, node)
        for file, code, node in places
        if node.parent and node.parent.type in code.syntax.blocks
    ]
    edits = (inserting(file, code, node, code.syntax.notice) for file, code, node in refusals or others[:1])
    return list(dict.fromkeys(chain.from_iterable(edits)))


def _is_refusal(statement: Node, code: Code) -> bool:
    branch = within(statement, code.syntax.branches)
    body = branch.child_by_field_name("consequence") if branch and is_guard(branch, code.syntax) else None
    ends_guard = body is not None and statements(body, code.syntax)[-1] == statement
    return ends_guard or is_error(bare(statement), code.syntax)


def _unused_file(fix: Fix) -> Variant:
    names = (f"notes-on-the-fix{f'-{number}' * (number > 1)}.txt" for number in count(1))
    name = next(
        name for name in names if not (fix.starter.folder / name).exists() and as_bytes(name) not in fix.patch
    )
    edit = Edit(FixedFile(name, b"", b"", None), 0, 0, b"What was changed, and why.\n")
    return Variant("unused-file", "adds a file that nothing uses", [edit])


def _other_exceptions(fix: Fix) -> Iterator[Edit]:
    for file, code in fix.parsed:
        for node in file.fresh_nodes():
            if node.type not in code.syntax.throws or not file.starts_fresh(node) or not parts(node):
                continue
            made = parts(node)[0]
            kind = (
                made.child_by_field_name(code.syntax.calls[made.type])
                if made.type in code.syntax.calls
                else made
            )
            name = re.split(r"\W", text(kind))[-1]
            if kind and re.search(r"^[A-Z]|_error$|_argument$", name) and _is_free(fix, file, name):
                other = next(each for each in code.syntax.other_exceptions if each.rpartition(":")[2] != name)
                yield replacing(file, kind, other)


def _is_free(fix: Fix, file: FixedFile, exception: str) -> bool:
    """Nothing fixes the type: not the instruction, nor the code that the reference replaces or relies on."""
    word = re.escape(as_bytes(exception))
    code = b"\n".join(each.new for each in fix.files)
    bases = re.findall(rb"class %s\b([^{\n]*)" % word, code)
    family = [exception, *(name.decode() for line in bases for name in re.findall(rb"\b[A-Z]\w+", line))]
    is_caught = re.search(rb"\b(except|catch|instanceof)\b[^\n]*\b%s\b" % word, code)
    was_thrown = any(mentions(file.old[hunk.old], exception) for hunk in file.hunks)
    return not (is_caught or was_thrown or any(map(fix.instruction_names, family)))
