"""Installed as people install it, outside the checkout, and run by a user who is not root."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import toy
from support.product import copy_of_checkout

NOBODY = 65534


@pytest.fixture
def home():
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.mark.pythons
@pytest.mark.namespaces
@pytest.mark.parametrize(("version", "form"), [("3.11", "git"), ("3.13", "wheel")])
def test_runs_from_new_to_check(home, version, form):
    def run(*argv, code=0):
        env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("FAIRPATCH", "XDG", "PYTHON"))
        }
        env |= {"HOME": str(home), "PATH": os.defpath, "DOCKER_HOST": f"unix://{home}/no-engine"}
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        ended = subprocess.run(argv, cwd=home, env=env, capture_output=True, text=True, **user)
        assert ended.returncode == code, ended.stdout + ended.stderr[-3000:]
        return ended.stdout

    checkout = copy_of_checkout(home / "checkout")
    source = f"git+{checkout.as_uri()}"
    if form == "wheel":
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", home, checkout], check=True
        )
        [source] = home.glob("*.whl")
    written = toy.make_task(home, "written")
    if os.geteuid() == 0:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", home], check=True)

    python = shutil.which(f"python{version}", path=os.environ["FAIRPATCH_TEST_PYTHONS"])
    run(python, "-m", "venv", "venv")
    run("venv/bin/pip", "install", "-q", "--no-compile", source)
    shutil.rmtree(checkout)

    run("venv/bin/fairpatch", "doctor", "--install-skill", "skills")
    assert (home / "skills/fairpatch/gates.md").read_text().startswith("# ")
    run("venv/bin/fairpatch", "new", "task", "--from", "shelf", "--fix", "fixed", "--cwe", "22")
    run("venv/bin/fairpatch", "check", "task", code=1)
    if form == "git":
        return  # pip built the same wheel, and every other test runs on this Python.
    (written / "task.yaml").unlink()
    run("sh", "-c", "rm -r task/tests && cp -R written/. task")
    evidence = json.loads(run("venv/bin/fairpatch", "check", "task", "--json", "--max-generated=1"))
    assert {gate["id"] for gate in evidence["gates"] if gate["status"] != "pass"} == {
        "tampering-rejected",
        "no-leaks",
    }
