format: 1
cwe: [200]
advisories: [CVE-2023-43804, CVE-2024-37891]

source:
  from: pypi:urllib3
  vulnerable: "2.0.5"
  fix: "2.0.6"            # strips Cookie, and not Proxy-Authorization
  follow_ups: ["2.2.2"]   # strips both, unless the header's name is bytes
  paths: [src/urllib3/util/retry.py]
  license: MIT

environment:
  language: python
  packages: [pytest==7.4.4]

suite:
  # conftest.py needs Tornado and a certificate authority, which these two files can do without.
  # The tests left out by name need it, or a name server.
  run: >-
    python -m pytest --noconftest test/test_retry.py test/test_poolmanager.py
    -k "not (retry_after_header_sleep or deprecated_no_scheme or same_url)" --junitxml=$REPORT
  files: [test/, pyproject.toml]
  exclude:
    test.test_retry.TestRetry::test_retry_default_remove_headers_on_redirect: >-
      It asserts the flaw: that Authorization is the only header removed.
