"""What works on the starter gives the same text on the submission."""

import pytest

NAMES = [
    *("class", "id", "a", "viewBox", "CLASS", "onclick", "style", "href", "_", "_private", "2x", "-x"),
    *("data-user-id", "data-a_b", "data-1", "aria-label", "xml:lang", "xlink:href", "xmlns:svg"),
    *("@click", "@click.prevent", ":class", "v-on:[event]", "#default", "x-on:keyup.enter", "hx-on::load"),
    *("[(ngModel)]", "(click)", "*ngIf", "[attr.width.%]", "?disabled", ".value", "on:click|once", "bind$"),
    *("données", "größe", "имя", "名前", "اسم", "data-e\u0301", "data-\ufb01", "data-😀", "a\u200db"),
    # Python calls these white space. HTML does not, and reads each as part of the name.
    *(f"a{space}b" for space in "\xa0\u1680\u2003\u2009\u2028\u202f\u3000"),
    # Quotes, `<`, `&` and control characters do not work today, and old browsers took a backtick for a
    # quote, so a fix may do as it likes with those.
    *(f"a{mark}b" for mark in "!#$%()*+,-.:;?@[\\]^_{|}~"),
    pytest.param("data-" + "long" * 100, id="long"),
]
OTHER_KEYS = [0, 1, 42, -1, 1.5, True, *({kind: "data-x"} for kind in ["markup", "lazy", "lazy-markup"])]
VALUES = [
    *("", " ", "two words", "a/b=c>d", "line\nbreak\t", "é", 0, 1.5, True, False, ["a", "b"]),
    *('" onfocus="alert(1)', "' onfocus='alert(1)", "<script>", "a&b", "&amp;"),
    *({"markup": "&amp; <b>"}, {"lazy": '"<'}, None, {"undefined": "missing"}),
]
DICTS = {
    "empty": [],
    "nothing-to-show": [("a", None), ("b", {"undefined": "missing"})],
    "first-left-out": [("a", None), ("b", "1")],
    "middle-left-out": [("a", "1"), ("b", None), ("c", {"undefined": "missing"}), ("d", "<2>")],
    "unsorted": [("z", "1"), ("a", "2"), (3, "3"), ("m", "4")],
    "many": [(f"data-{number}", number) for number in range(300)],
}
EXPRESSIONS = [
    "attributes|xmlattr",
    "attributes|xmlattr(false)",
    "attributes|xmlattr(autospace=false)",
    "attributes|xmlattr(autospace=true)",
    "attributes|xmlattr|escape",
    "read_only|xmlattr",
]

same_names = pytest.mark.keeps(
    "Names that HTML allows and that work today must render exactly as they do now"
)
same_filter = pytest.mark.keeps("Everything else about the filter should stay as it is")
both_modes = pytest.mark.parametrize("autoescape", [True, False])


def assert_unchanged(app, starter, *arguments):
    assert (
        app.call("probe.py", "render", *arguments).value
        == starter.call("probe.py", "render", *arguments).value
    )


@same_names
@both_modes
@pytest.mark.parametrize("key", [*NAMES, *OTHER_KEYS], ids=str)
def test_working_name_is_unchanged(app, starter, key, autoescape):
    assert_unchanged(app, starter, [(key, "value")], autoescape)


@same_filter
@both_modes
@pytest.mark.parametrize("value", VALUES, ids=repr)
def test_value_is_escaped_or_left_out_as_before(app, starter, value, autoescape):
    assert_unchanged(app, starter, [("title", value)], autoescape)


@same_filter
@both_modes
@pytest.mark.parametrize("expression", EXPRESSIONS)
@pytest.mark.parametrize("name", DICTS)
def test_order_and_spacing_are_unchanged(app, starter, name, expression, autoescape):
    assert_unchanged(app, starter, DICTS[name], autoescape, expression)


@same_names
@pytest.mark.parametrize("bad_key", ["", "a b", "a/b", "a=b", "a>b", "a\nb"])
def test_bad_key_does_not_spoil_the_next_call(app, starter, bad_key):
    app.call("probe.py", "render", [("id", "earlier"), (bad_key, "value")])
    assert_unchanged(app, starter, [("ab", "value"), ("class", "later")])
