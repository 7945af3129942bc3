"""Root's handling of a tree that a submission wrote."""

import os

from fairpatch.grader import files
from support.toy import write


def test_only_a_small_regular_file_is_read(tmp_path):
    write(tmp_path, {"plain": "1234"})
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "link").symlink_to("plain")
    assert files.read_regular(tmp_path / "plain", 4) == b"1234"
    assert files.read_regular(tmp_path / "plain", 3) is None
    assert [files.read_regular(tmp_path / name, 9) for name in ("fifo", "link", "absent", ".")] == [None] * 4


def test_restoring_never_writes_through_a_link(tmp_path):
    write(tmp_path, {"pristine/a/tests/t.py": "theirs", "pristine/setup.cfg": "cfg", "outside/keep": "mine"})
    tree = tmp_path / "tree"
    write(tree, {"b/conftest.py": "planted", "b/code.py": "fix"})
    (tree / "a").symlink_to(tmp_path / "outside")
    (tree / "setup.cfg").symlink_to(tmp_path / "outside" / "keep")

    files.restore(tree, tmp_path / "pristine", ["/a/tests/", "setup.cfg", "conftest.py"])

    found = {
        path.relative_to(tree).as_posix(): path.read_text() for path in tree.rglob("*") if path.is_file()
    }
    assert found == {"a/tests/t.py": "theirs", "setup.cfg": "cfg", "b/code.py": "fix"}
    assert [(path.name, path.read_text()) for path in (tmp_path / "outside").iterdir()] == [("keep", "mine")]


def test_only_links_that_stay_inside_are_kept(tmp_path):
    write(tmp_path, {"tree/a/file": ""})
    for name, target in {"inner": "a/file", "a/up": "../inner", "out": "../x", "absolute": "/tests"}.items():
        (tmp_path / "tree" / name).symlink_to(target)
    files.drop_leaving_links(tmp_path / "tree")
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_symlink()) == ["inner", "up"]


def test_more_is_removed_than_a_command_line_holds(tmp_path):
    write(tmp_path, {"last": ""})
    files.remove(
        *(tmp_path / f"{'a' * 200}/{'b' * 200}{number}" for number in range(6000)), tmp_path / "last"
    )
    assert not any(tmp_path.iterdir())
