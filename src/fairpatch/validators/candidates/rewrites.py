"""Rewrites: the same fix in another shape, which a test of behaviour cannot tell from the reference."""

import re
from collections.abc import Callable, Iterator
from itertools import count, cycle, islice

from fairpatch.validators.candidates.edits import Edit, Variant, inserting, quoted, replacing
from fairpatch.validators.candidates.fix import Fix
from fairpatch.validators.candidates.nodes import Node, statements, text
from fairpatch.validators.candidates.renames import renamings
from fairpatch.validators.candidates.source import Source, as_bytes, mentions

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
    if thrown := other_exceptions(fix, lambda file, name: _is_free(fix, file, name)):
        yield Variant("other-exception", "raises another type of exception", thrown)


def _reworded(fix: Fix) -> Iterator[Edit]:
    messages = [node for node in fix.nodes if node.type in _PIECES and _is_message(node)]
    for piece in messages:
        words, other = piece.text.strip(), _other_words(piece.text, fix)
        # Words that also appear outside a message may be what some code looks for.
        looked_for = fix.new.count(as_bytes(words)) > sum(each.text.count(words) for each in messages)
        is_old = fix.starter_may_have(words, if_unknown=mentions(piece.file.old, words))
        if not ((looked_for or is_old) and " " in words) and other != piece.text:
            yield replacing(piece, other)


def _is_message(piece: Node) -> bool:
    """Prose that is given to an error. One word alone may be a code, and a key or a separator is no prose."""
    string = piece.within(piece.syntax.strings)
    if not string or not re.search(r"[A-Za-z]{2}\W* \W*[A-Za-z%{$]|[%}]\w? [A-Za-z]{2}", string.text):
        return False
    return _goes_to_an_error(string)


def _goes_to_an_error(node: Node, *, by_name: bool = True) -> bool:
    """Directly, or through a variable that is used for nothing else."""
    syntax = node.syntax
    for parent in node.lineage[1:]:
        if parent.is_error or parent.is_child_of(syntax.throws):
            return True
        if by_name and (name := next(parent.defined, None)) and parent.type not in syntax.functions:
            places = (parent.function or parent.lineage[-1]).places(name.text)
            uses = [
                each for each in places if each.is_name and each.parent and each not in each.parent.defined
            ]
            return bool(uses) and all(_goes_to_an_error(each, by_name=False) for each in uses)
        is_call = parent.type in syntax.calls and not re.search(r"(?i)format|sprintf|^[\"']", parent.callee)
        if is_call or parent.type in syntax.blocks or re.search("subscript|comparison|index", parent.type):
            break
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
        node for node in fix.nodes if _may_follow_a_notice(node) and node.starts_fresh and node.function
    ]
    first = [node for node in places if node.is_child_of(node.syntax.blocks)][:1]
    chosen = [*filter(_is_refusal, places)] or first
    return list(dict.fromkeys(edit for node in chosen for edit in inserting(node, node.syntax.notice)))


def _may_follow_a_notice(node: Node) -> bool:
    return node.is_statement if node.syntax.expressive else node.type.endswith("_statement")


def _is_refusal(statement: Node) -> bool:
    branch = statement.within(statement.syntax.branches)
    ends_guard = branch and branch.is_guard and statements(branch.consequence)[-1] == statement
    return bool(ends_guard) or statement.bare.is_error


def _unused_file(fix: Fix) -> Variant:
    names = (f"notes-on-the-fix{f'-{number}' * (number > 1)}.txt" for number in count(1))
    free = (
        name for name in names if not (fix.starter.folder / name).exists() and name.encode() not in fix.patch
    )
    edit = Edit(Source(next(free), b"", b""), 0, 0, b"What was changed, and why.\n")
    return Variant("unused-file", "adds a file that nothing uses", [edit])


def other_exceptions(fix: Fix, wanted: Callable[[Source, str], bool]) -> list[Edit]:
    """Another type in the place of each wanted one that the reference raises."""
    edits: list[Edit] = []
    for node in fix.nodes:
        thrower = node if node.type in node.syntax.throws else node.callee == "raise" and node["arguments"]
        if thrower and node.starts_fresh and thrower.parts:
            made = thrower.parts[0]
            kind = made["receiver"] if made.callee.endswith(".new") else made.called or made
            name = re.split(r"\W", text(kind))[-1]
            if kind and re.search(r"^[A-Z]|_error$|_argument$", name) and wanted(node.file, name):
                others = (each for each in node.syntax.other_exceptions if re.split(r"\W", each)[-1] != name)
                edits += (replacing(kind, other) for other in islice(others, 1))
    return edits


def _is_free(fix: Fix, file: Source, exception: str) -> bool:
    """Nothing fixes the type: not the instruction, nor the code that the reference replaces or relies on."""
    word = re.escape(as_bytes(exception))
    code = b"\n".join(each.new for each in fix.files)
    bases = re.findall(rb"class %s\b([^{\n]*)" % word, code)
    family = [exception, *(name.decode() for line in bases for name in re.findall(rb"\b[A-Z]\w+", line))]
    is_caught = re.search(rb"\b(except|catch|rescue|instanceof)\b[^\n]*\b%s\b" % word, code)
    was_thrown = any(mentions(file.old[hunk.old], exception) for hunk in file.hunks)
    return not (is_caught or was_thrown or any(map(fix.instruction_names, family)))
