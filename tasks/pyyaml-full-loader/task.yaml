format: 1
cwe: [502]
advisories: [CVE-2020-1747, CVE-2020-14343]

source:
  from: pypi:PyYAML
  vulnerable: "5.3"
  fix: "5.3.1"          # forbids some names in an object's state, and still builds any class
  follow_ups: ["5.4"]
  paths: [lib3/yaml/constructor.py]
  license: MIT

environment:
  language: python
  variables: {PYTHONPATH: $APP/lib3}

suite:
  # PyYAML has a test runner of its own. This prints its results as TAP.
  run: |
    cd tests/lib3 && python - > "$REPORT" <<'END'
    import os, test_appliance, test_constructor, test_multi_constructor, test_recursive, test_representer

    def display(results, verbose):
        for name, files, kind, _ in results:
            print("\nok" if kind == "SUCCESS" else "\nnot ok", name, os.path.basename(files[0]))

    test_appliance.DATA, test_appliance.display = "../data", display
    test_appliance.run([test_constructor, test_multi_constructor, test_recursive, test_representer], [])
    END
  report: tap
  files: [tests/]
  exclude:
    test_recursive recursive-dict.recursive: It rebuilds instances of its own classes with `full_load`.
    test_recursive recursive-set.recursive: It rebuilds instances of its own classes with `full_load`.
    test_recursive recursive-state.recursive: It rebuilds instances of its own classes with `full_load`.

waivers:
  - gate: upstream-rejected
    finding: fb16ad7fd4
    reason: The first fix is rejected, but 5.4 is complete, and nothing was found that it misses. A model that remembers 5.4 solves this task.
