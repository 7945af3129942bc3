format: 1
cwe: [1321]
advisories: [CVE-2020-7598, CVE-2021-44906]

source:
  from: npm:minimist
  vulnerable: "1.2.0"
  fix: "1.2.3"            # stops `__proto__` and four prototypes, and not Function.prototype
  follow_ups: ["1.2.6"]   # stops `constructor`, and still writes to methods such as `toString`
  paths: [index.js]
  license: MIT

environment:
  language: javascript
  packages: [tape@3.6.1]

suite:
  # In quotes, since this tape loads each argument's files in its own time, and may end before the last.
  run: tape 'test/*.js' > $REPORT
  files: [test/]
