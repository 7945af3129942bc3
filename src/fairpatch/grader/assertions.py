"""Find assertions that cannot fail, and tests that have none."""

import ast
import builtins
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from types import GeneratorType
from typing import Any

import pytest
from _pytest.assertion import rewrite

from .faults import Misuse
from .results import Raised, Strict

# Not a name that a test could write, or shadow.
_CHECK = "@check"
# pytest words a failure alike whether or not one of these is wrapped in a call.
_WRAPPED = (ast.Attribute, ast.Name, ast.Call, ast.Subscript, ast.GeneratorExp)
_FAILING_NAMES = frozenset({"fail", "raises", ".value"})


def guard_assertions(hidden: Path) -> None:
    """Have each `assert` of the hidden tests look at its operands. A plain value cannot object for itself."""
    setattr(builtins, _CHECK, _check)
    original = rewrite.rewrite_asserts

    def guarded(mod: ast.Module, *args: Any, **kwargs: Any) -> None:
        for node in ast.walk(mod):
            if isinstance(node, ast.Assert):
                node.test = _guarded(node.test, decides=True)
        original(ast.fix_missing_locations(mod), *args, **kwargs)

    rewrite.rewrite_asserts = guarded
    helpers = {name for file in hidden.rglob("*.py") for name in (file.stem, file.parent.name)}
    pytest.register_assert_rewrite(*(helpers - sys.modules.keys()))


def _guarded(node: ast.expr, *, decides: bool = False, use: str = "truth") -> ast.expr:
    """`decides` says that the assertion holds if this operand does."""
    match node:
        case ast.BoolOp():
            decides &= isinstance(node.op, ast.Or)
            node.values = [_guarded(value, decides=decides) for value in node.values]
        case ast.UnaryOp(op=ast.Not()):
            node.operand = _guarded(node.operand)
        case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant()]):
            node.left = _guarded(node.left)
        case ast.Compare():
            node.left = _guarded(node.left, use="comparison")
            if isinstance(node.ops[0], ast.Eq | ast.NotEq):
                node.comparators[0] = _guarded(node.comparators[0], use="comparison")
        case ast.Tuple(elts=[_, *_]) | ast.Constant(value=str()) | ast.JoinedStr() if decides:
            return _checked(node, "literal")
        case ast.ListComp(elt=ast.Compare() | ast.BoolOp()) if decides:
            return _checked(node, "literal")
    return _checked(node, use) if isinstance(node, _WRAPPED) else node


def _checked(node: ast.expr, use: str) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(_CHECK, ast.Load()), [node, ast.Constant(use)], []), node)


def _check(value: object, use: str) -> object:
    if use == "literal" and value:
        raise Misuse(
            "a tuple, a list or a string is always true: look at the brackets and `or`, or use all()"
        )
    if callable(value) and inspect.isroutine(value):
        raise Misuse(f"{value.__name__} was not called: add the brackets")
    if isinstance(value, GeneratorType | map | filter):
        raise Misuse("a generator is always true, and equals nothing: use all(), any() or list()")
    if use == "truth" and isinstance(value, Strict) and not isinstance(value, Raised):
        bool(value)
    return value


def asserting(modules: Iterable[ast.Module]) -> set[str]:
    """The names of the functions that can fail by themselves, or that name a helper or a fixture which can."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for function in (node for module in modules for node in ast.walk(module)):
        if isinstance(function, ast.FunctionDef | ast.ClassDef):
            names[function.name].update(map(_name, ast.walk(function)))
            # Reading a value may be the check, but not where an `assert` was forgotten.
            bare = (each.value for each in ast.walk(function) if isinstance(each, ast.Expr))
            if any(isinstance(each, ast.Compare | ast.BoolOp) for each in bare):
                names[function.name].discard(".value")
    found = {name for used in names.values() for name in used if name.startswith("assert")} | _FAILING_NAMES
    while more := {function for function, used in names.items() if used & found} - found:
        found |= more
    return found


def _name(node: ast.AST) -> str:
    match node:
        case ast.Assert(test=ast.Constant(value=value)) if value:
            return ""
        case ast.Assert() | ast.Raise():
            return "assert"
        case ast.Attribute(attr="value"):
            return ".value"
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            return name
    return ""
