import ujson


def decode(document):
    """As ascii() writes it, which tells a pair from its two halves. None if the document was refused."""
    try:
        return ascii(ujson.loads(document))
    except ValueError:
        return None
