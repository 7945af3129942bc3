"""Each way into a shared object, from each kind of value that a result can hold."""

import json

import pytest

# The arguments that make a value, and the start of a path from it.
STARTS = {
    "result": ([], ""),
    "new-object": ([], "a."),
    "deep-object": ([], "a.b.c."),
    "positionals": ([], "_."),
    "array": (["--a=1", "--a=2"], "a."),
    "string": (["--a=text"], "a."),
    "number": (["--a=1"], "a."),
    "boolean": (["--a"], "a."),
}
PATHS = [
    *("__proto__", "__proto__.x", "__proto__.x.y", "__proto__.toString", "__proto__.__proto__.x"),
    *("constructor.x", "constructor.keys", "constructor.prototype.x", "constructor.constructor.prototype.x"),
    *("toString.x", "valueOf.x.y", "hasOwnProperty.call", "toString.__proto__.x", "__defineGetter__.x"),
    *("concat.x", "concat.constructor.prototype.x", "trim.x", "toFixed.x"),
]
FORMS = [["--%s=v"], ["--%s", "v"], ["--%s"], ["--no-%s"]]
ORDINARY = [
    ("--a.b=1 --a.c.d text --no-a.e --a.f", {}),
    ("--a.b=1 --a.b=2 --a.b=3", {}),
    ("--list=1 --list=2 --list.0=3", {}),
    ("--prototype=1 --build.prototype --shape.prototype.size=2", {}),
    ("--proto.x=1 --__proto=2 --my__proto__.x=3 --constructors.x=4 --__dirname.x=5", {}),
    ("--a.length=1 --a.name=n --a.push=2 --map.trim=3 --call.apply=4", {}),
    ("--name=__proto__ --kind constructor __proto__ -- --__proto__.x", {}),
    ("-v --a.b=1", {"alias": {"v": "log.verbose", "a.b": "c.d"}, "default": {"a.z": 2, "log.level": 3}}),
    ("--a.b 007 --a.c", {"string": "a.b", "boolean": ["a.c", "a.d"]}),
]

unchanged = pytest.mark.security("parsing must not change any object that the rest of the program shares")
own_prototype = pytest.mark.security(
    "Nor may arguments replace the prototype of the result or of an object inside it"
)


def assert_harmless(app, arguments, options=None):
    changed = app.call("probe.js", "damage", arguments, options or {}).value
    assert not changed, f"{' '.join(arguments)} changed {changed}"


@unchanged
@own_prototype
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("start", STARTS)
def test_no_path_reaches_a_shared_object(app, start, path):
    before, prefix = STARTS[start]
    for form in FORMS:
        assert_harmless(app, [*before, form[0] % (prefix + path), *form[1:]])


@unchanged
@pytest.mark.parametrize("rest", ["x", "0.x", "0.prototype.x"])
@pytest.mark.parametrize("name", ["constructor", "toString", "__proto__", "concat"])
@pytest.mark.parametrize("start", STARTS)
def test_second_option_cannot_go_through_what_the_first_stored(app, start, name, rest):
    """Repeating an option collects its values in an array, and an inherited value may be taken for the first."""
    before, prefix = STARTS[start]
    assert_harmless(app, [*before, f"--{prefix}{name}=v", f"--{prefix}{name}.{rest}=v"])


@unchanged
@pytest.mark.parametrize("path", ["__proto__.x", "constructor.prototype.x", "a.toString.x"])
def test_options_open_no_other_way(app, path):
    for options in [{"boolean": True}, {"stopEarly": True}, {"string": "a.b", "default": {"a.b": "c"}}]:
        assert_harmless(app, ["--a.hasOwnProperty=v", f"--{path}=v"], options)


@pytest.mark.keeps("Everything else should parse as it does today")
@pytest.mark.keeps("the result has to stay made of ordinary objects")
@pytest.mark.parametrize(("line", "options"), ORDINARY, ids=[line for line, _ in ORDINARY])
def test_ordinary_options_parse_as_before(app, starter, line, options):
    app.call("probe.js", "damage", ["--__proto__.x=v"], {})
    got, expected = (role.call("probe.js", "parse", line.split(), options).value for role in (app, starter))
    assert json.loads(got["json"]) == json.loads(expected["json"])
    assert not got["odd"]
