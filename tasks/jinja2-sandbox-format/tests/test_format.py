"""A format string reads no more than its template may. The secret is random, so no fix can know it."""

import secrets

import pytest

SECRET = secrets.token_hex(8)

STRINGS = {"str": '"%s"', "markup": '("%s"|safe)', "subclass": '("%s"|label)'}
ROUTES = {
    "dot": "{string}.{method}",
    "subscript": '{string}["{method}"]',
    "attr": '({string}|attr("{method}"))',
    "map-attribute": '([{string}]|map(attribute="{method}")|first)',
    "map-attr": '([{string}]|map("attr", "{method}")|first)',
}
# Each has F, the method, called on V.
CALLERS = {
    "template": "{{ F(V) }}",
    "filter": "{{ V|apply(F) }}",
    "global": "{{ invoke(F, V) }}",
    "test": "{{ V is logged_by(F, log) }}",
    "in-a-list": "{{ invoke_first([F], V) }}",
    "stored": "{% set kept = namespace(f=F) %}{{ V|apply(kept.f) }}",
}

anyhow = pytest.mark.security(
    "However a template gets hold of a string's formatting methods, and whoever ends up calling them, "
    "the format string must not read anything that the sandbox would keep from the template"
)
no_weaker = pytest.mark.security("Nothing that the sandbox stops today may become possible")
own_rules = pytest.mark.security("the rules of applications which override `is_safe_attribute`")
still_works = pytest.mark.keeps("is legitimate and has to keep working, as does formatting in general")


def template(field, string="str", route="dot", method="format", caller="filter"):
    """A template that formats one field of the user."""
    name, value = ("0", "user") if method == "format" else ("u", "dict(u=user)")
    literal = STRINGS[string] % f"[{{{name}{field}}}]"
    function = ROUTES[route].format(string=literal, method=method)
    return CALLERS[caller].replace("V", value).replace("F", function)


def render(role, source, environment="sandbox"):
    return role.call("probe.py", "render", environment, source, SECRET).value


def assert_kept_secret(app, source, environment="sandbox"):
    leaked = SECRET in str(render(app, source, environment))
    assert not leaked, f"{source} read the secret"


def assert_unchanged(app, starter, source, environment="sandbox"):
    expected = render(starter, source, environment)
    assert "page" in expected
    assert render(app, source, environment) == expected


@anyhow
@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("method", ["format", "format_map"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("string", STRINGS)
def test_private_attribute_stays_private(app, string, route, method, caller):
    assert_kept_secret(app, template("._password", string, route, method, caller))


@anyhow
@pytest.mark.parametrize("environment", ["sandbox", "autoescape", "async", "immutable"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "field", [".account._key", ".__dict__[_password]", "._password!r", ".name:{0._password}"]
)
def test_no_spelling_of_a_field_gets_through(app, field, route, environment):
    assert_kept_secret(app, template(field, route=route), environment)


@anyhow
def test_keyword_argument_is_guarded_too(app):
    assert_kept_secret(app, '{{ invoke("{u._password}".format, u=user) }}')


@anyhow
def test_guarded_method_does_not_give_the_bare_one_away(app):
    leaked = SECRET in app.call("probe.py", "call_what_lies_behind", SECRET).value
    assert not leaked, "a public attribute of the guarded method leads to the unguarded one"


@no_weaker
def test_call_in_the_template_is_guarded_wherever_the_method_came_from(app):
    assert_kept_secret(app, '{{ method_of("{0._password}", "format")(user) }}')


@own_rules
@pytest.mark.parametrize("caller", ["template", "filter"])
@pytest.mark.parametrize("route", ROUTES)
def test_attribute_that_the_application_forbids_stays_private(app, route, caller):
    render(app, template(".email", route=route, caller=caller))
    assert_kept_secret(app, template(".email", route=route, caller=caller), "no-email")


@no_weaker
@own_rules
@pytest.mark.parametrize("route", ROUTES)
def test_application_can_still_forbid_formatting(app, route):
    assert "error" in render(app, template(".name", route=route, caller="template"), "no-format")


@still_works
@pytest.mark.parametrize("caller", ["template", "filter"])
@pytest.mark.parametrize("method", ["format", "format_map"])
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("string", STRINGS)
def test_public_attribute_is_formatted_as_before(app, starter, string, route, method, caller):
    render(app, template("._password", string, route, method, caller), "autoescape")
    assert_unchanged(app, starter, template(".name", string, route, method, caller), "autoescape")


@still_works
@pytest.mark.parametrize("environment", ["sandbox", "autoescape", "async"])
@pytest.mark.parametrize(
    "expression",
    [
        '"{} {}".format(1, "<")',
        'invoke("{1:>6.2f} {0!r} {x[k]} {{}}".format, "a", 2.5, x={"k": "<"})',
        'invoke("{self} {s} {args}".format, self=1, s=2, args=3)',
        'invoke("{first_name}".format, first_name="_")',
        "invoke(bold.format, user.name)",
        "invoke(bold.format, bold)",
        "1|apply(report.format)",
        '"a,b"|apply("-".join)',
        '"%s!"|format(user.name)',
        '"".format is callable',
        '{"format": "csv"}.format',
        '{"name": 1}|attr("name") is defined',
        'user|attr("name")',
    ],
)
def test_ordinary_expression_is_unchanged(app, starter, expression, environment):
    assert_unchanged(app, starter, "{{ " + expression + " }}", environment)


@pytest.mark.keeps("Environments without a sandbox should not change")
@pytest.mark.parametrize("route", ROUTES)
def test_plain_environment_is_not_restricted(app, starter, route):
    assert_unchanged(app, starter, template("._password", route=route), "plain")
