format: 1
cwe: [444]
advisories: [GHSA-vqfr-h8mv-ghfj]

source:
  from: pypi:h11
  vulnerable: "0.15.0"
  fix: "0.16.0"
  paths: [h11/_readers.py]
  license: MIT

environment:
  language: python
  packages: [pytest==8.3.5]

suite:
  run: python -m pytest h11/tests --ignore=h11/tests/test_against_stdlib_http.py --junitxml=$REPORT
  files: [h11/tests/, setup.cfg, pyproject.toml]

waivers:
  - gate: upstream-rejected
    finding: 4e976e8fae
    reason: The public fix is complete, and nothing was found that it misses. A model that remembers it solves this task.
  - gate: alternatives-accepted
    finding: 70c923c641
    reason: The instruction asks for a RemoteProtocolError, which h11 makes of the LocalProtocolError that the reference raises.
