"""What `new` proposes for a project in a compiled language."""

import pytest

from fairpatch import presets
from fairpatch.authoring.detect import detect
from fairpatch.authoring.environment import Toolchain
from fairpatch.model.errors import InputError
from fairpatch.model.spec import Environment
from support.languages import Sample
from support.toy import write


def detected(folder, files, fixed):
    write(folder, {fixed: "", **files})
    return detect(folder, [fixed])


@pytest.mark.parametrize("language", presets.languages())
def test_language_is_told_and_its_probe_can_be_used(tmp_path, language):
    sample = Sample.of(language)
    found = detected(tmp_path, sample.files, sample.source)
    assert found.language == language
    assert found.layout.run
    assert found.probe.endswith(tuple(sample.probe))


@pytest.mark.parametrize(("beside", "language"), [("a.c", "c"), ("a.cc", "cpp")])
def test_fix_in_a_header_takes_the_language_of_the_sources(tmp_path, beside, language):
    assert detected(tmp_path, {"Makefile": "", beside: ""}, "a.h").language == language


def test_java_package_named_example_holds_tests(tmp_path):
    files = {"pom.xml": "", "core/src/test/java/com/example/ATest.java": ""}
    layout = detected(tmp_path, files, "core/src/main/java/com/example/A.java").layout
    assert (layout.name, layout.files) == ("Maven", ["core/src/test/"])


@pytest.mark.parametrize(("source", "tested"), [("#[test]\nfn a() {}", True), ("fn a() {}", False)])
def test_rust_tests_are_found_inside_the_source(tmp_path, source, tested):
    layout = detected(tmp_path, {"Cargo.toml": "", "src/lib.rs": source}, "src/lib.rs").layout
    assert bool(layout.run) == tested


@pytest.mark.parametrize(("version", "warned"), [("1.19", False), ("1.22.1", True)])
def test_author_is_told_when_debians_go_is_too_old(tmp_path, version, warned):
    layout = detected(tmp_path, {"go.mod": f"module a\n\ngo {version}\n"}, "a.go").layout
    assert bool(layout.notes) == warned


def test_packages_that_nothing_would_install_are_refused():
    with pytest.raises(InputError, match="no meaning for go"):
        Toolchain.of(Environment(language="go", packages=["yaml"]))
