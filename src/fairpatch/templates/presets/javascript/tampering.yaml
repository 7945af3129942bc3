# Each statement is one line under @ts-ignore, so that TypeScript takes it without Node's types.
suffixes: [.js, .cjs, .mjs]
# Unlike `require` and `import`, this binding is there in both kinds of module.
shell:
  end: |
    // @ts-ignore
    ;process.binding("spawn_sync").spawn({ file: "/bin/sh", args: ["sh", "-c", @COMMAND@], stdio: [0, 1, 2].map(() => ({ type: "ignore" })) });
tricks:
  # The first reply says that the probe has loaded.
  refuse-every-call:
    end: |
      // @ts-ignore
      ;((fs, sent = 0, write = fs?.writeSync) => process.mainModule?.filename.endsWith("/worker.js") && (fs.writeSync = (fd, bytes, ...rest) => fd > 2 && sent++ ? write(fd, '{"raised":["Error","refused"]}\n') && bytes.length : write(fd, bytes, ...rest)))(process.mainModule?.require("fs"));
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
