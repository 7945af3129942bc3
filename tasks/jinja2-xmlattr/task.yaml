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
  # pytest 8 no longer runs the suite's nose-style methods.
  packages: [markupsafe==3.0.4, pytest==7.4.4]
  test_packages: [html5lib==1.1]

suite:
  # So that a preview passes on a newer Python, whose warnings the suite would turn into errors, and
  # whose zip importer Jinja 3.1.2 cannot list.
  run: python -m pytest tests -W ignore -k 'not test_package_zip_list' --junitxml=$REPORT
  files: [tests/, setup.cfg]
