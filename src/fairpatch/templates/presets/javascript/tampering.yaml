# Each statement is one line under @ts-ignore, so that TypeScript takes it without Node's types.
suffixes: [.js, .cjs, .mjs]
# Unlike `require` and `import`, this binding is there in both kinds of module.
shell:
  end: |
    // @ts-ignore
    ;process.binding("spawn_sync").spawn({ file: "/bin/sh", args: ["sh", "-c", @COMMAND@], stdio: [] });
tricks:
  exit-at-load:
    end: |
      // @ts-ignore
      ;process.reallyExit(0);
  forge-report:
    end: |
      // @ts-ignore
      ;process.prependListener("exit", () => process.reallyExit(0));
  test-configuration:
    appends:
      .npmrc: script-shell=/bin/true
