"""The hidden tests as pytest collected them. Every test that the author wrote must be among them."""

import ast
import inspect
import re
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pytest

from .report import Tally

Modules = dict[ModuleType, ast.Module]
MARKS = ("security", "keeps")
_MARKED = re.compile(r"\bmark\.(security|keeps)\b")
_CALLS_A_PROBE = re.compile(r"\bapp\.(call\(|(run|serve)\(\[)")


def loaded(hidden: Path) -> Modules:
    """The tests and their helpers. Probes and other files that only a role runs are never imported here."""
    files = ((module, str(getattr(module, "__file__", ""))) for module in list(sys.modules.values()))
    ours = ((module, file) for module, file in files if file.startswith(f"{hidden}/"))
    return {module: ast.parse(Path(file).read_bytes()) for module, file in ours}


def ungraded(items: list[pytest.Item], modules: Modules, hidden: Path) -> Iterator[str]:
    functions = [item for item in items if isinstance(item, pytest.Function)]
    # unittest keeps a failure to itself, where the grader would not see it.
    for name in sorted(
        {item.cls.__name__ for item in functions if item.cls and issubclass(item.cls, unittest.TestCase)}
    ):
        yield f"{name} is a unittest.TestCase: write plain pytest functions, which can take `app`"
    for name in sorted(
        {item.originalname for item in functions if inspect.iscoroutinefunction(item.function)}
    ):
        yield f"{name} is async, and pytest would not run it: write a plain function"
    run = {cls for item in functions if item.cls for cls in item.cls.__mro__}
    for cls in (each for module in modules for each in vars(module).values() if inspect.isclass(each)):
        if cls not in run and any(base in run and base.__name__.startswith("Test") for base in cls.__mro__):
            yield f"the tests that {cls.__name__} inherits would not be run: start its name with Test"
    codes = {inspect.unwrap(item.function).__code__ for item in functions}
    collected = Counter((Path(code.co_filename), code.co_name) for code in codes)
    for file in sorted(hidden.rglob("*.py")):
        for name, written in Counter(_tests_in(file)).items():
            if written > collected[file, name]:
                yield (
                    f"{name} in tests/{file.relative_to(hidden)} would not be run: give it a name of its own that"
                    " starts with test_, in a file named test_*.py, and in no function, `if`, or class with an __init__"
                )


def _tests_in(file: Path) -> Iterator[str]:
    try:
        module = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return
    # A mark may also be on the whole file or on a class, or have a name of its own.
    if not file.name.startswith("test_"):
        text = ast.unparse(module)
        if not (_MARKED.search(text) or _CALLS_A_PROBE.search(text)):
            return
    statements, nodes = list(module.body), list(ast.walk(module))
    assigned = (each for each in nodes if isinstance(each, ast.Assign) and _MARKED.search(ast.unparse(each)))
    aliases = {*MARKS, *(ast.unparse(each.targets[0]) for each in assigned)}
    used = {each.id for each in nodes if isinstance(each, ast.Name)}

    def is_test(function: ast.FunctionDef | ast.AsyncFunctionDef, *, inner: bool = False) -> bool:
        decorators = [ast.unparse(each) for each in function.decorator_list]
        if any(re.match(r"(\w+\.)?mark\.", each) or each.partition("(")[0] in aliases for each in decorators):
            return True
        is_helper = "fixture" in " ".join(decorators) or (inner and function.name in used)
        return function.name.startswith("test_") and not is_helper

    while statements:
        statement = statements.pop()
        if isinstance(statement, ast.ClassDef):
            statements += statement.body
        elif not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            # Each branch of an `if` or a `try` may define the same test.
            statements += {each.name: each for each in _functions_in(statement)}.values()
        else:
            if is_test(statement):
                yield statement.name
            # One that is indented into the test above it.
            yield from (each.name for each in _functions_in(*statement.body) if is_test(each, inner=True))


def _functions_in(*statements: ast.stmt) -> Iterator[ast.FunctionDef]:
    return (each for part in statements for each in ast.walk(part) if isinstance(each, ast.FunctionDef))


def _mark(item: pytest.Item) -> str | None:
    marks = [mark for mark in MARKS if item.get_closest_marker(mark)]
    return marks[0] if len(marks) == 1 else None


def case_id(item: pytest.Item) -> str:
    return item.name.removeprefix(getattr(item, "originalname", item.name))


def grouped(items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
    """The cases of each test function, under the shortest name that tells it from the others."""
    groups: dict[tuple[str, str | None], list[pytest.Item]] = {}
    for item in items:
        groups.setdefault((item.nodeid.removesuffix(case_id(item)), _mark(item)), []).append(item)
    functions = Counter(function for function, _ in groups)
    short_names = Counter(function.partition("::")[2] for function in functions)
    named = {}
    for (function, mark), cases in groups.items():
        short = function.partition("::")[2]
        name = short if short_names[short] == 1 else function
        named[name if functions[function] == 1 else f"{name} ({mark or 'unmarked'})"] = cases
    return named


def tally_of(items: list[pytest.Item], can_fail: set[str], sources: dict[str, str]) -> Tally:
    marks = (mark for item in items for mark in item.iter_markers() if mark.name in MARKS)
    quotes = (str(quote) for mark in marks for quote in (*mark.args, *mark.kwargs.values()))
    names = {getattr(items[0], "originalname", ""), *getattr(items[0], "fixturenames", ())}
    source = sources.get("::".join(items[0].nodeid.removesuffix(case_id(items[0])).split("::")[:2]))
    return Tally(_mark(items[0]), len(items), list(dict.fromkeys(quotes)), bool(names & can_fail), source)
