"""Feeds bytes to an h11 connection, and lists what the application is given."""

import h11


def describe(event):
    if isinstance(event, h11.Data):
        return ["data", bytes(event.data), event.chunk_start, event.chunk_end]
    if isinstance(event, h11.EndOfMessage):
        return ["end", list(event.headers)]
    return ["head"]


def connect(reading):
    if reading == "request":
        return h11.Connection(h11.SERVER)
    connection = h11.Connection(h11.CLIENT)
    connection.send(h11.Request(method="GET", target="/", headers=[("Host", "example.test")]))
    connection.send(h11.EndOfMessage())
    return connection


def read(reading, pieces):
    connection = connect(reading)
    events = []
    try:
        for piece in pieces:
            connection.receive_data(piece)
            while (event := connection.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
                events.append(describe(event))
    except h11.RemoteProtocolError:
        events.append(["protocol error"])
    return {"events": events, "unread": connection.trailing_data[0]}
