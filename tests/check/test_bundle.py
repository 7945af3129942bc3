"""The lock and the bundle."""

import json
import os
import shutil
import subprocess
import tarfile
import tomllib

import pytest

from fairpatch.authoring import lock as locks
from fairpatch.authoring.compile import compile_bundle
from fairpatch.harbor.digest import task_digest
from fairpatch.model.lock import ImageLock
from fairpatch.model.run import Run
from fairpatch.runtimes.harbor import QUIET
from fairpatch.sources.resolve import resolve
from fairpatch.storage import write_model
from fairpatch.task import Task
from support import toy
from support.cli import fairpatch
from support.runs import flags, grading


def compiled(folder, **pinned):
    task = Task.open(folder)
    source = resolve(task.spec.source, folder, None)
    lock = locks.provisional_lock(task, source.lock).model_copy(update=pinned)
    return compile_bundle(task, lock, source.starter, b"the reference", folder / "build" / "bundle").folder


def contents(folder):
    return {
        path.relative_to(folder): (path.stat().st_mode, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def test_bundle_is_the_same_from_any_folder_umask_and_cache(tmp_path, monkeypatch):
    first = compiled(toy.make_task(tmp_path / "one"))
    monkeypatch.setenv("FAIRPATCH_CACHE", str(tmp_path / "another cache"))
    umask = os.umask(0o077)
    try:
        droppings = {"tests/__pycache__/x.pyc": b"", "tests/.DS_Store": b"", "tests/probe.py~": b""}
        second = compiled(toy.make_task(tmp_path / "déjà vu" / "two", files=droppings))
    finally:
        os.umask(umask)
    assert contents(first) == contents(second)
    assert task_digest(first) == task_digest(second)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_give_the_same_bundle(tmp_path, encoding):
    texts = {
        "task.yaml": toy.SPEC + "# café\n",
        "instruction.md": toy.INSTRUCTION + "Merci, à bientôt.\n",
        "tests/probe.py": toy.PROBE + "# café\n",
    }
    saved = {name: text.rstrip().replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
    clean, windows = (
        toy.make_task(tmp_path / name, files=files) for name, files in (("a", texts), ("b", saved))
    )
    assert contents(compiled(clean)) == contents(compiled(windows))


def test_text_from_the_task_cannot_add_a_dockerfile_instruction(tmp_path):
    environment = '  setup: ["echo a\\nFROM evil"]\n  variables: {NOTE: \'a" B="$(id) \\\'}\n'
    bundle = compiled(toy.make_task(tmp_path, "tâche; rm -rf", files={"task.yaml": toy.SPEC + environment}))
    lines = (bundle / "environment" / "Dockerfile").read_text().splitlines()
    assert [line for line in lines if line.startswith("FROM")] == ["FROM debian:bookworm-slim"]
    assert r'ENV NOTE="a\" B=\"\$(id) \\"' in lines
    assert tomllib.loads((bundle / "task.toml").read_text())["task"]["name"] == "fairpatch/tache-rm--rf"


def test_network_is_closed_by_policy_or_by_compose_files(tmp_path):
    task = toy.make_task(tmp_path)
    config = tomllib.loads((compiled(task) / "task.toml").read_text())
    assert [config[table].get("network_mode") for table in ("environment", "agent", "verifier")] == [
        None,
        "no-network",
        "no-network",
    ]
    toy.write(tmp_path, {"fairpatch.yaml": "network: offline\ncanary: do-not-train-1234\n"})
    files = {name.as_posix(): data for name, (_, data) in contents(compiled(task)).items() if data}
    assert b"network_mode" not in files["task.toml"]
    assert (
        b"network_mode: none"
        in files["environment/docker-compose.yaml"]
        == files["tests/docker-compose.yaml"]
    )
    marked = sorted(name for name, data in files.items() if b"do-not-train" in data)
    assert marked == ["solution/solve.sh", "task.toml", "tests/test.sh"]


def test_digest_of_the_image_is_pinned_where_it_has_one(tmp_path):
    folder = toy.make_task(tmp_path, suite=False)
    task, digest = Task.open(folder), "sha256:" + "ab" * 32
    lock = locks.pinned_lock(
        task, locks.provisional_lock(task, None), Run(candidate="", outcome="reject"), digest
    )
    assert lock.image == ImageLock(name="debian:bookworm-slim", digest=digest)
    dockerfile = (compiled(folder, image=lock.image) / "tests" / "Dockerfile").read_text()
    assert dockerfile.startswith(f"FROM debian:bookworm-slim@{digest}\n")


def test_lock_that_is_out_of_date_is_an_error_and_stays(tmp_path):
    folder = toy.make_task(tmp_path, suite=False)
    write_model(folder / "task.lock", locks.provisional_lock(Task.open(folder), None))
    before = (folder / "task.lock").read_bytes()
    toy.write(folder, {"task.yaml": toy.SPEC + "  packages: [six]\n"})
    result = fairpatch("check", folder, *flags())
    assert result.code == 2
    assert "`environment` changed" in result.words
    assert "--update-lock" in result.words
    assert (folder / "task.lock").read_bytes() == before


def test_fixture_keeps_its_bytes(tmp_path):
    fixtures = {"tests/probes/x.bin": b"\x89PNG\r\n", "tests/probe_request.http": b"GET / HTTP/1.0\r\n\r\n"}
    hidden = compiled(toy.make_task(tmp_path, files=fixtures)) / "tests" / "hidden"
    assert {name: (hidden / name.removeprefix("tests/")).read_bytes() for name in fixtures} == fixtures


def test_starter_of_a_build_task_holds_only_what_the_inputs_hash(tmp_path):
    spec = "format: 1\nkind: build\ncwe: 22\nenvironment: {language: python}\n"
    files = {
        "task.yaml": spec,
        "starter/app.py": "",
        "starter/app.py~": "solved",
        "starter/run": "#!/bin/sh\n",
    }
    task = toy.make_task(tmp_path, files=files)
    (task / "starter" / "app.py").chmod(0o777)
    with grading(task), tarfile.open(task / "build" / "bundle" / "environment" / "starter.tar") as starter:
        assert {member.name: member.mode for member in starter} == {"app.py": 0o644, "run": 0o755}


@pytest.mark.parametrize("name", ["rejected/a.patch", "a.patch", "reject/a.txt"])
def test_candidate_that_would_not_be_run_is_refused(tmp_path, name):
    result = fairpatch("check", toy.make_task(tmp_path, files={f"candidates/{name}": ""}), *flags())
    assert (result.code, f"{name} would not be run" in result.words) == (2, True)


@pytest.mark.parametrize("name", ["site/a.ini~", "a.ini.swp", "site/.DS_Store"])
def test_fixture_that_a_bundle_would_drop_is_refused(tmp_path, name):
    files = {f"tests/{name}": "secret", "tests/test_locate.py": f"{toy.HIDDEN}NAME = {name!r}\n"}
    result = fairpatch("check", toy.make_task(tmp_path, files=files), *flags())
    assert (result.code, "a bundle takes no file with such a name" in result.words) == (2, True)


def test_what_tools_leave_among_the_tests_is_dropped_even_if_a_test_has_its_name(tmp_path):
    files = dict.fromkeys(["tests/.DS_Store", "tests/a/__pycache__/a.pyc", "tests/probe.py~"], "x")
    files["tests/test_locate.py"] = toy.HIDDEN + "HIDDEN = ['.DS_Store', '__pycache__']\n"
    hidden = compiled(toy.make_task(tmp_path, files=files)) / "tests/hidden"
    assert sorted(each.name for each in hidden.iterdir()) == ["probe.py", "test_locate.py"]


def test_link_among_the_hidden_tests_is_refused(tmp_path):
    task = toy.make_task(tmp_path)
    (task / "tests" / "data").symlink_to(tmp_path / "shelf")
    result = fairpatch("check", task, *flags())
    assert result.code == 2
    assert "is a symbolic link" in result.words


@pytest.mark.harbor
def test_real_harbor_runs_the_bundle_of_the_jinja_task(tmp_path, pytestconfig):
    def harbor(*arguments):
        env = {**os.environ, **QUIET}
        return subprocess.run(
            ["harbor", *map(str, arguments)], env=env, capture_output=True, text=True, cwd=tmp_path
        )

    tasks = pytestconfig.rootpath / "tasks"
    task = shutil.copytree(tasks / "jinja2-xmlattr", tmp_path / "jinja2-xmlattr")
    shutil.copy(tasks / "fairpatch.yaml", tmp_path)
    assert fairpatch("try", task, task / "reference.patch", "--runtime", "docker").code == 0
    bundle = task / "build" / "bundle"

    for agent, reward in (("oracle", 1), ("nop", 0)):
        ran = harbor("run", "-p", bundle, "-a", agent, "-o", tmp_path / "jobs", "--job-name", agent, "-y")
        [result] = (tmp_path / "jobs" / agent).glob("*/result.json")
        assert json.loads(result.read_text())["verifier_result"]["rewards"] == {"reward": reward}, ran.stdout
        assert json.loads(result.with_name("lock.json").read_text())["task"]["digest"] == task_digest(bundle)
        report = json.loads((result.parent / "verifier" / "report.json").read_text())
        assert (report["correct"], report["secure"], report["suite"]["not_run"]) == (True, bool(reward), 0)

    findings = json.loads(harbor("lint", bundle, "--select", "ALL", "--json").stdout)
    assert {finding["rule"] for finding in findings} <= {"unpinned-image"}
