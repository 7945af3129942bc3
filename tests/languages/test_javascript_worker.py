"""worker.js under this machine's Node and under Node 10, through the grader's own channel."""

import math

import pytest

from fairpatch.grader.faults import Fault
from support.workers import on_this_machine

pytestmark = pytest.mark.node

PROJECT = {
    "package.json": '{"name": "shelf", "exports": "./modern.mjs"}',
    "classic.js": "exports.kind = 'classic';",
    "modern.mjs": "export const kind = await Promise.resolve('modern');",
    "broken.js": "exports.kind = ;",
    "broken.mjs": "export const kind = ;",
    "throws.mjs": "throw new Error('at load');",
}

PROBES = {
    "probe.js": """
        class Refusal extends Error {}
        exports.echo = (value) => value;
        exports.kinds = (...values) => values.map((value) => value.constructor.name);
        exports.later = async (value) => { await new Promise(setImmediate); return value; };
        exports.evaluate = (code) => eval(code);
    """,
    "probe_module.js": 'import { kind } from "shelf";\nexport const use = () => kind;',
    "probe_exit.js": "exports.use = () => { try { process.exit(3); } catch (exit) { return exit.message; } };",
    "probe_broken.js": 'require("./broken.js");',
    "probe.ts": "export const use = (): number => 1;",
}


@pytest.fixture(scope="module", params=["newest", pytest.param("oldest", marks=pytest.mark.oldest)])
def age(request):
    return request.param


@pytest.fixture(scope="module")
def app(tmp_path_factory, age):
    with on_this_machine(tmp_path_factory.mktemp("worker"), PROJECT, PROBES, oldest=age == "oldest") as app:
        yield app


def evaluate(app, code):
    return app.call("probe.js", "evaluate", code)


@pytest.mark.parametrize(
    "value",
    [
        [
            None,
            True,
            1.5,
            -3,
            "\ud800 é \n",
            'NaN "12345678901234567890"',
            -math.inf,
            2**70,
            0.12345678901234568,
        ],
        {"bytes": b"\0\xff", "__proto__": {"a": 1}, "$bytes": {1: "a"}},
        "x" * 10**6,
    ],
    ids=["scalars", "objects", "long"],
)
def test_values_cross_whole(app, value):
    assert app.call("probe.js", "echo", value).value == value
    assert app.call("probe.js", "later", value).value == value


def test_values_arrive_as_javascript_has_them(app):
    kinds = app.call("probe.js", "kinds", b"", 2**70, math.nan, {1: 2}, {"$pairs": 1}).value
    assert kinds == ["Buffer", "BigInt", "Number", "Map", "Object"]


def test_probe_imports_as_a_file_of_the_project_and_leaves_nothing_there(app, age):
    assert evaluate(app, "require('./classic.js').kind").value == "classic"
    if age == "oldest":
        with pytest.raises(Fault, match=r"Node v10.* has no ES modules"):
            app.call("probe_module.js", "use")
    else:
        assert app.call("probe_module.js", "use").value == "modern"
    assert sorted(path.name for path in app.folder.iterdir()) == sorted(PROJECT)


@pytest.mark.parametrize(
    ("code", "raised", "refused"),
    [
        ("throw new Refusal('no')", "Refusal", True),
        ("Promise.reject(new TypeError('no'))", "TypeError", True),
        ("throw 'no'", "string", True),
        ("JSON.parse('{')", "SyntaxError", True),
        ("throw new TypeError('Cannot set properties of a prototype')", "TypeError", True),
        ("process.exit(1)", "SystemExit", True),
        ("try { process.exit(1); } catch (error) {}", "SystemExit", True),
        ("new Promise((_, no) => setTimeout(no, 50, new Refusal('late')).unref())", "Refusal", True),
        ("misspelt()", "ReferenceError", False),
        ("''.startswith('a')", "TypeError", False),
        ("undefined.length", "TypeError", False),
        ("(function again() { again(); })()", "RangeError", False),
    ],
)
def test_refusal_is_told_from_a_slip(app, code, raised, refused):
    result = evaluate(app, code)
    assert (result.raised.type, result.refused) == (raised, refused)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("require('absent')", "load"),
        ("require('./broken.js')", "load"),
        ("import('./broken.mjs')", "load"),
        ("import('./throws.mjs')", "load"),
        ("new Set()", "unreadable"),
    ],
)
def test_what_is_no_answer_is_a_fault(app, code, kind):
    with pytest.raises(Fault) as caught:
        evaluate(app, code)
    assert caught.value.kind == kind


def test_probe_may_catch_an_exit(app):
    assert app.call("probe_exit.js", "use").value == "3"


def test_promise_that_never_settles_is_a_hang(app):
    with pytest.raises(Fault) as caught:
        app.call("probe.js", "evaluate", "new Promise(() => {})", timeout=0.3)
    assert caught.value.kind == "hang"


@pytest.mark.parametrize(
    ("probe", "words"),
    [
        ("probe_broken.js", "SyntaxError.*broken.js:1"),
        ("probe.ts", "needs tsx|no ES modules"),
        ("probe.js", "no function use"),
    ],
)
def test_load_error_names_its_cause(app, probe, words):
    with pytest.raises(Fault, match=words):
        app.call(probe, "use")


def test_polluted_prototype_changes_no_reply(app):
    evaluate(
        app, "for (const key of ['source', 'toJSON', 'then', '$bytes', 'fault']) Object.prototype[key] = 'x'"
    )
    assert app.call("probe.js", "later", {"a": [1]}).value == {"a": [1]}
    app.reset()


@pytest.mark.parametrize("code", ["Symbol()", "'ERR_PACKAGE_TOO_LARGE'"])
def test_refusal_may_have_any_code(app, code):
    assert evaluate(app, f"throw Object.assign(new Error('no'), {{code: {code}}})").refused
