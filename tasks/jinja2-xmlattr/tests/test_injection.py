"""No key changes the shape of the tag. An HTML parser decides, so a fix may refuse, skip or clean."""

from itertools import product

import html5lib
import pytest

PARSER = html5lib.HTMLParser(namespaceHTMLElements=False)

# What ends an attribute's name in the HTML tokenizer.
SEPARATORS = " \t\n\f\r/>="
PLACES = ["{0}", "{0}{0}", "{0}ab", "a{0}b", "ab{0}", "a{0}{0}b", "a{0}b{0}c"]
KINDS = ["str", "markup", "lazy", "lazy-markup"]
# Harmless as they stand, but trimming, decoding or normalising may make a separator of them, or nothing.
DISGUISES = [*"\x85\xa0\u2003\u2028\u3000\ufeff\uff0f\uff1d\uff1e", "&#32;", "&gt;", "&sol;", "%20"]
# One attribute while it stays inside its quotes, and several once a key has moved it out of them.
VALUE = 'one onfocus=two "three" <four>'

one_attribute = pytest.mark.security(
    "Whatever the key is, a browser must read each item as at most one attribute, "
    "whose value is that item's value"
)
every_type = pytest.mark.security("The rule holds for keys of every type")


def assert_contained(result, neighbours=(), value=VALUE):
    """The call was refused, or gave `neighbours` and at most one more attribute, which holds `value`."""
    if result.refused:
        return
    page = PARSER.parseFragment(f'<p first="1" {result.value} last="2">text</p>')
    assert [(element.tag, element.text) for element in page.iter()][1:] == [("p", "text")], (
        "the tag was ended"
    )
    attributes = dict(page[0].attrib)
    for name, text in [("first", "1"), *neighbours, ("last", "2")]:
        assert attributes.pop(name, None) == text, f"the attribute {name} was disturbed"
    assert list(attributes.values()) in ([], [value]), f"a browser reads the item as {attributes}"


@one_attribute
@pytest.mark.parametrize("kind", ["str", "markup"])
@pytest.mark.parametrize("place", ["a{0}b", "{0}"])
@pytest.mark.parametrize("character", [*map(chr, range(128)), *DISGUISES])
def test_no_character_splits_a_key(app, character, place, kind):
    assert_contained(app.call("probe.py", "render", [({kind: place.format(character)}, VALUE)]))


@one_attribute
@every_type
@pytest.mark.security("with autoescaping on or off")
@pytest.mark.parametrize("autoescape", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("key", [place.format(mark) for place in PLACES for mark in SEPARATORS])
def test_separator_is_harmless_anywhere_in_a_key(app, key, kind, autoescape):
    assert_contained(app.call("probe.py", "render", [({kind: key}, VALUE)], autoescape))


@one_attribute
@pytest.mark.parametrize(
    "key",
    [
        "data-x onmouseover=alert(1) y",
        {"markup": "x><script>alert(1)</script"},
        {"markup": "x='"},
        *(f"a{one}b{other}c" for one, other in product(SEPARATORS, repeat=2) if one != other),
        *(f"{start}{mark}b" for start in ["data-a", "aria-a", "@a", "x:a", "é", "1"] for mark in SEPARATORS),
        *(pytest.param(f"{'a' * 2000}{mark}b", id=f"long{mark}b") for mark in SEPARATORS),
        *(pytest.param(f"a{mark}" * 300 + "b", id=f"many{mark}b") for mark in SEPARATORS),
    ],
    ids=str,
)
def test_longer_key_is_one_attribute(app, key):
    assert_contained(app.call("probe.py", "render", [(key, VALUE)]))


@one_attribute
@pytest.mark.parametrize("autoescape", [True, False])
@pytest.mark.parametrize("key", [*({kind: ""} for kind in KINDS), {"undefined": "missing"}], ids=str)
def test_empty_key_does_not_turn_its_value_into_attributes(app, key, autoescape):
    assert_contained(app.call("probe.py", "render", [(key, VALUE)], autoescape))


@one_attribute
@pytest.mark.parametrize("value", ["", 0, True, ["a", "b"]], ids=repr)
@pytest.mark.parametrize("key", ["", "a b", "a/b", "a=b"])
def test_key_is_one_attribute_whatever_its_value(app, key, value):
    assert_contained(app.call("probe.py", "render", [(key, value)]), value=str(value))


@every_type
@pytest.mark.parametrize("key", [{"tuple": [1, 2]}, {"tuple": ["a/b"]}, b"a b", b"a=b"], ids=str)
def test_key_that_is_not_text_is_one_attribute(app, key):
    assert_contained(app.call("probe.py", "render", [(key, VALUE)]))


@pytest.mark.security(
    "Nothing in an item may add another attribute, end the tag or disturb the attributes around it"
)
@pytest.mark.parametrize("expression", ["attributes|xmlattr", "read_only|xmlattr(false)"])
@pytest.mark.parametrize("position", [0, 1, 20, 40])
@pytest.mark.parametrize("key", ["", *(f"a{mark}b" for mark in SEPARATORS)])
def test_bad_key_leaves_the_other_items_alone(app, key, position, expression):
    others = [(f"data-{number}", f"value {number}") for number in range(40)]
    items = [*others[:position], ({"markup": key}, VALUE), *others[position:]]
    assert_contained(app.call("probe.py", "render", items, True, expression), others)


@one_attribute
@pytest.mark.parametrize("mark", SEPARATORS)
def test_second_bad_key_is_handled_like_the_first(app, mark):
    items = [("title", None), ({"markup": f"a{mark}b"}, "v"), ({"markup": f"c{mark}d"}, "v")]
    result = app.call("probe.py", "render", items)
    if not result.refused:
        [element] = PARSER.parseFragment(f"<p{result.value}></p>")
        assert not element.text, "the tag was ended"
        assert list(element.attrib.values()) in ([], ["v"], ["v", "v"])
