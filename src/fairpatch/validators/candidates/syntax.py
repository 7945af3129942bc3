"""What differs between languages, read from each preset's syntax.yaml, and a file parsed by it.

A name such as `if_statement` is a node type of the language's tree-sitter grammar. Where a node type is
mapped to a word, that word is one of the node's fields.
"""

import importlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from pydantic import RootModel
from tree_sitter import Language, Node, Parser, Tree

from fairpatch import presets
from fairpatch.model.base import Model

Pattern = re.Pattern[str]
_Stated = RootModel[dict[str, Any]]


class Swap(Model):
    """A weakening that is one substitution in the text of one node."""

    operator: str
    node: str
    find: Pattern
    put: str
    says: str


class Snippet(Model):
    """A statement to insert."""

    code: str
    when: Pattern = re.compile("")
    """Searched for in the function's header. `code` may use its groups."""
    needs: str = ""
    """An import or include that the statement needs."""


class Syntax(Model):
    grammars: dict[str, str]
    """For each file suffix, the function that gives its grammar."""
    compiled: bool = False
    indented: bool = False
    """Blocks are made by indentation."""

    inert: list[str]
    """Comments and whatever else has no effect when the program runs."""
    imports: list[str]
    blocks: list[str]
    functions: list[str]
    classes: list[str] = []
    calls: dict[str, str]
    strings: list[str]
    literals: list[str]
    """Constants other than strings."""
    throws: list[str] = []
    exits: list[str]
    """Statements other than throws that leave a function or a loop's turn."""
    logging: Pattern
    """The start of a statement that only logs."""
    errors: Pattern
    """The end of the name of a function whose arguments are an error's message."""

    branches: list[str]
    filters: list[str] = []
    """Nodes whose first child is a condition that lets something pass."""
    untestable: Pattern | None = None
    """Matches the statement before a branch, a newline and the condition, if no test can make that hold."""
    never: str
    always: str
    """What a condition becomes, with `{}` for the condition itself."""
    collections: list[str] = []
    regexes: list[str] = []
    """Literals that are regular expressions."""
    takes_regex: Pattern | None = None
    takes_characters: Pattern | None = None
    """Each is searched for in the text before a string."""
    takes_members: Pattern | None = None
    """Searched for in the text before a list of arguments or of expressions."""
    loops: list[str]
    stop: str = "break;"
    no_statement: str = ";"
    swaps: list[Swap] = []

    binders: dict[str, str]
    """Nodes that give something a name."""
    labels: dict[str, str] = {}
    """Where a word is not the variable of that name."""
    pins: list[str] = []
    """Nodes in or under which a variable's name means more than the variable."""
    private: Pattern | None = None
    """Matches the declaration of a member that nothing outside its class can use."""
    other_exceptions: list[str] = []
    notice: Snippet
    refusals: list[Snippet]
    nothings: list[Snippet]
    """Of these two lists, the first snippet that fits a function is used."""


@dataclass(frozen=True)
class Code:
    content: bytes
    syntax: Syntax
    parser: Parser
    tree: Tree

    @property
    def root(self) -> Node:
        return self.tree.root_node

    def still_parses(self, start: int, end: int, content: bytes) -> bool:
        """Whether `content`, which differs from this code only between those offsets, is no worse."""
        new_end = end + len(content) - len(self.content)
        tree = self.tree.copy()
        points = _point(self.content, start), _point(self.content, end), _point(content, new_end)
        tree.edit(start, end, new_end, *points)
        # Macros leave errors in the tree of many a sound C file, and there only the compiler can tell.
        return self.root.has_error or not self.parser.parse(content, tree).root_node.has_error


def parse(path: str, content: bytes, language: str | None) -> Code | None:
    """The suffix picks the grammar. The task's language only settles whose `.h` it is."""
    suffix = PurePosixPath(path).suffix.lower()
    for name in sorted(presets.languages("syntax"), key=lambda name: name != language):
        if suffix in _stated(name)["grammars"]:
            syntax = _syntax(name)
            parser = Parser(_grammar(syntax.grammars[suffix]))
            return Code(content, syntax, parser, parser.parse(content))
    return None


def _stated(language: str) -> dict[str, Any]:
    return presets.load(language, "syntax", _Stated).root


@cache
def _syntax(language: str) -> Syntax:
    """A language that is `like` another adds to that one's lists and maps, and has its own grammars."""
    own = dict(_stated(language))
    inherited = {**_stated(own.pop("like")), "grammars": {}} if "like" in own else {}
    for key, value in inherited.items():
        if isinstance(value, list):
            own[key] = [*own.get(key, []), *value]
        else:
            own[key] = {**value, **own.get(key, {})} if isinstance(value, dict) else own.get(key, value)
    return Syntax.model_validate(own)


@cache
def _grammar(name: str) -> Language:
    module, _, function = name.rpartition(".")
    return Language(getattr(importlib.import_module(module), function)())


def _point(content: bytes, offset: int) -> tuple[int, int]:
    return content.count(b"\n", 0, offset), offset - content.rfind(b"\n", 0, offset) - 1


def as_text(content: bytes) -> str:
    """Whatever the file's encoding is, `as_bytes` gives the same bytes back."""
    return content.decode(errors="surrogateescape")


def as_bytes(source: str) -> bytes:
    return source.encode(errors="surrogateescape")


def text(node: Node | None) -> str:
    return as_text(node.text or b"") if node else ""


def walk(node: Node, enter: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """In source order, leaving out each node that `enter` refuses, with all that it holds."""
    pending = [node]
    while pending:
        if enter(node := pending.pop()):
            yield node
            pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def within(node: Node, types: list[str]) -> Node | None:
    return next((parent for parent in ancestors(node) if parent.type in types), None)


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]
