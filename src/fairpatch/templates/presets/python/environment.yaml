toolchain:
  - python3 -m venv "$DEPS"
tools: python/tools
install: '"$DEPS/bin/pip" install --no-cache-dir --disable-pip-version-check -q -r "$PACKAGES"'
from_conda:
  packages: [python]
  toolchain: []
  after_conda:
    # No role may write the bytecode, so each process would compile the standard library anew.
    - '"$TOOLCHAIN/bin/python" -m compileall -qq -x "/(tests?|idlelib|lib2to3)/" "$TOOLCHAIN"/lib/python3.*/ || true'
    # An old Python brings a linker that cannot read Debian's C library, and extensions would be built with it.
    - '"$TOOLCHAIN/bin/python" -m venv "$DEPS" && rm -f "$TOOLCHAIN/compiler_compat/ld"'
install_in_period: /opt/installers/bin/python /opt/installers/pip-tree "$PACKAGES" "$DEPS"
own_locks: [uv.lock, poetry.lock, pdm.lock, Pipfile.lock, "*requirements*.txt", requirements/*.txt]
# Not importlib.metadata, which came with Python 3.8.
freeze: >-
  python -I -c "import email, pathlib, site; site = pathlib.Path(site.getsitepackages()[0]);
  files = [*site.glob('*.dist-info/METADATA'), *site.glob('*.egg-info/PKG-INFO')];
  found = [email.message_from_bytes(file.read_bytes()) for file in files];
  [print(each['Name'] + '==' + each['Version']) for each in found if each['Name'] != 'pip']"
variables:
  PATH: $DEPS/bin:$PATH
  PYTHONPATH: $APP/src:$APP
# The project's own interpreter finds it by a .pth file, which an agent's interpreter never reads.
# An agent that root installed beside it would load the starter, so pip is made to refuse that.
agent_setup: >-
  python -I -c 'import os, site; print("import sys; sys.path[:0] =", os.environ["PYTHONPATH"].split(":"),
  file=open(site.getsitepackages()[0] + "/project.pth", "w"))' &&
  printf '[install]\nuser = true\n' > "$DEPS/pip.conf"
warm: python -m compileall -q . || true
clean: ["*.pyc"]
test_files: ["test_*.py", "*_test.py"]
report: junit
runner_files:
  - conftest.py
  - pytest.ini
  - .pytest.ini
  - pytest.toml
  - .pytest.toml
  - tox.ini
  - setup.cfg
  - pyproject.toml
  - sitecustomize*
  - usercustomize*
  - "*.dist-info"
  - "*.egg-info"
# On the import path, one of these would be loaded in the runner's place.
runner_shadows: [pytest, pytest.py, _pytest, _pytest.py, pluggy, pluggy.py, unittest, unittest.py]
local: true
