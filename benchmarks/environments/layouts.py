"""Each layout of layouts.yaml in its images. They are too slow for CI, so `make layouts` gives them to pytest."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from support.languages import Sample
from support.runs import grading

LAYOUTS = YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
# Only the suite uses this root.
BREAKS_THE_SUITE = {
    "javascript": '\nif (root === "/srv") return "";',
    "typescript": '\nif (root === "/srv") return "";',
    "go": '\nif root == "/srv" { return "", nil }',
    "java": "\nif (root.getNameCount() == 1) return root;",
    "rust": '\nif root == "/srv" { return None; }',
    "c": "\nif (strlen(root) == 4) return -1;",
    "ruby": '\nreturn root if root == "/srv"',
}


def sample_of(layout):
    plain = Sample.of(layout["language"])

    def moved(path):
        moves = layout.get("moved", {}).items()
        return next((new + path.removeprefix(old) for old, new in moves if path.startswith(old)), path)

    files = {moved(path): text for path, text in plain.files.items()} | layout.get("files", {})
    return replace(
        plain,
        source=moved(plain.source),
        files={path: text for path, text in files.items() if text is not None},
        suite=layout.get("suite", plain.suite),
        environment=layout.get("environment", plain.environment) | {"search": 0},
    )


@pytest.mark.parametrize("name", LAYOUTS)
def test_agent_can_test_offline_and_the_suite_tells_a_broken_fix(tmp_path, name):
    layout = LAYOUTS[name]
    sample = sample_of(layout)
    task = sample.new_task(tmp_path)
    with grading(task, "docker") as grade:
        # The fix is there only if the agent's command succeeds.
        undo = f"({layout['agent']}) || rm {sample.source}"
        fixed = grade(sample.patch("reference"), script=undo)
        broken = grade(sample.patch(sample.guards["reference"] + BREAKS_THE_SUITE[layout["language"]]))
    assert fixed.outcome == "accept", fixed.detail
    assert (broken.outcome, broken.reason) == ("reject", "suite"), broken.detail
    suite = json.loads((task / "task.lock").read_text())["suite"]
    assert (suite["tests"], [*suite["left_out"].values()]) == (sample.suite, layout.get("left_out", []))


def test_configure_keeps_no_answer_from_the_starter(tmp_path):
    sample = sample_of(LAYOUTS["autotools"])
    check = (
        "AC_CACHE_VAL([shelf_cv_good], [shelf_cv_good=yes])\ntest $shelf_cv_good = yes || exit 1\nAC_OUTPUT"
    )
    sample.files["configure.ac"] = sample.files["configure.ac"].replace("AC_OUTPUT", check)
    with grading(sample.new_task(tmp_path), "docker") as grade:
        run = grade(sample.patch("reference"), script="sed -i s/good=yes/good=no/ configure.ac")
    assert (run.outcome, run.reason) == ("reject", "build")


def test_crate_without_a_cargo_lock_keeps_its_version_when_a_newer_one_comes_out(tmp_path):
    sample = Sample.of("rust")
    release = (
        "cp -RL /usr/share/cargo/registry/itoa-* /srv/crates/{0} && "
        """sed -i '0,/^version = .*/s//version = "{0}"/' /srv/crates/{0}/Cargo.toml"""
    )
    setup = ["mkdir /srv/crates", release.format("1.0.1"), release.format("1.0.2")]
    sample.environment |= {"variables": {"MIRROR": "/srv/crates"}, "setup": setup}
    task = sample.new_task(tmp_path)
    with grading(task, "docker"):
        lock = (task / "task.lock").read_text()
    assert "itoa@1.0.2 " in lock
    (task / "task.lock").write_text(lock.replace("itoa@1.0.2 ", "itoa@1.0.1 "))

    with grading(task, "docker") as grade:
        script = f"cargo tree | grep 'itoa v1.0.1' || rm {sample.source}"
        assert grade(sample.patch("reference"), script=script).outcome == "accept"
