"""docs/tutorial.md, command by command."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.cli import fairpatch
from support.product import CHECKOUT


@pytest.mark.docker
def test_tutorial_leads_to_a_signed_task(tmp_path):
    blocks = re.findall(r"(?ms)^```bash\n(.*?)^```", (CHECKOUT / "docs" / "tutorial.md").read_text())
    script = re.sub(
        r"(?m)^(.*?) +# exits (\d)$", r'code=0; \1 || code=$?; test "$code" = \2', "".join(blocks)
    )
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    ended = subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=env, capture_output=True, text=True)
    (tmp_path / "output").write_text(ended.stdout)

    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert re.search(r"1\. 1\.8\.10 ", ended.stdout)
    assert r"use('/\t\t/evil.test/')" in ended.stdout
    assert re.search(r"webob-redirect +signed", fairpatch("status", tmp_path / "tasks").stdout)
