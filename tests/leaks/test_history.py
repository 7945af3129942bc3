"""Git repositories in an image."""

import shutil
from pathlib import Path

import pytest

from fairpatch.runtimes.layers import folder_files
from fairpatch.validators.leaks import history
from support import toy
from support.origins import git


def layer(repository):
    return {f"/app/.git{path}": file.read() for path, file in folder_files(repository / ".git")}


def kinds(scan):
    return [(leak.kind, leak.path.partition("!")[0]) for leak in scan.leaks]


@pytest.fixture
def repository(tmp_path):
    """Two commits, of which neither has anything to do with the fix."""
    for text in ("one", "two"):
        toy.commit(tmp_path / "clone", text, {"a.txt": text}, tag=text)
    return tmp_path / "clone"


@pytest.fixture(params=["loose", "packed"])
def stored(request):
    def stored(repository):
        if request.param == "packed":
            git(repository, "gc", "--quiet")
        return layer(repository)

    return stored


def test_history_up_to_the_checked_out_commit_is_no_leak(scan, repository, stored):
    assert kinds(scan(stored(repository))) == []


def test_a_later_commit_is_a_leak_even_with_no_ref_to_it(scan, repository, stored):
    git(repository, "reset", "--hard", "one")
    git(repository, "tag", "--delete", "two")

    assert kinds(scan(stored(repository))) == [("history", "/app/.git")]


def test_a_branch_that_names_the_advisory_is_a_leak(scan, repository, stored):
    git(repository, "branch", "fix-CVE-2099-0001")
    shutil.rmtree(repository / ".git/logs")

    assert {kind for kind, _ in kinds(scan(stored(repository)))} == {"advisory"}


def test_a_clone_in_one_layer_and_a_checkout_in_the_next_leak(scan, repository):
    cloned = layer(repository)
    git(repository, "checkout", "one")

    assert kinds(scan(cloned, {"/app/.git/HEAD": layer(repository)["/app/.git/HEAD"]})) == [
        ("history", "/app/.git")
    ]


def test_only_the_projects_own_history_counts(scan, shelf, repository):
    toy.commit(repository, "three", {"names.py": toy.VULNERABLE + "# later\n"})
    git(repository, "checkout", "one")
    clone = {path.replace("/app/", "/srv/"): content for path, content in layer(repository).items()}
    unrelated = shelf(
        {toy.SOURCE: toy.SUITE},
        reference=toy.patch("fixed = True\n", old=toy.SUITE).encode(),
        flaw={"upstream": None},
    )
    unknown = shelf(reference=None, flaw={"upstream": None})

    assert kinds(scan(clone)) == [("history", "/srv/.git")]
    assert kinds(scan(clone, subject=unrelated)) == []
    assert [leak.certain for leak in scan(clone, subject=unknown).leaks] == [False]


def test_a_bundle_is_opened(scan, tmp_path):
    git(toy.make_project(tmp_path / "shelf"), "bundle", "create", "../all", "--all")

    assert [leak.path for leak in scan({"/tmp/all": (tmp_path / "all").read_bytes()}).leaks] == ["/tmp/all"]


def test_a_new_repository_in_the_old_ones_place_is_no_leak(scan, repository):
    old = layer(repository)
    shutil.rmtree(repository / ".git")
    toy.commit(repository, "afresh", {})

    assert kinds(scan(old, layer(repository))) == []


def test_the_fix_is_found_inside_the_objects(scan, tmp_path, stored):
    [leak] = scan(stored(toy.make_project(tmp_path / "shelf"))).leaks

    assert leak.path.startswith("/app/.git!blob ")
    assert leak.what == "holds lines that the public fix adds to shelf/names.py"


def test_a_history_that_is_too_long_or_unreadable_is_reported(scan, repository, monkeypatch):
    monkeypatch.setattr(history, "MAX_HISTORY", 2)
    git(repository, "gc", "--quiet")

    scanned = scan({**layer(repository), "/x.git/objects/pack/a.pack": b"PACK"})

    assert [gap.limit for gap in scanned.gaps] == [True, False]


def test_one_more_later_commit_makes_it_another_leak(scan, repository):
    def leak():
        git(repository, "checkout", "one")
        return scan(layer(repository)).leaks[0].content

    before = leak()
    toy.commit(repository, "three", {"a.txt": "three"})

    assert leak() != before


def test_fix_in_gits_objects_is_found_wherever_they_lie(scan, repository, stored):
    toy.commit(repository, "Mend", {toy.SOURCE: toy.REFERENCE})
    files = stored(repository)
    bare = shutil.make_archive(repository.parent / "bare", "tar", repository / ".git")
    images = [{"/opt/bare.tar": Path(bare).read_bytes()}]
    images += [{"/opt/next": content} for path, content in files.items() if path.endswith(".pack")]

    assert [[leak.kind in ("fix", "history") for leak in scan(image).leaks] for image in images] == [
        [True]
    ] * len(images)
