markers: [tsconfig.json]
suffixes: [.ts, .mts, .cts, .tsx]
tests: ["*.test.*ts", "*.spec.*ts", "*.test.tsx", test.ts, "test/*.ts", "tests/*.ts", "__tests__/*.ts"]
metadata: npm
probe: javascript/scaffold/probe.js
layouts_from: javascript

layouts:
  - name: Jest with ts-jest
    when: {package.json: '"ts-jest"\s*:'}
    run: JEST_JUNIT_OUTPUT_FILE=$REPORT jest --ci --coverage=false --reporters=jest-junit
    report: junit
    files: [jest.config.*]
    packages: [jest, jest-junit, ts-jest]
  - name: Mocha with ts-node
    when: {package.json: '(?s)^(?=.*"mocha"\s*:)(?=.*"ts-node"\s*:)'}
    run: mocha --exit --require ts-node/register --reporter xunit --reporter-options output=$REPORT {test_globs}
    report: junit
    files: [.mocharc.*]
    packages: [mocha, ts-node]

extras:
  - name: tsc
    when: {tsconfig.json: ''}
    build: tsc --project tsconfig.json
    packages: [typescript]
