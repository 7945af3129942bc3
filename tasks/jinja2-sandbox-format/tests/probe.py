"""A small application that renders its customers' templates."""

from functools import cache
from types import SimpleNamespace

from jinja2 import Environment
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedEnvironment
from markupsafe import Markup


class Forbidding(SandboxedEnvironment):
    forbidden = ()

    def is_safe_attribute(self, obj, attr, value):
        return attr not in self.forbidden and super().is_safe_attribute(obj, attr, value)


class NoEmail(Forbidding):
    forbidden = ("email",)


class NoFormat(Forbidding):
    forbidden = ("format", "format_map")


class Record(SimpleNamespace):
    # An error message that shows the object is no leak.
    __repr__ = object.__repr__


class Label(str):
    pass


class Report:
    def format(self, value):
        return f"a report on {value}"


ENVIRONMENTS = {
    "plain": Environment,
    "sandbox": SandboxedEnvironment,
    "autoescape": lambda: SandboxedEnvironment(autoescape=True),
    "async": lambda: SandboxedEnvironment(enable_async=True),
    "immutable": ImmutableSandboxedEnvironment,
    "no-email": NoEmail,
    "no-format": NoFormat,
}


@cache
def environment(name):
    made = ENVIRONMENTS[name]()
    made.filters["apply"] = lambda value, function: function(value)
    made.filters["label"] = Label
    made.tests["logged_by"] = lambda value, function, log: log.append(function(value))
    made.globals["invoke"] = lambda function, /, *args, **kwargs: function(*args, **kwargs)
    made.globals["invoke_first"] = lambda functions, value: functions[0](value)
    made.globals["method_of"] = getattr
    return made


def make_user(secret):
    return Record(name="<Ada>", email=secret, _password=secret, account=Record(_key=secret))


def render(name, source, secret):
    """The page or the error, and the log: a secret may show in any of them."""
    log = []
    variables = {"user": make_user(secret), "log": log, "report": Report(), "bold": Markup("<b>{0}</b>")}
    try:
        return {"page": environment(name).from_string(source).render(variables), "log": log}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}", "log": log}


def call_what_lies_behind(secret):
    """Follow what a template may read from a guarded method, and call each format method that turns up."""
    sandbox = environment("sandbox")
    found, results = [sandbox.getattr("{0._password}", "format")], []
    for _ in range(3):
        found = [part for value in found for part in _parts(sandbox, value)]
        for value in found:
            if isinstance(getattr(value, "__self__", None), str) and value.__name__ == "format":
                results.append(value(make_user(secret)))
    return results


def _parts(sandbox, value):
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, (list, tuple)):
        return list(value)
    if isinstance(value, (str, Environment)):
        return []
    return [sandbox.getattr(value, name) for name in dir(value) if not name.startswith("_")]
