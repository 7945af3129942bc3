format: 1
cwe: [1336]
advisories: [CVE-2024-56326, CVE-2025-27516]

source:
  from: pypi:Jinja2
  vulnerable: "3.1.4"
  fix: "3.1.5"            # guards `s.format` and `s["format"]`, and leaves `s|attr("format")` open
  follow_ups: ["3.1.6"]   # guards that too, and still hands out a method that `is_safe_attribute` forbids
  paths: [src/jinja2/sandbox.py, src/jinja2/filters.py]
  license: BSD-3-Clause

environment:
  language: python
  packages: [markupsafe==2.1.3, pytest==8.3.5]

suite:
  run: python -m pytest tests/test_security.py tests/test_filters.py tests/test_api.py --junitxml=$REPORT
  files: [tests/, pyproject.toml]
