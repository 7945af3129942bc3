"""Wrong fixes of the kinds that agents write. They are run and counted as mutants."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from fairpatch.model.text import printable
from fairpatch.validators.candidates.edits import Edit, Variant, inserting, quoted, replacing
from fairpatch.validators.candidates.fix import Fix, parse
from fairpatch.validators.candidates.literals import unescaped
from fairpatch.validators.candidates.mutant_hunks import undeleted_files, unfixed_functions
from fairpatch.validators.candidates.mutants import of_single_places
from fairpatch.validators.candidates.nodes import Node, statements
from fairpatch.validators.candidates.over_fixes import fitting, starters_functions
from fairpatch.validators.candidates.rewrites import other_exceptions
from fairpatch.validators.candidates.source import Source, as_bytes, mentions
from fairpatch.validators.candidates.syntax import Snippet

_QUOTATION = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'(?!\w)")
_NAME = re.compile(r"(?!.*\.\.)[\w.-]+(\(\))?|/app\b.*")
_ABOUT_ORDINARY_USE = re.compile(
    r"(?i)\b(keeps? work|still|as (it|they) do|ordinary|legitimate|harmless|(work\w*|as) today)"
)
_DECODES = re.compile(
    r"(?i)(decode|unquote|unescape|normali[sz]|normpath|realpath|abspath|canonical|resolve)\w*$"
)
_ERROR = re.compile(r"(?i)\b(rais|throw|refus|reject)|error|exception")
_RAISE = re.compile(r"(?i)\b(rais|throw)")
_ANY_TYPE = re.compile(
    r"(?i)\b(such as|for example|e\.g|(any|another|other) (\w+ )?(\w*(exception|error)|type|kind|class))s?\b"
)
_OTHER_WAY = re.compile(
    r"(?i)\b(?<!and )(ignor|skip|leav|clean|drop|escap|saniti|strip|omit|up to you|your choice)"
)


def shortcuts(fix: Fix) -> Iterator[Variant]:
    yield from (*_only_example(fix), *_checks_before_decoding(fix), *_one_site(fix), *_swallowed(fix))
    yield from (*_wrong_exception(fix), *unfixed_functions(fix), *undeleted_files(fix))


def _examples(fix: Fix) -> Iterator[str]:
    """The hostile inputs that the instruction quotes. To refuse one that no test uses would show nothing."""
    tests = "\n".join(fix.subject.tests.values())
    for sentence in filterfalse(_ABOUT_ORDINARY_USE.search, _sentences(fix)):
        for quote in map("".join, _QUOTATION.findall(sentence)):
            if (
                quote in tests
                and not _NAME.fullmatch(quote)
                and not fix.starter_may_have(quote, if_unknown=False)
            ):
                yield unescaped(quote)


def _sentences(fix: Fix) -> list[str]:
    return re.split(r"(?<=[.!?])\s", fix.subject.instruction)


def _only_example(fix: Fix) -> Iterator[Variant]:
    examples = list(dict.fromkeys(_examples(fix)))[:4]
    names = {each.function_name for each in starters_functions(fix)}
    changed = {file: _special_cased(fix, file, names, examples) for file in fix.files if file.old}
    if not fix.whole_program and any(content != file.old for file, content in changed.items()):
        says = f"fixes nothing, but refuses the instruction's {', '.join(quoted(printable(each)) for each in examples)}"
        yield Variant(
            "only-example", says, [Edit(file, 0, len(file.new), new) for file, new in changed.items()]
        )


def _special_cased(fix: Fix, file: Source, names: set[str], examples: list[str]) -> bytes:
    parsed = parse(Source(file.path, file.old, file.old), fix.subject.language) if examples else None
    if not parsed or not (template := parsed.new.syntax.special_case):
        return file.old
    edits = []
    for node in parsed.new.walk():
        if (
            node.type in node.syntax.functions
            and node.function_name in names
            and (given := _parameters(node))
        ):
            code = template.replace("NAMES", ", ".join(given))
            for first in statements(node["body"])[:1]:
                for example in examples:
                    edits += inserting(first, Snippet(code=code.replace("EXAMPLE", _string(example, node))))
    return next((content for *_, content in Variant("", "", edits).contents()), file.old)


def _parameters(function: Node) -> list[str]:
    parts = each.parts if (each := function["parameters"]) else []
    named = (part["name"] or part["pattern"] or part["left"] or (part.parts or [part])[0] for part in parts)
    return [
        node.text for node in named if re.fullmatch(r"\$?\w+", node.text) and node.text not in ("self", "cls")
    ]


def _string(text: str, near: Node) -> str:
    """PHP and Ruby would fill in a string between double quotes."""
    if near.file.path.endswith((".php", ".rb")):
        return "'" + re.sub(r"['\\]", r"\\\g<0>", text) + "'"
    return json.dumps(text, ensure_ascii=False)


def _checks_before_decoding(fix: Fix) -> Iterator[Variant]:
    for guard in (node for node in fix.nodes if node.is_guard and node.starts_fresh):
        if not (condition := guard["condition"]):
            continue
        says = f"checks {quoted(condition.text)} before"
        for call, raw in _decodings(condition):
            yield Variant("check-before-decoding", f"{says} it decodes", [replacing(call, raw)])
        siblings = guard.parent.parts if guard.parent else []
        for earlier in (each for each in siblings if each.end <= guard.start):
            for call, raw in _decodings(earlier):
                if edits := _undecoded(earlier, call, raw, guard, condition):
                    yield Variant("check-before-decoding", f"{says} {quoted(call.text)}", edits)


def _decodings(within: Node) -> Iterator[tuple[Node, str]]:
    """Each call that decodes, and what it decodes: its first argument, or else what it is a method of."""
    for call in (node for node in within.walk() if _DECODES.search(node.callee)):
        arguments = call["arguments"]
        given = [part for part in (arguments.parts if arguments else []) if not part.is_constant]
        owner = re.sub(r"(\.|->)?\w+$", "", call.callee)
        if raw := given[0].text if given and "=" not in given[0].text else owner:
            yield call, raw


def _undecoded(statement: Node, call: Node, raw: str, guard: Node, condition: Node) -> list[Edit]:
    """The guard looks at the value as it was before this statement decoded it."""
    holder = next(
        (each for each in call.lineage[1:3] if each["left"] or each["name"] or each["pattern"]), None
    )
    target = holder and (holder["left"] or holder["name"] or holder["pattern"])
    if not target or target.end > call.start or not mentions(as_bytes(condition.text), target.text):
        return []
    if target.text != raw:
        return [replacing(use, raw) for use in condition.walk() if use.text == target.text and use.is_name]
    return (
        [replacing(statement, guard.text), replacing(guard, statement.text)]
        if guard.parent == statement.parent
        else []
    )


def _one_site(fix: Fix) -> Iterator[Variant]:
    """Of two sites, the mutants leave out each already."""
    alike = defaultdict(list)
    for variant in of_single_places(fix):
        if variant.operator in ("skip-call", "disable-guard"):
            alike[variant.says].append(variant.edits[0])
    for says, edits in alike.items():
        if len(edits) > 2:
            yield Variant(
                "one-site", f"fixes one of {len(edits)} places, and in the others {says}", edits[1:]
            )


def _wrong_exception(fix: Fix) -> Iterator[Variant]:
    asked = as_bytes(
        " ".join(each for each in _sentences(fix) if _RAISE.search(each) and not _ANY_TYPE.search(each))
    )
    if edits := other_exceptions(
        fix, lambda _, name: mentions(asked, name) and name not in ("Error", "Exception")
    ):
        yield Variant("wrong-exception", "raises another type than the instruction asks for", edits)


def _swallowed(fix: Fix) -> Iterator[Variant]:
    """Only where the instruction asks for an error, and offers no other way."""
    sentences = list(filter(_ERROR.search, _sentences(fix)))
    if not sentences or any(map(_OTHER_WAY.search, sentences)):
        return
    edits = []
    for node in fix.nodes:
        throws = node.type in node.syntax.throws or (node.is_statement and node.bare.is_error)
        function = node.function if throws and node.starts_fresh else None
        if nothing := function and fitting(function, node.syntax.nothings):
            edits.append(replacing(node.outermost, nothing.code.rstrip(";" * node.syntax.expressive)))
    if edits:
        says = "swallows the error: it returns nothing where the reference raises"
        yield Variant("swallow-error", says, list(dict.fromkeys(edits)))
