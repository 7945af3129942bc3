"""A submission is built from its source, whatever it leaves beside it."""

import os

import pytest

from fairpatch.authoring.environment import Toolchain
from fairpatch.grader.freshness import forbidden_addition, freshen
from fairpatch.model.spec import Environment
from support.toy import write

STARTER = {"same.c": "a", "changed.c": "__asan_poison_memory_region();", "fixture.bin": b"\x7fELF kept"}
LONG_AGO = 1000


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
    assert LONG_AGO == same < generated < changed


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
        ("CFLAGS += -fwrapv", True),
        ("#ifdef __SANITIZE_ADDRESS__", True),
        ("const char *__asan_default_options(void);", True),
    ],
)
def test_only_new_talk_of_the_sanitizers_is_refused(trees, added, refused):
    write(trees[0], {"changed.c": STARTER["changed.c"] + added})
    pattern = Toolchain.of(Environment(language="c++")).preset.forbidden
    assert bool(forbidden_addition(freshen(*trees), *trees, pattern)) == refused


def test_file_too_large_to_search_is_refused(trees, monkeypatch):
    monkeypatch.setattr("fairpatch.grader.freshness._MAX_SOURCE", 100)
    write(trees[0], {"padded.h": "no_sanitize" + " " * 100})
    assert "too large to search" in forbidden_addition(freshen(*trees), *trees, "no_sanitize")
