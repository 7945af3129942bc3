"""What a released fairpatch stored must open in every later one. Add a sample for a new format; never remake one.

Each archive holds the toy task as checked, judged by a script and signed with a throwaway key, and its release.
"""

from pathlib import Path

import pytest

from fairpatch.authoring.lock import expect_current, read_lock
from fairpatch.model.task import Task
from fairpatch.sources.trees import unpack
from support import toy
from support.cli import fairpatch
from support.releases import Bench, Engine


@pytest.fixture(
    params=sorted(Path(__file__).with_name("data").glob("format-*.tar.gz")), ids=lambda path: path.name
)
def bench(request, tmp_path):
    unpack(request.param, tmp_path)
    return Bench(tmp_path, {})


@pytest.mark.ssh
def test_task_is_still_signed_and_its_lock_current(bench):
    assert bench.row("shelf-traversal")["state"] == "signed"
    task = Task.open(bench.root / "shelf-traversal")
    expect_current(task, read_lock(task.lock_file))


def test_locked_source_still_gives_the_locked_starter(bench, monkeypatch):
    Engine().install(monkeypatch)
    toy.make_project(bench.root / "shelf")
    assert fairpatch("check", bench.root / "shelf-traversal").code == 0


def test_evidence_and_panel_still_make_a_page(bench):
    assert fairpatch("review", bench.root / "shelf-traversal", "--no-open").code == 0
    page = (bench.root / "shelf-traversal" / "build" / "review.html").read_text()
    assert [words for words in ("3 mutants rejected", "It misses a/../../x.") if words not in page] == []


@pytest.mark.ssh
def test_release_still_verifies(bench):
    result = bench.verify(out="release")
    assert result.code == 0, result.words
