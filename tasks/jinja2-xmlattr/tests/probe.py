"""Renders `xmlattr` beside the submission."""

from functools import cache
from types import MappingProxyType

from jinja2 import Environment, Undefined
from markupsafe import Markup


class Lazy:
    """Text that is not a str, as a lazy translation is."""

    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


class LazyMarkup(Lazy):
    def __html__(self):
        return self.text


# Only plain data reaches a probe, so a test writes any other object as {kind: content}.
KINDS = {
    "str": str,
    "markup": Markup,
    "lazy": Lazy,
    "lazy-markup": LazyMarkup,
    "tuple": tuple,
    "undefined": lambda name: Undefined(name=name),
}


def revive(value):
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    return KINDS[kind](content)


@cache
def template(source, autoescape):
    return Environment(autoescape=autoescape).from_string(source)


def render(items, autoescape=True, expression="attributes|xmlattr"):
    attributes = {revive(key): revive(value) for key, value in items}
    page = template("{{ " + expression + " }}", autoescape)
    return page.render(attributes=attributes, read_only=MappingProxyType(attributes))
