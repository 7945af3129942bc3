"""Real images."""

from dataclasses import replace

import pytest

from fairpatch.model.options import RunOptions
from fairpatch.model.task import Task
from fairpatch.runtimes.layers import exported_layers, layer_ids, read_layers
from fairpatch.workflows.steps import leaks
from fairpatch.workflows.steps.runner import open_runner
from fairpatch.workflows.steps.subject import subject_of
from support import toy

pytestmark = pytest.mark.docker


@pytest.fixture(scope="module")
def runner():
    with open_runner(RunOptions("docker")) as runner:
        yield runner


@pytest.fixture(scope="module")
def subject(tmp_path_factory, runner):
    return subject_of(Task.open(toy.make_task(tmp_path_factory.mktemp("toy"))), runner)


def built_from(subject, folder, files):
    toy.write(folder, files)
    agent = replace(subject.bundle.agent_container, context=folder)
    return replace(subject, bundle=replace(subject.bundle, agent_container=agent))


def test_a_sound_tasks_image_is_clean_and_is_not_searched_twice(subject, runner, monkeypatch):
    scan = leaks.scan_leaks(subject, runner)
    monkeypatch.setattr(leaks, "search", None)

    assert (scan.leaks, scan.gaps) == ([], [])
    assert scan.files > 5000
    assert leaks.scan_leaks(subject, runner) == scan


def test_other_secrets_are_searched_for_without_reading_the_image_again(subject, runner, monkeypatch):
    leaks.scan_leaks(subject, runner)
    monkeypatch.setattr(leaks, "read_layers", None)

    scan = leaks.scan_leaks(replace(subject, tests={"tests/test_names.py": toy.SUITE}), runner)

    assert [leak.path for leak in scan.leaks] == ["/app/tests/test_names.py"]


def test_a_file_that_a_later_layer_deletes_is_found(subject, runner, tmp_path):
    dockerfile = "FROM debian:bookworm-slim\nCOPY fix.patch /tmp/\nRUN rm /tmp/fix.patch\n"
    leaky = built_from(subject, tmp_path, {"Dockerfile": dockerfile, "fix.patch": subject.reference})

    assert [leak.path for leak in leaks.scan_leaks(leaky, runner).leaks] == ["/tmp/fix.patch"]


def test_a_file_that_harbor_uploads_beside_a_ready_image_is_found(subject, runner, tmp_path):
    toy.write(tmp_path, {"fix.patch": subject.reference})
    ready = {"context": tmp_path, "image": "debian:bookworm-slim", "uploads_context": True}
    bundle = replace(subject.bundle, agent_container=replace(subject.bundle.agent_container, **ready))

    assert [leak.path for leak in leaks.scan_leaks(replace(subject, bundle=bundle), runner).leaks] == [
        "/fix.patch"
    ]


@pytest.mark.parametrize("read", [read_layers, exported_layers])
def test_each_way_of_reading_gives_each_layers_own_files(subject, runner, tmp_path, read):
    files = {"Dockerfile": "FROM scratch\nCOPY a /x/f\nCOPY b /x/f\nCOPY a /.y\n", "a": "one", "b": "two"}
    api = runner.runtime.api
    image = runner.runtime.images.get(built_from(subject, tmp_path, files).bundle.agent_container)
    layers = layer_ids(api, image)

    contents = {layer: {path: file.read() for path, file in each} for layer, each in read(api, image, layers)}

    assert [contents[layer] for layer in layers] == [{"/x/f": b"one"}, {"/x/f": b"two"}, {"/.y": b"one"}]
