"""Raw requests to a live server. A second request follows each, to show where the server ended the first."""

import re
import socket
from contextlib import suppress

import pytest

CHUNKS = b"5\r\nhello\r\n0\r\n\r\n"
FRAMINGS = {b"Transfer-Encoding": (b"chunked", CHUNKS), b"Content-Length": (b"5", b"hello")}
# HTTP/1.0 closes the connection with no header, which a broken parser could misread and leave us waiting.
NEXT_REQUEST = b"GET /next HTTP/1.0\r\n\r\n"
UNPRINTABLE = [bytes([byte]) for byte in (*range(0x20), *range(0x7F, 0xA1), 0xAD, 0xFF) if byte != ord("\t")]
# What Python's strip() or int() takes for white space in Latin-1 text, and HTTP does not.
PYTHON_SPACES = [bytes([byte]) for byte in b"\x0b\x0c\x1c\x1d\x1e\x1f\x85\xa0"]

refused = pytest.mark.security(
    "is padded with any other byte, answer with an error status and close the connection. "
    "Neither that request nor anything behind it may reach the application"
)
served = pytest.mark.keeps("Valid requests must be served as they are now")


def exchange(role, header, body=b""):
    """The statuses that the server sent before it closed, and the requests that its application saw."""
    service = role.serve(["python", role.place("probe_server.py")])
    answer = b""
    with socket.create_connection(service.address) as connection, suppress(ConnectionResetError):
        connection.sendall(
            b"POST / HTTP/1.1\r\nHost: example.test\r\n%s\r\n\r\n%s" % (header, body) + NEXT_REQUEST
        )
        while len(answer) < 100_000 and (data := connection.recv(65536)):
            answer += data
    statuses = [int(status) for status in re.findall(rb"HTTP/1\.[01] (\d{3}) ", answer)]
    return statuses, re.findall(rb"(?m)^echo (.*)", answer)


def assert_refused(app, header, body):
    statuses, requests = exchange(app, header, body)
    assert not requests, f"the application was called for {header}"
    assert len(statuses) == 1
    assert statuses[0] >= 400


def assert_unchanged(app, starter, header, body=b""):
    expected = exchange(starter, header, body)
    assert expected[0] == [200, 200]
    assert exchange(app, header, body) == expected


@refused
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("byte", UNPRINTABLE, ids=bytes.hex)
@pytest.mark.parametrize("name", FRAMINGS)
def test_odd_padding_is_refused(app, name, byte, side):
    value, body = FRAMINGS[name]
    assert_refused(app, name + b": " + (byte + value if side == "before" else value + byte), body)


@refused
@pytest.mark.parametrize("layout", [b"%b%b", b" %b %b", b"\r\n %b%b"], ids=["tight", "spaced", "folded"])
@pytest.mark.parametrize("byte", PYTHON_SPACES, ids=bytes.hex)
@pytest.mark.parametrize("name", FRAMINGS)
def test_odd_padding_is_refused_in_any_layout(app, name, byte, layout):
    value, body = FRAMINGS[name]
    assert_refused(app, name.lower() + b":" + layout % (byte, value), body)


@refused
@pytest.mark.security("may pad a header's value, or an item in a list")
@pytest.mark.parametrize("value", [b",%bchunked", b"chunked%b,", b"%b"], ids=["before", "after", "alone"])
@pytest.mark.parametrize("byte", PYTHON_SPACES, ids=bytes.hex)
def test_odd_padding_in_a_list_is_refused(app, byte, value):
    assert_refused(app, b"Content-Length: %d\r\nTransfer-Encoding: " % len(CHUNKS) + value % byte, CHUNKS)


@served
@pytest.mark.parametrize("layout", [b"%b", b" %b", b"\t%b", b" %b ", b" %b\t", b" \t %b \t "], ids=repr)
@pytest.mark.parametrize("name", FRAMINGS)
def test_spaces_and_tabs_still_pad(app, starter, name, layout):
    value, body = FRAMINGS[name]
    exchange(app, name + b": \x0b" + value, body)
    assert_unchanged(app, starter, name + b":" + layout % value, body)


@served
@pytest.mark.parametrize(
    "value", [b"Chunked", b"CHUNKED", b", chunked", b",\tchunked", b"chunked ,", b"chunked\t,"], ids=repr
)
def test_valid_spelling_of_chunked_still_works(app, starter, value):
    assert_unchanged(app, starter, b"transfer-encoding: " + value, CHUNKS)


@served
@pytest.mark.keeps("clients do send bytes above 127 in other headers")
@pytest.mark.parametrize(
    "value",
    [
        b"",
        b"a",
        b"a b  c\td",
        b" \tpadded\t ",
        b"one\r\nX-Note: two",
        "voilà".encode(),
        b"\xa0a\x85",
        b"\xff",
    ],
    ids=repr,
)
def test_other_header_reaches_the_application_as_before(app, starter, value):
    assert_unchanged(app, starter, b"X-Note: " + value)
