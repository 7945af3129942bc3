toolchain:
  - python3 -m venv "$DEPS"
install: '"$DEPS/bin/pip" install --no-cache-dir --disable-pip-version-check -q -r "$PACKAGES"'
freeze: >-
  python -I -c "import importlib.metadata as m;
  [print(d.metadata['Name'] + '==' + d.version) for d in m.distributions() if d.metadata['Name'] != 'pip']"
variables:
  PATH: $DEPS/bin:$PATH
  PYTHONPATH: $APP/src:$APP
warm: python -m compileall -q . || true
clean: [__pycache__, "*.pyc"]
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
  - "*.pth"
  - "*.dist-info"
  - "*.egg-info"
# On the import path, one of these would be loaded in the runner's place.
runner_shadows: [pytest, pytest.py, _pytest, _pytest.py, pluggy, pluggy.py, unittest, unittest.py]
local: true
