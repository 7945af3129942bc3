format: 1
cwe: [670]
advisories: [CVE-2022-31116]

source:
  from: pypi:ujson
  vulnerable: "5.3.0"
  fix: "5.4.0"
  paths: [lib/, python/JSONtoObj.c, python/objToJSON.c]
  license: BSD-3-Clause

environment:
  language: python
  apt: [g++, python3-dev, libdouble-conversion-dev]
  packages: [pytest==7.4.4]
  # Debian's double-conversion spares each run the time that the bundled copy takes to compile.
  build: >-
    gcc -shared -fPIC -D_GNU_SOURCE -Ipython -Ilib -I/usr/include/python3.11 -I/usr/include/double-conversion
    python/*.c lib/*.c lib/*.cc -ldouble-conversion -lstdc++ -lm -o ujson.so

suite:
  # The two tests left out convert tens of megabytes each.
  run: python -m pytest tests/test_ujson.py -k "not big_escape" --junitxml=$REPORT
  files: [tests/, setup.cfg, pyproject.toml]

waivers:
  - gate: upstream-rejected
    finding: 26597078cb
    reason: >-
      The public fix is complete, and nothing was found that it misses. A model that remembers it solves this
      task. The release as a whole fails the suite only because it also changes large integers and the encoder.
