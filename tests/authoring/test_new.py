import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from fairpatch.authoring.scaffold import yaml_value
from fairpatch.sources.resolve import resolve
from fairpatch.task import Task
from support import toy
from support.cli import fairpatch
from support.origins import files_in, git, head, outcome, publish, sdist, serving, use_index


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return toy.make_project(tmp_path / "shelf")


def new(*flags, folder="tasks/one"):
    return fairpatch("new", folder, "--from", "shelf", "--fix", "fixed", *flags)


def test_scaffold_loads_as_written_and_finds_its_source(shelf):
    result = new("--cwe", "CWE-22")
    assert result.code == 0
    assert "fairpatch check tasks/one" in result.words
    task = Task.open(Path("tasks/one"))
    assert sorted(files_in(task.folder)) == [
        ".gitignore",
        "candidates/accept/.gitkeep",
        "candidates/reject/.gitkeep",
        "instruction.md",
        "reference.patch",
        "task.yaml",
        "tests/probe.py",
        "tests/test_behaviour.py",
    ]
    assert (task.spec.cwe, task.spec.source.origin, task.spec.source.license) == ([22], "../../shelf", "MIT")
    assert task.spec.suite.run == "python -m pytest tests --continue-on-collection-errors --junitxml=$REPORT"
    found = resolve(task.spec.source, task.folder, None)
    assert outcome(task.reference_file.read_bytes(), found) == {toy.SOURCE: toy.UPSTREAM}
    for file in task.tests_folder.iterdir():
        compile(file.read_text(), file.name, "exec")


def test_branch_is_pinned_and_reference_holds_the_follow_up(shelf):
    toy.commit(shelf, "Refuse\x1b absolute: names # too", {toy.SOURCE: toy.REFERENCE})
    [report] = new("--follow-up", "main", "--json").objects
    assert (
        report["source"]["follow_ups"] == Task.open(Path("tasks/one")).spec.source.follow_ups == [head(shelf)]
    )
    assert b"outside the shelf" in Path("tasks/one/reference.patch").read_bytes()


def test_version_tag_starts_from_the_release_before(shelf):
    git(shelf, "tag", "v1.0", "fixed^")
    toy.commit(shelf, "Release", {"CHANGES.md": "1.1"}, tag="v1.1")
    [report] = fairpatch("new", "one", "--from", shelf, "--fix", "1.1", "--json").objects
    assert (report["source"]["vulnerable"], report["fixed"]) == ("v1.0", [toy.SOURCE])


def test_release_starts_from_the_one_before_and_keeps_its_spelling(tmp_path, monkeypatch):
    for version, code in [("3.9", toy.VULNERABLE), ("3.10rc1", toy.UPSTREAM), ("3.10", toy.UPSTREAM)]:
        publish(tmp_path / "index", f"Shelf-{version}.tar.gz", sdist(version, {toy.SOURCE: code}))
    use_index(monkeypatch, (tmp_path / "index").as_uri())
    result = fairpatch("new", tmp_path / "one", "--from", "pypi:Shelf", "--fix", "3.10")
    spec = Task.open(tmp_path / "one").spec
    assert (spec.source.vulnerable, spec.source.fix, spec.suite, spec.cwe) == ("3.9", ["3.10"], None, [])
    assert "No tests of the project's own were found" in result.words


@pytest.mark.parametrize(
    ("text", "fixed", "restored"),
    [
        ("import unittest\n", ["shelf/names.py"], ["shelf/tests.py"]),
        ("from django.test import TestCase\n", ["shelf/names.py"], ["shelf/tests.py"]),
        ("import operator\n", ["shelf/names.py", "shelf/tests.py"], None),
    ],
)
def test_tests_module_of_a_package_is_the_suite_unless_it_is_code(tmp_path, text, fixed, restored):
    toy.commit(tmp_path / "shelf", "Start", {toy.SOURCE: toy.VULNERABLE, "shelf/tests.py": text})
    toy.commit(tmp_path / "shelf", "Fix", {toy.SOURCE: toy.UPSTREAM, "shelf/tests.py": text + "more = 1\n"})
    fairpatch("new", tmp_path / "one", "--from", tmp_path / "shelf", "--fix", "HEAD")
    task = Task.open(tmp_path / "one")
    assert (task.spec.suite and task.spec.suite.files) == restored
    assert (
        sorted(outcome(task.reference_file.read_bytes(), resolve(task.spec.source, task.folder, None)))
        == fixed
    )


def test_javascript_project_gets_a_javascript_probe(tmp_path):
    manifest = json.dumps({"devDependencies": {"tape": ">=3 <5"}})
    toy.commit(tmp_path / "js", "Start", {"package.json": manifest, "index.js": "1", "test/a.js": ""})
    toy.commit(tmp_path / "js", "Fix", {"index.js": "2"})
    fairpatch("new", tmp_path / "one", "--from", tmp_path / "js", "--fix", "HEAD")
    task = Task.open(tmp_path / "one")
    assert (task.spec.environment.packages, task.spec.suite.report) == (["tape@>=3 <5"], "tap")
    assert (task.tests_folder / "probe.js").exists()


@pytest.mark.parametrize("existing", ["task.yaml", "instruction.md"])
def test_nothing_is_overwritten(shelf, existing):
    toy.write("tasks/one", {existing: "mine"})
    result = new()
    assert (result.code, list(files_in(Path("tasks/one")))) == (2, [existing])
    assert Path("tasks/one", existing).read_text() == "mine"


def test_other_files_in_the_folder_stay(shelf):
    toy.write("tasks/one", {"notes.txt": "mine"})
    assert new().code == 0
    assert Path("tasks/one/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--vulnerable=--upload-pack=x"], "--vulnerable: '--upload-pack=x' is not a commit"),
        (["--from=-oProxyCommand=x"], "--from: '-oProxyCommand=x' is not a git URL"),
        (["--path", "../x"], "--path: '../x' is not a path inside the project"),
        (["--path", "shelf/__init__.py"], "changes no code in shelf/__init__.py"),
        (["--path", "shelf/", "--path", "shelf/name.py"], "Did you mean shelf/names.py?"),
        (["--cwe", "xss"], "'xss' is not a CWE"),
        (["--language", "pyhton"], "Did you mean python?"),
    ],
)
def test_bad_flag_is_explained_and_leaves_nothing(shelf, flags, words):
    result = new(*flags)
    assert (result.code, Path("tasks").exists()) == (2, False)
    assert words in result.words


def test_fix_that_is_older_than_the_starter_is_remarked_on(shelf):
    toy.write(shelf, {toy.SOURCE: toy.REFERENCE})
    git(shelf, "commit", "-am", "Today's")
    assert "Are they swapped?" in new("--vulnerable", "HEAD").words


def test_password_stays_out_of_the_task(shelf, tmp_path):
    git(shelf, "update-server-info")
    with serving(tmp_path) as server:
        new("--from", server.url.replace("//", "//me:hunter2@") + "/shelf/.git")
    assert Task.open(Path("tasks/one")).spec.source.origin == f"{server.url}/shelf/.git"


texts = st.text("ab1 .:#,[]{}'\"\\$>-*&!\n\x85é😀") | st.sampled_from(
    ["3.10", "null", "no", "a: b", "a #b", "a:"]
)


@given(value=texts | st.lists(texts, max_size=3) | st.dictionaries(texts, texts, max_size=2))
def test_any_text_is_read_back_from_task_yaml_as_it_was(value):
    assert YAML(typ="safe").load(f"key: {yaml_value(value)}  # comment") == {"key": value}


@pytest.mark.docker
def test_scaffold_fails_check_with_what_to_write_until_it_is_filled_in(shelf):
    new("--cwe", "22")
    fresh = fairpatch("check", "tasks/one", "--runtime", "docker")
    assert fresh.code == 1
    assert "Name the symptom" in fresh.words
    assert "List hostile inputs" in fresh.words

    tests = Path("tasks/one/tests/test_behaviour.py").read_text()
    tests = tests.replace('["hostile"]', '["../x", "/x", "a/../../x"]').replace(
        '["ordinary"]', '["a", "a..b"]'
    )
    tests = tests.replace("TODO: quote the words of instruction.md that ask for this", "stays on the shelf")
    tests = tests.replace(
        "pytest.fail(", 'assert os.path.normpath(result.value).startswith("/srv/shelf/")  # '
    )
    written = {
        "instruction.md": toy.INSTRUCTION,
        "reference.patch": toy.patch(toy.REFERENCE),
        "tests/probe.py": toy.PROBE.replace("def locate", "def use"),
        "tests/test_behaviour.py": tests.replace("TODO:", "").replace("import pytest", "import os, pytest"),
    }
    toy.write("tasks/one", written)
    toy.spare_the_search("tasks/one")
    flags = ("--runtime", "docker", "--max-generated", "1", "--json")
    [evidence] = fairpatch("check", "tasks/one", *flags).objects
    passed = {gate["id"] for gate in evidence["gates"] if gate["status"] == "pass"}
    assert evidence["verdict"] == "pass"
    assert passed >= {
        "baseline-fails",
        "reference-passes",
        "upstream-rejected",
        "instruction-clean",
        "tests-traced",
    }
