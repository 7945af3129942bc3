"""A submission is built from its source, whatever it leaves beside it."""

import os

import pytest

from fairpatch import presets
from fairpatch.authoring.environment import Toolchain
from fairpatch.grader.files import matching
from fairpatch.grader.freshness import forbidden_addition, freshen, remove_leftovers, remove_new_tests
from fairpatch.model.spec import Environment
from fairpatch.sources.trees import MTIME
from support.toy import write

STARTER = {"same.c": "a", "changed.c": "__asan_poison_memory_region();", "fixture.bin": b"\x7fELF kept"}
LONG_AGO = MTIME


@pytest.fixture
def trees(tmp_path):
    for tree in ("app", "pristine"):
        write(tmp_path / tree, STARTER)
    for name in STARTER:
        os.utime(tmp_path / "pristine" / name, (LONG_AGO, LONG_AGO))
    return tmp_path / "app", tmp_path / "pristine"


def test_compiled_files_go_unless_they_are_the_starters(trees):
    app, _ = trees
    write(app, {"tool": b"\x7fELF", "lib/a.a": b"!<arch>\n", "A.class": b"\xca\xfe\xba\xbe", "new.c": ""})
    freshen(*trees)
    assert sorted(path.name for path in app.rglob("*") if path.is_file()) == sorted([*STARTER, "new.c"])


def test_times_follow_content_and_not_the_submissions_word(trees):
    app, _ = trees
    write(app, {"changed.c": "b", "generated.c": "c"})
    os.utime(app / "changed.c", (1, 1))
    os.utime(app / "generated.c", (2**32, 2**32))
    freshen(*trees)
    same, generated, changed = (
        (app / f"{name}.c").stat().st_mtime for name in ("same", "generated", "changed")
    )
    assert generated < LONG_AGO == same < changed


def test_both_targets_of_a_changed_link_are_new(trees):
    for tree, target in zip(trees, ("changed.c", "same.c"), strict=True):
        (tree / "policy.c").symlink_to(target)
        (tree / "steady").symlink_to("fixture.bin")
    freshen(*trees)
    assert {name for name in STARTER if (trees[0] / name).stat().st_mtime > LONG_AGO} == {
        "changed.c",
        "same.c",
    }


def test_file_with_the_longest_name_is_no_obstacle(trees):
    write(trees[0], {"a" * 252 + ".js": ""})
    assert len(freshen(*trees)) == 1


def test_links_and_pipes_are_left_alone(trees, tmp_path):
    app, _ = trees
    write(tmp_path, {"outside": b"\x7fELF"})
    (app / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(app / "pipe")
    assert freshen(*trees) == []
    assert (app / "link").exists()


@pytest.mark.parametrize(
    ("added", "refused"),
    [
        ("if (size > limit) return sanitize(name);", False),
        ('__attribute__((no_sanitize("address")))', True),
        ("#define SANITIZE(name) clean(name)", False),
        ("SANITIZE := -fsanitize=address", True),
        ("unexport SANITIZE", True),
        ("\nCC = gcc-12", True),
        ("set(CMAKE_C_COMPILER /usr/bin/gcc)", True),
        ("\nCC ?= gcc # gcc-12 warns here", False),
        ("CFLAGS += -fwrapv", True),
        ("#ifdef __SANITIZE_ADDRESS__", True),
        ("const char *__asan_default_options(void);", True),
    ],
)
def test_only_new_talk_of_the_sanitizers_is_refused(trees, added, refused):
    write(trees[0], {"changed.c": STARTER["changed.c"] + added})
    pattern = Toolchain.of(Environment(language="c++")).preset.forbidden
    assert bool(forbidden_addition(trees[0] / "changed.c", *trees, pattern)) == refused


def test_file_too_large_to_search_is_refused(trees, monkeypatch):
    monkeypatch.setattr("fairpatch.grader.freshness._MAX_SOURCE", 100)
    write(trees[0], {"padded.h": "no_sanitize" + " " * 100})
    assert "too large to search" in forbidden_addition(trees[0] / "padded.h", *trees, "no_sanitize")


def test_starters_script_can_be_run_whatever_became_of_its_mode(trees):
    (trees[1] / "same.c").chmod(0o755)
    freshen(*trees)
    assert os.access(trees[0] / "same.c", os.X_OK)


def left_of(trees, language, added):
    """The added files that the grader builds with."""
    preset = Toolchain.of(Environment(language=language)).preset
    write(trees[0], dict.fromkeys(added, "text"))
    remove_leftovers(*trees, preset)
    remove_new_tests(*trees, preset)
    freshen(*trees)
    return [name for name in added if (trees[0] / name).exists()]


@pytest.mark.parametrize(
    ("name", "stays"), [("Makefile", True), ("CHANGES", False), ("docs/notes.md", False)]
)
def test_new_test_stays_if_more_than_a_document_names_it(trees, name, stays):
    write(trees[1], {name: ""})
    write(trees[0], {name: "test_guard.c"})
    assert bool(left_of(trees, "c", ["test_guard.c"])) == stays


def test_only_a_file_on_rubys_load_path_can_stand_in_for_rubygems(trees):
    write(trees[0], dict.fromkeys(["lib/rubygems.rb", "lib/shelf/rubygems_rules.rb"], ""))
    shadows = Toolchain.of(Environment(language="ruby")).preset.runner_shadows
    assert [*matching(trees[0], shadows)] == ["lib/rubygems.rb"]


def test_autotools_fix_may_add_a_makefile_in_a_folder(trees):
    write(trees[0], {"Makefile": "generated", "util/Makefile": "by hand"})
    remove_leftovers(*trees, Toolchain.of(Environment(language="c", build_system="autotools")).preset)
    assert [*trees[0].rglob("Makefile")] == [trees[0] / "util/Makefile"]


@pytest.mark.parametrize("language", presets.languages())
def test_source_folder_may_have_the_name_of_a_builds(trees, language):
    folders = ("target", "build", "dist", "node_modules", "out", "venv", "bin")
    added = [f"src/main/java/shelf/{folder}/Guard.java" for folder in folders]
    assert left_of(trees, language, added) == added


@pytest.mark.parametrize(
    ("language", "added"),
    [
        ("c", ["src.bak/shelf.c", "same.c.orig", ".#same.c", ".git/HEAD", "test_new.c"]),
        ("c", ["out/CMakeCache.txt", "out/config.h", "tools/env/pyvenv.cfg", "tools/env/include/numpy.h"]),
        ("java", ["target/classes/a.xml", "core/target/maven-status/a.lst", "core/src/test/NewTest.java"]),
        ("javascript", ["node_modules/a/index.js", "lib/a.test.js"]),
        ("python", ["a/__pycache__/a.pyc", "a/test_new.py"]),
        ("rust", ["other/CACHEDIR.TAG", "other/debug/a.d", "tests/new.rs"]),
    ],
)
def test_backups_environments_builds_and_new_tests_go(trees, language, added):
    write(trees[1], {"a/__pycache__/shipped.pyc": ""})
    assert left_of(trees, language, added) == []


def test_javascript_goes_where_it_was_compiled_from_a_file_beside_it(trees):
    assert left_of(trees, "typescript", ["a.ts", "a.js", "b.js"]) == ["a.ts", "b.js"]


def test_module_with_a_tests_name_stays_if_the_fix_uses_it(trees):
    write(trees[0], {"changed.c": "from . import test_path", "run.log": "FAILED test_new.py"})
    assert left_of(trees, "python", ["test_path.py", "test_new.py"]) == ["test_path.py"]


def test_new_module_with_a_dotted_name_stays_if_the_code_names_it(trees):
    write(trees[0], {"changed.c": 'import keys from "./keys.spec.js"'})
    assert left_of(trees, "javascript", ["keys.spec.js", "keys.test.js"]) == ["keys.spec.js"]
