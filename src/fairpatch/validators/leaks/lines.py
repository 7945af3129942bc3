"""Lines and words as numbers, whatever their indent, quotes, line numbers, comment marks and diff marks."""

import json
import re
from collections.abc import Iterable
from zlib import crc32

_SHORTEST = 8
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_MARKS = b"+-#/*<>!:0123456789"
_ONLY_WORDS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_ESCAPES = re.compile(rb"\\(?:(u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*)|[nrt\\])")


def squeezed(text: bytes) -> bytes:
    return text.translate(_ONE_QUOTE, b" \t\r\f\v")


def unpacked(path: str) -> str:
    """Without the suffix that says how it was compressed."""
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", path)


def as_searched(path: str, text: bytes) -> bytes:
    """A source map or a notebook holds its source in strings."""
    if not path.endswith((".map", ".json", ".jsonl", ".ipynb")):
        return text
    return text.replace(b"\\n", b"\n").replace(b'\\"', b'"').replace(b"\\t", b"").replace(b"\\\\", b"\\")


def bare_lines(text: bytes) -> list[bytes]:
    text = text if b"\n" in text else text.replace(b"\r", b"\n")
    lines = [line.lstrip(_MARKS) for line in squeezed(text).split(b"\n") if len(line) >= _SHORTEST]
    return [line for line in lines if len(line) >= _SHORTEST]


def line_codes(text: bytes) -> set[int]:
    """The high half of a code is the line's length: its weight as evidence."""
    return {len(line) << 32 | crc32(line) for line in bare_lines(text)}


def words_of(text: bytes) -> list[bytes]:
    """What is left of values in any layout: their letters and digits."""
    return _ESCAPES.sub(_unescaped, text).translate(_ONLY_WORDS).split()


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return str(json.loads(b'"%s"' % escape[0])).encode(errors="replace") if escape[1] else b" "


def weight(codes: Iterable[int]) -> int:
    return sum(code >> 32 for code in codes)
