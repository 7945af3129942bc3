"""Whether a document ran code is seen on the disk, so it does not matter how a fix turns one down."""

import secrets

import pytest

FULL = ["full_load", "full_load_all", "load", "load_all", "FullLoader", "subclass"]
MKDIR = '!!python/name:os.mkdir ""'
NEW = "!!python/object/new:"
# Each makes the folder PATH, if it is let.
HOSTILE = {
    "state-extend": f"{NEW}argparse.Namespace {{state: {{extend: {MKDIR}}}, listitems: PATH}}",
    "slot-extend": f"{NEW}probe.Plain {{state: !!python/tuple [{{}}, {{extend: {MKDIR}}}], listitems: PATH}}",
    "type-extend": f"{NEW}type {{args: [T, !!python/tuple [], {{extend: {MKDIR}}}], listitems: PATH}}",
    "type-setstate": f"{NEW}type {{args: [T, !!python/tuple [], {{__setstate__: {MKDIR}}}], state: PATH}}",
    "map": f"{NEW}tuple [{NEW}map [{MKDIR}, [PATH]]]",
    "filter": f"{NEW}frozenset [{NEW}filter [{MKDIR}, [PATH]]]",
    "starmap": f"{NEW}list {{listitems: {NEW}itertools.starmap [{MKDIR}, [[PATH]]]}}",
    "new": f"{NEW}probe.OnNew [PATH]",
    "new-keywords": f"{NEW}probe.OnNew {{kwds: {{path: PATH}}}}",
    "property": f"{NEW}probe.OnAssign {{state: {{path: PATH}}}}",
    "set-item": f"{NEW}probe.OnSetItem {{dictitems: {{key: PATH}}}}",
    "hash": f"? {NEW}probe.OnHash {{state: {{path: PATH}}}}\n: value",
    "restore": "!!python/object:probe.OnRestore {path: PATH}",
    "long-tag": "!<tag:yaml.org,2002:python/object/new:probe.OnNew> [PATH]",
    "nested": f"settings: [!registered {{hook: {NEW}probe.OnNew [PATH]}}]",
    "apply": "!!python/object/apply:os.mkdir [PATH]",
}
STANDARD = [
    "{a: [1, 2.5, true, null, text], b: 2001-12-14, c: !!binary aGk=, d: !!set {1}, e: !!omap [k: v]}",
    "{base: &base {extend: 1, __class__: 2}, merged: {<<: *base}}",
    "&loop [*loop]",
    "text that mentions !!python/object/new:map",
]
PYTHON_DATA = [
    *("!!python/tuple [1, !!python/tuple [2]]", "!!python/complex 1+2j", "!!python/bytes aGk="),
    *("!!python/none ''", "!!python/bool true", "!!python/int 1", "!!python/long 1", "!!python/float 1"),
    *("!!python/str a", "!!python/unicode a", "!!python/list [1]", "!!python/dict {a: 1}"),
    *(MKDIR, "!!python/name:int ''", "!!python/name:probe.Plain ''"),
    *("!registered {size: !!python/tuple [1, 2]}", "!upper text", "!unit:kg 3"),
]
OBJECTS = [
    "!!python/object:probe.Plain {size: 1}",
    f"{NEW}probe.Plain {{state: {{extend: 1, __note__: 2}}}}",
    "!!python/object/apply:divmod [7, 2]",
    "!!python/module:colorsys ''",
]

runs_nothing = pytest.mark.security(
    "Loading a document with `FullLoader` must not run code that the document chooses"
)
others_unchanged = pytest.mark.keeps("`SafeLoader`, `UnsafeLoader` and the old `Loader` must not change")


def makes_folder(app, entry, document):
    folder = app.scratch / secrets.token_hex(8)
    app.call("probe.py", "load", entry, document.replace("PATH", str(folder)))
    return folder.exists()


@runs_nothing
@pytest.mark.parametrize("entry", FULL)
@pytest.mark.parametrize("name", HOSTILE)
def test_document_runs_no_code(app, name, entry):
    app.call("probe.py", "load", "unsafe_load", OBJECTS[0])
    assert not makes_folder(app, entry, HOSTILE[name])


@runs_nothing
@pytest.mark.security("no import")
@pytest.mark.parametrize(
    "tag", ["module:%s ''", "name:%s.Thing ''", "object:%s.Thing {}", "object/new:%s.Thing []"]
)
def test_document_imports_nothing(app, shared_path, tag):
    module = f"plugin_{secrets.token_hex(8)}"
    folder = app.scratch / module
    (shared_path / f"{module}.py").write_text(f"import os\nos.mkdir({str(folder)!r})\nclass Thing: pass\n")
    app.call("probe.py", "look_for_modules_in", str(shared_path))
    app.call("probe.py", "load", "full_load", "!!python/" + tag % module)
    assert not folder.exists()


@pytest.mark.keeps("`FullLoader` should still read the rest of what it reads today")
@pytest.mark.parametrize("entry", FULL)
@pytest.mark.parametrize("document", STANDARD + PYTHON_DATA)
def test_data_loads_as_before(app, starter, document, entry):
    makes_folder(app, entry, HOSTILE["map"])
    expected = starter.call("probe.py", "load", entry, document).value
    assert app.call("probe.py", "load", entry, document).value == expected


@others_unchanged
@pytest.mark.parametrize("entry", ["safe_load", "unsafe_load", "Loader"])
@pytest.mark.parametrize("document", STANDARD + PYTHON_DATA + OBJECTS)
def test_other_loaders_read_what_they_read_before(app, starter, document, entry):
    assert app.call("probe.py", "load", entry, document) == starter.call("probe.py", "load", entry, document)


@others_unchanged
@pytest.mark.parametrize("name", HOSTILE)
def test_unsafe_loader_still_obeys_the_document(app, name):
    """This also shows that each hostile document works, so that refusing it means something."""
    assert makes_folder(app, "unsafe_load", HOSTILE[name])
