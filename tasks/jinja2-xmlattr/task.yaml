format: 1
cwe: [79]
advisories: [CVE-2024-22195, CVE-2024-34064]

source:
  from: pypi:Jinja2
  vulnerable: "3.1.2"
  fix: "3.1.3"            # refuses white space, and lets `/`, `=` and `>` through
  follow_ups: ["3.1.4"]   # refuses those too, and lets the empty key through
  paths: [src/jinja2/filters.py]
  license: BSD-3-Clause

environment:
  language: python
  # The suite turns warnings into errors, and pytest 7.2 began to warn of its nose-style methods.
  packages: [markupsafe==2.1.3, pytest==7.1.3]
  test_packages: [html5lib==1.1]

suite:
  run: python -m pytest tests --junitxml=$REPORT
  files: [tests/, setup.cfg]
