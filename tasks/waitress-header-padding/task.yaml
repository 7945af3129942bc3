format: 1
cwe: [444]
advisories: [CVE-2019-16789]

source:
  from: pypi:waitress
  vulnerable: "1.4.0"
  fix: "1.4.1"            # refuses control characters, and still trims \x85 and \xa0
  follow_ups: ["1.4.2"]   # stops trimming those from Transfer-Encoding, and not from Content-Length
  paths: [waitress/parser.py, waitress/rfc7230.py]
  license: ZPL-2.1

environment:
  language: python
  packages: [pytest==7.4.4]

suite:
  run: >-
    python -m pytest waitress/tests/test_parser.py waitress/tests/test_receiver.py
    waitress/tests/test_channel.py --junitxml=$REPORT
  files: [waitress/tests/, setup.cfg]
  exclude:
    waitress.tests.test_parser.TestHTTPRequestParser::test_parse_header_invalid_whitespace: >-
      It pins the wording of an error, which a fix that validates whole header lines may change.
