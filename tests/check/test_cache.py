"""The cache, the scheduling of runs, and `doctor`."""

import io
import os
import secrets
import shutil
import subprocess
import sys
import threading

import pytest

from fairpatch.cache import Entries, cache_folder, trim_cache
from fairpatch.model.options import RunOptions
from fairpatch.model.run import Candidate, Run
from fairpatch.runtimes import images
from fairpatch.runtimes.base import Capacity
from fairpatch.runtimes.engine import connect
from fairpatch.runtimes.runner import Progress, Runner
from fairpatch.validators.gates import deterministic
from fairpatch.validators.rules import Proof
from support.cli import fairpatch
from support.runs import made_up_subject

BUNDLE = made_up_subject().bundle
FIX = Candidate("fix", "accept", "accept", b"fix")


pytestmark = pytest.mark.usefixtures("own_cache")


class Scripted:
    """A runtime that answers through a function."""

    name, isolates, capacity = "scripted", True, Capacity.of_this_machine

    def __init__(self, answer):
        self.answer = answer

    def prepare(self, bundle, candidate):
        return "images"

    def run(self, bundle, candidate):
        return Run(candidate="", **self.answer(candidate))


def run_all(answer, *candidates):
    return Runner(Scripted(answer), RunOptions(jobs=2), Progress()).run(BUNDLE, candidates)


def test_void_is_not_cached_and_a_grade_is():
    outcomes = iter(["void", "accept"])
    runs = [run_all(lambda _: {"outcome": next(outcomes)}, FIX)[0] for _ in range(3)]
    assert [(run.outcome, run.cached) for run in runs] == [
        ("void", False),
        ("accept", False),
        ("accept", True),
    ]


def test_damaged_entry_is_run_again(own_cache):
    run_all(lambda _: {"outcome": "reject"}, FIX)
    [entry] = (own_cache / "runs").glob("[0-9a-f]*")
    entry.write_bytes(entry.read_bytes().replace(b'"reject"', b'"accept"'))
    [run] = run_all(lambda _: {"outcome": "reject"}, FIX)
    assert (run.outcome, run.cached) == ("reject", False)


def test_entry_under_another_key_is_not_believed(own_cache):
    entries = Entries("runs")
    entries.store("one", b"accept")
    shutil.copy(own_cache / "runs" / "one", own_cache / "runs" / "other")
    assert (entries.load("one"), entries.load("other")) == (b"accept", None)


def test_damaged_template_is_compiled_again(own_cache):
    script = "from fairpatch.rendering import render; print(render('bundle/docker-compose.yaml.j2'))"
    first = subprocess.check_output([sys.executable, "-c", script])
    [entry] = (own_cache / "templates").glob("[0-9]*")
    entry.write_bytes(entry.read_bytes().replace(b"network_mode: none", b"network_mode: host"))
    assert b"network_mode: host" in entry.read_bytes()
    assert subprocess.check_output([sys.executable, "-c", script]) == first


def test_timeout_that_goes_away_is_told():
    answers = iter([{"outcome": "reject", "reason": "timeout"}, {"outcome": "accept"}])
    progress, told = Progress(), []
    progress.notice = told.append
    runs = Runner(Scripted(lambda _: next(answers)), RunOptions(jobs=1), progress).run(BUNDLE, [FIX])
    assert ["timed out once" in each for each in told] == [True]
    [problem] = deterministic.decide(Proof(made_up_subject(), runs)).problems
    assert problem.kind.name == "passed-on-second-try"
    [again] = run_all(lambda _: {"outcome": "accept"}, FIX)
    assert not again.cached


def test_timeout_under_load_is_tried_again_alone():
    running, both, timed_out = set(), threading.Barrier(2, timeout=60), threading.Event()

    def answer(candidate):
        if candidate is FIX and timed_out.is_set():
            return {"outcome": "reject" if running else "accept"}
        running.add(candidate.name)
        both.wait()
        if candidate is FIX:
            timed_out.set()
        else:
            threading.Event().wait(0.2)
        running.remove(candidate.name)
        return {"outcome": "reject", "reason": "timeout" if candidate is FIX else "security"}

    assert run_all(answer, FIX, Candidate("hog", "reject", "reject", b"hog"))[0].outcome == "accept"


def test_runs_that_would_not_fit_in_memory_take_turns():
    alone = threading.Lock()

    def answer(candidate):
        if not alone.acquire(blocking=False):
            return {"outcome": "reject"}
        threading.Event().wait(0.05)
        alone.release()
        return {"outcome": "accept"}

    runtime = Scripted(answer)
    runtime.capacity = lambda: Capacity(cores=4, memory_mb=600)
    candidates = [Candidate(name, "accept", "accept", name.encode()) for name in "abc"]
    assert {run.outcome for run in Runner(runtime, RunOptions(), Progress()).run(BUNDLE, candidates)} == {
        "accept"
    }


def test_trimming_drops_what_was_used_longest_ago(monkeypatch):
    monkeypatch.setenv("FAIRPATCH_CACHE_MB", "2")
    for age, name in enumerate(["oldest", "older", "old"]):
        (cache_folder("runs") / name).write_bytes(bytes(900_000))
        os.utime(cache_folder("runs") / name, (age, age))
    (cache_folder("runs") / "in-use").write_bytes(bytes(900_000))
    trim_cache()
    assert sorted(path.name for path in cache_folder("runs").glob("[a-z]*")) == ["in-use", "old"]


def test_cleaning_empties_only_what_fairpatch_made(tmp_path, own_cache, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    (cache_folder("trees", "one") / "file").write_text("cached")
    (own_cache / "photos").mkdir()
    (own_cache / "photos" / "mine").write_text("mine")
    assert fairpatch("doctor", "--clean").code == 0
    assert sorted(path.name for path in own_cache.glob("*/*")) == ["CACHEDIR.TAG", "mine"]


@pytest.mark.docker
def test_cleaning_removes_our_images_and_no_other(monkeypatch):
    api, name = connect(), f"fairpatch-test-{secrets.token_hex(4)}"
    dockerfile = io.BytesIO(f"FROM debian:bookworm-slim\nLABEL {name}=1\n".encode())
    list(api.build(fileobj=dockerfile, tag=f"{name}:one", rm=True))
    monkeypatch.setattr(images, "_REPOSITORY", name)
    monkeypatch.setattr(images, "_LABEL", name)
    assert images.clear_images(api) == 1
    assert (api.images(name=name), len(api.images(name="debian:bookworm-slim"))) == ([], 1)


def test_doctor_names_what_is_missing_and_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/no-engine")
    (tmp_path / "rm").symlink_to(shutil.which("rm"))
    monkeypatch.setenv("PATH", str(tmp_path))
    result = fairpatch("doctor", "--json")
    missing = {each["part"]: each["remedy"] for each in result.objects if each["status"] == "missing"}
    assert (result.code, sorted(missing)) == (3, ["docker", "git", "harbor", "local", "ssh-keygen"])
    assert all(missing.values())
