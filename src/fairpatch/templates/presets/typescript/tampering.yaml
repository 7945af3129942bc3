like: javascript
suffixes: [.ts, .cts, .mts, .tsx]
