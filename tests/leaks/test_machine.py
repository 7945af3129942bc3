"""What fairpatch needs of the machine and its engine."""

import json
import os
import secrets
from contextlib import nullcontext

import pytest

from fairpatch.model.bundle import Container
from fairpatch.model.errors import NoImage
from fairpatch.runtimes.engine import connect
from fairpatch.runtimes.images import Images
from fairpatch.task import Task
from fairpatch.workflows.adapters.own_subject import subject_of
from support import toy
from support.cli import fairpatch


def on_path(monkeypatch, folder, name, script):
    toy.write(folder, {name: f"#!/bin/sh\n{script}\n"})
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.mark.docker
@pytest.mark.parametrize("helper", ["exit 1", "echo Please log in", None], ids=["fails", "talks", "absent"])
def test_an_image_is_built_and_labelled_though_a_credential_helper_is_broken(tmp_path, monkeypatch, helper):
    config = {"credsStore": "broken", "credHelpers": {"registry.invalid": "broken"}}
    toy.write(
        tmp_path,
        {"config.json": json.dumps(config), "Dockerfile": f"FROM scratch\nENV A={secrets.token_hex()}"},
    )
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    if helper:
        on_path(monkeypatch, tmp_path, "docker-credential-broken", helper)
    images = Images(api := connect(), print)

    image = images.get(Container(tmp_path, None, None))
    labels = images.settings(image)["Labels"]
    api.remove_image(image)

    assert labels == {"org.fairpatch.image": "1"}


@pytest.mark.docker
@pytest.mark.parametrize("mishaps", [2, 3])
def test_build_is_tried_again_if_another_image_is_removed_under_it(tmp_path, monkeypatch, mishaps):
    toy.write(tmp_path, {"Dockerfile": f"FROM scratch\nENV A={secrets.token_hex()}"})
    real, gone = (api := connect()).build, [{"error": 'unable to find image "sha256:1"'}] * mishaps
    monkeypatch.setattr(api, "build", lambda **how: (each for each in [gone.pop()]) if gone else real(**how))

    with pytest.raises(NoImage, match="unable to find") if mishaps == 3 else nullcontext():
        api.remove_image(Images(api, print).get(Container(tmp_path, None, None)))

    assert not gone


def kernel():
    return next(each for each in fairpatch("doctor", "--json").objects if each["part"] == "kernel")


@pytest.mark.docker
def test_doctor_asks_the_engines_kernel_for_what_harbors_network_policy_needs(tmp_path, monkeypatch):
    on_path(monkeypatch, tmp_path, "harbor", "echo 1.0")
    assert "CONFIG_NFT_FIB_INET" in kernel()["detail"]

    for script, status in (
        ("echo 1", "ok"),
        ("exit 125", "unknown"),
        ("true", "unknown"),
        ("echo 0", "missing"),
    ):
        on_path(monkeypatch, tmp_path, "docker", script)
        assert (found := kernel())["status"] == status
    assert "network: offline" in found["remedy"]


@pytest.mark.parametrize("command", ["doctor", "check", "results"])
def test_on_windows_a_command_says_at_once_that_it_needs_wsl(monkeypatch, command):
    monkeypatch.setattr("platform.system", lambda: "Windows")

    result = fairpatch(command)

    assert result.code == 3
    assert "WSL" in result.words


@pytest.mark.docker
def test_updating_a_lock_installs_the_packages_anew_and_keeps_the_toolchain(runner, tmp_path, monkeypatch):
    images, built = runner.runtime.engine.images, []
    get = images.get
    monkeypatch.setattr(images, "get", lambda container: built.append(get(container)) or built[-1])
    task = Task.open(toy.make_task(tmp_path))

    def layers_under_the_lock(update):
        subject_of(task, runner, update_lock=update)
        steps = runner.runtime.engine.api.history(built[-1])
        return [{each["Id"] for each in steps if words in each["CreatedBy"]} for words in ("apt-get", " -r ")]

    toolchain, packages = layers_under_the_lock(False)
    same_toolchain, new_packages = layers_under_the_lock(True)

    assert toolchain == same_toolchain != set()
    assert len(packages | new_packages) == 2 * len(packages) == 4
