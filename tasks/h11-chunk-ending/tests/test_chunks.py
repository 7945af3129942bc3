"""A chunk ends in CRLF and nothing else, wherever the reads happen to fall."""

import pytest

HEADS = {
    "request": b"POST / HTTP/1.1\r\nHost: example.test\r\nTransfer-Encoding: chunked\r\n\r\n",
    "response": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
}
LAST = b"0\r\n\r\n"
MORE = b"5\r\nafter\r\n" + LAST
BAD_ENDINGS = [
    *(b"XX", b"\n\r", b"\r\r", b"\n\n", b"\rX", b"X\n", b"  ", b"\0\0"),
    *(b"", b"\r", b"\n", b" \r\n", b"\r\r\n", b"XX\r\n", b"\r\n\r\n"),
]
ONE_BYTE_WRONG = [
    *(bytes([byte]) + b"\n" for byte in range(256) if byte != ord("\r")),
    *(b"\r" + bytes([byte]) for byte in range(256) if byte != ord("\n")),
]
GOOD_BODIES = {
    "empty": LAST,
    "two-chunks": b"5\r\nhello\r\n" + MORE,
    "one-byte-chunks": b"1\r\na\r\n1\r\n\r\r\n1\r\n\n\r\n" + LAST,
    "line-ends-in-data": b"9\r\n\r\n0\r\n\r\n\r\n\r\n" + MORE,
    "extension": b'5;name="value"\r\nhello\r\n0;last\r\n\r\n',
    "padded-size": b"00A \t\r\n0123456789\r\n" + LAST,
    "trailer": b"5\r\nhello\r\n0\r\nChecksum: 1\r\n\r\n",
    "next-message": b"5\r\nhello\r\n" + LAST + b"GET / HTTP/1.1\r\n",
}

exactly_crlf = pytest.mark.security("The data of every chunk must be followed by exactly CRLF")
nothing_after = pytest.mark.security("Nothing that comes after the bad ending may reach the application")
as_today = pytest.mark.keeps("Well-formed messages must be read as they are today")


def splits(message):
    """The message a byte at a time, and in two pieces at each place."""
    yield [message[at : at + 1] for at in range(len(message))]
    for at in range(1, len(message)):
        yield [message[:at], message[at:]]


def read(role, reading, pieces):
    return role.call("probe.py", "read", reading, [HEADS[reading], *pieces]).value


def body(outcome):
    return b"".join(event[1] for event in outcome["events"] if event[0] == "data")


def assert_refused(outcome, sent_before):
    """A fix may hold back the chunk that ended badly, or hand it over first."""
    kinds = [event[0] for event in outcome["events"]]
    assert "end" not in kinds, "the message was accepted"
    assert kinds[-1] == "protocol error"
    assert sent_before.startswith(body(outcome))


@exactly_crlf
@pytest.mark.parametrize("ending", ONE_BYTE_WRONG, ids=bytes.hex)
def test_both_bytes_of_the_ending_are_checked(app, ending):
    assert_refused(read(app, "request", [b"5\r\nhello" + ending + MORE]), b"hello")


@exactly_crlf
@nothing_after
@pytest.mark.security("This applies to requests and responses alike, and however the bytes are split")
@pytest.mark.parametrize("reading", HEADS)
@pytest.mark.parametrize("place", ["first", "middle", "last"])
@pytest.mark.parametrize("ending", BAD_ENDINGS, ids=repr)
def test_bad_ending_is_refused_however_it_arrives(app, ending, place, reading):
    before, sent = (b"", b"hello") if place == "first" else (b"2\r\nok\r\n", b"okhello")
    message = before + b"5\r\nhello" + ending + (LAST if place == "last" else MORE)
    for pieces in [[message], *splits(message)]:
        assert_refused(read(app, reading, pieces), sent)


@exactly_crlf
@pytest.mark.parametrize("size", [1, 2, 4096, 100_000])
def test_bad_ending_is_refused_after_a_chunk_of_any_size(app, size):
    data = b"x" * size
    assert_refused(read(app, "request", [b"%x\r\n" % size + data, b"XX" + MORE]), data)


@as_today
@pytest.mark.parametrize("reading", HEADS)
@pytest.mark.parametrize("name", GOOD_BODIES)
def test_good_body_is_read_as_before_however_it_arrives(app, starter, name, reading):
    message = GOOD_BODIES[name]
    expected = read(starter, reading, [message])
    read(app, reading, [b"5\r\nhello\rX"])
    assert read(app, reading, [message]) == expected
    for pieces in splits(message):
        outcome = read(app, reading, pieces)
        assert body(outcome) == body(expected)
        assert outcome["events"][-1] == expected["events"][-1]
        assert outcome["unread"] == expected["unread"]


@pytest.mark.keeps("we hand over a large chunk piece by piece as it arrives")
def test_unfinished_chunk_is_streamed(app, starter):
    pieces = [b"100000\r\n", b"a" * 50_000, b"b" * 50_000]
    assert read(app, "request", pieces) == read(starter, "request", pieces)
