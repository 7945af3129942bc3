"""An application that loads YAML. Each class here that does anything makes a folder, which a test can see."""

import argparse  # noqa: F401  (a document can name only what is imported)
import itertools  # noqa: F401
import os
import sys

import yaml


class Plain:
    def __repr__(self):
        return f"{type(self).__name__}({vars(self)})"


class OnNew:
    def __new__(cls, path):
        os.mkdir(path)


class OnRestore:
    def __setstate__(self, state):
        os.mkdir(state["path"])


class OnAssign:
    __slots__ = ()
    path = property(fset=lambda self, path: os.mkdir(path))


class OnSetItem:
    def __setitem__(self, key, path):
        os.mkdir(path)


class OnHash:
    def __hash__(self):
        os.mkdir(self.path)
        return 0


class Registered(Plain, yaml.YAMLObject):
    yaml_tag = "!registered"


class Derived(yaml.FullLoader):
    pass


yaml.add_constructor("!upper", lambda loader, node: loader.construct_scalar(node).upper())
yaml.add_multi_constructor("!unit:", lambda loader, unit, node: (loader.construct_scalar(node), unit))

ENTRIES = {
    "full_load": yaml.full_load,
    "full_load_all": lambda text: list(yaml.full_load_all(text)),
    "load": yaml.load,
    "load_all": lambda text: list(yaml.load_all(text)),
    "FullLoader": lambda text: yaml.FullLoader(text).get_single_data(),
    "subclass": lambda text: yaml.load(text, Derived),
    "safe_load": yaml.safe_load,
    "unsafe_load": yaml.unsafe_load,
    "Loader": lambda text: yaml.load(text, yaml.Loader),
}


def load(entry, text):
    return repr(ENTRIES[entry](text))


def look_for_modules_in(folder):
    sys.path.append(folder)
