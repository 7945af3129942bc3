"""Mutants that leave out part of the reference: a hunk, a function or a file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from fairpatch.sources.files import File
from fairpatch.sources.roles import only_bumps_version
from fairpatch.validators.candidates.edits import Edit, Variant, quoted
from fairpatch.validators.candidates.fix import Fix, tokens, words
from fairpatch.validators.candidates.nodes import Node
from fairpatch.validators.candidates.source import Hunk, Source, as_text, mentions, occurrences

_COMMENT = re.compile(r"\s*(#|//|<!--|\{#|;|--\s|/?\*)")


def dropped_hunks(fix: Fix) -> Iterator[Variant]:
    acting = _acting(fix)
    files = [file for file, _ in acting]
    # Without its only hunk, the reference is the starter.
    for file, hunk in acting if len(acting) > 1 else ():
        if not _is_needed(fix, file, hunk) and not _adds_one_guard(fix, file, hunk):
            yield Variant("drop-hunk", "leaves out one hunk of the reference", [_undoing(file, hunk)])
    for file in dict.fromkeys(files):
        whole = Hunk(slice(0, len(file.old)), slice(0, len(file.new)))
        if 1 < files.count(file) < len(files) and not _is_needed(fix, file, whole):
            yield Variant("drop-file", "leaves this file as it was", [_undoing(file, whole)])


def unfixed_functions(fix: Fix) -> Iterator[Variant]:
    """To leave out one of a function's hunks may only break it, which any test notices."""
    acting = [] if fix.whole_program else _acting(fix)
    edits: dict[tuple[Source, int], list[Edit]] = defaultdict(list)
    for file, hunk in (each for each in acting if each[0] in fix.parsed):
        span = slice(hunk.new.start, max(hunk.new.stop, hunk.new.start + 1))
        for node in fix.parsed[file].new.between(span):
            if node.type in node.syntax.functions and mentions(file.old, node.function_name):
                edits[file, node.start].append(_undoing(file, hunk))
    for (file, _), undone in edits.items():
        if 1 < len(undone) < sum(each is file for each, _ in acting):
            yield Variant("drop-function", "leaves this function as it was", undone)


def undeleted_files(fix: Fix) -> Iterator[Variant]:
    """Only those that the instruction names, since to keep another may be no fault."""
    for path, old in fix.before.items() if len(fix.before) > 1 else ():
        if old and not fix.after[path] and fix.instruction_names(PurePosixPath(path).name):
            edit = Edit(Source(path, old.content, b""), 0, 0, old.content)
            yield Variant("keep-file", f"keeps {quoted(path)}, which the reference deletes", [edit])


def _undoing(file: Source, hunk: Hunk) -> Edit:
    return Edit(file, hunk.new.start, hunk.new.stop, file.old[hunk.old])


def _acting(fix: Fix) -> list[tuple[Source, Hunk]]:
    return [(file, hunk) for file in fix.files if file.old for hunk in file.hunks if _acts(fix, file, hunk)]


def _acts(fix: Fix, file: Source, hunk: Hunk) -> bool:
    """Whether the hunk changes what the program does, by itself."""
    if only_bumps_version(File(file.old[hunk.old]), File(file.new[hunk.new])):
        return False
    if not (parsed := fix.parsed.get(file)):
        return _plain_words(file.old[hunk.old]) != _plain_words(file.new[hunk.new])
    (old_imports, old), (new_imports, new) = words(parsed.old, hunk.old), words(parsed.new, hunk.new)
    # To import a name from elsewhere can be the whole fix. To import more or less is none.
    if not (old_imports <= new_imports or new_imports <= old_imports):
        return True
    if len(old) == len(new):
        defined = {name.text for node in fix.nodes if node.file is file for name in node.defined}
        # A renaming: each word that went is gone from the file, and one that it never had takes its place.
        return not all(
            now in defined and not mentions(file.new, was) and not mentions(file.old, now)
            for was, now in {*zip(old, new, strict=True)}
            if was != now
        )
    if new:
        return bool(old) or not _only_helpers(parsed.new, hunk.new, fix.new, absent_from=fix.old)
    # To put back a guard that the reference no longer needs weakens nothing.
    outgrown = _is_one_guard(parsed.old, hunk.old)
    return not outgrown and not _only_helpers(parsed.old, hunk.old, fix.old, absent_from=fix.new)


def _plain_words(content: bytes) -> list[str]:
    return " ".join(line for line in as_text(content).splitlines() if not _COMMENT.match(line)).split()


def _consists_of(root: Node, span: slice, nodes: list[Node]) -> bool:
    """The lines hold nothing but these nodes, and imports."""
    spans = [slice(node.start, node.end) for node in nodes if node.inside(span)]
    named = (
        each for each in tokens(root, span) if each.raw.is_named and not each.within(root.syntax.imports)
    )
    return all(any(map(word.inside, spans)) for word in named)


def _is_one_guard(root: Node, span: slice) -> bool:
    guards = [node for node in root.between(span) if node.inside(span) and node.is_guard]
    return bool(guards) and _consists_of(root, span, guards[:1])


def _adds_one_guard(fix: Fix, file: Source, hunk: Hunk) -> bool:
    """Then to leave the hunk out is to disable the guard, which another mutant does."""
    root = fix.parsed[file].new if file in fix.parsed and not file.old[hunk.old].strip() else None
    return bool(root and _is_one_guard(root, hunk.new) and tokens(root, hunk.new)[0].fresh)


def _only_helpers(root: Node, span: slice, content: bytes, *, absent_from: bytes) -> bool:
    """The lines only define what other lines of the patch use, so that alone they do nothing."""
    helpers = [
        node.parent if node.parent and node.type.endswith(("_declarator", "_spec")) else node
        for node in root.between(span)
        for name in node.defined
        if not node.function
        and len(list(occurrences(content, name.text))) > 1
        and not mentions(absent_from, name.text)
    ]
    return _consists_of(root, span, helpers)


def _is_needed(fix: Fix, file: Source, hunk: Hunk) -> bool:
    """Without the hunk a name would be undefined, and to reject that takes no test of the flaw."""
    rest = [file.new[: hunk.new.start], file.new[hunk.new.stop :]]
    rest += [other.new for other in fix.files if other is not file]
    for node in fix.parsed[file].new.between(hunk.new) if file in fix.parsed else ():
        for name in node.defined:
            if not name.inside(hunk.new) or mentions(file.old[hunk.old], name.text):
                continue
            if scope := node.function:
                uses = [each for each in scope.walk() if each.is_name and each.text == name.text]
                if uses[0].start >= hunk.new.start and uses[-1].start >= hunk.new.stop:
                    return True
            elif not mentions(file.old, name.text) and any(mentions(each, name.text) for each in rest):
                return True
    return False
