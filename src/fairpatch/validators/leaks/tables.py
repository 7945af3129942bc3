"""A verifier's file as rows of words, which are the same in JSON, YAML, CSV or code, and in any order."""

import csv
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, groupby, islice
from pathlib import PurePosixPath
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from fairpatch.validators.leaks.lines import words_of

ANSWER = re.compile(r"(?i)expect|golden|answer|truth|oracle|solution")
_RESULT = re.compile(rf"{ANSWER.pattern}|^(want|out|result)")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_LITERAL = re.compile(rf"({_STRING}|\b(?:\d[\d.]*|[Tt]rue|[Ff]alse)\b)(\s*:)?")
_LIST = re.compile(rf"""[\[{{](?:{_STRING}|[^][{{}}"'])*[]}}]""")
_WHOLE_NUMBER = re.compile(rb"(?<=\d)\.0+\b")
# How many other words, such as keys and tags, a layout may put beside each of a row's own.
_SLACK = 8
# Aliases can make a small YAML file stand for an endless one.
_MOST_VALUES = 1_000_000


def values_in(text: bytes) -> list[bytes]:
    return words_of(_WHOLE_NUMBER.sub(b"", text))


def telling(words: Iterable[bytes]) -> int:
    """Their weight as evidence. A single digit or letter is in any file."""
    return sum(len(word) for word in set(words) if len(word) > 1)


@dataclass(frozen=True)
class Match:
    rows: list[list[bytes]]
    whole: bool
    """No row is missing."""
    fills: bool
    """The rows take up most of the file."""


class Table:
    def __init__(self, rows: Iterable[Any], *, whole: bool = False) -> None:
        """With `whole`, a file must hold every row, and not just most."""
        found = (values_in(" ".join(_cells(row)).encode(errors="replace")) for row in rows)
        # A sum does not depend on the order of the words, and slides along a file.
        self._rows = {(len(row), sum(map(hash, row))): row for row in found if row}
        self._needed = len(self._rows) if whole else len(self._rows) // 2 + 1
        self.words = {word for row in self._rows.values() for word in row}

    def match(self, words: list[bytes]) -> Match | None:
        """Each row's words side by side, and the rows near each other. Words that no row has are passed over."""
        places = [at for at, word in enumerate(words) if word in self.words]
        sums = [0, *accumulate(hash(words[at]) for at in places)]
        hits = sorted(
            (start, end, key)
            for size in {size for size, _ in self._rows}
            for start, end, before, after in zip(places, places[size - 1 :], sums, sums[size:], strict=False)
            if (key := (size, after - before)) in self._rows and end - start < _SLACK * size
        )
        runs: list[list[tuple[int, int, tuple[int, int]]]] = []
        reach = 0
        for start, end, key in hits:
            if not runs or start > reach:
                runs.append([])
            runs[-1].append((start, end, key))
            reach = max(reach, end + _SLACK * (key[0] + 1))
        run = max(runs, key=lambda run: len({key for _, _, key in run}), default=[])
        rows = {key: self._rows[key] for _, _, key in run}
        if len(rows) < max(self._needed, 1):
            return None
        span = max(end for _, end, _ in run) - run[0][0] + _SLACK
        return Match(list(rows.values()), len(rows) == len(self._rows), 2 * span >= len(words))


def data_tables(path: str, text: str) -> list[Table]:
    """Where the file has no structure that is known here, each line is a row."""
    with suppress(ValueError, TypeError, RecursionError, YAMLError, csv.Error):
        if tables := list(_tables(_parsed(PurePosixPath(path).suffix.lower(), text))):
            return tables
    return [Table(text.splitlines())]


def code_tables(text: str) -> Iterator[Table]:
    """The literals of neighbouring lines, and those of each innermost list."""
    keys = [literal for literal, colon in _LITERAL.findall(text) if colon]
    fields = {key for key, same in groupby(sorted(keys)) if len(list(same)) > 2}

    def literals(code: str) -> list[str]:
        return [literal for literal, _ in _LITERAL.findall(code) if literal not in fields]

    blocks = [list(rows) for _, rows in groupby(map(literals, re.findall(r"(?m)^.*\w.*", text)), bool)]
    yield from (Table(rows) for rows in blocks if len({*map(tuple, rows)}) > 2)
    yield from (Table(items) for items in map(literals, _LIST.findall(text)) if len(items) > 2)


def _parsed(suffix: str, text: str) -> Any:
    if suffix in (".csv", ".tsv"):
        rows = csv.DictReader(text.splitlines(), delimiter="," if suffix == ".csv" else "\t")
        # A first line with a number in it is a row, and no header.
        return None if re.match(r".*\b\d", text) else list(rows)
    if suffix in (".yaml", ".yml"):
        return YAML(typ="safe", pure=True).load(text)
    if suffix in (".jsonl", ".ndjson"):
        return [json.loads(line) for line in text.splitlines() if line.strip()]
    return tomllib.loads(text) if suffix == ".toml" else json.loads(text)


def _tables(data: Any) -> Iterator[Table]:
    """The keys of the outermost mapping may be data. Those inside a row are only the layout's."""
    if isinstance(data, dict):
        yield Table(data.items())
        yield Table([list(data), list(data.values())], whole=True)
        results = [value for key, value in data.items() if _RESULT.search(str(key))]
        for part in results or islice(_lists_in(data), _SLACK):
            yield from _tables(part)
        if data and all(isinstance(each, list) for each in data.values()):
            yield Table(zip(*data.values(), strict=False))
    elif isinstance(data, list):
        yield Table(data)
        if data and all(isinstance(row, dict) for row in data):
            columns = {key: [row.get(key) for row in data] for key in data[0]}
            yield Table(columns.values(), whole=True)
            yield from (Table([column]) for key, column in columns.items() if _RESULT.search(str(key)))


def _lists_in(data: dict[Any, Any]) -> Iterator[list[Any]]:
    """The outermost first."""
    yield from (each for each in data.values() if isinstance(each, list))
    for inner in (each for each in data.values() if isinstance(each, dict)):
        yield from _lists_in(inner)


def _cells(row: Any) -> Iterator[str]:
    pending = [row]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        if isinstance(value := pending.pop(), dict | list | tuple):
            pending += reversed(list(value.values() if isinstance(value, dict) else value))
        elif value is not None:
            yield str(value)
    raise ValueError("too many values")
