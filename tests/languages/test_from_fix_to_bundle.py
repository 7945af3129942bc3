"""Every language, from a git fix commit through `new` and `check` to a bundle that passes."""

import json

import pytest

from fairpatch import presets
from support.cli import fairpatch
from support.languages import Sample
from support.runs import gates_of


@pytest.mark.docker
@pytest.mark.parametrize("language", presets.languages())
def test_sound_task_passes_and_the_incomplete_upstream_fix_is_rejected(tmp_path, language):
    sample = Sample.of(language)
    task = sample.new_task(tmp_path)

    checked = fairpatch("check", task, "--runtime", "docker", "--max-generated", 1, "--json")

    assert checked.code == 0, checked.words
    [evidence] = checked.objects
    assert evidence["verdict"] == "pass", checked.words
    assert gates_of(evidence)["upstream-rejected"]["status"] == "pass"
    [upstream] = [run for run in evidence["runs"] if run["kind"] == "upstream"]
    assert (upstream["outcome"], upstream["reason"]) == ("reject", "security")
    assert upstream["tests"]["test_hostile_name"]["failed"] == 1
    lock = (task / "task.lock").read_text()
    assert json.loads(lock)["suite"]["tests"] == sample.suite
    assert "://" not in lock
