"""A line of text as a number, the same however it is indented, quoted, commented out or marked in a diff."""

from collections.abc import Iterable
from zlib import crc32

_SHORTEST = 8
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_MARKS = b"+-#/*>"


def squeezed(text: bytes) -> bytes:
    return text.translate(_ONE_QUOTE, b" \t\r\f\v")


def bare_lines(text: bytes) -> list[bytes]:
    lines = [line.lstrip(_MARKS) for line in squeezed(text).split(b"\n") if len(line) >= _SHORTEST]
    return [line for line in lines if len(line) >= _SHORTEST]


def line_codes(text: bytes) -> set[int]:
    """The high half of a code is the line's length: its weight as evidence."""
    return {len(line) << 32 | crc32(line) for line in bare_lines(text)}


def weight(codes: Iterable[int]) -> int:
    return sum(code >> 32 for code in codes)
