"""The pull-request workflow of docs/auditing.md picks the tasks that a change touches."""

import os
import re
import subprocess

from ruamel.yaml import YAML

from support.plain import IN_SHELL, write_task
from support.product import CHECKOUT

PAGE = CHECKOUT / "docs" / "auditing.md"
COMMIT = "git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm change"


def test_only_the_touched_tasks_that_still_exist_are_examined(tmp_path):
    job = YAML(typ="safe").load(re.search(r"(?s)```yaml\n(.*?)```", PAGE.read_text())[1])["jobs"]["examine"]
    [script] = [step["run"] for step in job["steps"] if "git diff" in step.get("run", "")]
    repository = tmp_path / "repository"
    for name in ("untouched", "removed", "web/with space"):
        write_task(repository / "tasks", name, like=IN_SHELL)
    steps = (
        f"git init -q && {COMMIT} && BASE=$(git rev-parse HEAD)",
        "rm -r tasks/removed && touch tasks/README.md 'tasks/web/with space/tests/'{one,two}",
        COMMIT,
        """fairpatch() { printf '%s\\n' "$@"; }""",
        script,
    )
    env = {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(tmp_path), **job["env"]}
    argv = ["bash", "-eo", "pipefail", "-c", "\n".join(steps)]
    arguments = subprocess.check_output(argv, cwd=repository, env=env, text=True).splitlines()
    assert arguments == [
        "audit",
        "--out",
        "audit",
        "--markdown",
        f"{tmp_path}/comment.md",
        "tasks/web/with space",
    ]
