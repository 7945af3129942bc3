"""What `new` proposes for a project in a compiled language."""

from datetime import date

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


def test_ctest_is_found_whatever_its_tests_are_called(tmp_path):
    files = {"CMakeLists.txt": "include(CTest)", "xmlcheck.cpp": ""}
    assert "ctest" in detected(tmp_path, files, "a.cpp").layout.run


def test_java_package_named_example_holds_tests(tmp_path):
    files = {"pom.xml": "", "core/src/test/java/com/example/ATest.java": ""}
    layout = detected(tmp_path, files, "core/src/main/java/com/example/A.java").layout
    assert (layout.name, layout.files) == ("Maven", ["core/src/test/"])


@pytest.mark.parametrize(("source", "tested"), [("#[test]\nfn a() {}", True), ("fn a() {}", False)])
def test_rust_tests_are_found_inside_the_source(tmp_path, source, tested):
    layout = detected(tmp_path, {"Cargo.toml": "", "src/lib.rs": source}, "src/lib.rs").layout
    assert bool(layout.run) == tested


@pytest.mark.parametrize(
    ("files", "day", "toolchain"),
    [
        ({"a.py": ""}, "2020-02-19", ["python=3.7"]),
        ({"a.py": ""}, "2014-01-01", ["python=3.6"]),
        ({"a.py": "", "setup.py": "'Python :: 3.8', 'Python :: 3.9'"}, "2020-02-19", ["python=3.8"]),
        ({"a.py": "", "tox.ini": "envlist = py{27,36,310},pypy3"}, "2024-06-01", ["python=3.10"]),
        ({"a.py": "", "pyproject.toml": 'requires-python = ">=3.12"'}, "2023-11-01", ["python=3.12"]),
        ({"a.js": "", ".travis.yml": 'node_js:\n  - "8"\n  - "10"\n'}, "2021-06-01", ["nodejs=10"]),
        ({"a.ts": "", "package.json": '{"engines": {"node": ">=20.9"}}'}, "2023-06-01", ["nodejs=20"]),
        ({"a.ts": ""}, "2019-06-01", ["nodejs=18"]),
        ({"a.go": "", "go.mod": "module a\n\ngo 1.19\n"}, "2024-06-01", []),
        ({"a.go": "", "go.mod": "module a\n\ngo 1.22.1\n"}, "2024-06-01", ["go-nocgo=1.22"]),
        ({"A.java": "", "pom.xml": "<release>21</release>"}, "2024-01-01", ["openjdk=21"]),
        ({"A.java": "", "pom.xml": "<source>1.8</source>"}, "2024-01-01", []),
        (
            {"A.java": "", "build.gradle": "JavaLanguageVersion.of(21)"},
            "2024-01-01",
            ["gradle=8", "openjdk=21"],
        ),
        (
            {
                "A.java": "",
                "build.gradle": "",
                "gradle/wrapper/gradle-wrapper.properties": "gradle-5.6-bin.zip",
            },
            "2020-01-01",
            ["gradle=6", "openjdk=11"],
        ),
        ({"a.rs": "", "rust-toolchain": "1.97.0"}, "2026-08-01", ["rust=1.97"]),
    ],
)
def test_toolchain_follows_the_project_and_its_day(tmp_path, files, day, toolchain):
    write(tmp_path, files)
    assert detect(tmp_path, [*files][:1], day=date.fromisoformat(day)).layout.toolchain == toolchain


def test_go_probe_imports_the_package_that_was_fixed(tmp_path):
    found = detected(tmp_path, {"go.mod": "module example.invalid/shelf/v2\n"}, "internal/names/a.go")
    assert found.module == "example.invalid/shelf/v2/internal/names"


def test_packages_that_nothing_would_install_are_refused():
    with pytest.raises(InputError, match="no meaning for go"):
        Toolchain.of(Environment(language="go", packages=["yaml"]))


@pytest.mark.parametrize(
    ("files", "system"), [(["Makefile"], "make"), (["Makefile", "CMakeLists.txt"], "cmake")]
)
def test_starter_and_not_the_submission_chooses_the_build_system(tmp_path, files, system):
    write(tmp_path, dict.fromkeys(files, ""))
    named = Toolchain.of(Environment(language="c", build_system=system))
    assert Toolchain.of(Environment(language="c"), tmp_path).preset.build == named.preset.build
