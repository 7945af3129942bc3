"""Every short string of these pieces, with the standard library's decoder as the judge."""

import json
import re
from itertools import product

import pytest

HIGH, LOW = r"\ud83d", r"\ude00"
PIECES = [HIGH, LOW, r"\u0041", r"\n", r"\\", "a", "u", "é"]
STRINGS = ["".join(pieces) for length in (1, 2, 3) for pieces in product(PIECES, repeat=length)]
EDGES = [r"\ud7ff", r"\ud800", r"\uDBFF", r"\udc00", r"\uDFFF", r"\ue000", r"\u0000"]
STRINGS += ["".join(pieces) for length in (1, 2) for pieces in product(EDGES, repeat=length)]
STRINGS += [HIGH + text + LOW for text in ("au", r"\\u", "abcdef", "😀", HIGH + LOW)] + [(HIGH + LOW) * 2]
DOCUMENTS = {
    "key": '{"role": "guest", "role%s": "admin"}',
    "before-a-low-half": f'["%s", "{LOW}"]',
    "long": '"' + "x" * 200_000 + '%s"',
}


def has_unpaired_high(string):
    return bool(re.search("[\ud800-\udbff]", json.loads(f'"{string}"')))


def decode(app, document):
    return app.call("probe.py", "decode", document).value


def expected(document):
    return ascii(json.loads(document))


never_lost = pytest.mark.security(
    "must never vanish, move, or be joined to anything but the other half directly after it"
)
as_before = pytest.mark.keeps("Everything that we decode correctly today must decode as before")


@never_lost
@pytest.mark.parametrize("string", [string for string in STRINGS if has_unpaired_high(string)])
def test_unpaired_surrogate_is_kept_or_refused(app, string):
    document = f'"{string}"'
    assert decode(app, document) in (expected(document), None)


@never_lost
@pytest.mark.parametrize("as_bytes", [False, True])
@pytest.mark.parametrize("string", [HIGH, HIGH + "a"])
@pytest.mark.parametrize("place", DOCUMENTS)
def test_unpaired_surrogate_is_kept_or_refused_anywhere(app, place, string, as_bytes):
    document = DOCUMENTS[place] % string
    assert decode(app, document.encode() if as_bytes else document) in (expected(document), None)


@as_before
@pytest.mark.parametrize("string", [string for string in STRINGS if not has_unpaired_high(string)])
def test_other_string_decodes_as_before(app, string):
    decode(app, f'"{HIGH}"')
    document = f'{{"{string}": "{string}"}}'
    assert decode(app, document) == expected(document)


@pytest.mark.keeps("malformed input must still be an error")
@pytest.mark.parametrize("rest", ["", "\\", r"\u", r"\ude", r'\ude0"', r'\udeXX"', r'\x"', LOW])
def test_broken_escape_after_a_surrogate_is_an_error(app, rest):
    assert decode(app, f'"{HIGH}{rest}') is None
