"""Mutants that forget one member: of a list, of a string of characters, or of a regular expression."""

import re
import warnings
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from fairpatch.validators.candidates.edits import Edit, Variant, quoted, replacing
from fairpatch.validators.candidates.fix import FixedFile
from fairpatch.validators.candidates.shapes import bare, is_constant, is_name
from fairpatch.validators.candidates.syntax import Syntax, as_bytes, as_text, parts, text

_LOOK_BACK = 80
_TERMINATORS = ("NULL", "nullptr")
_MEMBERS = ("attribute", "member_expression", "selector_expression", "field_access", "or_pattern")
_QUOTES = re.compile(
    r"""(?s)(?P<open>[A-Za-z]*\#*(?P<mark>"{3}|'{3}|["'`/]))(?P<body>.*)(?P=mark)\#*[a-z]*"""
)
_ESCAPE = r"(?:x[0-9a-fA-F]{2}|u\{\w+\}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-7]{1,3}|[pPNx]\{[^}]*\}|.)"
_CHARACTER = re.compile(rf"(?s)\\{_ESCAPE}|.")

Cut = tuple[str, str, int, int, str]
"""The operator, what it does, and the span of the string's body that it replaces, with what."""
_Token = tuple[re.Match[str], list[re.Match[str]]]
"""One piece of a regular expression, and its members if it is a character class."""


def members(file: FixedFile, syntax: Syntax, node: Node) -> Iterator[Variant]:
    listed = node.type.endswith("_list") and syntax.takes_members
    if node.type in syntax.collections or (listed and listed.search(_before(file, node))):
        yield from _items(file, syntax, node)
    elif node.type in (*syntax.strings, *syntax.regexes) and (match := _QUOTES.fullmatch(text(node))):
        for operator, says, start, end, put in _cuts(file, syntax, node, match):
            first, last = (
                node.start_byte + len(as_bytes(match["open"] + match["body"][:at])) for at in (start, end)
            )
            if file.has_fresh(first, last):
                yield Variant(operator, says, [Edit(file, first, last, as_bytes(put))])


def _items(file: FixedFile, syntax: Syntax, collection: Node) -> Iterator[Variant]:
    items = parts(collection)
    if len(items) < 2 or not all(_is_member(item, syntax) for item in items) or _is_record(file, collection):
        return
    texts = [text(item) for item in items]
    for index, item in enumerate(items):
        is_one = item.type != collection.type and texts[index] not in _TERMINATORS
        if is_one and file.is_fresh(item) and texts.count(texts[index]) == 1:
            last = item is items[-1]
            start, end = (
                (items[index - 1].end_byte, item.end_byte)
                if last
                else (item.start_byte, items[index + 1].start_byte)
            )
            edit = Edit(file, start, end, b"")
            # Without a comma, what is left of a tuple of two would be no tuple.
            if collection.type == "tuple" and len(items) == 2:
                edit = replacing(file, collection, f"({texts[1 - index]},)")
            yield Variant("drop-member", f"drops {quoted(texts[index])} from the list", [edit])


def _is_member(item: Node, syntax: Syntax) -> bool:
    """A constant or a name, or a table's entry for a constant that is no field's name."""
    if item.type in ("pair", "keyed_element"):
        key = parts(item)[0]
        return (
            not re.fullmatch(r"""["']?[A-Za-z]\w*["']?""", text(key))
            or text(parts(item)[-1]).lower() == "true"
        )
    inner = parts(item)[0] if item.type == "literal_element" else bare(item)
    return is_constant(inner, syntax) or is_name(inner) or inner.type in _MEMBERS


def _is_record(file: FixedFile, collection: Node) -> bool:
    """Its items are there by position, as in `"%s %s" % (a, b)`, or it lists a module's exports."""
    before = _before(file, collection)
    if re.search(r"__(all|slots)__\W*$|(%|\breturn|\byield)\s*$|,\s*\w+\s*=\s*$(?<!\w=)", before):
        return True
    tested = re.search(r"\b(in|of|isinstance\(.*,|except)\s*$", before)
    return not tested and any(is_name(item) and text(item).islower() for item in parts(collection))


def _before(file: FixedFile, node: Node) -> str:
    while node.parent and node.parent.type == "concatenated_string":
        node = node.parent
    return as_text(file.new[max(node.start_byte - _LOOK_BACK, 0) : node.start_byte])


def _cuts(file: FixedFile, syntax: Syntax, string: Node, match: re.Match[str]) -> Iterator[Cut]:
    before, body = _before(file, string), match["body"]
    if any(part.type in ("interpolation", "template_substitution") for part in string.children):
        return
    named_as_one = re.search(r"(?i)(regex\w*|pattern|_re)\s*:?=\s*$", before)
    if (
        string.type in syntax.regexes
        or named_as_one
        or (syntax.takes_regex and syntax.takes_regex.search(before))
    ):
        raw = "r" in match["open"].lower() or match["mark"] in "/`"
        yield from _regex_cuts(body, _regex_tokens(body, raw=raw), _anchors(file))
    elif _is_character_set(syntax, before, body):
        characters = list(_CHARACTER.finditer(body))
        for each in characters if len(characters) > 1 else []:
            if sum(other[0] == each[0] for other in characters) == 1:
                yield "drop-member", f"drops {quoted(each[0])} from the characters", *each.span(), ""


def _is_character_set(syntax: Syntax, before: str, body: str) -> bool:
    # An alphabet is not worth a mutant for each letter.
    if sum(len(each) == 1 and each.isalnum() for each in _CHARACTER.findall(body)) > 2:
        return False
    named_as_one = re.search(r"(?i)char(acter)?s\w*(\[\])?\s*:?=\s*$", before)
    return bool(named_as_one or (syntax.takes_characters and syntax.takes_characters.search(before)))


def _anchors(file: FixedFile) -> str:
    """The anchors that the reference's way of matching may imply."""
    written = b"".join(file.new[hunk.new] for hunk in file.hunks)
    if re.search(rb"(fullmatch|\.matches|regex_match)\(", written):
        return "^$"
    return "^" if b".match(" in written and file.path.endswith(".py") else ""


def _regex_tokens(body: str, *, raw: bool) -> list[_Token]:
    # In a string that is not raw, the expression's own backslash is written twice.
    escape = rf"\\{_ESCAPE}" if raw else rf"\\\\(?:\\.|{_ESCAPE})|\\{_ESCAPE}"
    single = rf"(?:{escape}|\[:\w+:\]|[^\]])"
    token = rf"(?s)\[\^?(?P<members>\]?{single}*+)\]|{escape}|\(\?(?:P?<\w+>|<?[:=!])|."
    member = re.compile(rf"(?s){single}(?:-{single})?")
    return [(each, list(member.finditer(each["members"] or ""))) for each in re.finditer(token, body)]


def _regex_cuts(body: str, parsed: list[_Token], implied: str) -> Iterator[Cut]:
    tokens = [token for token, _ in parsed]
    if not (core := [token for token in tokens if token[0] not in ("^", "$")]):
        return
    for token, found in parsed:
        yield from _class_cuts(token, found)
    yield from _alternative_cuts(tokens)
    starts, ends = tokens[0][0] == "^", tokens[-1][0] == "$"
    is_whole = implied == "^$" or (ends and (starts or implied))
    if is_whole and len(core) == 2 and core[0]["members"] and core[1][0] == "+":
        yield "move-boundary", "lets the pattern match nothing at all", *core[1].span(), "*"
    if starts and not implied and not body.startswith("^.*"):
        yield "loosen-match", "drops the pattern's `^`", *tokens[0].span(), ""
    if ends and is_whole and "$" not in implied and not body.endswith(".*$"):
        yield "loosen-match", "drops the pattern's `$`", *tokens[-1].span(), ""


def _class_cuts(token: re.Match[str], found: list[re.Match[str]]) -> Iterator[Cut]:
    offset, listed = token.start("members"), token["members"]
    for member in found if len(found) > 1 else []:
        rest = listed[: member.start()] + listed[member.end() :]
        if not _class_holds(rest, member[0]) and not rest.startswith("^"):
            says = f"drops {quoted(member[0])} from the character class"
            yield "drop-member", says, offset + member.start(), offset + member.end(), ""


def _class_holds(listed: str, member: str) -> bool:
    """Whether the class would match the same without the member, as `[\\s\\n]` would without `\\n`."""
    sample = "".join(map(chr, range(0x250)))
    try:
        with warnings.catch_warnings(action="ignore"):
            own = set(re.findall(f"[{member}]", sample))
            return bool(own) and own <= set(re.findall(f"[{listed}]", sample))
    except re.error:
        return False


def _alternative_cuts(tokens: list[re.Match[str]]) -> Iterator[Cut]:
    body = tokens[0].string
    # For each open group, the offset at which each of its alternatives starts.
    groups, closed = [[0]], []
    for token in tokens:
        if token[0].startswith("("):
            groups.append([token.end()])
        elif token[0] == "|":
            groups[-1].append(token.end())
        elif token[0] == ")" and len(groups) > 1:
            closed.append([*groups.pop(), token.end()])
    for starts in (*closed, [*groups[0], len(body) + 1]):
        for start, following in pairwise(starts) if len(starts) > 2 else []:
            span = (start, following) if start == starts[0] else (start - 1, following - 1)
            yield "drop-member", f"drops the alternative {quoted(body[start : following - 1])}", *span, ""
