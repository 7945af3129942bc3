import shutil

import pytest

from fairpatch.model.errors import CannotRun, InputError
from fairpatch.sources import patches
from fairpatch.sources.files import EXECUTABLE, LINK, File
from support.origins import files_in, git, head, outcome, resolved, serving
from support.toy import SOURCE, UPSTREAM, VULNERABLE, commit, make_project, write

LINES = "".join(f"line {number}\n" for number in range(30))


@pytest.fixture
def shelf(tmp_path):
    return make_project(tmp_path / "shelf")


@pytest.fixture
def history(tmp_path):
    """Tags v1.0, one, unrelated, two, beside, later and v1.1, each with one more line changed."""
    folder, text = tmp_path / "history", LINES
    commit(folder, "Start", {"a.py": text}, tag="v1.0")
    for tag, number in [("one", 2), ("unrelated", 14), ("two", 27), ("beside", 4), ("later", 5)]:
        text = text.replace(f"line {number}\n", f"{tag}\n")
        commit(folder, tag, {"a.py": text}, tag=tag)
    commit(folder, "Release", {"CHANGES": "1.1\n"}, tag="v1.1")
    return folder


def marks(patch, result):
    return [line for line in outcome(patch, result)["a.py"].splitlines() if not line.startswith("line")]


def test_fix_is_separated_from_its_tests_and_notes(shelf, tmp_path):
    result = resolved("../shelf", base=tmp_path / "task", fix="fixed")
    assert (result.starter.folder / SOURCE).read_text() == VULNERABLE
    assert outcome(result.flaw.upstream, result) == {SOURCE: UPSTREAM}
    assert patches.touched(result.flaw.fix_tests) == ["tests/test_escape.py"]
    assert result.flaw.fix_notes == ("# 1.1", "Refuse parent folders in a name (CVE-2099-0001).")
    assert (result.flaw.project, result.flaw.fixed_on) == ("shelf", "2024-01-10")
    assert result.lock.refs == {"fixed": head(shelf)}


def test_excluded_paths_stay_out_of_the_starter(shelf):
    result = resolved(shelf, fix="fixed", exclude=["tests", "*.md"])
    assert sorted(files_in(result.starter.folder)) == ["pyproject.toml", "shelf/__init__.py", SOURCE]


def test_several_commits_leave_out_what_came_between(history):
    result = resolved(history, fix=["one", "two"])
    assert marks(result.flaw.upstream, result) == ["one", "two"]


def test_follow_ups_are_cumulative_even_when_they_build_on_other_commits(history):
    result = resolved(history, fix="one", follow_ups=["two", "later"])
    assert marks(result.flaw.follow_ups["two"], result) == ["one", "two"]
    assert marks(result.flaw.follow_ups["later"], result) == ["one", "beside", "later", "unrelated", "two"]


def test_version_tag_stands_for_the_whole_release(history):
    result = resolved(history, vulnerable="1.0", fix="1.1")
    assert len(marks(result.flaw.upstream, result)) == 5


def test_fix_is_carried_to_an_older_starter(history):
    result = resolved(history, vulnerable="v1.0", fix="two")
    assert marks(result.flaw.upstream, result) == ["two"]


def test_fix_that_does_not_apply_is_still_returned(history):
    result = resolved(history, vulnerable="v1.0", fix="later")
    assert b"+later" in result.flaw.upstream
    with pytest.raises(patches.PatchError):
        outcome(result.flaw.upstream, result)


def test_fix_that_changes_no_code_is_an_error(history):
    with pytest.raises(InputError, match="changes no code"):
        resolved(history, fix="v1.1")


def test_merge_brings_its_whole_branch(history):
    git(history, "checkout", "-b", "topic", "v1.0")
    commit(history, "Part one", {"b.py": "b\n"})
    commit(history, "Part two", {"c.py": "c\n"})
    git(history, "checkout", "main")
    git(history, "merge", "topic", "-m", "Merge")
    result = resolved(history, fix=head(history)[:10])
    assert outcome(result.flaw.upstream, result) == {"b.py": "b\n", "c.py": "c\n"}
    assert "CHANGES" in files_in(result.starter.folder)


def test_starter_is_what_was_committed_and_nothing_of_the_source_is_run(tmp_path):
    folder, ran = tmp_path / "odd", tmp_path / "ran"
    attributes = "hidden export-ignore\n* filter=run diff=run ident\n"
    write(folder, {"run": "true\n"})
    (folder / "run").chmod(0o755)
    (folder / "alias").symlink_to("run")
    (folder / "leak").symlink_to(tmp_path)
    commit(folder, "Start", {".gitattributes": attributes, "hidden": "$Id$\n", "table.bin": b"\0\1"})
    commit(folder, "Fix", {"table.bin": b"\0\2"})
    write(folder, {".git/hooks/post-checkout": f"#!/bin/sh\ntouch {ran}\n", "hidden": "not committed"})
    (folder / ".git/hooks/post-checkout").chmod(0o755)
    for key in (
        "filter.run.smudge",
        "filter.run.clean",
        "diff.run.textconv",
        "diff.external",
        "core.fsmonitor",
    ):
        git(folder, "config", key, f"touch {ran}")
    result = resolved(folder, fix="HEAD")
    assert files_in(result.starter.folder) == {
        ".gitattributes": File(attributes.encode()),
        "alias": File(b"run", LINK),
        "hidden": File(b"$Id$\n"),
        "run": File(b"true\n", EXECUTABLE),
        "table.bin": File(b"\0\1"),
    }
    assert outcome(result.flaw.upstream, result) == {"table.bin": "\0\2"}
    assert not ran.exists()


def test_shallow_clone_serves_if_it_holds_the_parent(history, tmp_path):
    git(tmp_path, "clone", "--depth=3", history.as_uri(), "shallow")
    assert resolved(tmp_path / "shallow", fix="later").lock == resolved(history, fix="later").lock
    with pytest.raises(InputError, match=r"(?s)shallow clone.*--deepen"):
        resolved(tmp_path / "shallow", fix="beside")


def test_linked_work_tree_serves_whatever_git_variables_are_set(shelf, history, tmp_path, monkeypatch):
    git(shelf, "worktree", "add", tmp_path / "linked")
    monkeypatch.setenv("GIT_DIR", str(history / ".git"))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(history / ".git/objects"))
    result = resolved(tmp_path / "linked", fix="fixed")
    assert outcome(result.flaw.upstream, result) == {SOURCE: UPSTREAM}


@pytest.fixture
def outer(shelf, tmp_path):
    """A project whose last commit moves its submodule from the vulnerable shelf to the fixed one."""
    folder = tmp_path / "outer"
    commit(folder, "Start", {"main.py": "x\n"})
    git(folder, "submodule", "add", "../shelf", "lib/shelf")
    for ref in ("fixed^", "fixed"):
        git(folder / "lib/shelf", "checkout", ref)
        commit(folder, f"Use {ref}", {})
    return folder


def test_submodule_is_part_of_the_starter_and_of_the_fix(outer, shelf):
    shutil.rmtree(shelf)
    result = resolved(outer, fix="HEAD")
    assert outcome(result.flaw.upstream, result) == {f"lib/shelf/{SOURCE}": UPSTREAM}


def test_submodule_that_cannot_be_had_is_named_and_can_be_excluded(outer, shelf, tmp_path):
    commit(outer, "Fix", {"main.py": "y\n"})
    git(tmp_path, "clone", "--bare", outer, "bare")
    shutil.rmtree(shelf)
    with pytest.raises(InputError, match=r"(?s)submodule lib/shelf.*source\.exclude"):
        resolved(tmp_path / "bare", fix="HEAD")
    assert resolved(tmp_path / "bare", fix="HEAD", exclude="lib/shelf").flaw.upstream


def served_url(server, repository):
    git(repository, "update-server-info")
    return f"{server.url}/{repository.name}/.git"


def test_url_gives_what_the_path_gives_and_then_needs_no_network(shelf, tmp_path):
    with serving(tmp_path) as server:
        url = served_url(server, shelf)
        first = resolved(url, base=tmp_path, fix="fixed")
        assert first == resolved(shelf, fix="fixed")
        server.seen.clear()
        assert resolved(url, first.lock, tmp_path, fix="fixed") == first
        assert server.seen == []


def test_remote_submodule_may_be_relative_but_not_a_path_of_this_machine(outer, shelf, tmp_path):
    with serving(tmp_path) as server:
        served_url(server, shelf)
        git(outer, "config", "-f", ".gitmodules", "submodule.lib/shelf.url", "../../shelf/.git")
        commit(outer, "Relative", {}, tag="relative")
        git(outer, "config", "-f", ".gitmodules", "submodule.lib/shelf.url", shelf)
        commit(outer, "Absolute", {"main.py": "y\n"}, tag="absolute")
        url = served_url(server, outer)
        assert (resolved(url, base=tmp_path, fix="absolute").starter.folder / "lib/shelf" / SOURCE).exists()
        with pytest.raises(InputError, match="is not a URL"):
            resolved(url, base=tmp_path, vulnerable="absolute", fix="absolute")


def test_damaged_cache_is_made_again(shelf, tmp_path, cache):
    with serving(tmp_path) as server:
        url = served_url(server, shelf)
        first = resolved(url, base=tmp_path, fix="fixed")
        [entry] = cache.glob("flaws/[0-9a-f]*")
        entry.write_bytes(entry.read_bytes().replace(b'"shelf"', b'"other"'))
        assert resolved(url, first.lock, tmp_path, fix="fixed") == first
        (first.starter.folder / SOURCE).write_text("spoilt")
        for file in cache.glob("git/*/objects/??/*"):
            file.unlink()
            file.write_text("spoilt")
        assert resolved(url, first.lock, tmp_path, fix="fixed") == first
    assert (first.starter.folder / SOURCE).read_text() == VULNERABLE


@pytest.mark.parametrize("warm", [True, False])
def test_ref_that_moved_is_an_error(shelf, cache, warm):
    lock = resolved(shelf, fix="fixed").lock
    commit(shelf, "Move", {SOURCE: "other\n"})
    git(shelf, "tag", "--force", "fixed")
    if not warm:
        shutil.rmtree(cache)
    with pytest.raises(InputError, match=r"(?s)fixed has changed since task\.lock.*--update-lock"):
        resolved(shelf, lock, fix="fixed")


def test_starter_that_differs_from_the_lock_is_an_error(shelf):
    lock = resolved(shelf, fix="fixed").lock
    with pytest.raises(InputError, match="The starter has changed"):
        resolved(shelf, lock, fix="fixed", exclude="tests/")


def test_wrong_place_or_ref_is_explained(shelf):
    with pytest.raises(InputError, match="is not a git repository"):
        resolved(shelf / "shelf", fix="fixed")
    with pytest.raises(InputError, match="has no commit, tag or branch absent"):
        resolved(shelf, fix="absent")
    with pytest.raises(InputError, match="is the first commit"):
        resolved(shelf, fix="fixed^")


def test_url_cannot_name_a_program_and_its_password_is_not_shown(tmp_path):
    with pytest.raises(CannotRun, match="not allowed"):
        resolved(f"ext::touch {tmp_path}/ran", base=tmp_path, fix="main")
    assert not (tmp_path / "ran").exists()
    with serving(tmp_path) as server, pytest.raises(CannotRun, match="cannot be fetched") as raised:
        resolved(server.url.replace("//", "//me:hunter2@") + "/absent", base=tmp_path, fix="main")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(("paths", "left_out"), [([], "web/test/client.py"), (["web/test/"], "web/views.py")])
def test_code_that_upstream_leaves_out_is_named(tmp_path, paths, left_out):
    names = ("web/views.py", "web/test/client.py", "tests/test_views.py", "CHANGES.md")
    commit(tmp_path / "web", "Start", dict.fromkeys(names, "old\n"))
    commit(tmp_path / "web", "Fix", dict.fromkeys(names, "new\n"), tag="fixed")
    flaw = resolved(tmp_path / "web", fix="fixed", paths=paths).flaw
    assert flaw.left_out == (left_out,)
    assert patches.touched(flaw.whole_fix) == sorted([left_out, *patches.touched(flaw.upstream)])


def test_script_or_dotfile_that_upstream_leaves_out_is_named(tmp_path):
    names = ("views.py", "bin/serve", "up/.htaccess", "tests/data/page", "NEWS", ".travis.yml", ".gitignore")
    commit(tmp_path / "web", "Start", dict.fromkeys(names, "old\n"))
    commit(tmp_path / "web", "Fix", dict.fromkeys(names, "new\n"), tag="fixed")
    assert resolved(tmp_path / "web", fix="fixed", paths=["views.py"]).flaw.left_out == (
        "bin/serve",
        "up/.htaccess",
    )


def test_submodule_address_that_is_a_flag_is_refused(outer, tmp_path):
    git(outer, "config", "-f", ".gitmodules", "--", "submodule.lib/shelf.url", "--upload-pack=touch x")
    commit(outer, "Fix", {"main.py": "y\n"})
    git(tmp_path, "clone", "--bare", outer, "bare")
    with pytest.raises(InputError, match="is not a URL"):
        resolved(tmp_path / "bare", vulnerable="HEAD", fix="HEAD")


def test_tests_that_a_fix_deletes_are_none_that_it_brings(shelf):
    git(shelf, "rm", "-r", "tests")
    commit(shelf, "Ship no tests", {SOURCE: "mended = True\n"})
    assert resolved(shelf, fix="HEAD").flaw.fix_tests is None
